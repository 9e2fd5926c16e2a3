"""Cells as numbers, with either decimal mark."""

import re
from collections.abc import Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from widedeep.data.cells import CellError, any_true, cast_or_none, characters, first_refused, without_missing
from widedeep.data.texts import spelled_out

_SPACES = " \u00a0\u202f'’"
_GROUPING = {".": "," + _SPACES, ",": "." + _SPACES}
_WRITTEN_WITH = {
    mark: rf"^[-+−]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{grouping}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?$"
    for mark, grouping in _GROUPING.items()
}


def as_numbers(cells: pa.Array, column: str, missing: Sequence[str], decimal: str | None) -> pa.Array:
    """Float64, with null for a missing value."""
    kind = cells.type
    # A float32 goes by way of its shortest text, so that 15.86 is the number that a CSV file gives.
    if pa.types.is_integer(kind) or pa.types.is_float64(kind) or pa.types.is_boolean(kind):
        numbers = cells.cast(pa.float64(), safe=False)
    else:
        numbers = _parse(spelled_out(cells, column), column, missing, decimal)
    absent = pc.is_nan(numbers)
    for spelling in missing:
        with suppress(ValueError):
            absent = pc.or_(absent, pc.equal(numbers, float(spelling)))
    return pc.if_else(absent, pa.scalar(None, pa.float64()), numbers) if any_true(absent) else numbers


def _parse(cells: pa.Array, column: str, missing: Sequence[str], decimal: str | None) -> pa.Array:
    present = without_missing(cells, missing)
    if (numbers := cast_or_none(present, pa.float64())) is not None:
        return numbers
    present = pc.replace_substring_regex(pc.replace_substring(present, "−", "-"), r"^\+([\d.,])", r"\1")
    for word, digit in (("true", "1"), ("false", "0")):
        present = pc.if_else(pc.equal(pc.ascii_lower(present), word), digit, present)
    # Without a comma, a point is a decimal point whatever the dialect says: the CSV reader has seen to that.
    marks = {"."} if b"," not in characters(present) else {decimal} if decimal else decimal_marks(present)
    if len(marks) == 1:
        present = plain_numbers(present, *marks)
    if (numbers := cast_or_none(present, pa.float64())) is not None:
        return numbers
    row = first_refused(len(present), lambda rows: present[rows].cast(pa.float64()))
    cell = cells[row].as_py()
    if not decimal and "," in cell and any(re.match(pattern, cell) for pattern in _WRITTEN_WITH.values()):
        problem = 'has a comma, and the other numbers do not settle what it means. Set data.decimal to "," or ".".'
    else:
        problem = "is not a number. Mend the cell, list it under data.missing, or make the feature categorical."
    raise CellError(row, column, f"{cell!r:.60} {problem}")


def written_with(cells: pa.Array, mark: str) -> pa.Array:
    """Whether each cell is a number if `mark` is the decimal mark."""
    return pc.match_substring_regex(cells, _WRITTEN_WITH[mark])


def decimal_marks(cells: pa.Array) -> set[str]:
    """The decimal marks that some cell proves: `12,5` proves the comma, and `1,234` nothing."""
    point, comma = written_with(cells, "."), written_with(cells, ",")
    proofs = {".": pc.and_not(point, comma), ",": pc.and_not(comma, point)}
    return {mark for mark, proof in proofs.items() if any_true(proof)}


def plain_numbers(cells: pa.Array, mark: str) -> pa.Array:
    """The numbers that are written with `mark`, with a decimal point and no grouping. Other cells stay as they are."""
    found, plain = characters(cells), cells
    for character in _GROUPING[mark]:
        if character.encode() in found:
            plain = pc.replace_substring(plain, character, "")
    if mark == "," and b"," in found:
        plain = pc.replace_substring(plain, ",", ".")
    return cells if plain is cells else pc.if_else(written_with(cells, mark), plain, cells)
