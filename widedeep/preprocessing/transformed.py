"""Transformed examples: a Parquet file per shard, with a flat column for each id, number and the label."""

from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from widedeep.data.columns import feature_columns
from widedeep.data.examples import LABEL, SPLITS, Shard, part_file, shards, split_folder
from widedeep.engine import Engine
from widedeep.preprocessing.artifact import load_transform
from widedeep.preprocessing.layout import IDS, NUMBERS, Layout
from widedeep.preprocessing.tensors import raw_tensors
from widedeep.spec import Spec

BLOCK_ROWS = 8192
"""The rows of a row group. In the train split each is a random sample of its shard."""

Rows = dict[str, np.ndarray]
"""The transform's outputs and the label, for some rows."""


def transform_examples(spec: Spec, examples: UPath, transform: UPath, output: UPath, engine: Engine) -> None:
    for split in SPLITS:
        split_folder(output, split).mkdir(parents=True, exist_ok=True)
    jobs = [(split, shard) for split in SPLITS for shard in shards(examples, split)]
    engine.map_reduce("Apply", partial(_transform_shard, spec, transform, output), jobs)


def _transform_shard(spec: Spec, transform: UPath, output: UPath, job: tuple[str, Shard]) -> None:
    split, shard = job
    table = shard.read([*spec.features, LABEL])
    outputs = load_transform(transform).transform_fn(raw_tensors(table, feature_columns(spec)))
    order = np.random.default_rng(shard.index).permutation(len(table)) if split == "train" else np.arange(len(table))
    columns = {LABEL: table[LABEL].to_numpy()[order]}
    for key, names in _column_names(Layout.load(transform)).items():
        columns |= zip(names, np.ascontiguousarray(outputs[key].numpy().take(order, 0).T), strict=True)
    with part_file(output, split, shard.index).open("wb") as file:
        pq.write_table(
            pa.table(columns), file, BLOCK_ROWS, use_dictionary=False, compression="none", write_statistics=False
        )


def read_rows(shard: Shard, layout: Layout, weighted: bool = False) -> Rows:
    groups = _column_names(layout)
    table = shard.read([LABEL, *(name for names in groups.values() for name in names)])
    rows = {key: np.stack([table[name].to_numpy() for name in names]).T for key, names in groups.items()}
    return rows | {LABEL: table[LABEL].to_numpy()}


def _column_names(layout: Layout) -> dict[str, list[str]]:
    names = {IDS: [field.name for field in layout.fields], NUMBERS: layout.numbers}
    return {key: [f"{key}/{name}" for name in group] for key, group in names.items() if group}
