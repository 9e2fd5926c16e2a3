"""`widedeep predict` on a small and a large log: its memory, and its rows a second against the bare SavedModel's."""

import argparse
import json
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.measuring import WORK, click_log, measure, widedeep

BARE_ROWS = 1 << 19


def bare_rates(model: str, log: Path) -> dict[str, float]:
    """Rows a second of plain TensorFlow on tensors that are already in memory, at its best batch size."""
    import pandas as pd
    import tensorflow as tf

    loaded = tf.saved_model.load(model)
    serve = loaded.signatures["serving_default"]
    inputs = serve.structured_input_signature[1]
    texts = {name: str for name, spec in inputs.items() if spec.dtype == tf.string}
    rows = pd.read_csv(min((log / "train").iterdir()), dtype=texts, nrows=BARE_ROWS).fillna(dict.fromkeys(texts, ""))
    rates = {}
    for name, callers in (("one caller", 1), ("a caller per core", os.cpu_count())):
        for size in (1024, 4096, 16384):
            batches = [
                {key: tf.constant(rows[key][start : start + size], spec.dtype) for key, spec in inputs.items()}
                for start in range(0, len(rows), size)
            ]
            batches *= (repeats := -(-BARE_ROWS // len(rows)))
            serve(**batches[0])
            started = time.perf_counter()
            with ThreadPoolExecutor(callers) as pool:
                list(pool.map(lambda batch: serve(**batch)["score"].numpy(), batches))
            rates[name] = max(rates.get(name, 0), repeats * len(rows) / (time.perf_counter() - started))
    return rates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[1_000_000, 10_000_000], metavar=("SMALL", "LARGE"))
    parser.add_argument("--bare", metavar="MODEL", help=argparse.SUPPRESS)
    options = parser.parse_args()
    small = click_log(options.rows[0])
    if options.bare:
        print(json.dumps(bare_rates(options.bare, small)))
        return
    logs, spec = [small, click_log(options.rows[1])], small / "clicks.yaml"
    with tempfile.TemporaryDirectory(dir=WORK) as workdir:
        model = widedeep("run", spec, "--workdir", workdir, "--json").output["paths"]["model"]
        shared = ["--out", f"{workdir}/scores.csv", "--workdir", workdir, "--json"]
        runs = [widedeep("predict", spec, log / "train", *shared) for log in logs]
        bare = measure(sys.executable, "-m", "benchmarks.predict", "--rows", *options.rows, "--bare", model).output
    for run in runs:
        rate = run.output["rows"] / run.seconds
        print(f"{run.output['rows']:,} rows: {run.seconds:.1f} s in all, {rate:,.0f} rows/s, {run.peak_mb:,.0f} MB")
    print(f"Memory: {runs[1].peak_mb / runs[0].peak_mb:.2f}× (the aim is at most 1.5×)")
    for name, bare_rate in bare.items():
        print(f"Bare model, {name}: {bare_rate:,.0f} rows/s; predict has {rate / bare_rate:.0%} (the aim is 70%)")


if __name__ == "__main__":
    main()
