"""How a numeric column is scaled. Each scale is a broken line, over the value or over its logarithm."""

from dataclasses import dataclass

import numpy as np

from widedeep.data.summaries import NumberSketch

QUANTILE_KNOTS = 32
# One wild value at serving time must not swamp the other features.
MAX_DEVIATIONS = 20.0
# The distance between any two values within this is still a float32.
MAX_VALUE = 1e38


@dataclass(frozen=True)
class Scale:
    """Straight between its knots, and level beyond the first and the last."""

    knots: np.ndarray
    """float32, rising."""
    heights: np.ndarray
    mean: float = 0.0
    """Of the scaled train values. A missing value takes this; its bucket tells it apart."""
    logarithmic: bool = False
    """Whether the line is straight over `signed_log(value)`."""

    @classmethod
    def fit(cls, kind: str, sketch: NumberSketch) -> "Scale":
        if len(sketch.values) < 2:
            return FLAT
        knots, heights, mean = _FITS[kind](sketch)
        knots, first = np.unique(np.clip(knots, -MAX_VALUE, MAX_VALUE).astype(np.float32), return_index=True)
        return cls(knots, heights[first], mean, kind == "log")

    def axis(self, values: np.ndarray) -> np.ndarray:
        """Where the values lie along the line."""
        clipped = np.clip(values, self.knots[0], self.knots[-1]).astype(np.float64)
        return signed_log(clipped) if self.logarithmic else clipped

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return np.interp(self.axis(values), self.axis(self.knots), self.heights)


FLAT = Scale(np.zeros(1, np.float32), np.zeros(1))
Line = tuple[np.ndarray, np.ndarray, float]


def signed_log(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.log1p(np.abs(values))


def _quantile(sketch: NumberSketch) -> Line:
    knots = np.unique(np.concatenate([sketch.values[[0, -1]], sketch.boundaries(QUANTILE_KNOTS)]))
    ranks = (np.cumsum(sketch.counts) - sketch.counts / 2)[np.searchsorted(sketch.values, knots)] / sketch.count
    # By rank alone, 90% zeros would squeeze the tail into a tenth of the range. Even steps give it room.
    heights = ranks + np.linspace(0, 1, len(knots))
    mean, deviation = _moments(np.interp(sketch.values, knots, heights), sketch.counts)
    return knots, np.clip((heights - mean) / deviation, -MAX_DEVIATIONS, MAX_DEVIATIONS), 0.0


def _z_score(sketch: NumberSketch) -> Line:
    knots = np.clip(sketch.mean + np.array([-1, 1]) * MAX_DEVIATIONS * sketch.deviation, -MAX_VALUE, MAX_VALUE)
    knots = np.insert(knots, 1, sketch.mean).astype(np.float32).astype(np.float64)
    return knots, (knots - sketch.mean) / sketch.deviation, 0.0


def _min_max(sketch: NumberSketch) -> Line:
    low, high = knots = sketch.values[[0, -1]]
    return knots, np.array([0.0, 1.0]), (sketch.mean - low) / (high - low)


def _log(sketch: NumberSketch) -> Line:
    mean, deviation = _moments(signed_log(sketch.values), sketch.counts)
    deviation = max(deviation, 1e-4 * abs(mean))  # Or else the rounding of a float32 logarithm would be blown up.
    ends = np.clip(mean + np.array([-1, 1]) * MAX_DEVIATIONS * deviation, -np.log(MAX_VALUE), np.log(MAX_VALUE))
    return np.sign(ends) * np.expm1(np.abs(ends)), (ends - mean) / deviation, 0.0


def _moments(values: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    mean = np.average(values, weights=counts)
    return float(mean), float(np.sqrt(np.average(np.square(values - mean), weights=counts))) or 1.0


_FITS = {"quantile": _quantile, "z_score": _z_score, "min_max": _min_max, "log": _log}
