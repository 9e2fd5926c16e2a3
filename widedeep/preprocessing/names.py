"""What each row of a table stands for. Reading this needs no TensorFlow."""

import hashlib

import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

ROWS_FOLDER = "rows"
UNKNOWN, MISSING, RARE = "(unknown)", "(missing)", "(rare)"
NAMED_KEYS = 50_000
"""The most keys of a hashed table that are kept by name."""
UNKNOWN_KEY = -1
"""The key of a vocabulary's row 0. No token has a negative key."""

_SCHEMA = pa.schema({"row": pa.int64(), "name": pa.string(), "count": pa.int64(), "key": pa.int64()})


def row_names(transform: UPath, table: str) -> pa.Table:
    """The columns `row`, `name`, `count` (in the train split) and `key` (the same in every run) of a table.

    A table of tokens, buckets or times has one entry per row, in order, and the missing token's name is "".
    A hashed table has its most frequent keys, the most frequent first; two of them can have the same row.
    """
    with _file(transform, table).open("rb") as stream:
        return pq.ParquetFile(stream).read(use_threads=False)


def write_row_names(transform: UPath, table: str, names: pa.Table) -> None:
    (transform / ROWS_FOLDER).mkdir(parents=True, exist_ok=True)
    with _file(transform, table).open("wb") as stream:
        pq.write_table(names.select(_SCHEMA.names).cast(_SCHEMA), stream, use_dictionary=False, write_statistics=False)


def _file(transform: UPath, table: str) -> UPath:
    # A table's name may be any text, which a file's may not.
    return transform / ROWS_FOLDER / f"{hashlib.sha256(table.encode()).hexdigest()[:16]}.parquet"
