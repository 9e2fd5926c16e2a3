"""Where a numeric column is cut."""

from dataclasses import dataclass

import numpy as np

from widedeep.data.summaries import NumberSketch

DEFAULT_BUCKETS = 256
CROSSED_BUCKETS = 16
"""The default in a cross, whose cells would hold too few rows otherwise. Twice as many distinct values stay apart."""
FLOAT_MAX = float(np.finfo(np.float32).max)


@dataclass(frozen=True)
class Buckets:
    """The buckets of a column's present values."""

    boundaries: np.ndarray
    """float32: the first value of each bucket but the lowest."""
    names: list[str]
    keys: np.ndarray
    """What each bucket is known by in crosses and warm starts: its value, or its rank if it was cut at quantiles."""

    @classmethod
    def fit(cls, sketch: NumberSketch, count: int | None = None, boundaries: list[float] | None = None) -> "Buckets":
        """Cut at the boundaries, or else at quantiles. With no more distinct values than `count`, each has its own."""
        count = count or DEFAULT_BUCKETS
        if boundaries:
            cuts = np.unique(np.clip(boundaries, -FLOAT_MAX, FLOAT_MAX).astype(np.float32))
            return cls(cuts, _ranges(cuts), _value_keys(np.append(np.float32(-np.inf), cuts)))
        if 0 < len(sketch.values) <= count:
            values = sketch.values.astype(np.float32)
            return cls(values[1:], _spelled(values), _value_keys(values))
        cuts = sketch.boundaries(count).astype(np.float32)
        return cls(cuts, _ranges(cuts), np.arange(len(cuts) + 1))

    @classmethod
    def coarse(cls, sketch: NumberSketch) -> "Buckets":
        return cls.fit(sketch, 2 * CROSSED_BUCKETS if len(sketch.values) <= 2 * CROSSED_BUCKETS else CROSSED_BUCKETS)

    def of(self, values: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.boundaries, values, "right")


def _value_keys(values: np.ndarray) -> np.ndarray:
    return values.view(np.uint32).astype(np.int64) + 2**32


def _spelled(values: np.ndarray) -> list[str]:
    return [str(value).removesuffix(".0") for value in values]


def _ranges(cuts: np.ndarray) -> list[str]:
    ends = _spelled(cuts)
    return [f"{low}, {high})" for low, high in zip(["(-∞", *(f"[{end}" for end in ends)], [*ends, "∞"], strict=True)]
