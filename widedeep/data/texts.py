"""Cells of any stored type as text, such that a value reads the same from every format."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widedeep.data.cells import CellError, any_true, characters, first_refused, first_true

LIST_SEPARATOR = "|"
"""Joins a native list in a column whose type names no separator."""
DIGITS_AS_FLOAT = r"^(-?[0-9]+)\.0$"
"""How pandas writes an integer ID once its column has an empty cell."""
BOOLEAN_SPELLINGS = ("True", "TRUE", "False", "FALSE")


def as_text(cells: pa.Array, column: str, separator: str | None = None) -> pa.Array:
    """Text without padding and never null. `7.0` reads as `7` and `True` as `true`, as if stored natively."""
    if is_list(cells.type):
        return _joined(cells, column, separator)
    text = spelled_out(cells, column)
    return text if pa.types.is_integer(cells.type) else one_spelling(text)


def one_spelling(text: pa.Array) -> pa.Array:
    """Undo what writing an integer or a boolean as text may have added. The transform graph does the same."""
    found = characters(text)
    if b"." in found and any_true(suspects := pc.ends_with(text, ".0")):
        text = _with(text, suspects, lambda few: pc.replace_substring_regex(few, DIGITS_AS_FLOAT, r"\1"))
    for word in BOOLEAN_SPELLINGS:
        if word[:1].encode() in found and word.encode() in found:
            text = pc.if_else(pc.equal(text, word), word.lower(), text)
    return text


def spelled_out(cells: pa.Array, column: str) -> pa.Array:
    """Text without padding and never null, but otherwise as written."""
    if is_list(cells.type):
        return _joined(cells, column, None)
    text = _cast_to_text(cells, column)
    text = text.fill_null("") if text.null_count else text
    found = characters(text)
    return pc.ascii_trim(text, " \t") if b" " in found or b"\t" in found else text


def is_list(kind: pa.DataType) -> bool:
    lists = pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind)
    return lists and not pa.types.is_nested(kind.value_type)


def _cast_to_text(cells: pa.Array, column: str) -> pa.Array:
    kind = cells.type
    if pa.types.is_dictionary(kind):
        return _cast_to_text(cells.dictionary_decode(), column)
    if isinstance(kind, pa.BaseExtensionType):
        return _cast_to_text(cells.storage, column)
    if pa.types.is_floating(kind):
        return _floats_to_text(cells)
    if pa.types.is_decimal(kind):
        return _decimals_to_text(cells)
    if pa.types.is_timestamp(kind):
        in_utc = cells.cast(pa.timestamp(kind.unit)).cast(pa.string())
        return pc.replace_substring_regex(in_utc, r"\.0+$", "")
    if pa.types.is_duration(kind):
        cells = cells.cast(pa.int64())
    try:
        return cells.cast(pa.string())
    except pa.ArrowInvalid:
        row = first_refused(len(cells), lambda rows: cells[rows].cast(pa.string()))
        raise CellError(row, column, f"{cells[row].as_py()!r:.60} is not UTF-8 text. Store it as text.") from None
    except pa.ArrowNotImplementedError:
        problem = f"it holds {kind!s:.80}. Store text, numbers, times, or flat lists of them."
        raise CellError(max(first_true(cells.is_valid()), 0), column, problem) from None


def _with(text: pa.Array, mask: pa.Array, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Applies a slow `change` to the masked cells alone, and to each distinct one once."""
    distinct = text.filter(mask).dictionary_encode()
    return pc.replace_with_mask(text, mask, change(distinct.dictionary).take(distinct.indices))


def _floats_to_text(cells: pa.Array) -> pa.Array:
    """As Python writes them, which is how most CSV files have them, but whole numbers as integers: they may be IDs."""
    values = cells.to_numpy(zero_copy_only=False)
    values = values.astype(np.float32) if values.dtype == np.float16 else values
    text = pa.array(values, from_pandas=True).cast(pa.string())
    extreme = (np.abs(values) >= 1e10) | ((np.abs(values) < 1e-4) & (values != 0))
    return _with(text, pa.array(extreme), _extremes_to_text) if extreme.any() else text


def _extremes_to_text(shortest: pa.Array) -> pa.Array:
    values = shortest.cast(pa.float64()).to_numpy()
    whole = (np.abs(values) < 2.0**63) & (values == np.floor(values))
    text = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string())
    return pc.replace_with_mask(text, pa.array(~whole), pa.array(values[~whole].astype(str), pa.string()))


def _decimals_to_text(cells: pa.Array) -> pa.Array:
    try:
        text = cells.cast(pa.string())
    except pa.ArrowNotImplementedError:  # before pyarrow 11
        text = pa.array(cells.to_numpy(zero_copy_only=False).astype(str), mask=np.asarray(cells.is_null()))
    return pc.replace_substring_regex(text, r"^(?:(0)E-\d+|(-?\d+)\.0+|(-?\d+\.\d*[1-9])0+)$", r"\1\2\3")


def _joined(lists: pa.Array, column: str, separator: str | None) -> pa.Array:
    ends = np.cumsum(pc.list_value_length(lists).fill_null(0).to_numpy())
    try:
        elements = as_text(lists.flatten(), column)
        if separator and any_true(split := pc.match_substring(elements, separator)):
            element = first_true(split)
            problem = f"{elements[element].as_py()!r:.60} in this list holds the separator {separator!r}."
            raise CellError(element, column, f"{problem} Give the feature another separator.")
    except CellError as error:
        raise CellError(int(np.searchsorted(ends, error.row, "right")), column, error.problem) from None
    offsets = pa.array(np.append(0, ends).astype(np.int32))
    return pc.binary_join(pa.ListArray.from_arrays(offsets, elements), separator or LIST_SEPARATOR)
