"""What the conversions of cells share."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

NOT_A_NUMBER = ["", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NaT", "null", "NULL", "None", "\\N"]
"""The spellings of a missing number or time."""


class CellError(Exception):
    """A bad cell, known by its row in a table. The reader knows the file and line, and adds them."""

    def __init__(self, row: int, column: str, problem: str) -> None:
        super().__init__(row, column, problem)
        self.row, self.column, self.problem = row, column, problem


def without_missing(cells: pa.Array, missing: Sequence[str]) -> pa.Array:
    """Null for each cell that spells no value."""
    if missing or characters(cells).translate(None, b"0123456789.-"):
        absent = pc.is_in(cells, pa.array([*NOT_A_NUMBER, *missing]))
    else:  # Plain numbers, among which only an empty cell can be missing.
        absent = pc.equal(pc.binary_length(cells), 0)
    return pc.if_else(absent, pa.scalar(None, pa.string()), cells) if any_true(absent) else cells


def characters(cells: pa.Array) -> bytes:
    """The bytes of all cells, end to end. A search in them rules out a column far sooner than a test of each cell."""
    if not len(cells):
        return b""
    _, offsets, data = cells.buffers()
    first, last = np.frombuffer(offsets, np.int32, len(cells) + 1, 4 * cells.offset)[[0, -1]]
    return data[first:last].to_pybytes() if last > first else b""


def cast_or_none(cells: pa.Array, kind: pa.DataType) -> pa.Array | None:
    try:
        cells[:64].cast(kind)  # A cast that fails is slow, as it words an error for every cell, so a few go first.
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None


def any_true(mask: pa.Array) -> bool:
    return bool(pc.any(mask).as_py())  # `true_count` can crash pyarrow 10.


def first_true(mask: pa.Array) -> int:
    return pc.index(mask, True).as_py()


def first_refused(count: int, attempt: Callable[[slice], object], refusal: type[Exception] = pa.ArrowInvalid) -> int:
    """The first row at which `attempt`, which is known to fail on all `count` rows, fails."""
    low, high = 0, count
    while high - low > 1:
        middle = (low + high) // 2
        try:
            attempt(slice(low, middle))
            low = middle
        except refusal:
            high = middle
    return low
