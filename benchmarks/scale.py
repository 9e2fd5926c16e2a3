"""What each step costs per row, what a second worker gains, and how many bytes pass through the driver. Linux only."""

import argparse
import json
import os
import pickle
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil

from benchmarks.measuring import WORK, Measured, click_log, measure
from widedeep import progress
from widedeep.pipeline import local
from widedeep.runtime import heavy_imports, tune_own_process

DATA_STEPS = ("ExampleGen", "StatisticsGen", "Transform", "Evaluator")


class Meter(progress.Listener):
    """By step: seconds, CPU seconds with the workers', and the bytes that the driver handles itself."""

    def __init__(self) -> None:
        self.steps: dict[str, Counter] = {}

    def step_started(self, step: str) -> None:
        self._current = self.steps[step] = Counter()
        self._current.subtract(_counters())

    def step_finished(self, step: str, seconds: float, cached: bool) -> None:
        self._current.update(_counters())

    def watch(self, engine: type) -> None:
        """What is read inside `map_reduce` is the workers' to read. Only the pieces' names and a summary travel."""
        map_reduce = engine.map_reduce

        def watched(*arguments):
            before = _counters()
            summary = map_reduce(*arguments)
            self._current["read"] -= _counters()["read"] - before["read"]
            self._current["sent"] += len(pickle.dumps(arguments[2:]))
            self._current["returned"] += len(pickle.dumps(summary))
            return summary

        engine.map_reduce = watched


def _counters() -> dict[str, float]:
    """Both the CPU time and the bytes read include those of child processes that have ended."""
    return {
        "seconds": time.perf_counter(),
        "cpu": sum(os.times()[:4]),
        "read": psutil.Process().io_counters().read_chars,
    }


def metered_run(spec: str, workers: int) -> None:
    tune_own_process()
    with heavy_imports():
        from widedeep.components.beam_engine import BeamEngine

    meter = Meter()
    meter.watch(BeamEngine)
    with tempfile.TemporaryDirectory(dir=WORK) as workdir, progress.listening(meter):
        result = local.run(spec, workdir, workers=workers)
        stored = sum(file.stat().st_size for file in Path(workdir, "artifacts").rglob("*") if file.is_file())
    rows = result.rows.train + result.rows.eval
    print(json.dumps({"steps": meter.steps, "rows": rows, "auc": result.metrics.auc, "stored": stored}))


def show(run: Measured, workers: int) -> None:
    found = run.output
    print(
        f"\n{found['rows']:,} rows, --workers {workers}: {run.seconds:.1f} s, {run.peak_mb:,.0f} MB of memory,", end=" "
    )
    print(f"{found['stored'] / 1e6:,.0f} MB of artifacts, AUC {found['auc']:.4f}")
    print(f"{'':<18}{'seconds':>8}{'cores busy':>12}{'MB sent':>10}{'returned':>10}{'read by the driver':>20}")
    for name, step in found["steps"].items():
        sent, returned, read = (step.get(key, 0) / 1e6 for key in ("sent", "returned", "read"))
        busy = step["cpu"] / step["seconds"]
        print(f"{name:<18}{step['seconds']:8.2f}{busy:12.2f}{sent:10.2f}{returned:10.2f}{read:20.1f}", flush=True)


def show_cost_per_row(small: dict, large: dict) -> None:
    """The difference between two sizes leaves the fixed costs out."""
    print(f"\n{'per added row':<18}{'µs':>8}{'CPU µs':>12}")
    for name, step in large["steps"].items():
        added = [
            (step[key] - small["steps"][name][key]) / (large["rows"] - small["rows"]) for key in ("seconds", "cpu")
        ]
        print(f"{name:<18}{added[0] * 1e6:8.2f}{added[1] * 1e6:12.2f}")


def compare(specs: list[Path], worker_counts: list[int]) -> None:
    data_seconds = {}
    for workers in worker_counts:
        runs = []
        for spec in specs:
            runs.append(measure(sys.executable, "-m", __spec__.name, "--one", spec, "--workers", workers))
            show(runs[-1], workers)
        show_cost_per_row(runs[0].output, runs[1].output)
        data_seconds[workers] = sum(runs[1].output["steps"][name]["seconds"] for name in DATA_STEPS)
    for workers, seconds in data_seconds.items():
        print(f"=> with --workers {workers}, the data steps take {seconds:.1f} s on the larger log")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs=2, default=[1_000_000, 10_000_000], help="of the generated logs")
    parser.add_argument("--specs", type=Path, nargs=2, help="instead, your own: a smaller and a larger log")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--one", help=argparse.SUPPRESS)
    given = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    if given.one:
        metered_run(given.one, *given.workers)
    else:
        compare(given.specs or [click_log(rows) / "clicks.yaml" for rows in given.rows], given.workers)
