"""The types of columns, which come from the spec, and the way from a file's cells to them."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from widedeep.spec import Spec
from widedeep.spec.column_types import ColumnType

NOT_A_NUMBER = ["", "NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "None", "\\N"]


class CellError(Exception):
    """A bad cell, known by its row in a table. The reader knows the file and line, and adds them."""

    def __init__(self, row: int, column: str, problem: str) -> None:
        super().__init__(row, column, problem)
        self.row, self.column, self.problem = row, column, problem


def feature_columns(spec: Spec) -> dict[str, ColumnType]:
    return {name: feature.column_type for name, feature in spec.features.items()}


def parse_numbers(cells: pa.Array, column: str, missing: Sequence[str]) -> pa.Array:
    present = pc.if_else(pc.is_in(cells, pa.array([*NOT_A_NUMBER, *missing])), pa.scalar(None, pa.string()), cells)
    try:
        return present.cast(pa.float64())
    except pa.ArrowInvalid:
        row = _first_non_number(present)
        raise CellError(
            row,
            column,
            f"{cells[row].as_py()!r:.60} is not a number. Mend the cell, list it under data.missing, "
            "or make the feature categorical.",
        ) from None


def _first_non_number(cells: pa.Array) -> int:
    low, high = 0, len(cells)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            cells[low:middle].cast(pa.float64())
            low = middle
        except pa.ArrowInvalid:
            high = middle
    return low
