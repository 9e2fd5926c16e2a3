"""Time and peak memory of reading the generated click log in each format, each in a process of its own."""

import argparse
import gzip
import json
import shutil
import struct
import sys
import time
from functools import partial
from pathlib import Path

from benchmarks.measuring import WORK, click_log, measure

FORMS = ("csv", "csv.gz", "quoted.csv", "small-csv-files", "parquet", "jsonl", "tfrecord")
BASE_ROWS = 100_000
SMALL_FILE_ROWS = 1000


def write(form: str, rows: int, path: Path) -> None:
    """The first 100,000 rows of the log, repeated. No reader keeps anything from one block to the next."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    log = click_log(BASE_ROWS)
    frame = pd.concat(map(pd.read_csv, sorted(log.glob("*/*.csv"))))[: min(rows, BASE_ROWS)]
    table, repeats = pa.Table.from_pandas(frame, preserve_index=False), rows // len(frame)
    if form == "parquet":
        pq.write_table(pa.concat_tables([table] * repeats), path, row_group_size=1_000_000)
    elif form == "small-csv-files":
        path.mkdir()
        parts = [frame[at : at + SMALL_FILE_ROWS].to_csv(index=False) for at in range(0, len(frame), SMALL_FILE_ROWS)]
        for index, part in enumerate(parts * repeats):
            (path / f"{index:06}.csv").write_text(part)
    else:
        if form == "tfrecord":
            head, body = b"", tfrecords(table)
        elif form == "jsonl":
            head, body = b"", frame.to_json(orient="records", lines=True).encode()
        else:
            head, body = frame.to_csv(index=False, quoting=int(form == "quoted.csv")).encode().split(b"\n", 1)
            head += b"\n"
        if form.endswith(".gz"):
            head, body = gzip.compress(head), gzip.compress(body, 6)
        with path.open("wb") as out:
            for part in [head, *[body] * repeats]:
                out.write(part)


def tfrecords(table: object) -> bytes:
    import google_crc32c
    import numpy as np
    import pyarrow as pa
    from tfx_bsl.coders.example_coder import RecordBatchToExamplesEncoder

    def with_checksum(data: bytes) -> bytes:
        crc = google_crc32c.value(data)
        return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)

    stored = {pa.float64(): pa.float32(), pa.string(): pa.binary(), pa.int64(): pa.int64()}
    values = [column.combine_chunks().cast(stored[column.type], safe=False) for column in table.columns]
    lists = [pa.ListArray.from_arrays(np.arange(len(table) + 1, dtype=np.int32), column) for column in values]
    records = RecordBatchToExamplesEncoder().encode(pa.record_batch(lists, table.column_names))
    return b"".join(with_checksum(struct.pack("<Q", len(record))) + with_checksum(record) for record in records)


def count_rows(wanted: dict, piece: object) -> int:
    counts = []
    piece.read(wanted, lambda table: counts.append(len(table)))
    return sum(counts)


def read(path: str) -> None:
    from widedeep.data.columns import feature_columns
    from widedeep.data.files import find_files
    from widedeep.data.reader import plan
    from widedeep.engine import Engine
    from widedeep.spec import load_spec

    spec, started, cpu = load_spec(Path(__file__).with_name("clicks.yaml")), time.perf_counter(), time.process_time()
    rows = Engine().map_reduce("Read", partial(count_rows, feature_columns(spec)), plan(find_files(path), spec.data))
    print(json.dumps({"rows": rows, "seconds": time.perf_counter() - started, "cpu": time.process_time() - cpu}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[100_000, 5_000_000])
    parser.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    parser.add_argument("--keep", action="store_true", help="keep the files, for the next run")
    parser.add_argument("--read", help=argparse.SUPPRESS)
    parser.add_argument("--write", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.read:
        return read(options.read)
    if options.write:
        return write(options.forms[0], options.rows[0], Path(options.write))
    # Writing has a process of its own too: a child's peak memory starts at its parent's.
    myself, folder = (sys.executable, "-m", "benchmarks.reading"), WORK / "reading"
    folder.mkdir(parents=True, exist_ok=True)
    print("| form | rows | seconds | CPU seconds | rows a second | peak MB |\n|---|--:|--:|--:|--:|--:|")
    for form in options.forms:
        for rows in options.rows:
            if not (path := folder / f"{rows}.{form}").exists():
                measure(*myself, "--write", path, "--forms", form, "--rows", rows)
            run = measure(*myself, "--read", path)
            count, seconds, cpu = (run.output[name] for name in ("rows", "seconds", "cpu"))
            print(f"| {form} | {count:,} | {seconds:.2f} | {cpu:.2f} | {count / seconds:,.0f} | {run.peak_mb:,.0f} |")
            if not options.keep:
                shutil.rmtree(path) if path.is_dir() else path.unlink()
    return None


if __name__ == "__main__":
    main()
