"""A table that the page can sort."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from widedeep.report.wording import figure, shortened


class Cell(NamedTuple):
    text: str
    value: float | None = None
    """What it sorts by, in a column of figures."""


@dataclass(frozen=True)
class Column:
    title: str
    read: Callable[[Any], Any]
    """From a row's record to a text, a number, a `Cell`, or None."""
    style: str | None = None
    """The format of its numbers; None for text."""

    def cell(self, record: Any) -> Cell | None:
        value = self.read(record)
        if value is None or isinstance(value, Cell):
            return value
        return Cell(shortened(value)) if self.style is None else Cell(figure(value, self.style), value)


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[tuple[list[Cell], bool]]
    """Each row's cells, and whether it is flagged."""

    @classmethod
    def of(
        cls, records: Iterable[Any], columns: Sequence[Column], flagged: Callable[[Any], bool] = lambda _: False
    ) -> "Table":
        """A column that no record fills is left out."""
        records, blank = list(records), Cell(figure(None))
        every = [(column, [column.cell(record) for record in records]) for column in columns]
        filled = [(column, cells) for column, cells in every if any(cells)]
        rows = [([cells[row] or blank for _, cells in filled], flagged(record)) for row, record in enumerate(records)]
        return cls([column for column, _ in filled], rows)
