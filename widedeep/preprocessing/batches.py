"""Cuts a table into batches for the graph, so that many columns, long lists and their crosses do not swell memory."""

import math
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widedeep.spec import Spec
from widedeep.spec.features import TokenList


def batches(table: pa.Table, spec: Spec, values: int, least_per_row: int = 1) -> list[pa.Table]:
    """At least one batch. They are about equal, and the graph makes about `values` of each, or fewer."""
    ends = np.cumsum(np.maximum(values_per_row(table, spec), least_per_row))
    if not len(table) or ends[-1] <= values:
        return [table]
    marks = np.linspace(0, ends[-1], -(-ends[-1] // values) + 1)
    return [table[start:stop] for start, stop in pairwise(np.unique(np.searchsorted(ends, marks, "right")).tolist())]


def values_per_row(table: pa.Table, spec: Spec) -> np.ndarray:
    """At most how many cells, list elements and crossed keys each row has."""
    lists = spec.features_of(TokenList)
    split = {
        name: pc.count_substring(table[name], feature.separator).fill_null(0).to_numpy().astype(np.int64) + 1
        for name, feature in lists.items()
    }
    read = {name: np.minimum(split[name], feature.max_length) for name, feature in lists.items()}
    crossed = [math.prod(read.get(name, 1) for name in cross.members(spec)) for cross in spec.crosses]
    return np.full(len(table), len(spec.features) - len(lists)) + sum(split.values()) + sum(crossed)
