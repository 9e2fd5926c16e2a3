"""ExampleGen's work without the pipeline: each kind of split, many small files, a new day in a window, and `init`."""

import argparse
import json
import sys
import tempfile
import time
from datetime import date, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.measuring import WORK, click_log, measure

DAYS = 30


def ingest_once(log: Path, data: dict[str, Any], day: str, store: Path) -> dict[str, float]:
    from upath import UPath

    from widedeep.data.day_store import DayStore
    from widedeep.data.examples import shards
    from widedeep.data.ingest import ingest
    from widedeep.data.provenance import record_training, trained_on
    from widedeep.engine import Engine
    from widedeep.spec import load_spec

    spec = load_spec(load_spec(log / "clicks.yaml").model_dump() | {"data": data})
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        examples, started = UPath(folder), time.perf_counter()
        made = ingest(spec, examples, Engine(), date.fromisoformat(day), DayStore(UPath(store), "benchmark"))
        record_training(spec, examples, made.rows["train"], examples / "keep")
        written = time.perf_counter()
        for shard in shards(examples, "eval"):
            trained_on(shard, examples / "keep")
        return {"seconds": written - started, "lookup": time.perf_counter() - written, "days": made.days_read}


def cut(log: Path, folder: Path, names: list[str], rows: int) -> str:
    """The train rows, in files with these names."""
    folder.mkdir()
    files = sorted((log / "train").iterdir())
    header = files[0].open().readline()
    lines = (line for file in files for line in islice(file.open(), 1, None))
    for name in names:
        (folder / f"{name}.csv").write_text(header + "".join(islice(lines, int(0.9 * rows) // len(names))))
    return str(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--files", type=int, default=3_000, help="how many small files")
    parser.add_argument("--case", nargs=3, metavar=("DATA", "DAY", "STORE"), help=argparse.SUPPRESS)
    options = parser.parse_args()
    log = click_log(options.rows)
    if options.case:
        data, day, store = options.case
        print(json.dumps(ingest_once(log, json.loads(data), day, Path(store))))
        return
    days = [str(date(2024, 1, 1) + timedelta(days=number)) for number in range(DAYS + 1)]
    train, eval = str(log / "train"), str(log / "eval")
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        small = cut(log, Path(scratch, "small"), [f"{number:05}" for number in range(options.files)], options.rows)
        window = {"path": cut(log, Path(scratch, "dated"), days, options.rows), "window": DAYS}
        cases = {
            "train and eval": ({"train": train, "eval": eval}, days[0]),
            "split by hash": ({"path": train}, days[0]),
            "split by user": ({"path": train, "split": {"by": "user_id"}}, days[0]),
            "split by time": ({"path": train, "split": {"time": "active_days"}}, days[0]),
            f"{options.files:,} files": ({"train": small, "eval": eval}, days[0]),
            f"{DAYS} days, first run": (window, days[-2]),
            f"{DAYS} days, a day later": (window, days[-1]),
        }
        for name, (data, day) in cases.items():
            case = ["--case", json.dumps(data), day, Path(scratch, "days")]
            run = measure(sys.executable, "-m", "benchmarks.ingest", f"--rows={options.rows}", *case)
            print(
                f"{name}: {run.output['seconds']:.2f} s, {run.peak_mb:,.0f} MB, {run.output['days']} days read; "
                f"finding trained-on eval rows {run.output['lookup']:.2f} s"
            )
        draft = ["init", train, "--label", "click", "--out", Path(scratch, "spec.yaml"), "--json"]
        run = measure(sys.executable, "-m", "widedeep", *draft)
        print(f"init, whole process: {run.seconds:.2f} s, {run.peak_mb:,.0f} MB")


if __name__ == "__main__":
    main()
