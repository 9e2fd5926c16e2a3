"""The Evaluator on the generated click log: its time with and without a served version, and its memory at scale."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from benchmarks.measuring import WORK, Measured, click_log, widedeep

THOUSAND_SLICES = [["city", "device", "hour"]]
"""50 cities, 4 devices and 5 buckets of hours."""


class Project:
    """The benchmark's spec on one log, in a work folder that its runs share."""

    def __init__(self, log: Path, folder: Path, train: str, eval: str) -> None:
        data = {"train": str(log / train), "eval": str(log / eval)}
        self._settings, self._folder = yaml.safe_load((log / "clicks.yaml").read_text()) | {"data": data}, folder

    def run(self, seed: int = 0, **evaluate: Any) -> Measured:
        """Forced, so that a refusal is counted and does not end the benchmark."""
        changes = {"train": self._settings["train"] | {"seed": seed}, "evaluate": self._settings["evaluate"] | evaluate}
        spec = self._folder / "spec.yaml"
        spec.write_text(yaml.safe_dump(self._settings | changes, sort_keys=False))
        return widedeep("run", spec, "--workdir", self._folder / "work", "--json", "--force")


@contextmanager
def project(rows: int, train: str = "train", eval: str = "eval") -> Iterator[Project]:
    log = click_log(rows)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        yield Project(log, Path(folder), train, eval)


def show(case: str, run: Measured) -> None:
    result = run.output
    alone = f", peak {run.peak_mb:,.0f} MB with earlier steps cached" if "Trainer" in result["cached"] else ""
    print(
        f"{result['rows']['eval']:,} eval rows, {len(result['slices']):,} slices, {case}: Evaluator "
        f"{result['seconds']['Evaluator']:.2f} s, report {result['seconds'].get('Reporter', 0):.2f} s{alone}",
        flush=True,
    )


def usual(rows: int) -> None:
    with project(rows) as clicks:
        show("no baseline", clicks.run())
        show("baseline", clicks.run(seed=1))
        show("baseline, users and items", clicks.run(seed=1, user="user_id", item="item_id"))


def large(eval_rows: int) -> None:
    with project(eval_rows * 10 // 9, train="eval", eval="train") as clicks:
        show("no baseline", clicks.run(slices=THOUSAND_SLICES))
        show("baseline, users and items", clicks.run(slices=THOUSAND_SLICES, user="user_id", item="item_id"))


def retrainings(rows: int, count: int) -> None:
    with project(rows) as clicks:
        clicks.run()
        for seed in range(1, count + 1):
            result = clicks.run(seed).output
            changes = [part["comparison"]["difference"] for part in (result["metrics"], *result["slices"])]
            verdict = " ".join(result["reasons"]) or "blessed"
            print(f"seed {seed}: AUC {changes[0]:+.4f}, worst slice {min(changes[1:]):+.4f}: {verdict}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the log; a tenth are eval rows")
    parser.add_argument(
        "--large", type=int, nargs="?", const=5_000_000, help="instead, this many eval rows in 1,000 slices"
    )
    parser.add_argument("--seeds", type=int, nargs="?", const=5, help="instead, this many retrainings with other seeds")
    options = parser.parse_args()
    if options.large:
        large(options.large)
    elif options.seeds:
        retrainings(options.rows, options.seeds)
    else:
        usual(options.rows)


if __name__ == "__main__":
    main()
