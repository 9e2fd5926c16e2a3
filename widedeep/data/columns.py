"""The types of columns, which come from the spec, and the way from a file's cells to them."""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widedeep.data.numbers import as_numbers
from widedeep.data.texts import as_text, is_list
from widedeep.data.times import as_times
from widedeep.spec import Spec
from widedeep.spec.column_types import ColumnType
from widedeep.spec.dialect import Dialect


def feature_columns(spec: Spec) -> dict[str, ColumnType]:
    return {name: feature.column_type for name, feature in spec.features.items()}


def convert(cells: pa.Array | pa.ChunkedArray, name: str, type: ColumnType, dialect: Dialect) -> pa.Array:
    """Cells of text, or of any type that a file stores, as `type`. A cell that cannot be one raises a `CellError`."""
    if isinstance(cells, pa.ChunkedArray):
        cells = (
            cells.chunk(0) if cells.num_chunks == 1 else pa.concat_arrays(cells.chunks or [pa.array([], cells.type)])
        )
    if is_list(cells.type):
        cells = _unwrapped(cells)
    if type.kind == "text":
        return as_text(cells, name, type.separator)
    missing = [*dialect.missing, *as_read(dialect.missing)]
    if type.kind == "number":
        return as_numbers(cells, name, missing, dialect.decimal)
    return as_times(cells, name, missing, dialect.time_format)


def _unwrapped(lists: pa.Array) -> pa.Array:
    """Lists of at most one element, which is how tf.Example stores every value, as those elements."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    if lengths.max(initial=0) > 1:
        return lists
    return (
        lists.flatten() if lengths.all() else lists.flatten().take(pa.array(np.cumsum(lengths) - 1, mask=lengths == 0))
    )


def as_read(values: Iterable[str]) -> list[str]:
    """Values that the spec names, as the reader gives them when a file holds them: `1.0` as `1`."""
    return as_text(pa.array(list(values), pa.string()), "").to_pylist()
