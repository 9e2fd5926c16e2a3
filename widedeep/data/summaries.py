"""Small descriptions of a column that add up across shards."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SKETCH_POINTS = 20_000


@dataclass(frozen=True)
class TokenCounts:
    """How often each token occurs."""

    parts: tuple[pa.Table, ...]

    @classmethod
    def of(cls, tokens: pa.Array | pa.ChunkedArray) -> "TokenCounts":
        counted = pc.value_counts(tokens)
        return cls((pa.table({"token": counted.field("values"), "count": counted.field("counts")}),))

    def __add__(self, other: "TokenCounts") -> "TokenCounts":
        both = TokenCounts(self.parts + other.parts)
        # Regrouping only once the newcomers outweigh the first part keeps the total work linear.
        return TokenCounts((both.table(),)) if sum(map(len, both.parts)) > 3 * len(both.parts[0]) else both

    def table(self) -> pa.Table:
        """The columns `token` and `count`, a row per token."""
        if len(self.parts) == 1:
            return self.parts[0]
        summed = pa.concat_tables(self.parts).group_by("token").aggregate([("count", "sum")])
        return pa.table({"token": summed["token"], "count": summed["count_sum"]})


@dataclass(frozen=True)
class NumberSketch:
    """A numeric column's present values: exact moments, and a distribution that is exact up to `SKETCH_POINTS`."""

    values: np.ndarray
    """Rising and distinct."""
    counts: np.ndarray
    """How many rows lie above the previous value, up to and including this one."""
    mean: float
    squares: float
    """The sum of squared distances from the mean."""

    @classmethod
    def of(cls, numbers: np.ndarray) -> "NumberSketch":
        present = numbers[np.isfinite(numbers)].astype(np.float64)
        mean = float(present.mean()) if len(present) else 0.0
        return cls(*_thin(*np.unique(present, return_counts=True)), mean, float(np.square(present - mean).sum()))

    def __add__(self, other: "NumberSketch") -> "NumberSketch":
        values, place = np.unique(np.concatenate([self.values, other.values]), return_inverse=True)
        counts = np.bincount(place, np.concatenate([self.counts, other.counts])).astype(np.int64)
        gap, share = other.mean - self.mean, other.count / max(1, self.count + other.count)
        squares = self.squares + other.squares + gap * gap * self.count * share
        return NumberSketch(*_thin(values, counts), self.mean + gap * share, squares)

    @property
    def count(self) -> int:
        return int(self.counts.sum())

    @property
    def deviation(self) -> float:
        return float(np.sqrt(self.squares / max(1, self.count)))

    def boundaries(self, buckets: int) -> np.ndarray:
        """The first value of each bucket but the lowest, for at most `buckets` of about equal size.

        A value that fills a bucket by itself, such as the zeros before a long tail, leaves the rest to the others.
        """
        if len(self.values) <= buckets:
            return self.values[1:]
        share = self.count / buckets
        while (lower := np.minimum(self.counts, share).sum() / buckets) < 0.999 * share:
            share = lower
        weights = np.minimum(self.counts, share)
        middles = np.cumsum(weights) - weights / 2
        bucket = (middles * buckets / weights.sum()).astype(int)
        return self.values[1:][np.diff(bucket) > 0]


def _thin(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keep the extremes and values at even ranks; each kept value takes over the rows of those dropped below it."""
    if len(values) <= SKETCH_POINTS:
        return values, counts
    ranks = np.cumsum(counts)
    marks = np.searchsorted(ranks, np.linspace(0, ranks[-1], SKETCH_POINTS // 2))
    # The neighbour below a mark stays too, so that a frequent value's count is its own.
    kept = np.unique(np.concatenate([marks, np.maximum(marks - 1, 0)]))
    return values[kept], np.diff(ranks[kept], prepend=0)
