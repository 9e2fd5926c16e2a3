"""CSV and TSV."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from widedeep.data.cells import any_true, characters, first_true, without_missing
from widedeep.data.formats import text
from widedeep.data.formats.csv_header import Header, read_header
from widedeep.data.formats.source import Batch, Source
from widedeep.data.names import match_names
from widedeep.data.numbers import decimal_marks, plain_numbers, written_with
from widedeep.data.texts import spelled_out
from widedeep.errors import InputError
from widedeep.spec.column_types import NUMBER, ColumnType

SUFFIXES: tuple[str, ...] = (".csv", ".tsv")
SPARSE = False
can_split = text.can_split

_PROOF_ROWS = 2000


def recognises(start: bytes) -> bool:
    return True


def batches(source: Source, wanted: Mapping[str, ColumnType]) -> Iterator[Batch]:
    header = read_header(source, wanted)
    if header is None:
        return
    named = [index for index, name in enumerate(header.names) if name]
    names = [header.names[index] for index in named]
    kinds = {name: wanted[asked] for asked, name in match_names(wanted, names).items()}
    # In rows to score that have no label, a row of empty cells is a row whose features are all missing.
    keep_empty = source.label is not None and not match_names([source.label], names)
    decimal: str | None = source.dialect.decimal
    any_block = False
    for block in text.blocks(source, header.body, header.separator if source.dialect.quotes else None):
        table, starts = _parse(block, header)
        rows = None if keep_empty else _filled_rows(table)
        table = table if rows is None else table.take(rows)
        place = partial(_place, block, starts, rows)
        if header.ends_in_separator and any_true(extra := pc.not_equal(spelled_out(_cells(table, -1), ""), "")):
            raise _ragged(place(first_true(extra)), len(header.names), len(header.names) - 1)
        columns = [_cells(table, index) for index in named]
        if decimal or header.separator != "," or block.records.has_quotes:
            decimal = _rewrite_numbers(columns, [kinds.get(name) for name in names], source, decimal)
        any_block = True
        yield Batch(pa.table(columns, names), place)
    if not any_block:
        yield Batch(pa.table([pa.array([], pa.string())] * len(names), names), str)


def _cells(table: pa.Table, index: int) -> pa.Array:
    column = table.column(index)
    return column.chunk(0) if column.num_chunks == 1 else pa.concat_arrays([pa.array([], pa.string()), *column.chunks])


def _parse(block: text.Block, header: Header) -> tuple[pa.Table, np.ndarray | None]:
    """The block's rows, and where each starts unless they are simply its records."""
    records, width = block.records, len(header.names)
    padding = records.padding_of_quotes()
    try:
        return _arrow_table(records.without(block.size, *padding), header, records.has_quotes), None
    except pa.ArrowInvalid:
        starts, ends = records.spans()
    separators = records.unquoted(np.flatnonzero(records.bytes == ord(header.separator)))
    widths = np.searchsorted(separators, ends) - np.searchsorted(separators, starts) + 1
    is_content = ~np.isin(records.bytes, list(f" \t\r\n\x1a{header.separator}".encode()))
    is_blank = ~np.logical_or.reduceat(is_content[: block.size], starts)
    if (ragged := (widths != width) & ~is_blank).any():
        row, extra = ragged.argmax(), header.ends_in_separator
        line = records.data[starts[row] : min(ends[row], starts[row] + 400)].decode(errors="ignore")
        if extra and widths[row] == width - 1:
            raise InputError(f"{block.place(starts[row])}: the other rows end in a separator and this one does not.")
        raise _ragged(block.place(starts[row]), widths[row], width - extra, f": {line!r:.80}")
    blank = widths != width
    data = records.without(block.size, np.append(padding[0], starts[blank]), np.append(padding[1], ends[blank]))
    return _arrow_table(data, header, records.has_quotes), starts[~blank]


def _arrow_table(data: bytes, header: Header, quoted: bool) -> pa.Table:
    schema = pa.schema([(str(index), pa.string()) for index in range(len(header.names))])
    if data.isspace() and not data.strip(b"\r\n"):
        return schema.empty_table()
    # Not `read_csv`: in pyarrow 10 it scans Python's whole heap.
    return pyarrow.csv.open_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=schema.names, block_size=len(data) + 1, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=header.separator, quote_char=quoted and '"', newlines_in_values=quoted),
        pyarrow.csv.ConvertOptions(column_types=schema, check_utf8=False),
    ).read_all()


def _ragged(place: str, cells: int, columns: int, shown: str = "") -> InputError:
    return InputError(
        f"{place}: {cells:,} cells where there are {columns:,} columns{shown}. Mend the row; a cell that holds the "
        "separator needs quotes, and data.skip_lines skips stray lines at the top."
    )


def _filled_rows(table: pa.Table) -> np.ndarray | None:
    """The rows that have some cell filled, or None if all have."""
    empty = None
    for index in range(table.num_columns):
        here = pc.equal(spelled_out(_cells(table, index), ""), "")
        empty = here if empty is None else pc.and_(empty, here)
        if not any_true(empty):
            return None
    return np.flatnonzero(~np.asarray(empty))


def _place(block: text.Block, starts: np.ndarray | None, rows: np.ndarray | None, row: int) -> str:
    starts = block.records.spans()[0] if starts is None else starts
    return block.place(starts[row if rows is None else rows[row]])


def _rewrite_numbers(
    columns: list[pa.Array], kinds: list[ColumnType | None], source: Source, decimal: str | None
) -> str | None:
    """Gives the columns of numbers a decimal point and no grouping, and returns the file's mark if it is known.

    The whole file has one mark, so `12,5` in one column settles `1.234` in another.
    """
    unclaimed = [index for index, kind in enumerate(kinds) if kind in (NUMBER, None)]
    if not decimal and not any(b"," in characters(columns[index]) for index in unclaimed):
        return None
    numeric = {}
    for index in unclaimed:
        cells = without_missing(spelled_out(columns[index][:_PROOF_ROWS], ""), source.dialect.missing)
        if kinds[index] or pc.all(pc.or_(written_with(cells, "."), written_with(cells, ","))).as_py():
            numeric[index] = cells
    if not decimal:
        marks = set().union(*map(decimal_marks, numeric.values()))
        decimal = marks.pop() if len(marks) == 1 else None
    if decimal:
        for index in numeric:
            columns[index] = plain_numbers(spelled_out(columns[index], ""), decimal)
    return decimal
