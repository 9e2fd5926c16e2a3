"""Writes rows in each format without the product's help, and reads them with it."""

import csv
import gzip
import io
import json
import struct

import google_crc32c
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from widedeep import InputError
from widedeep.data import reader
from widedeep.data.files import find_files
from widedeep.data.formats import text, tfrecords
from widedeep.spec.dialect import Dialect


def write(path, content):
    content = content if isinstance(content, bytes) else content.encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(content) if path.name.endswith(".gz") else content)
    return path


def read(location, wanted, skip_lines=0, label=None, **dialect):
    """Every row, as a dict."""
    rows = []
    for piece in reader.plan(find_files(str(location)), Dialect(**dialect), skip_lines, label):
        piece.read(wanted, lambda table: rows.extend(table.to_pylist()))
    return rows


def refusal(*arguments, **options):
    with pytest.raises(InputError) as error:
        read(*arguments, **options)
    return str(error.value)


def cut_finely(patch, line=200, block=64, piece=300):
    """Makes a small file cross the boundaries that a large one does."""
    patch.setattr(text, "MAX_LINE_BYTES", line)
    patch.setattr(text, "PROBE_BYTES", 50)
    patch.setattr(text, "BLOCK_BYTES", block)
    patch.setattr(tfrecords, "BLOCK_BYTES", block)
    patch.setattr(reader, "PIECE_BYTES", piece)


def as_csv(rows, **dialect):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows({name: "|".join(v) if isinstance(v, list) else v for name, v in row.items()} for row in rows)
    return out.getvalue()


def as_json_lines(rows, **options):
    return "".join(json.dumps(row, **options) + "\n" for row in rows)


def as_parquet(rows, **options):
    out = io.BytesIO()
    pq.write_table(rows if isinstance(rows, pa.Table) else pa.Table.from_pylist(rows), out, **options)
    return out.getvalue()


def as_tfrecords(rows):
    return b"".join(framed(as_example(row)) for row in rows)


def framed(record):
    def checksum(data):
        crc = google_crc32c.value(data)
        return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)

    length = struct.pack("<Q", len(record))
    return length + checksum(length) + record + checksum(record)


def as_example(row):
    """The wire format of a tf.Example, so that these tests need no TensorFlow. None leaves a feature out."""

    def varint(number):
        number %= 2**64
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    def field(number, data):
        return varint(number << 3 | 2) + varint(len(data)) + data

    def feature(value):
        values = value if isinstance(value, list) else [value]
        if values and isinstance(values[0], float):
            return field(2, field(1, struct.pack(f"<{len(values)}f", *values)))
        if values and isinstance(values[0], int):
            return field(3, field(1, b"".join(map(varint, values))))
        return field(1, b"".join(field(1, item if isinstance(item, bytes) else item.encode()) for item in values))

    entries = (field(1, name.encode()) + field(2, feature(value)) for name, value in row.items() if value is not None)
    return field(1, b"".join(field(1, entry) for entry in entries))


WRITERS = {
    "log.csv": as_csv,
    "log.csv.gz": as_csv,
    "log.tsv": lambda rows: as_csv(rows, delimiter="\t"),
    "log.jsonl": as_json_lines,
    "log.jsonl.gz": as_json_lines,
    "log.parquet": lambda rows: as_parquet(rows, row_group_size=7),
    "log.tfrecord": as_tfrecords,
    "log.tfrecord.gz": as_tfrecords,
}
