"""From a format's batches to tables with the spec's names and types."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby

import pyarrow as pa

from widedeep.data.cells import CellError
from widedeep.data.columns import convert
from widedeep.data.files import partition_keys, require_unchanged
from widedeep.data.formats import csv, format_of
from widedeep.data.formats.source import Batch, Source, require_few_columns
from widedeep.data.names import folded, match_names
from widedeep.errors import InputError, did_you_mean
from widedeep.spec.column_types import TEXT, ColumnType
from widedeep.spec.dialect import Dialect


@contextmanager
def watching(source: Source) -> Iterator[Source]:
    """Guards every use of a file: if it changes or vanishes meanwhile, that is the error, whatever came of it."""
    try:
        yield replace(source)  # What it keeps of the file goes with this copy.
    except Exception as error:
        require_unchanged(source.file, source.stamp)
        if isinstance(error, OSError):
            raise InputError(f"Cannot read {source.file}: {error.strerror or error}.") from None
        raise
    require_unchanged(source.file, source.stamp)


def batches_of(source: Source, wanted: Mapping[str, ColumnType], required: bool = True) -> Iterator[Batch]:
    """The source's rows as stored, with its folders' keys, and the wanted columns named as the spec names them."""
    with watching(source) as watched:
        format, keys = format_of(watched), partition_keys(source.file)
        for batch in format.batches(watched, wanted) if source.stamp.size else ():
            table = _named(_with_keys(batch.table, keys), wanted, source)
            if required and not format.SPARSE:
                require_columns(wanted, table.column_names, source, format is csv and not source.dialect.columns)
            yield Batch(table, partial(_place, source, batch.place))


def _place(source: Source, place: Callable[[int], str], row: int) -> str:
    with watching(source):
        return place(row)


def require_columns(wanted: Iterable[str], present: Iterable[str], source: Source, by_header: bool = False) -> None:
    names = dict.fromkeys(present)
    absent = [name for name in wanted if name not in names]
    if not absent:
        return
    others = [name for name in names if name not in wanted]
    remedy = did_you_mean(absent[0], others or names)
    if by_header and len(others) == len(names):
        remedy += " For a CSV file without a header, set data.columns; for an unusual separator, data.separator."
    raise InputError(f"{source.file} has no column {absent[0]!r}. {remedy}")


def _with_keys(table: pa.Table, keys: dict[str, str]) -> pa.Table:
    own = match_names(keys, table.column_names)
    for key, value in keys.items():
        if key not in own:
            table = table.append_column(key, pa.repeat(value, len(table)))
    return table


def _named(table: pa.Table, wanted: Mapping[str, ColumnType], source: Source) -> pa.Table:
    stored = table.column_names
    matches = match_names(wanted, stored)
    if all(name == match for name, match in matches.items()) and len(set(stored)) == len(stored):
        return table
    columns: dict[str, pa.ChunkedArray] = {}
    for name, column in zip(stored, table.columns, strict=True):
        if name in columns and name in matches.values():
            raise InputError(f"{source.file} has two columns named {name!r}. Rename one.")
        columns.setdefault(name, column)
    for name, match in matches.items():
        if name != match and len(alike := [other for other in columns if folded(other) == folded(name)]) > 1:
            raise InputError(f"{source.file}: {name!r} may mean {alike[0]!r} or {alike[1]!r}. Spell it as one of them.")
    matched = set(matches.values())
    others = {name: column for name, column in columns.items() if name not in matched}
    return pa.table({name: columns[match] for name, match in matches.items()} | others)


class Typist:
    """Joins batches into tables. Each table has every column of those before it, in the same order."""

    def __init__(self, wanted: Mapping[str, ColumnType], dialect: Dialect) -> None:
        self._wanted, self._dialect = wanted, dialect
        self._names: dict[str, None] = {}

    def __call__(self, batches: list[Batch]) -> pa.Table:
        runs, first = [], 0
        for _, alike in groupby(batches, lambda batch: batch.table.schema):
            table = pa.concat_tables([batch.table for batch in alike])
            try:
                runs.append((len(table), dict(self._converted(table))))
            except CellError as error:
                raise CellError(first + error.row, error.column, error.problem) from None
            first += len(table)
            self._names |= dict.fromkeys(runs[-1][1])
        self._names |= dict.fromkeys(self._wanted)
        require_few_columns(len(self._names), "The files")
        columns = {}
        for name in self._names:
            parts = [run[name] if name in run else self._empty(name, rows) for rows, run in runs]
            columns[name] = parts[0] if len(parts) == 1 else pa.concat_arrays(parts)
        return pa.table(columns)

    def _converted(self, table: pa.Table) -> Iterator[tuple[str, pa.Array]]:
        for name, cells in zip(table.column_names, table.columns, strict=True):
            try:
                if name:
                    yield name, convert(cells, name, self._wanted.get(name, TEXT), self._dialect)
            except CellError:
                if name in self._wanted:
                    raise  # Any other column that has no text, such as an image, is left out.

    def _empty(self, name: str, rows: int) -> pa.Array:
        return convert(pa.nulls(rows, pa.string()), name, self._wanted.get(name, TEXT), self._dialect)


def placed(error: CellError, batches: list[Batch]) -> InputError:
    """The error, with the file and line of its row among these batches."""
    row = error.row
    for batch in batches:
        if row < len(batch.table):
            break
        row -= len(batch.table)
    return InputError(f"{batch.place(row)}, column {error.column!r}: {error.problem}")
