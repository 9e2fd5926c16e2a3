"""Finds the eval rows whose user or item is in no train row."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from widedeep.data.examples import Shard, shards
from widedeep.engine import Engine
from widedeep.evaluation.groups import Groups
from widedeep.evaluation.keys import EMPTY, find, keys_of, tokens_of
from widedeep.ranking import numbered

UNSEEN = "unseen"


def unseen_groups(
    keys: Mapping[str, np.ndarray], examples: UPath, missing: Sequence[str], engine: Engine
) -> dict[str, Groups]:
    """For each column, from its eval rows' keys. These go to the train rows, so memory does not grow with train."""
    if not keys:
        return {}
    distinct = {column: numbered(values) for column, values in keys.items()}
    known = {column: values for column, (values, _) in distinct.items()}
    seen = engine.map_reduce("FindUnseen", partial(_seen, known, missing), shards(examples, "train"))
    return {
        column: Groups(np.where(seen[column] | (values == EMPTY), -1, 0).astype(np.int8)[rows], pa.array([UNSEEN]))
        for column, (values, rows) in distinct.items()
    }


def _seen(known: Mapping[str, np.ndarray], missing: Sequence[str], shard: Shard) -> dict[str, np.ndarray]:
    """Masks, which the engine merges by adding: a logical or."""
    table, seen = shard.read(list(known)), {}
    for column, values in known.items():
        mask = np.zeros(len(values) + 1, bool)
        mask[find(values, keys_of(tokens_of(pa.chunked_array([table[column].unique()]), missing)))] = True
        seen[column] = mask[:-1]
    return seen
