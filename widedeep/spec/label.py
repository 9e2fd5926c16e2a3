"""What the model learns to predict."""

from typing import Any

from widedeep.spec.section import Section, Texts


class Label(Section):
    """What the model learns to predict. A column's name alone stands for `{column: NAME}`."""

    column: str
    """The label's column."""
    positive: Texts | None = None
    """The values that count as positive. Without it the column must hold 0/1, true/false or yes/no."""

    classes: Texts | None = None
    """The values of a label with several classes, in the order of the model's scores."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value
