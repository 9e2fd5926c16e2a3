"""Numeric features: buckets for the wide tower and scaled values for the deep one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from widedeep.data.summaries import NumberSketch
from widedeep.spec.features import Numeric

DEFAULT_BUCKETS = 32
# One wild value at serving time must not swamp the other features.
MAX_DEVIATIONS = 20.0


@dataclass(frozen=True)
class NumberScale:
    """What analysis learnt of one numeric feature."""

    boundaries: np.ndarray
    mean: float
    deviation: float

    @classmethod
    def fit(cls, feature: Numeric, sketch: NumberSketch) -> "NumberScale":
        boundaries = feature.boundaries or sketch.boundaries(feature.buckets or DEFAULT_BUCKETS)
        return cls(np.array(boundaries, np.float32), sketch.mean, sketch.deviation or 1.0)

    @property
    def bucket_count(self) -> int:
        """With the bucket of missing values, which is number 0."""
        return len(self.boundaries) + 2


def bucketize(values: tf.Tensor, scales: Sequence[NumberScale]) -> tf.Tensor:
    """Values [rows, features] to their buckets."""
    edges = np.full([len(scales), max(scale.bucket_count for scale in scales)], np.inf, np.float32)
    for row, scale in zip(edges, scales, strict=True):
        row[: len(scale.boundaries)] = scale.boundaries
    below = tf.raw_ops.UpperBound(sorted_inputs=edges, values=tf.transpose(values), out_type=tf.int64)
    return tf.where(tf.math.is_finite(values), tf.transpose(below) + 1, tf.constant(0, tf.int64))


def z_score(values: tf.Tensor, scales: Sequence[NumberScale]) -> tf.Tensor:
    """Values [rows, features] to z-scores. A missing value takes the mean; its bucket tells it apart."""
    scores = (values - [scale.mean for scale in scales]) / [scale.deviation for scale in scales]
    return tf.where(tf.math.is_finite(values), tf.clip_by_value(scores, -MAX_DEVIATIONS, MAX_DEVIATIONS), 0.0)
