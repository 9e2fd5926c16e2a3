"""Writes tables to a CSV or Parquet file that appears whole or not at all."""

import csv
import io
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from upath import UPath

from widedeep.engine import THREADS
from widedeep.errors import InputError
from widedeep.folders import reaching, replacing

_PARQUET = (".parquet", ".pq")
_DELIMITERS = {".csv": ",", ".tsv": "\t", ".txt": ",", "": ","}
# What a spreadsheet would run. `-5`, `+33 1 23` and `@alice` call nothing, and so keep their spelling.
_FORMULA = r"(?s)^[\t\r]*(=.|[-+@].*[(!])"


def output_file(location: str) -> UPath:
    """Where `--out` points, checked before any work is done."""
    with reaching(location):
        out = UPath(location) if "://" in location else UPath(Path(location).expanduser().resolve())
        taken = out.exists() and not out.is_file()
    if taken:
        raise InputError(f"{location} is not a file. Give --out a name such as scores.csv.")
    if not is_parquet(out) and _text_suffix(out) not in _DELIMITERS:
        raise InputError(f"Cannot write {out.name}. Give --out a name that ends in .csv, .tsv, .csv.gz or .parquet.")
    return out


def is_parquet(out: UPath) -> bool:
    return out.suffix.lower() in _PARQUET


def write_tables(out: UPath, schema: pa.Schema, tables: Iterable[pa.Table]) -> list[str]:
    """Returns warnings."""
    try:
        with replacing(out) as draft, ExitStack() as opened:
            stream = opened.enter_context(draft.open("wb"))
            if is_parquet(out):
                texts = [field.name for field in schema if field.type == pa.string()]
                writer = opened.enter_context(pq.ParquetWriter(stream, schema, use_dictionary=texts))
                for table in tables:
                    writer.write_table(table)
                return []
            if out.suffix.lower() == ".gz":
                stream = opened.enter_context(pa.CompressedOutputStream(stream, "gzip"))
            quoted = _write_csv(stream, schema, tables, _DELIMITERS[_text_suffix(out)])
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}. Mend that, or give another --out.") from error
    notice = f"Cells that a spreadsheet would run as formulas got a leading ': {quoted:,}. Parquet keeps them as is."
    return [notice] if quoted else []


def _text_suffix(out: UPath) -> str:
    return Path(out.name.lower().removesuffix(".gz")).suffix


def _write_csv(stream: Any, schema: pa.Schema, tables: Iterable[pa.Table], delimiter: str) -> int:
    header = io.StringIO()
    names, quoted = _defused(pa.array(schema.names))
    csv.writer(header, delimiter=delimiter, lineterminator="\n").writerow(names.to_pylist())
    stream.write(header.getvalue().encode())
    coming = iter(tables)
    with ThreadPoolExecutor(THREADS) as pool:
        while group := list(islice(coming, 2 * THREADS)):
            for lines, count in pool.map(partial(_as_lines, delimiter), group):
                stream.write(lines)
                quoted += count
    return quoted


def _as_lines(delimiter: str, table: pa.Table) -> tuple[pa.Buffer, int]:
    columns, counts = zip(*map(_defused, table.columns), strict=True)
    lines = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter=delimiter, batch_size=1 << 14)
    pyarrow.csv.write_csv(pa.table(list(columns), schema=table.schema), lines, options)
    return lines.getvalue(), sum(counts)


def _defused(cells: pa.ChunkedArray) -> tuple[pa.ChunkedArray, int]:
    if cells.type != pa.string():
        return cells, 0
    formulas = pc.match_substring_regex(cells, _FORMULA)
    count = pc.sum(formulas).as_py() or 0
    return (pc.if_else(formulas, pc.binary_join_element_wise("'", cells, ""), cells) if count else cells), count
