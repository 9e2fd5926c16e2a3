"""How the model is trained."""

from pydantic import Field, PositiveInt

from widedeep.spec.section import Section


class Train(Section):
    """How the model is trained."""

    epochs: PositiveInt = 20
    """A ceiling: training stops early, and keeps the best epoch's weights."""
    batch_size: PositiveInt | None = None
    """Rows per step. By default 1,024, or fewer on small data."""
    seed: int = Field(0, ge=0, lt=2**31)
    """The same seed gives the same model."""
