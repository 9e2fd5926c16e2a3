"""How much each row counts."""

from typing import TYPE_CHECKING, Any

from pydantic import Field

from widedeep.spec.label import Values
from widedeep.spec.section import Section, mistake

if TYPE_CHECKING:
    from widedeep.spec.root import Spec


class SliceWeight(Section):
    """A group of rows that counts more, or less, in training."""

    where: dict[str, Values] = Field(min_length=1)
    """Columns, each with a value or a list of values. A row must match in every column."""
    times: float = Field(ge=0, le=1_000_000)
    """What these rows' weight is multiplied by. A row in several slices gets the product."""


class Weight(Section):
    """How much each row counts. A column's name alone stands for `{column: NAME}`."""

    column: str | None = None
    """A column of numbers, zero or more. It weighs both training and the metrics."""
    slices: list[SliceWeight] = []
    """Groups of rows to stress in training. They do not weigh the metrics."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return {"column": value} if isinstance(value, str) else value

    def check(self, spec: "Spec") -> None:
        if self.column == spec.label.column:
            raise mistake(f"{self.column!r} is the label. Name a column of weights.", "weight", "column")
