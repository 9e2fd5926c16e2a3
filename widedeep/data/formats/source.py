"""What a format reads from, and what it gives back."""

import gzip
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa
from propcache.api import cached_property
from upath import UPath

from widedeep.data.files import Stamp
from widedeep.errors import InputError
from widedeep.folders import is_local
from widedeep.spec.dialect import MAX_COLUMNS, Dialect

BLOCK_BYTES = 4 << 20
"""How much of a file is in memory at a time."""
BLOCK_CELLS = 4 << 20
"""The same for wide and sparse rows, whose empty cells take memory but no room in the file."""
SMALL_BYTES = 1 << 18
"""A file up to this size is fetched once and kept while it is read."""


@dataclass(frozen=True)
class Batch:
    table: pa.Table
    place: Callable[[int], str]
    """The file and line of a row of the table. It may be slow."""


@dataclass(frozen=True)
class Source:
    """A file, or one of the equal ranges of bytes that it is cut into, and how to read it."""

    file: UPath
    stamp: Stamp
    dialect: Dialect
    skip_lines: int = 0
    label: str | None = None
    """In rows that are only scored, the label's column, which they may lack."""
    part: int = 0
    parts: int = 1
    learned: dict[str, Any] = field(default_factory=dict, compare=False)
    """What a format found out in one file, to try first in the next."""

    @property
    def size(self) -> int:
        return self.cut(self.part + 1) - self.cut(self.part)

    def cut(self, part: int) -> int:
        return self.stamp.size * part // self.parts

    def span(self, boundary: Callable[[int], int | None]) -> tuple[int, int | None]:
        """Where this part's rows start and stop. `boundary` gives a row's start just after an offset, if it is sure.

        A part whose own start is not sure is empty, and the part before it reads on.
        """
        start = boundary(self.cut(self.part)) if self.part else 0
        if start is None:
            return 0, 0
        later = (boundary(self.cut(part)) for part in range(self.part + 1, self.parts))
        return start, next((stop for stop in later if stop is not None), None)

    @cached_property
    def gzipped(self) -> bool:
        with self.open_stored() as stored:
            return stored.read(3) == b"\x1f\x8b\x08"

    @cached_property
    def first_bytes(self) -> bytes:
        return self.read(0, 256)

    @cached_property
    def _small_contents(self) -> bytes:
        return self.file.read_bytes()

    @contextmanager
    def open_stored(self) -> Iterator[pa.NativeFile]:
        if self.stamp.size <= SMALL_BYTES:
            yield pa.BufferReader(self._small_contents)
        elif is_local(self.file):
            with pa.OSFile(os.fsencode(self.file.path)) as local:
                yield local
        else:
            with self.file.fs.open(self.file.path, "rb", block_size=1 << 20) as remote:
                yield pa.PythonFile(remote, "r")

    @contextmanager
    def open(self, start: int = 0) -> Iterator[pa.NativeFile]:
        """The contents from `start` on, out of their gzip if they are in one."""
        with self.open_stored() as stored:
            if not self.gzipped:
                stored.seek(start)
                yield stored
                return
            try:
                stream = pa.CompressedInputStream(stored, "gzip")
                for skipped in range(0, start, BLOCK_BYTES):
                    stream.read(min(BLOCK_BYTES, start - skipped))
                yield stream
            except OSError:
                raise self._broken_gzip() from None

    def read(self, start: int, size: int) -> bytes:
        with self.open(start) as stream:
            return stream.read(size)

    def _broken_gzip(self) -> InputError:
        line, is_text = 1, True
        with self.open_stored() as stored, suppress(EOFError, gzip.BadGzipFile, zlib.error):
            stream = gzip.GzipFile(fileobj=stored, mode="rb")
            while chunk := stream.read1(1 << 16):
                line, is_text = line + chunk.count(b"\n"), is_text and b"\0\0" not in chunk
        place = f"{self.file}, line {line}" if is_text else self.file
        return InputError(f"{place}: the gzip file is cut off or damaged. Copy or export it again.")


def require_few_columns(count: int, place: object) -> None:
    if count > MAX_COLUMNS:
        raise InputError(f"{place}: more than {MAX_COLUMNS:,} columns, which is the limit. Export fewer.")


def flattened(table: pa.Table) -> pa.Table:
    """With the fields of each nested record as columns, named as in `user.id`."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = table.flatten()
    return table
