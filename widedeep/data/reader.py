"""Reads a CSV file as typed Arrow tables, a block at a time."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.csv
from upath import UPath

from widedeep.data.columns import CellError, convert
from widedeep.errors import InputError, did_you_mean
from widedeep.spec.column_types import TEXT, ColumnType
from widedeep.spec.dialect import Dialect

BLOCK_BYTES = 4 << 20


@dataclass(frozen=True)
class Piece:
    """What one worker reads at a time."""

    file: UPath
    data: Dialect
    skip_lines: int

    def _tables(self, wanted: Mapping[str, ColumnType]) -> Iterator[pa.Table]:
        """The rows, with the wanted columns typed and every other column as text."""
        names = self._names()
        for name in wanted:
            if name not in names:
                raise InputError(f"{self.file} has no column {name!r}. {did_you_mean(name, names)}")
        with self._open() as stream:
            for batch in pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(
                    column_names=names, skip_rows=self._first_line, block_size=BLOCK_BYTES, use_threads=False
                ),
                pyarrow.csv.ParseOptions(newlines_in_values=True),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            ):
                yield pa.table({name: convert(batch[name], name, wanted.get(name, TEXT), self.data) for name in names})

    @property
    def files(self) -> tuple[UPath, ...]:
        return (self.file,)

    def read(self, wanted: Mapping[str, ColumnType], consume: Callable[[pa.Table], None], typed: bool = True) -> None:
        """Pass each table to `consume`. A `CellError`, from there too, becomes a message with file and line."""
        rows = 0
        try:
            for table in self._tables(wanted if typed else dict.fromkeys(wanted, TEXT)):
                consume(table)
                rows += len(table)
        except CellError as error:
            line, _ = next(islice(self._rows(), rows + error.row, None))
            raise InputError(f"{self.file}, line {line}, column {error.column!r}: {error.problem}") from None
        except pa.ArrowInvalid as error:
            raise self._ragged_row() or InputError(f"Cannot read {self.file} as CSV: {error}") from None

    @property
    def _first_line(self) -> int:
        return self.skip_lines + (self.data.columns is None)

    @contextmanager
    def _open(self) -> Iterator[pa.NativeFile]:
        with self.file.open("rb") as raw:
            yield pa.input_stream(raw, compression="gzip" if self.file.suffix == ".gz" else None)

    def _records(self, skip: int) -> Iterator[tuple[int, list[str]]]:
        """Each record with its line number. Slow: for the header, and to place an error."""
        with self._open() as stream:
            text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace", newline="")
            records = csv.reader(islice(text, skip, None))
            yield from ((skip + records.line_num, cells) for cells in records if cells)

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        return self._records(self._first_line)

    def _names(self) -> list[str]:
        if self.data.columns:
            return self.data.columns
        _, header = next(self._records(self.skip_lines), (0, []))
        return [name.strip() for name in header]

    def _ragged_row(self) -> InputError | None:
        width = len(self._names())
        for line, cells in self._rows():
            if len(cells) != width:
                return InputError(
                    f"{self.file}, line {line}: {len(cells)} cells where there are {width} columns. "
                    "Mend the row; a cell that holds a comma needs quotes."
                )
        return None


def plan(files: Sequence[UPath], dialect: Dialect, skip_lines: int = 0, label: str | None = None) -> list[Piece]:
    """The pieces of these files, in order."""
    return [Piece(file, dialect, skip_lines) for file in files]


def sample(files: Sequence[UPath], dialect: Dialect, rows: int, skip_lines: int = 0) -> pa.Table:
    """Up to `rows` rows as text, from the top of files spread over the list."""
    pieces = plan(files[:: -(-len(files) // 16)], dialect, skip_lines)
    tables = [table[: rows // len(pieces)] for piece in pieces for table in islice(piece._tables({}), 1)]
    return pa.concat_tables(tables).combine_chunks()
