"""How the model is judged."""

from pydantic import Field

from widedeep.spec.section import Section, Texts


class Gate(Section):
    """What a model must show to be pushed."""

    min_auc: float = Field(0.5, ge=0, le=1)
    """The lowest AUC, over all eval rows, that may be pushed."""


class Evaluate(Section):
    """How the model is judged."""

    slices: list[Texts] | None = None
    """Columns, or lists of columns, whose values are user groups. By default each categorical feature of up to 20."""
    gate: Gate = Gate()
    """What a model must show to be pushed."""
