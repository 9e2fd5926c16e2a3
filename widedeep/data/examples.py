"""The Examples artifact: Parquet files in `Split-train` and `Split-eval`, in the source's order."""

from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

SPLITS = ("train", "eval")
LABEL = "__label__"
"""The column that holds each row's class, beside every column of the source."""
WEIGHT = "__weight__"
"""The float32 column of each row's weight, where the spec has one."""
SHARD_ROWS = 1 << 17


def split_folder(examples: UPath, split: str) -> UPath:
    return examples / f"Split-{split}"


def part_file(examples: UPath, split: str, index: int) -> UPath:
    return split_folder(examples, split) / f"part-{index:07}.parquet"


def part_files(examples: UPath, split: str) -> list[UPath]:
    return sorted(split_folder(examples, split).glob("*.parquet"), key=str)


@dataclass(frozen=True)
class Shard:
    """A run of consecutive rows. Shards depend on the rows alone, not on how files cut them, and so do results."""

    index: int
    spans: tuple[tuple[UPath, int, int], ...]
    """The file, first row and end row of each part that it covers."""

    def read(self, columns: Sequence[str]) -> pa.Table:
        """These columns. One that a source file lacks is null in that file's rows."""
        tables = [_read_span(*span, columns) for span in self.spans]
        return pa.concat_tables(tables).combine_chunks()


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
    """The columns that any part of the split has."""
    names: dict[str, None] = {}
    for file in part_files(examples, split):
        with file.open("rb") as stream:
            names |= dict.fromkeys(pq.read_schema(stream).names)
    return list(names)


def _read_span(file: UPath, start: int, stop: int, columns: Sequence[str]) -> pa.Table:
    with file.open("rb") as stream:
        parquet = pq.ParquetFile(stream)
        groups, skipped, end = [], 0, 0
        for group in range(parquet.num_row_groups):
            first, end = end, end + parquet.metadata.row_group(group).num_rows
            if end <= start:
                skipped = end
            elif first < stop:
                groups.append(group)
        present = set(parquet.schema_arrow.names).intersection(columns)
        table = parquet.read_row_groups(groups, list(present), use_threads=False).slice(start - skipped, stop - start)
    return pa.table({name: table[name] if name in present else pa.nulls(stop - start, pa.string()) for name in columns})
