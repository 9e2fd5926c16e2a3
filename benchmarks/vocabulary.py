"""Peak memory and time of a whole run on a log in which nearly every ID is new.

python -m benchmarks.vocabulary --ids 2000000 30000000
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import yaml

from benchmarks.measuring import WORK, cold_run

PART_ROWS = 1_000_000
TABLES = {"max_tokens": {"min_count": 1, "max_tokens": 1_000_000}, "hash_buckets": {"hash_buckets": 1_000_000}}


def write_log(folder: Path, ids: int) -> None:
    """Each of `ids` IDs is in one row. A tenth as many rows again go to a thousand regulars."""
    rng = np.random.default_rng(0)
    parts = [("train", first, min(first + PART_ROWS, ids)) for first in range(0, ids, PART_ROWS)]
    for split, first, end in [*parts, ("eval", ids, ids + 50_000)]:
        numbers = rng.permutation(np.append(np.arange(first, end), rng.integers(0, 1000, (end - first) // 10)))
        device = rng.integers(0, 4, len(numbers))
        log = {
            "click": (rng.random(len(numbers)) < 0.05 * (1 + device)).astype(np.int8),
            "user_id": pc.binary_join_element_wise("user-", pa.array(numbers + 10**10).cast(pa.string()), ""),
            "device": device,
        }
        (folder / split).mkdir(exist_ok=True)
        pq.write_table(pa.table(log), folder / split / f"{first}.parquet", 1 << 17)


def write_spec(folder: Path, table: dict[str, int]) -> Path:
    settings = {
        "name": "ids",
        "data": {"train": "train", "eval": "eval"},
        "label": "click",
        "features": {"user_id": {"type": "categorical", **table}, "device": "categorical"},
        "model": "wide",
        "train": {"epochs": 1, "batch_size": 8192},
    }
    (folder / "spec.yaml").write_text(yaml.safe_dump(settings))
    return folder / "spec.yaml"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--ids", type=int, nargs="+", default=[2_000_000, 10_000_000])
    parser.add_argument("--tables", nargs="+", choices=list(TABLES), default=list(TABLES))
    arguments = parser.parse_args()
    WORK.mkdir(exist_ok=True)
    print("| distinct IDs | table | peak MB | StatisticsGen, s | Transform, s | whole run, s |\n" + "|---" * 6 + "|")
    said = []
    for ids in arguments.ids:
        with tempfile.TemporaryDirectory(dir=WORK) as folder:
            write_log(Path(folder), ids)
            for table in arguments.tables:
                run = cold_run(write_spec(Path(folder), TABLES[table]))
                steps = " | ".join(f"{run.output['seconds'][step]:.1f}" for step in ("StatisticsGen", "Transform"))
                print(f"| {ids:,} | {table} | {run.peak_mb:,.0f} | {steps} | {run.seconds:.1f} |", flush=True)
                said += [warning for warning in run.output["warnings"] if "user_id" in warning]
    print("", *said, sep="\n")


if __name__ == "__main__":
    main()
