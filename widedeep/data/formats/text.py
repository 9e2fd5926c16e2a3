"""A text file as blocks of whole records in UTF-8. Offsets count the bytes of that UTF-8."""

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice

import numpy as np

from widedeep.data.formats.records import Records
from widedeep.data.formats.source import BLOCK_BYTES, Source
from widedeep.errors import InputError

MAX_LINE_BYTES = 4 << 20
PROBE_BYTES = 1 << 16
TOP_LINES = 100
"""A header is looked for, and a file's dialect judged, in this many lines."""

_ENCODING_REMEDY = "Name the file's encoding in data.encoding, such as cp1252 or utf-16, or save it as UTF-8."


@dataclass(frozen=True)
class Block:
    source: Source
    offset: int
    records: Records
    size: int
    """How much of `records.data` is this block's. The rest is an unfinished record."""

    def place(self, position: int) -> str:
        return place_of(self.source, self.offset + int(position))

    def place_of_row(self, starts: Sequence[int] | np.ndarray, row: int) -> str:
        return self.place(starts[row])


def can_split(source: Source) -> bool:
    return _is_utf8(source) and not source.gzipped


def top(source: Source) -> tuple[int, list[bytes]]:
    """The first lines after any skipped and empty ones, and their offset."""
    numbered = dropwhile(lambda item: not item[1].strip(), islice(_lines(source), source.skip_lines, None))
    offsets, lines = [], []
    for offset, line in islice(numbered, TOP_LINES):
        offsets.append(offset)
        lines.append(line)
        if offset - offsets[0] > MAX_LINE_BYTES:
            break
    if not lines:
        return 0, []
    if lines[0].count(b"\0") * 3 > len(lines[0]) or lines[0].startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{source.file} is not {source.dialect.encoding.upper()} text. {_ENCODING_REMEDY}")
    _require_utf8(source, offsets[0], b"".join(lines))
    return offsets[0], lines


def blocks(source: Source, body: int, separator: str | None) -> Iterator[Block]:
    """The source's share of the records from `body` on. `separator` is None where quotes hide no line break."""
    start, stop = source.span(lambda offset: _boundary(source, offset, separator))
    offset, rest = max(start, body), b""
    for chunk in _with_final_break(_chunks(source, offset, stop, BLOCK_BYTES)):
        records = Records(rest + chunk, separator)
        if len(records.data) > MAX_LINE_BYTES and not records.has_end_within(MAX_LINE_BYTES + 1):
            unclosed = Records(records.data[:MAX_LINE_BYTES], separator).open_quote()
            raise _too_long(source, offset) if unclosed is None else _unclosed(source, offset + unclosed)
        if (stray := records.stray_quote()) is not None:
            raise _unclosed(source, offset + stray)
        if size := records.last_end() + 1:
            _require_utf8(source, offset, memoryview(records.data)[:size])
            yield Block(source, offset, records, size)
        offset, rest = offset + size, records.data[size:]
    if rest:
        raise _unclosed(source, offset + (Records(rest, separator).open_quote() or 0))


def place_of(source: Source, offset: int) -> str:
    """The file and line of an offset. It reads all that comes before, so it is for errors."""
    return f"{source.file}, line {_line_after(_chunks(source, 0, offset, BLOCK_BYTES))}"


def _line_after(chunks: Iterator[bytes]) -> int:
    line, last = 1, b""
    for chunk in chunks:
        line += chunk.count(b"\n") + chunk.count(b"\r") - (last + chunk).count(b"\r\n")
        last = chunk[-1:]
    return line


def _boundary(source: Source, offset: int, separator: str | None) -> int | None:
    for size in (PROBE_BYTES, PROBE_BYTES + MAX_LINE_BYTES):
        window = source.read(offset, size)
        if not (line_break := re.search(rb"[\r\n]", window)):
            continue
        line = offset + line_break.end()
        records = Records(window[line_break.end() :].rstrip(b'"'), separator)
        if (end := records.first_sure_end()) is not None:
            return line + end + 1
        # A cell that was open here would have to close within the limit of a line.
        if separator is None or (len(records.data) > MAX_LINE_BYTES and not records.can_close_a_cell()):
            return line
    return None


def _is_utf8(source: Source) -> bool:
    return codecs.lookup(source.dialect.encoding).name in ("utf-8", "utf-8-sig")


def _chunks(source: Source, start: int, stop: int | None, size: int) -> Iterator[bytes]:
    position = start if _is_utf8(source) else 0
    decoder = None if _is_utf8(source) else codecs.getincrementaldecoder(source.dialect.encoding)()
    with source.open(position) as stream:
        while stop is None or position < stop:
            chunk = stored = stream.read(size if decoder or stop is None else min(size, stop - position))
            if decoder:
                try:
                    chunk = decoder.decode(stored, final=not stored).encode()
                except UnicodeError:
                    problem = f"is not {source.dialect.encoding} text, as data.encoding says. {_ENCODING_REMEDY}"
                    raise InputError(f"{source.file} {problem}") from None
            if kept := chunk[max(start - position, 0) : None if stop is None else stop - position]:
                yield kept
            if not stored:
                return
            position += len(chunk)


def _with_final_break(chunks: Iterator[bytes]) -> Iterator[bytes]:
    chunk = b"\n"
    for chunk in chunks:
        yield chunk
    if not chunk.endswith((b"\n", b"\r")):
        yield b"\n"


def _lines(source: Source) -> Iterator[tuple[int, bytes]]:
    offset, rest = 0, b""
    for index, chunk in enumerate(_chunks(source, 0, None, PROBE_BYTES)):
        if index == 0 and chunk.startswith(codecs.BOM_UTF8):
            offset, chunk = len(codecs.BOM_UTF8), chunk.removeprefix(codecs.BOM_UTF8)
        *lines, rest = (rest + chunk).splitlines(keepends=True) or [b""]
        for line in lines:
            yield offset, line
            offset += len(line)
        if len(rest) > MAX_LINE_BYTES + len(b"\r\n"):
            raise _too_long(source, offset)
    yield offset, rest


def _require_utf8(source: Source, offset: int, data: bytes | memoryview) -> None:
    try:
        codecs.utf_8_decode(data, "strict", True)
    except UnicodeDecodeError as error:
        near = bytes(data[max(error.start - 12, 0) : error.end + 12])
        place = place_of(source, offset + error.start)
        raise InputError(f"{place}: the bytes {repr(near)[1:]} are not UTF-8. {_ENCODING_REMEDY}") from None


def _too_long(source: Source, offset: int) -> InputError:
    return InputError(
        f"{place_of(source, offset)}: the line is longer than {MAX_LINE_BYTES >> 20} MiB, which is the limit. "
        "Give one row a line, in CSV or JSON Lines."
    )


def _unclosed(source: Source, offset: int) -> InputError:
    return InputError(
        f"{place_of(source, offset)}: a quote opens a cell and is not closed at its end, within the limit of "
        f"{MAX_LINE_BYTES >> 20} MiB. Close it, or set data.quotes to false if quotes are plain text in this file."
    )
