"""The seconds and peak memory of the real commands on logs of unusual shapes.

To see how a cost grows, run a shape at two scales. At scale 1, `ids` has 5 million distinct users.
"""

import argparse
import sys
import tempfile
from dataclasses import dataclass, replace

from benchmarks.measuring import WORK, Measured, measure, widedeep

COMMANDS = ("init", "run", "again", "predict", "explain", "report")


@dataclass(frozen=True)
class Shape:
    rows: int
    suffix: str = "csv"
    files: int = 1
    more_columns: int = 0
    list_length: int = 0
    """The longest list of a column that is crossed with the item."""
    rare_users: bool = False
    """Whether most users have one row."""

    def scaled(self, scale: float) -> "Shape":
        return replace(self, rows=max(1000, round(self.rows * scale)), files=max(1, round(self.files * scale)))


SHAPES = {
    "tiny": Shape(1000),
    "columns": Shape(200_000, more_columns=295),
    "lists": Shape(200_000, list_length=500),
    "ids": Shape(6_000_000, rare_users=True),
    "files": Shape(1_000_000, files=10_000),
    "gzip": Shape(5_000_000, "csv.gz"),
    **{suffix: Shape(1_000_000, suffix) for suffix in ("csv", "parquet", "jsonl", "tfrecord")},
}


def measure_shape(name: str, scale: float, commands: list[str]) -> dict[str, Measured]:
    """`again` is a second run with another seed: its data steps are cached, and its gate has a baseline."""
    folder = WORK / f"shape-{name}-{scale:g}"
    log, spec, again = folder / "log", folder / "spec.yaml", folder / "again.yaml"
    if not again.exists():
        measure(sys.executable, "-m", "benchmarks.shaped_logs", name, scale, folder)
    with tempfile.TemporaryDirectory(dir=WORK) as scratch:
        work = ["--workdir", f"{scratch}/work"]
        arguments = {
            "init": ["init", log, "--label", "click", "--out", f"{scratch}/draft.yaml"],
            "run": ["run", spec, "--force", *work],
            "again": ["run", again, "--force", *work],
            "predict": ["predict", spec, log, "--out", f"{scratch}/scores.csv", *work],
            "explain": ["explain", spec, "--rows", log, "--limit", 10, *work],
            "report": ["report", spec, *work],
        }
        return {command: widedeep(*arguments[command], "--json") for command in COMMANDS if command in commands}


def print_shape(name: str, rows: int, results: dict[str, Measured]) -> None:
    for command, result in results.items():
        steps = result.output["seconds"] if command in ("run", "again") else {}
        detail = ", ".join(f"{step} {took:.1f}" for step, took in steps.items() if step != "total" and took >= 0.1)
        figures = f"{result.seconds:.1f} | {result.peak_mb:,.0f}"
        print(f"| {name} | {rows:,} | {command} | {figures} | {detail} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--scale", type=float, default=0.1, help="of each shape's rows and files")
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=["init", "run", "predict"])
    options = parser.parse_args()
    if options.commands != ["init"] and "run" not in options.commands:
        parser.error("those commands need `run` among --commands")
    print("| shape | rows | command | seconds | peak MB | seconds per step |\n" + "|---" * 6 + "|")
    for name in options.shapes:
        print_shape(name, SHAPES[name].scaled(options.scale).rows, measure_shape(name, options.scale, options.commands))


if __name__ == "__main__":
    main()
