"""What the top of a CSV file shows: its separator, its columns, and where its rows start."""

import csv
import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from widedeep.data.formats import text
from widedeep.data.formats.source import Source, require_few_columns
from widedeep.data.names import folded
from widedeep.errors import InputError

SEPARATORS = "\t;,|"
"""Where two fit alike, the first wins: a comma in a name is likelier than a tab."""


_FEW_LINES = 10


@dataclass(frozen=True)
class Header:
    separator: str
    names: list[str]
    """One per cell of a row. A column without a name has ""."""
    body: int
    """The offset of the first row."""
    ends_in_separator: bool = False
    """Whether the rows, unlike the header, end in one. The last of `names` stands for the empty cell after it."""


@dataclass(frozen=True)
class _Record:
    cells: list[str]
    start: int
    end: int

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


def read_header(source: Source, wanted: Collection[str]) -> Header | None:
    """None for a file without a line."""
    offset, lines = text.top(source)
    dialect, start, asked = source.dialect, b"".join(lines), set(map(folded, wanted))
    separators = dialect.separator or [mark for mark in SEPARATORS if mark == "\t" or mark.encode() in start]
    # Most files start with the very header that is asked for, and then a few rows tell the rest.
    for some in (lines[:_FEW_LINES], lines):
        readings = {mark: records for mark in separators if (records := _records(some, offset, mark, dialect.quotes))}
        plain = {
            mark: records for mark, records in readings.items() if _starts_plainly(records, asked, dialect.columns)
        }
        if plain:
            readings = plain
            break
    if not readings:
        if lines and start.strip(SEPARATORS.encode() + b' "\r\n'):
            raise InputError(f"{text.place_of(source, offset)}: this is not a row of CSV. Check the file's format.")
        return None
    if dialect.columns:
        return _named_by_the_spec(source, dialect.columns, readings, offset)
    found = {mark: _likeliest_header(records, asked) for mark, records in readings.items()}

    def fit(mark: str) -> tuple[int, bool, int]:
        named, index = found[mark]
        width = len(readings[mark][index].cells)
        return named, named > 0 or width > 1, sum(len(record.cells) - width in (0, 1) for record in readings[mark])

    separator = max(readings, key=fit)
    records, index = readings[separator], found[separator][1]
    header = records[index]
    for above in records[:index]:
        if len(above.cells) == len(header.cells) and above.filled > max(1, header.filled / 2):
            raise InputError(
                f"{text.place_of(source, above.start)}: this looks like a row, but the header comes later "
                f"({text.place_of(source, header.start).rpartition(', ')[2]}). Move the header to the top, or "
                "set data.skip_lines to the number of lines above it."
            )
    require_few_columns(len(header.cells), source.file)
    return _fitted(separator, header.cells, header.end, records[index + 1 :])


def _starts_plainly(records: list[_Record], asked: set[str], columns: list[str] | None) -> bool:
    if columns:
        return all(len(record.cells) == len(columns) > 1 for record in records)
    return len(asked) > 1 and len(records) > 2 and asked.issubset(map(folded, records[0].cells))


def _records(lines: list[bytes], offset: int, separator: str, quotes: bool) -> list[_Record]:
    reader = csv.reader(
        (line.decode().replace("\0", " ") for line in lines),
        delimiter=separator,
        skipinitialspace=separator != " ",
        quoting=csv.QUOTE_MINIMAL if quotes else csv.QUOTE_NONE,
    )
    records, line = [], 0
    with suppress(csv.Error):  # A very long cell ends the look at the top, not the reading.
        for cells in reader:
            start, offset = offset, offset + sum(map(len, lines[line : reader.line_num]))
            line = reader.line_num
            if any(cells := list(map(str.strip, cells))):
                records.append(_Record(cells, start, offset))
    return records


def _likeliest_header(records: list[_Record], asked: set[str]) -> tuple[int, int]:
    """How many of the names asked for the header has, and its index. Where names do not tell, shape does."""

    def named(record: _Record) -> int:
        return len(asked.intersection(map(folded, record.cells))) if asked else 0

    if len(asked) > 1 and named(records[0]) == len(asked):
        return len(asked), 0
    width = Counter(len(record.cells) for record in reversed(records)).most_common(1)[0][0]
    rows = [record.cells for record in records if len(record.cells) == width]
    used = [index for index, cells in enumerate(zip(*rows, strict=True)) if any(cells)]
    scores = [(named(record), len(record.cells) > used[-1] and record.filled > len(used) / 2) for record in records]
    index = scores.index(max(scores))
    # A title may fill most cells of a narrow file. The header below it fills more, and with no number.
    while index + 1 < len(records) and scores[index + 1] == scores[index]:
        below = records[index + 1]
        if below.filled <= records[index].filled or any(re.match(r"[-+]?\d", cell) for cell in below.cells):
            break
        index += 1
    return scores[index][0], index


def _named_by_the_spec(source: Source, columns: list[str], readings: dict[str, list[_Record]], offset: int) -> Header:
    unlabelled = [name for name in columns if folded(name) != folded(source.label or "")]

    def fit(mark: str) -> tuple[int, int]:
        widths = [len(record.cells) for record in readings[mark]]
        return widths.count(len(columns)) + widths.count(len(unlabelled)) * (unlabelled != columns), widths[0]

    separator = max(readings, key=fit)
    first, *rest = records = readings[separator]
    known = len(set(map(folded, columns)).intersection(map(folded, first.cells)))
    if known > max(1, first.filled / 2):  # This file has a header after all.
        in_order = len(first.cells) == len(columns) and known < len(columns)
        return _fitted(separator, columns if in_order else first.cells, first.end, rest)
    width = Counter(len(record.cells) for record in records).most_common(1)[0][0]
    return _fitted(separator, unlabelled if width == len(unlabelled) else columns, offset, records)


def _fitted(separator: str, names: list[str], body: int, rows: list[_Record]) -> Header:
    """Allows for a separator at the end of the header alone, or of every row alone."""
    surplus = {len(row.cells) - len(names) for row in rows[:-1] or rows}  # The last may be cut short.
    if surplus == {1} and not any(row.cells[-1] for row in rows[:-1] or rows):
        return Header(separator, [*names, ""], body, ends_in_separator=True)
    return Header(separator, names[:-1] if surplus == {-1} and not names[-1] else names, body)
