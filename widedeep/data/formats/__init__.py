"""One module per file format. To add a format, write a module that is a `Format`, and list it in `FORMATS`."""

from collections.abc import Iterator, Mapping
from typing import Protocol

from widedeep.data.formats import csv, json_lines, parquet, tfrecords
from widedeep.data.formats.source import Batch, Source
from widedeep.errors import InputError
from widedeep.spec.column_types import ColumnType


class Format(Protocol):
    SUFFIXES: tuple[str, ...]
    SPARSE: bool
    """Whether each row names its own columns, so that a file need not have them all."""

    def recognises(self, start: bytes) -> bool:
        """Whether a file whose name does not tell its format, and which starts so, is in this one."""

    def can_split(self, source: Source) -> bool:
        """Whether `batches` can start in the middle of this file."""

    def batches(self, source: Source, wanted: Mapping[str, ColumnType]) -> Iterator[Batch]:
        """The source's rows, a few megabytes at a time, with all their columns as the file stores them."""


FORMATS: tuple[Format, ...] = (parquet, tfrecords, json_lines, csv)

_FOREIGN = {
    b"PK\x03\x04": "a zip archive or a workbook",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"BZh91AY": "compressed with bzip2",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"\xfd7zXZ": "compressed with xz",
    b"Obj\x01": "an Avro file",
    b"ARROW1\0": "an Arrow file",
}


def format_of(source: Source) -> Format:
    suffix = "." + source.file.name.lower().removesuffix(".gz").rpartition(".")[2]
    for magic, what in _FOREIGN.items():
        if source.first_bytes.startswith(magic):
            raise InputError(
                f"{source.file} is {what}. Give CSV, JSON Lines or TFRecords, plain or gzipped, or Parquet."
            )
    named = [format for format in FORMATS if suffix in format.SUFFIXES]
    return named[0] if named else next(format for format in FORMATS if format.recognises(source.first_bytes))
