"""Parquet. The fields of a struct become columns such as `user.id`."""

from collections.abc import Iterator, Mapping
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from widedeep.data.formats.source import BLOCK_BYTES, BLOCK_CELLS, Batch, Source, flattened, require_few_columns
from widedeep.errors import InputError
from widedeep.spec.column_types import ColumnType

SUFFIXES: tuple[str, ...] = (".parquet", ".parq", ".pq")
SPARSE = False

_BATCH_ROWS = 1 << 16
_PROBE_ROWS = 64


def recognises(start: bytes) -> bool:
    return start.startswith(b"PAR1\x15")


def can_split(source: Source) -> bool:
    return True


def batches(source: Source, wanted: Mapping[str, ColumnType]) -> Iterator[Batch]:
    try:
        with source.open_stored() as stream:
            yield from _batches(source, pq.ParquetFile(stream, buffer_size=1 << 16))
    except (pa.ArrowException, OSError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise InputError(f"Cannot read {source.file} as Parquet: {cause:.200}. Copy or export it again.") from None


def _batches(source: Source, file: pq.ParquetFile) -> Iterator[Batch]:
    metadata = file.metadata
    require_few_columns(metadata.num_columns, source.file)
    if not metadata.num_rows:
        yield Batch(_plain(file.schema_arrow.empty_table()), str)
    first, batch_rows = 0, 0
    for group in range(metadata.num_row_groups):
        row, first = first, first + metadata.row_group(group).num_rows
        if row == first or row * source.parts // metadata.num_rows != source.part:
            continue
        batch_rows = batch_rows or _rows_per_batch(file, group)
        # A group at a time: over several, Arrow keeps every page that it has read.
        for batch in file.iter_batches(batch_rows, [group], use_threads=False):
            yield Batch(_plain(pa.Table.from_batches([batch])), partial(_place, source, row))
            row += len(batch)


def _rows_per_batch(file: pq.ParquetFile, group: int) -> int:
    """The file's own sizes are no guide: a long text that repeats is stored once."""
    if file.metadata.num_rows <= 16 * _PROBE_ROWS:
        return 16 * _PROBE_ROWS
    probe = next(file.iter_batches(_PROBE_ROWS, [group], use_threads=False))
    by_size = 2 * BLOCK_BYTES * len(probe) // max(probe.nbytes, 1)
    return max(1, min(_BATCH_ROWS, by_size, BLOCK_CELLS // max(probe.num_columns, 1)))


def _plain(table: pa.Table) -> pa.Table:
    table = flattened(table.replace_schema_metadata())
    kept = [index for index, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    return table if len(kept) == table.num_columns else table.select(kept)


def _place(source: Source, first: int, row: int) -> str:
    return f"{source.file}, row {first + row + 1}"
