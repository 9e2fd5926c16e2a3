"""Transformed examples: a Parquet file per shard, with a column for each id, number and bag, and the label."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from widedeep.data.examples import LABEL, SPLITS, WEIGHT, Shard, part_file, shards, split_folder
from widedeep.engine import Engine, merge
from widedeep.preprocessing.artifact import load_transform
from widedeep.preprocessing.batches import batches
from widedeep.preprocessing.graph import LENGTHS
from widedeep.preprocessing.layout import BAG, IDS, NUMBERS, Layout
from widedeep.preprocessing.tally import tally
from widedeep.preprocessing.tensors import index_table
from widedeep.preprocessing.weights import training_weights, weight_columns
from widedeep.spec import Spec

BLOCK_ROWS = 8192
"""The rows of a row group. In the train split each is a random sample of its shard."""
BATCH_VALUES = 1 << 21

Rows = dict[str, Any]
"""The transform's outputs and the label, for some rows: NumPy arrays, and a `pa.ListArray` for each bag."""


def transform_examples(spec: Spec, examples: UPath, transform: UPath, output: UPath, engine: Engine) -> dict[str, Any]:
    """Write both splits. Returns the train split's `tables`, as `tally` gives them, and its rows in each `slices`."""
    for split in SPLITS:
        split_folder(output, split).mkdir(parents=True, exist_ok=True)
    jobs = [(split, shard) for split in SPLITS for shard in shards(examples, split)]
    return engine.map_reduce("Apply", partial(_transform_shard, spec, transform, output), jobs)


def read_rows(shard: Shard, layout: Layout, weighted: bool = False) -> Rows:
    """If `weighted`, which needs a spec with a `weight`, also with each row's weight in training."""
    groups, bags = _column_names(layout), [BAG + bag.name for bag in layout.bags]
    flat = [LABEL, WEIGHT] if weighted else [LABEL]
    table = shard.read([*flat, *bags, *(name for names in groups.values() for name in names)])
    rows: Rows = {IDS: np.zeros([len(table), 0], np.int32)}
    rows |= {key: np.stack([table[name].to_numpy() for name in names]).T for key, names in groups.items()}
    return rows | {key: table[key].combine_chunks() for key in bags} | {key: table[key].to_numpy() for key in flat}


def _transform_shard(spec: Spec, transform: UPath, output: UPath, job: tuple[str, Shard]) -> dict[str, Any]:
    split, shard = job
    table = shard.read(
        list(dict.fromkeys([*spec.features, LABEL, *(weight_columns(spec.weight) if spec.weight else [])]))
    )
    layout, parts, tallies, slices = Layout.load(transform), [], None, None
    for batch in batches(table, spec, BATCH_VALUES):
        encoded = _encode(spec, transform, batch)
        parts.append(_columns(encoded, layout))
        tallies = merge(tallies, tally(encoded, layout)) if split == "train" else None
    rows = pa.concat_tables(parts).append_column(LABEL, table[LABEL])
    if spec.weight:
        weights, slices = training_weights(table, spec.weight, spec)
        rows = rows.append_column(WEIGHT, [weights])
    if split == "train":
        rows = rows.take(np.random.default_rng(shard.index).permutation(len(table)))
    _write(rows, part_file(output, split, shard.index))
    return {"tables": tallies, "slices": slices} if split == "train" else {}


def _columns(encoded: Mapping[str, np.ndarray], layout: Layout) -> pa.Table:
    columns = _bags(encoded, layout)
    for key, names in _column_names(layout).items():
        columns |= zip(names, encoded[key], strict=True)
    return pa.table(columns)


def _encode(spec: Spec, transform: UPath, table: pa.Table) -> dict[str, np.ndarray]:
    """Read-only views of the graph's outputs; `numpy()` would copy them."""
    outputs = load_transform(transform).encode(index_table(table, spec))
    return {key: np.asarray(memoryview(tensor)) for key, tensor in outputs.items()}


def _bags(encoded: Mapping[str, np.ndarray], layout: Layout) -> dict[str, pa.ListArray]:
    return {
        BAG + bag.name: pa.ListArray.from_arrays(
            np.append(0, np.cumsum(encoded[LENGTHS + bag.name])), encoded[BAG + bag.name]
        )
        for bag in layout.bags
    }


def _write(table: pa.Table, file: UPath) -> None:
    # Columns that are known to have no nulls are plain copies, both to write and to read.
    required = pa.schema([field.with_nullable(False) for field in table.schema])
    with file.open("wb") as stream:
        pq.write_table(
            pa.Table.from_arrays(table.columns, schema=required),
            stream,
            BLOCK_ROWS,
            use_dictionary=False,
            compression="none",
            write_statistics=False,
        )


def _column_names(layout: Layout) -> dict[str, list[str]]:
    names = {IDS: [field.name for field in layout.fields], NUMBERS: layout.numbers}
    return {key: [f"{key}/{name}" for name in group] for key, group in names.items() if group}
