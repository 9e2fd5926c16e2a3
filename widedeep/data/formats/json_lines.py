"""JSON Lines: an object a line. The keys of a nested object become columns such as `user.id`."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from widedeep.data.formats import text
from widedeep.data.formats.json_rows import ExactRows
from widedeep.data.formats.source import BLOCK_CELLS, Batch, Source, flattened
from widedeep.errors import InputError
from widedeep.spec.column_types import ColumnType

SUFFIXES: tuple[str, ...] = (".jsonl", ".ndjson", ".json")
SPARSE = True
can_split = text.can_split

_SHAPE_ROWS = 200


def recognises(start: bytes) -> bool:
    return re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*["}]', start) is not None


def batches(source: Source, wanted: Mapping[str, ColumnType]) -> Iterator[Batch]:
    """Arrow parses a block that fits the shape of earlier rows. It is never left to infer a type, as it would turn
    a long ID into a float. Python's exact parser takes any other block, and so learns its shape for the next."""
    if source.first_bytes.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[") and not source.skip_lines:
        raise InputError(f"{source.file} holds a JSON array. Give JSON Lines: one object a line, with no commas.")
    body, lines = text.top(source)
    for block in text.blocks(source, body, None) if lines else ():
        starts, ends = block.records.spans()
        if "json" not in source.learned:
            source.learned["json"] = _shape(ExactRows(block, starts[:_SHAPE_ROWS], ends).objects)
        if (table := _by_arrow(block, starts, source.learned["json"])) is not None:
            yield Batch(table, partial(block.place_of_row, starts))
        else:
            rows = ExactRows(block, starts, ends)
            source.learned["json"] = _shape(rows.objects, source.learned["json"])
            yield from rows.batches()


def _by_arrow(block: text.Block, starts: np.ndarray, shape: pa.Schema | None) -> pa.Table | None:
    if shape is None or not len(starts) or (block.records.bytes[starts] != ord("{")).any():
        return None
    if len(starts) * flattened(shape.empty_table()).num_columns > 4 * BLOCK_CELLS:
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(pa.py_buffer(block.records.data)[: block.size]),
            pyarrow.json.ReadOptions(use_threads=False, block_size=block.size + 1),
            pyarrow.json.ParseOptions(shape, newlines_in_values=False, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except pa.ArrowException:
        return None
    table = flattened(table)
    return table if len(table) == len(starts) and not any(map(_is_rounded, table.columns)) else None


def _is_rounded(column: pa.ChunkedArray) -> bool:
    values = pc.list_flatten(column) if pa.types.is_list(column.type) else column
    return pa.types.is_floating(values.type) and (pc.max(pc.abs(values)).as_py() or 0) >= 2**53


def _shape(objects: list[dict[str, Any]], earlier: pa.Schema | None = None) -> pa.Schema | None:
    with suppress(pa.ArrowException, UnicodeError):
        fields = {field.name: field for field in earlier or ()}
        for field in pa.infer_type(objects) if objects else ():
            if field.name not in fields or not pa.types.is_null(field.type):
                fields[field.name] = field.with_type(_without_null(field.type))
        return pa.schema(fields.values()) if fields else None
    return None


def _without_null(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_without_null(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_without_null(kind.value_type))
    return pa.string() if pa.types.is_null(kind) else kind
