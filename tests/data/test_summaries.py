from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from widedeep.data.summaries import NumberSketch, TokenCounts
from widedeep.engine import merge_all


def test_token_counts_add_up():
    tokens = np.random.default_rng(0).zipf(1.5, 5000).astype(str)
    table = merge_all(TokenCounts.of(pa.array(part)) for part in np.split(tokens, 20)).table().to_pydict()
    assert dict(zip(table["token"], table["count"], strict=True)) == Counter(tokens)


def test_a_merged_sketch_has_the_moments_and_quantiles_of_the_whole():
    numbers = np.sort(np.random.default_rng(0).lognormal(size=300_000))
    sketch = merge_all(NumberSketch.of(np.append(part, [np.nan, np.inf])) for part in np.split(numbers, 10))
    assert (sketch.count, sketch.mean, sketch.deviation) == pytest.approx((300_000, numbers.mean(), numbers.std()))
    assert np.searchsorted(numbers, sketch.boundaries(10)) / 300_000 == pytest.approx(np.arange(1, 10) / 10, abs=1e-3)


def test_zeros_leave_the_other_buckets_to_the_tail():
    sketch = NumberSketch.of(np.concatenate([np.zeros(9000), np.arange(1, 901)]))
    assert sketch.boundaries(10) == pytest.approx([1, 101, 201, 301, 401, 501, 601, 701, 801], abs=1)
