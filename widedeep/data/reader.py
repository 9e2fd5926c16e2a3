"""Reads files of any format as typed Arrow tables, in pieces that workers can take one each."""

from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from upath import UPath

from widedeep.data.batches import Typist, batches_of, placed, require_columns, watching
from widedeep.data.cells import CellError
from widedeep.data.files import stamp_of
from widedeep.data.formats import format_of, tfrecords
from widedeep.data.formats.source import BLOCK_BYTES, BLOCK_CELLS, Batch, Source
from widedeep.spec.column_types import TEXT, ColumnType
from widedeep.spec.dialect import Dialect

PIECE_BYTES = 32 << 20
PIECE_FILES = 256
SAMPLE_PLACES = 16
"""A sample comes from at least this many files, or parts of files, where there are as many."""
SAMPLE_BYTES = 96 << 20

Item = TypeVar("Item")


@dataclass(frozen=True)
class Piece:
    """What one worker reads at a time: a part of a large file, or a run of small ones."""

    sources: tuple[Source, ...]
    whole_plan: tuple[Source, ...] = ()
    """In the first piece only, which makes sure that each wanted column is somewhere."""

    @property
    def files(self) -> tuple[UPath, ...]:
        return tuple(source.file for source in self.sources)

    @property
    def size(self) -> int:
        """Its bytes, as stored."""
        return sum(source.size for source in self.sources)

    def read(self, wanted: Mapping[str, ColumnType], consume: Callable[[pa.Table], None], typed: bool = True) -> None:
        """Pass the rows to `consume` in tables: the wanted columns typed, and every other column as text.

        Unless `typed`, the wanted columns are text too, from which `convert` gives the same values.
        A `CellError`, from `consume` too, becomes a message with file and line.
        """
        types = wanted if typed else {name: replace(kind, kind="text") for name, kind in wanted.items()}
        typist = Typist(types, self.sources[0].dialect)
        with closing(_ahead(_grouped(self._batches(wanted)))) as groups:
            for group in groups:
                try:
                    consume(typist(group))
                except CellError as error:
                    raise placed(error, group) from None

    def example_types(self, names: Iterable[str]) -> dict[str, str]:
        """How TFRecords store these columns: "bytes", "float" or "int64". Empty for other formats."""
        wanted, types = dict.fromkeys(names, TEXT), dict[str, str]()
        with watching(self.sources[0]) as first:
            format = format_of(first)
        if format is tfrecords:
            for batch in (batch for source in self.sources for batch in batches_of(source, wanted, required=False)):
                stored = {field.name: tfrecords.EXAMPLE_TYPES.get(field.type) for field in batch.table.schema}
                types = {name: kind for name in wanted if (kind := stored.get(name))} | types
                if len(types) == len(wanted):
                    break
        return types

    def _batches(self, wanted: Mapping[str, ColumnType]) -> Iterator[Batch]:
        checked, learned = not self.whole_plan, dict[str, Any]()
        for source in self.sources:
            for batch in batches_of(replace(source, learned=learned), wanted):
                if not checked and not wanted.keys() <= set(batch.table.column_names):
                    self._require_somewhere(wanted)
                checked = True
                yield batch
        if not checked:
            self._require_somewhere(wanted)

    def _require_somewhere(self, wanted: Mapping[str, ColumnType]) -> None:
        """A row of JSON or a tf.Example may leave a column out, but one that every row leaves out is a mistake."""
        seen: dict[str, None] = {}
        for _, source in _spread(self.whole_plan):
            for batch in batches_of(source, wanted):
                seen |= dict.fromkeys(batch.table.column_names)
                if wanted.keys() <= seen.keys():
                    return
        if seen:
            require_columns(wanted, seen, self.whole_plan[0])


def plan(files: Sequence[UPath], dialect: Dialect, skip_lines: int = 0, label: str | None = None) -> list[Piece]:
    """The pieces of these files, in order. Give `label` for rows to score: a file without a header may lack it."""
    sources = _sources(files, dialect, skip_lines, label, lambda size: -(-size // PIECE_BYTES))
    runs: list[list[Source]] = []
    size = 0
    for source in sources:
        size += source.size
        if not runs or size > PIECE_BYTES // 4 or len(runs[-1]) == PIECE_FILES:
            runs.append([])
            size = source.size
        runs[-1].append(source)
    return [Piece(tuple(run), () if index else tuple(sources)) for index, run in enumerate(runs)]


def sample(
    files: Sequence[UPath], dialect: Dialect, rows: int, skip_lines: int = 0, expected: Iterable[str] = ()
) -> pa.Table:
    """Up to `rows` rows as text, in order, from all over the files but from a bounded part of them.

    `expected` names columns that help to find a header, and that are then spelled so.
    """
    per_file = max(1, SAMPLE_PLACES // max(len(files), 1))
    chosen = [file for _, file in sorted(islice(_spread(files), 4 * PIECE_FILES))]
    sources = _sources(chosen, dialect, skip_lines, None, lambda size: min(per_file, size // (2 * BLOCK_BYTES)))
    wanted, learned = dict.fromkeys(expected, TEXT), dict[str, Any]()
    found: dict[int, list[Batch]] = {}
    size = count = 0
    for index, source in _spread(sources):
        if size > SAMPLE_BYTES * 2 or (len(found) >= SAMPLE_PLACES and count >= rows):
            break
        found[index], allowed = [], size + SAMPLE_BYTES // min(len(sources), SAMPLE_PLACES)
        for batch in batches_of(replace(source, learned=learned), wanted, required=False):
            found[index].append(Batch(batch.table, str))
            size, count = size + batch.table.nbytes, count + len(batch.table)
            if size >= allowed:
                break
    taken = np.zeros(count, bool)
    taken[np.random.default_rng(0).choice(count, min(rows, count), replace=False)] = True
    batches, first = [], 0
    for batch in (batch for index in sorted(found) for batch in found[index]):
        batches.append(Batch(batch.table.filter(pa.array(taken[first : first + len(batch.table)])), str))
        first += len(batch.table)
    return Typist({}, dialect)(batches)


def _sources(
    files: Sequence[UPath], dialect: Dialect, skip_lines: int, label: str | None, parts_of: Callable[[int], int]
) -> list[Source]:
    sources = []
    for file in files:
        source = Source(file, stamp_of(file), dialect, skip_lines, label)
        parts = max(parts_of(source.stamp.size), 1)
        if parts > 1:
            with watching(source) as watched:
                parts = parts if format_of(watched).can_split(watched) else 1
        sources += [replace(source, part=part, parts=parts, learned={}) for part in range(parts)]
    return sources


def _spread(items: Sequence[Item]) -> Iterator[tuple[int, Item]]:
    """Each item with its index, in an order of which any start covers the whole: first, last, middle, quarters…"""
    order = sorted(range(len(items)), key=lambda index: (0 < index < len(items) - 1, f"{index:032b}"[::-1]))
    return ((index, items[index]) for index in order)


def _grouped(batches: Iterator[Batch]) -> Iterator[list[Batch]]:
    """Runs of batches that are large enough to be worth a pass over each column."""
    group: list[Batch] = []
    names: set[str] = set()
    rows = size = 0
    for batch in filter(lambda batch: len(batch.table), batches):
        names.update(batch.table.column_names)
        if group and (rows + len(batch.table)) * len(names) > BLOCK_CELLS:
            yield group
            group, rows, size = [], 0, 0
        group.append(batch)
        rows, size = rows + len(batch.table), size + batch.table.get_total_buffer_size()
        if size >= BLOCK_BYTES:
            yield group
            group, rows, size = [], 0, 0
    if group:
        yield group


def _ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """The items, each made while the one before is in use. So a gzip file, which cannot be cut, uses two cores."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item
