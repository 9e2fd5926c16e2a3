"""Small descriptions of a column that add up across shards."""

import sys
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

SKETCH_POINTS = 20_000
UNGROUPED_TOKENS = 500_000
MAX_TOKEN_BYTES = 10**9
"""Of one table's tokens. Two such tables still fit in one Arrow array, whose text ends at 2 GiB."""


@dataclass(frozen=True)
class TokenCounts:
    """How often each token occurs. Past `limit` tokens or `MAX_TOKEN_BYTES` it gives up, which bounds its memory."""

    parts: tuple[pa.Table, ...]
    limit: int = sys.maxsize

    @classmethod
    def of(cls, tokens: pa.Array | pa.ChunkedArray, limit: int = sys.maxsize) -> "TokenCounts":
        counted = pc.value_counts(tokens)
        return cls((pa.table({"token": counted.field("values"), "count": counted.field("counts")}),), limit)

    def __add__(self, other: "TokenCounts") -> "TokenCounts":
        if self.overflowed or other.overflowed:
            return TokenCounts((), self.limit)
        both = TokenCounts(self.parts + other.parts, self.limit)
        if token_bytes(*both.parts) > MAX_TOKEN_BYTES:
            return TokenCounts((), self.limit)
        # Regrouping only once the newcomers outweigh the first part keeps the total work linear.
        if sum(map(len, both.parts)) <= max(3 * len(both.parts[0]), min(self.limit, UNGROUPED_TOKENS)):
            return both
        table = both.table()
        return TokenCounts((table,) if len(table) <= self.limit else (), self.limit)

    @property
    def overflowed(self) -> bool:
        return not self.parts

    def table(self) -> pa.Table:
        """The columns `token` and `count`, a row per token."""
        return self.parts[0] if len(self.parts) == 1 else sum_by_token(pa.concat_tables(self.parts))


def token_bytes(*counts: pa.Table) -> int:
    return sum(table["token"].nbytes for table in counts)


def sum_by_token(counts: pa.Table) -> pa.Table:
    encoded = counts["token"].combine_chunks().dictionary_encode()
    totals = np.bincount(encoded.indices.to_numpy(), counts["count"].to_numpy(), len(encoded.dictionary))
    return pa.table({"token": encoded.dictionary, "count": totals.astype(np.int64)})


def most_frequent(counts: pa.Table, limit: int) -> pa.Table:
    """The `limit` most frequent tokens, in no order. Spelling breaks ties, so the order of counting does not matter."""
    if len(counts) <= limit:
        return counts
    values = counts["count"].to_numpy()
    lowest = np.partition(values, -limit)[-limit]
    above, tied = counts.filter(values > lowest), counts.filter(values == lowest).combine_chunks()
    first = pc.partition_nth_indices(tied["token"].chunk(0), pivot=limit - len(above))[: limit - len(above)]
    return pa.concat_tables([above, tied.take(first)])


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
        # Most columns repeat their values, so counting first leaves little to sort. Adding 0 turns -0.0 into 0.0.
        counted = pc.value_counts(pa.array(numbers[np.isfinite(numbers)] + 0))
        values, counts = counted.field("values").to_numpy().astype(np.float64), counted.field("counts").to_numpy()
        order = np.argsort(values)
        mean = float((values * counts).sum() / max(1, counts.sum()))
        return cls(*_thin(values[order], counts[order]), mean, float((np.square(values - mean) * counts).sum()))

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

    def quantiles(self, shares: np.ndarray) -> np.ndarray:
        """For each share, the lowest value with at least that share of the rows at or below it."""
        return self.values[np.searchsorted(np.cumsum(self.counts), shares * self.count)]

    def rows_up_to(self, values: np.ndarray) -> np.ndarray:
        """For each value, the rows at or below it."""
        return np.append(0, np.cumsum(self.counts))[np.searchsorted(self.values, values, "right")]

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


def float_array(column: pa.ChunkedArray) -> np.ndarray:
    """A numeric column as the transform sees it: float32, with NaN for null."""
    return column.cast(pa.float32(), safe=False).to_numpy()


def _thin(values: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keep the extremes and values at even ranks; each kept value takes over the rows of those dropped below it."""
    if len(values) <= SKETCH_POINTS:
        return values, counts
    ranks = np.cumsum(counts)
    marks = np.searchsorted(ranks, np.linspace(0, ranks[-1], SKETCH_POINTS // 2))
    # The neighbour below a mark stays too, so that a frequent value's count is its own.
    kept = np.unique(np.concatenate([marks, np.maximum(marks - 1, 0)]))
    return values[kept], np.diff(ranks[kept], prepend=0)
