"""Converts pieces of the source to Parquet parts, with each row's class, weight and hashes."""

from contextlib import ExitStack
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from widedeep.data.cells import CellError
from widedeep.data.columns import convert, feature_columns
from widedeep.data.examples import CONTEXT, LABEL, PRIVATE, ROW, SPLIT_KEY, TEXT_OF, WEIGHT, part_writer
from widedeep.data.hashing import cell_keys, context_hashes, mix, row_hashes
from widedeep.data.labels import Labeller
from widedeep.data.reader import Piece
from widedeep.errors import InputError
from widedeep.spec import Spec
from widedeep.spec.column_types import NUMBER, TEXT, TIME, ColumnType
from widedeep.spec.data import Split
from widedeep.spec.dialect import Dialect
from widedeep.spec.weight import Weight

GROUP_ROWS = 1 << 15
PART_ROWS = 1 << 20


@dataclass(frozen=True)
class Job:
    piece: Piece
    folder: UPath
    index: int
    keep_text: bool
    """Whether these rows can ever be eval."""


@dataclass(frozen=True)
class Part:
    file: UPath
    rows: int


@dataclass(frozen=True)
class Converted:
    parts: tuple[Part, ...] = ()
    negatives: dict[str, str] = field(default_factory=dict)
    """Each label value that was taken for negative, with where it was seen."""
    example_types: dict[str, str] = field(default_factory=dict)
    """How TFRecords stored the features."""

    def __add__(self, other: "Converted") -> "Converted":
        parts = sorted(self.parts + other.parts, key=lambda part: str(part.file))
        return Converted(tuple(parts), other.negatives | self.negatives, other.example_types | self.example_types)


def wanted_columns(spec: Spec) -> dict[str, ColumnType]:
    """The columns that every file must have."""
    split, weight = spec.data.split or Split(), spec.weight or Weight()
    named = [spec.label.column, split.by, split.time, weight.column]
    named += [column for group in weight.slices for column in group.where]
    return dict.fromkeys(filter(None, named), TEXT) | feature_columns(spec)


def run_job(spec: Spec, job: Job) -> dict[str, Converted]:
    """The job's parts, under the name of its folder."""
    with ExitStack() as files:
        converter = _Converter(spec, job, files)
        # As text, since hashes must not depend on how a spec types a column.
        job.piece.read(wanted_columns(spec), converter.add, typed=False)
        converter.flush()
    first, *others = job.piece.files
    where = f"{first} or the {len(others):,} files after it" if others else str(first)
    negatives = {converter.labeller.negative: where} if converter.labeller.negative else {}
    types = job.piece.example_types(spec.features) if job.index == 0 else {}
    return {job.folder.name: Converted(tuple(Part(*part) for part in converter.rows.items()), negatives, types)}


class _Converter:
    """Checks each table at once, while the reader can still place a bad cell. Hashes and writes in larger groups."""

    def __init__(self, spec: Spec, job: Job, files: ExitStack) -> None:
        self._spec, self._job, self._files = spec, job, files
        self._numeric = {name: kind for name, kind in feature_columns(spec).items() if kind.kind != "text"}
        self._waiting: list[pa.Table] = []
        self._schema: pa.Schema | None = None
        self.labeller = Labeller(spec.label)
        self.rows: dict[UPath, int] = {}

    def add(self, table: pa.Table) -> None:
        if not len(table):
            return
        spec, dialect = self._spec, self._spec.data
        cells = {name: table[name].combine_chunks() for name in table.column_names}
        if taken := [name for name in cells if name in (LABEL, WEIGHT) or name.startswith(PRIVATE)]:
            file = self._job.piece.files[0]
            raise InputError(f"{file} has a column {taken[0]!r}, a name that widedeep uses. Rename it.")
        made = {LABEL: self.labeller.classes(cells[spec.label.column], dialect)}
        if spec.weight and spec.weight.column:
            made[WEIGHT] = _weights(cells[spec.weight.column], spec.weight.column, dialect)
        for name, kind in self._numeric.items():
            made |= {name: convert(cells[name], name, kind, dialect), TEXT_OF + name: cells[name]}
        if spec.data.split and spec.data.split.time:
            name = spec.data.split.time
            times = made[name] if self._numeric.get(name) == TIME else convert(cells[name], name, TIME, dialect)
            made[SPLIT_KEY] = _present(times, name)
        table = pa.table(cells | made)
        if self._waiting and set(table.column_names) != set(self._waiting[0].column_names):
            self.flush()
        self._waiting.append(table.select(self._waiting[0].column_names) if self._waiting else table)
        if sum(map(len, self._waiting)) >= GROUP_ROWS:
            self.flush()

    def flush(self) -> None:
        if self._waiting:
            table = self._with_hashes(pa.concat_tables(self._waiting).combine_chunks())
            self._write(table if self._job.keep_text else table.drop([TEXT_OF + name for name in self._numeric]))
            self._waiting = []

    def _with_hashes(self, table: pa.Table) -> pa.Table:
        data = self._spec.data
        source = [name for name in table.column_names if name not in (LABEL, WEIGHT) and not name.startswith(PRIVATE)]
        texts = {name: table[TEXT_OF + name if name in self._numeric else name].chunk(0) for name in source}
        labels = texts.pop(self._spec.label.column)
        hashes = {ROW: row_hashes(texts, len(table), data.missing)}
        labelled = mix(hashes[ROW] + cell_keys(labels))
        ends = np.cumsum([len(waiting) for waiting in self._waiting])
        hashes[CONTEXT] = np.concatenate([context_hashes(run) for run in np.split(labelled, ends[:-1])])
        if data.split and data.split.by:
            empty = pc.is_in(texts[data.split.by], pa.array(["", *data.missing])).to_numpy(zero_copy_only=False)
            hashes[SPLIT_KEY] = mix(~cell_keys(texts[data.split.by])) * ~empty
        for name, keys in hashes.items():
            table = table.append_column(name, pa.array(keys.view(np.int64)))
        return table

    def _write(self, table: pa.Table) -> None:
        if self._schema is None or table.schema != self._schema or next(reversed(self.rows.values())) >= PART_ROWS:
            self._files.close()
            file = self._job.folder / f"part-{self._job.index:07}-{len(self.rows):05}.parquet"
            self._schema, self.rows[file] = table.schema, 0
            self._writer = self._files.enter_context(part_writer(file, table.schema))
        self._writer.write_table(table)
        self.rows[next(reversed(self.rows))] += len(table)


def _weights(cells: pa.Array, column: str, dialect: Dialect) -> pa.Array:
    weights = convert(cells, column, NUMBER, dialect).cast(pa.float32(), safe=False).to_numpy(zero_copy_only=False)
    if not (usable := np.isfinite(weights) & (weights >= 0)).all():
        row = int(np.argmin(usable))
        fault = "is negative" if weights[row] < 0 else "is missing or not finite"
        raise CellError(
            row, column, f"the weight {cells[row].as_py()!r:.60} {fault}. Give a number, 0 to leave the row out."
        )
    return pa.array(weights)


def _present(times: pa.Array, column: str) -> pa.Array:
    if not (present := np.isfinite(times.to_numpy(zero_copy_only=False))).all():
        problem = "the time is empty, so the row is neither early nor late. Fill it in, or split in another way."
        raise CellError(int(np.argmin(present)), column, problem)
    return times
