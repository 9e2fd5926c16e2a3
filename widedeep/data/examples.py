"""The Examples artifact: Parquet files in `Split-train` and `Split-eval`, in the source's order."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from upath import UPath

from widedeep.data.cells import CellError, characters
from widedeep.data.columns import convert
from widedeep.data.names import match_names
from widedeep.data.texts import LIST_SEPARATOR
from widedeep.spec.column_types import ColumnType
from widedeep.spec.dialect import Dialect

SPLITS = ("train", "eval")
LABEL = "__label__"
"""The column that holds each row's class, beside every column of the source."""
WEIGHT = "__weight__"
"""The float32 column of each row's weight, where the spec has one."""
PRIVATE = "__widedeep_"
"""The start of the names of the columns below, which `column_names` leaves out."""
ROW = f"{PRIVATE}row"
"""A hash of the row's cells, but for the label."""
CONTEXT = f"{PRIVATE}context"
"""A hash of the row with its neighbours in the source."""
SPLIT_KEY = f"{PRIVATE}split"
"""The time or the hashed value that `data.split` names."""
TEXT_OF = f"{PRIVATE}text_"
"""With a numeric column's name: its cells as the source spelled them, for a baseline that types it otherwise."""
SHARD_ROWS = 1 << 17
_STRAY_VALUES = 20
_EXAMPLE_TYPES = "example_types.json"


def split_folder(examples: UPath, split: str) -> UPath:
    return examples / f"Split-{split}"


def part_file(examples: UPath, split: str, index: int) -> UPath:
    return split_folder(examples, split) / f"part-{index:07}.parquet"


def part_files(examples: UPath, split: str) -> list[UPath]:
    return sorted(split_folder(examples, split).glob("*.parquet"), key=str)


def example_types(examples: UPath) -> dict[str, str]:
    """How TFRecords stored each feature: "bytes", "float" or "int64". Empty for other formats."""
    return json.loads((examples / _EXAMPLE_TYPES).read_bytes())


def save_example_types(examples: UPath, types: Mapping[str, str]) -> None:
    (examples / _EXAMPLE_TYPES).write_text(json.dumps(types))


@contextmanager
def part_writer(file: UPath, schema: pa.Schema) -> Iterator[pq.ParquetWriter]:
    with (
        file.open("wb") as stream,
        pq.ParquetWriter(stream, schema, use_dictionary=False, write_statistics=False) as out,
    ):
        yield out


def read_numbers(file: UPath, column: str) -> np.ndarray:
    """One numeric column of a part. Hashes are stored signed, which more programs read, and come back unsigned."""
    with file.open("rb") as stream:
        numbers = pq.ParquetFile(stream).read([column], use_threads=False)[column].to_numpy()
    return numbers.view(np.uint64) if numbers.dtype == np.int64 else numbers


@dataclass(frozen=True)
class Shard:
    """A run of consecutive rows. Shards depend on the rows alone, not on how files cut them, and so do results."""

    index: int
    spans: tuple[tuple[UPath, int, int], ...]
    """The file, first row and end row of each part that it covers."""

    def __len__(self) -> int:
        return sum(stop - start for _, start, stop in self.spans)

    def read(self, columns: Sequence[str]) -> pa.Table:
        """These columns, as the run's spec types them. One that a source file lacks is null in that file's rows."""
        return pa.concat_tables([_read_span(*span, columns) for span in self.spans]).combine_chunks()

    def read_text(self, columns: Sequence[str]) -> dict[str, pa.Array]:
        """These columns as text, "" where a file lacks one. In the eval split it is the source's own spelling."""
        table = pa.concat_tables([_read_span(*span, columns, as_text=True) for span in self.spans])
        return {name: table[name].cast(pa.string()).fill_null("").combine_chunks() for name in columns}

    def read_typed(self, wanted: Mapping[str, ColumnType], dialect: Dialect) -> pa.Table:
        """These columns with another spec's types. An absent column, or a cell that is not of its type, is missing."""
        texts = self.read_text(list(wanted))
        return pa.table({name: _convert_leniently(texts[name], name, kind, dialect) for name, kind in wanted.items()})


def shards(examples: UPath, split: str) -> list[Shard]:
    spans: dict[int, list[tuple[UPath, int, int]]] = {}
    first = 0
    for file in part_files(examples, split):
        with file.open("rb") as stream:
            end = first + pq.read_metadata(stream).num_rows
        for index in range(first // SHARD_ROWS, -(-end // SHARD_ROWS)):
            start, stop = max(first, index * SHARD_ROWS), min(end, (index + 1) * SHARD_ROWS)
            spans.setdefault(index, []).append((file, start - first, stop - first))
        first = end
    return [Shard(index, tuple(parts)) for index, parts in spans.items()]


def column_names(examples: UPath, split: str) -> list[str]:
    """The columns that any part of the split has: the source's, LABEL and WEIGHT."""
    names: dict[str, None] = {}
    for file in part_files(examples, split):
        with file.open("rb") as stream:
            names |= dict.fromkeys(pq.read_schema(stream).names)
    return [name for name in names if not name.startswith(PRIVATE)]


def _convert_leniently(cells: pa.Array, name: str, kind: ColumnType, dialect: Dialect) -> pa.Array:
    """Blanks a few stray values. With more, the column holds something else by now, and all of it is missing."""
    if kind.separator and kind.separator.encode() not in characters(cells):
        cells = pc.replace_substring(cells, LIST_SEPARATOR, kind.separator)  # A native list that no feature named.
    for _ in range(_STRAY_VALUES + 1):
        try:
            return convert(cells, name, kind, dialect)
        except CellError as error:
            cells = pc.if_else(pc.equal(cells, cells[error.row]), "", cells)
    return pa.nulls(len(cells), pa.float64())


def _read_span(file: UPath, start: int, stop: int, columns: Sequence[str], as_text: bool = False) -> pa.Table:
    with file.open("rb") as stream:
        parquet = pq.ParquetFile(stream)
        groups, skipped, end = [], 0, 0
        for group in range(parquet.num_row_groups):
            first, end = end, end + parquet.metadata.row_group(group).num_rows
            if end <= start:
                skipped = end
            elif first < stop:
                groups.append(group)
        stored = _stored_names(columns, parquet.schema_arrow.names, as_text)
        table = parquet.read_row_groups(groups, list(set(stored.values())), use_threads=False)
    table = table.slice(start - skipped, stop - start)
    absent = pa.nulls(stop - start, pa.string())
    return pa.table({name: table[stored[name]] if name in stored else absent for name in columns})


def _stored_names(columns: Sequence[str], names: Sequence[str], as_text: bool) -> dict[str, str]:
    """Where a part keeps each of these columns that it has. A header may be in another letter case."""
    found = match_names(columns, names)
    return {column: TEXT_OF + name if as_text and TEXT_OF + name in names else name for column, name in found.items()}
