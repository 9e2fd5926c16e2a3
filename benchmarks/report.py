"""The Reporter on a log with many features and slices, where its cost must stay bounded."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from benchmarks.measuring import WORK, widedeep


def write_log(folder: Path, rows: int, features: int, slices: int) -> Path:
    """Half of the features are numeric and half categorical. Returns the spec's path."""
    rng = np.random.default_rng(0)
    numbers = {f"n{at}": rng.normal(size=rows).round(2) for at in range(features // 2)}
    tokens = {f"c{at}": rng.integers(0, 100, rows) for at in range(features - len(numbers))}
    clicks = rng.random(rows) < 1 / (1 + np.exp(1 - numbers["n0"] - np.sin(tokens["c0"])))
    log = pd.DataFrame({"click": clicks.astype(int), "shop": rng.integers(0, slices, rows), **numbers, **tokens})
    log.to_parquet(folder / "log.parquet")
    spec = {
        "name": "broad",
        "data": {"path": "log.parquet", "split": {"eval": 0.5}},
        "label": "click",
        "features": dict.fromkeys(numbers, "numeric") | dict.fromkeys(tokens, "categorical"),
        "train": {"epochs": 1},
        "evaluate": {"slices": ["shop"], "categorical": ["shop"]},
    }
    (folder / "spec.yaml").write_text(yaml.safe_dump(spec))
    return folder / "spec.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="half are eval rows")
    parser.add_argument("--features", type=int, default=300)
    parser.add_argument("--slices", type=int, default=1000)
    options = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        spec = write_log(Path(folder), options.rows, options.features, options.slices)
        result = widedeep("run", spec, "--json", "--force").output
        seconds, megabytes = result["seconds"], Path(result["paths"]["report"]).stat().st_size / 1e6
        print(
            f"{options.features} features, {len(result['slices']):,} slices: report {seconds['Reporter']:.2f} s "
            f"of {seconds['total']:.1f} s, {megabytes:.1f} MB; "
            f"`widedeep report` {widedeep('report', spec, '--json').seconds:.2f} s"
        )


if __name__ == "__main__":
    main()
