"""TFRecords of `tf.Example`, decoded by TFX's own library without TensorFlow."""

import struct
from collections.abc import Iterator, Mapping
from functools import partial

import google_crc32c
import numpy as np
import pyarrow as pa

from widedeep.data.cells import first_refused
from widedeep.data.formats.source import BLOCK_BYTES, Batch, Source, require_few_columns
from widedeep.errors import InputError
from widedeep.spec.column_types import ColumnType

SUFFIXES: tuple[str, ...] = (".tfrecord", ".tfrecords", ".tfr")
SPARSE = True
MAX_RECORD_BYTES = 64 << 20
EXAMPLE_TYPES = {pa.large_list(pa.int64()): "int64", pa.large_list(pa.float32()): "float"}
EXAMPLE_TYPES[pa.large_list(pa.large_binary())] = "bytes"

_HEAD = struct.Struct("<QI")
"""A record is its length, the length's checksum, the data, and the data's checksum."""
_FRAME_BYTES = _HEAD.size + 4
_PROBE_BYTES = 1 << 18
_DECODE_BYTES, _DECODE_ROWS = 1 << 19, 2048
"""The decoder gives every row a cell for every name that it meets, so it gets few records at a time."""


def recognises(start: bytes) -> bool:
    return _is_head(start, 0)


def can_split(source: Source) -> bool:
    return not source.gzipped


def batches(source: Source, wanted: Mapping[str, ColumnType]) -> Iterator[Batch]:
    from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder

    start, stop = source.span(partial(_boundary, source))
    done = 0
    for records in _records(source, start, stop):
        step = max(1, min(_DECODE_ROWS, _DECODE_BYTES * len(records) // (sum(map(len, records)) + 1)))
        for first in range(0, len(records), step):
            some, place = records[first : first + step], partial(_place, source, start, done + first)
            try:
                decoded = ExamplesToRecordBatchDecoder().DecodeBatch(some)
            except RuntimeError as error:
                raise _undecodable(some, place, error) from None
            require_few_columns(decoded.num_columns, source.file)
            table = pa.Table.from_batches([decoded]) if decoded.num_columns else pa.table({"": pa.nulls(len(some))})
            yield Batch(table.select(sorted(table.column_names)), place)
        done += len(records)


def _undecodable(records: list[bytes], place: partial[str], error: Exception) -> InputError:
    from tfx_bsl.coders.example_coder import ExamplesToRecordBatchDecoder

    row = first_refused(
        len(records), lambda rows: ExamplesToRecordBatchDecoder().DecodeBatch(records[: rows.stop]), RuntimeError
    )
    return InputError(f"{place(row)}: {str(error).rstrip('.'):.200}. Give tf.Example records, with one type a feature.")


def _masked(checksum: int | np.ndarray) -> int | np.ndarray:
    return (((checksum >> 15) | (checksum << 17)) + 0xA282EAD8) & 0xFFFFFFFF


def _is_head(data: bytes, at: int) -> bool:
    if at + _HEAD.size > len(data):
        return False
    return _HEAD.unpack_from(data, at)[1] == _masked(google_crc32c.value(data[at : at + 8]))


def _boundary(source: Source, offset: int) -> int | None:
    """A length with its checksum marks a record's start. If it is in fact inside one, the part before fails."""
    window = source.read(offset, _PROBE_BYTES)
    at = window.find(b"\0\0\0\0", 4)
    while at >= 0 and not _is_head(window, at - 4):
        at = window.find(b"\0\0\0\0", at + 1)
    return offset + at - 4 if at >= 0 else None


def _records(source: Source, start: int, stop: int | None) -> Iterator[list[bytes]]:
    """The records between two offsets, a block at a time, with their checksums checked."""
    done, data, left = 0, b"", float("inf") if stop is None else stop - start

    def refusal(row: int, problem: str) -> InputError:
        return InputError(f"{_place(source, start, done, row)}: {problem}")

    damaged = "the TFRecord file is cut off or damaged. Copy or export it again."
    with source.open(start) as stream:
        while chunk := stream.read(int(min(left, BLOCK_BYTES))):
            data, left = data + chunk, left - len(chunk)
            records, ends = _walk(data)
            stored = np.frombuffer(data, np.uint8)[np.array(ends, int)[:, None] + np.arange(-4, 0)].view("<u4").ravel()
            wrong = stored != _masked(np.fromiter(map(google_crc32c.value, records), np.uint64, len(records)))
            if wrong.any():
                raise refusal(int(wrong.argmax()), damaged)
            data = data[ends[-1] :] if ends else data
            if len(data) >= _HEAD.size and not _is_head(data, 0):
                raise refusal(len(records), damaged)
            if len(data) >= _HEAD.size and _HEAD.unpack_from(data)[0] > MAX_RECORD_BYTES:
                raise refusal(len(records), f"over {MAX_RECORD_BYTES >> 20} MiB, which is the limit for a record.")
            if records:
                yield records
            done += len(records)
    if data:
        raise refusal(0, damaged)


def _walk(data: bytes) -> tuple[list[bytes], list[int]]:
    """The whole records in `data`, and where each ends. Only a record's length tells where the next one is."""
    records, ends, at, size, head = [], [], 0, len(data), _HEAD.unpack_from
    while at + _FRAME_BYTES <= size:
        length, checksum = head(data, at)
        end = at + length + _FRAME_BYTES
        if end > size or not checksum:  # Zeros would pass for empty records.
            break
        records.append(data[at + 12 : end - 4])
        ends.append(at := end)
    return records, ends


def _place(source: Source, start: int, first: int, row: int) -> str:
    before = sum(map(len, _records(source, 0, start)))
    return f"{source.file}, record {before + first + row + 1}"
