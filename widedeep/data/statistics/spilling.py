"""Counts the tokens of a column that has too many for memory, exactly.

Each shard's counts go to disk, in groups by a hash of the token. A token is in the same group in every shard,
so each group is summed by itself, and only its most frequent tokens come back.
"""

import uuid
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from pandas.util import hash_array
from upath import UPath

from widedeep.data.examples import Shard
from widedeep.data.statistics.profile import TopTokens
from widedeep.data.summaries import sum_by_token
from widedeep.engine import Engine

GROUP_ENTRIES, GROUP_BYTES = 1_000_000, 1 << 26


def count_on_disk(
    count: Callable[[Shard], pa.Table],
    shards: Sequence[Shard],
    entries: int,
    size: int,
    limit: int,
    engine: Engine,
    scratch: UPath,
) -> TopTokens:
    """The `limit` most frequent tokens. `count` gives a shard's counts, in all `entries` rows of `size` bytes."""
    folder = scratch / f".counts-{uuid.uuid4().hex}"
    groups = max(-(-entries // GROUP_ENTRIES), -(-size // GROUP_BYTES))
    folder.mkdir(parents=True)
    try:
        engine.map_reduce("Spill", partial(_spill, count, groups, folder), shards)
        files = [_file(folder, shard) for shard in shards]
        return engine.map_reduce("Count", partial(_sum_group, files, limit), range(groups))
    finally:
        folder.fs.rm(folder.path, recursive=True)


def _spill(count: Callable[[Shard], pa.Table], groups: int, folder: UPath, shard: Shard) -> None:
    counts = count(shard)
    group = (hash_array(counts["token"].to_numpy(), categorize=False) % groups).astype(np.int32)
    order, ends = np.argsort(group), np.cumsum(np.bincount(group, minlength=groups))
    grouped = pa.record_batch([column.combine_chunks().take(order) for column in counts.columns], schema=counts.schema)
    with _file(folder, shard).open("wb") as stream, pa.ipc.new_file(stream, counts.schema) as writer:
        for start, end in zip([0, *ends[:-1]], ends, strict=True):
            writer.write_batch(grouped[start:end])


def _sum_group(files: Sequence[UPath], limit: int, group: int) -> TopTokens:
    batches = []
    for file in files:
        with file.open("rb") as stream:
            batches.append(pa.ipc.open_file(stream).get_batch(group))
    return TopTokens.of(sum_by_token(pa.Table.from_batches(batches)), limit)


def _file(folder: UPath, shard: Shard) -> UPath:
    return folder / f"{shard.index}.arrow"
