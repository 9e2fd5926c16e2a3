"""Generated logs of unusual shapes. `python -m benchmarks.shaped_logs SHAPE SCALE FOLDER` writes one, with its spec."""

import json
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.reading import tfrecords
from benchmarks.shapes import SHAPES, Shape

ITEMS = 20_000


def tokens(prefix: str, numbers: np.ndarray) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def generate(shape: Shape, rows: int) -> tuple[pa.Table, dict]:
    """A log whose clicks depend on the item, the city and the price, and its spec."""
    rng = np.random.default_rng(0)

    def popular(values: int, count: int = rows) -> np.ndarray:
        return (values * rng.random(count) ** 3).astype(int)

    item, city, price = popular(ITEMS), popular(50), rng.lognormal(2, 1, rows).round(2)
    logit = rng.normal(0, 0.5, ITEMS)[item] + rng.normal(0, 1, 50)[city] - 0.5 * np.log1p(price)
    users = rng.permutation(rows) % (rows * 5 // 6) if shape.rare_users else popular(rows // 20)
    columns = {"user": tokens("user-", users), "item": tokens("i", item), "city": tokens("c", city), "price": price}
    features = {"user": "categorical", "item": "categorical", "city": "categorical", "price": "numeric"}
    crosses = [["city", "item"]]
    for index in range(shape.more_columns):
        name, kind = f"f{index}", ("numeric", "categorical")[index % 2]
        columns[name] = tokens("v", popular(3 + 5 * index)) if index % 2 else rng.normal(size=rows).round(3)
        features[name] = kind
    if shape.list_length:
        offsets = np.append(0, np.cumsum(rng.integers(0, shape.list_length + 1, rows)))
        lists = pa.ListArray.from_arrays(offsets, tokens("i", popular(ITEMS, offsets[-1])))
        columns["history"] = pc.binary_join(lists, "|")
        features["history"] = {"type": "list", "separator": "|", "share": "item", "max_length": shape.list_length}
        crosses.append(["history", "item"])
    columns["click"] = (rng.logistic(size=rows) < logit).astype(int)
    spec = {"name": "shape", "data": {"path": "log"}, "label": "click", "features": features, "crosses": crosses}
    return pa.table(columns), spec | {"train": {"epochs": 1}, "evaluate": {"user": "user", "item": "item"}}


def write(table: pa.Table, file: Path) -> None:
    if file.suffix == ".parquet":
        pq.write_table(table, file)
    elif file.suffix == ".jsonl":
        table.to_pandas().to_json(file, orient="records", lines=True)
    elif file.suffix == ".tfrecord":
        file.write_bytes(tfrecords(table))
    else:
        with pa.output_stream(file) as stream:  # Compressed if its name says so.
            pyarrow.csv.write_csv(table, stream)


def main(name: str, scale: str, folder: str) -> None:
    shape, log = SHAPES[name].scaled(float(scale)), Path(folder, "log")
    table, spec = generate(shape, shape.rows)
    log.mkdir(parents=True, exist_ok=True)
    step = -(-len(table) // shape.files)
    for start in range(0, len(table), step):
        write(table.slice(start, step), log / f"{start:09}.{shape.suffix}")
    Path(folder, "spec.yaml").write_text(json.dumps(spec))
    spec["train"]["seed"] = 1
    Path(folder, "again.yaml").write_text(json.dumps(spec))


if __name__ == "__main__":
    main(*sys.argv[1:])
