"""Numeric features and positions: a bucket for each, and for a numeric feature its scaled value."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import tensorflow as tf

from widedeep.data.statistics.profile import Profile
from widedeep.preprocessing.buckets import FLOAT_MAX, Buckets
from widedeep.preprocessing.encoders.base import Encoded, Encoder, Table
from widedeep.preprocessing.hashing import MISSING_KEY
from widedeep.preprocessing.layout import IdField, Kind
from widedeep.preprocessing.scales import FLAT, MAX_VALUE, Scale
from widedeep.spec import Spec
from widedeep.spec.features import Numeric, Position


class NumberEncoder(Encoder):
    """One search finds each value's segment, within which the bucket is the same and the scale is straight."""

    takes = Numeric | Position

    def __init__(self, spec: Spec, profile: Profile) -> None:
        super().__init__(spec, profile)
        self.numbers = list(spec.features_of(Numeric))
        self._crossed: dict[str, Table] = {}
        self._scales: list[Scale] = []
        self._segments: list[dict[str, np.ndarray]] = []
        for name in [*self.numbers, *spec.features_of(Position)]:
            feature, sketch = spec.features[name], profile.numbers[name]
            kind: Kind = "bucket" if isinstance(feature, Numeric) else "position"
            scale = Scale.fit(feature.scale, sketch) if isinstance(feature, Numeric) else FLAT
            if isinstance(feature, Numeric) and (feature.buckets or feature.boundaries):
                buckets = crossed = Buckets.fit(sketch, feature.buckets, feature.boundaries)
            else:
                buckets, crossed = Buckets.fit(sketch), Buckets.coarse(sketch)
            self.fields.append(IdField(name=name, kind=kind, table=name, sources=[name], size=len(buckets.names) + 1))
            self._crossed[name] = Table.of_buckets(crossed.names, crossed.keys)
            self.tables[name] = Table(Table.of_buckets(buckets.names, buckets.keys).names, self._crossed[name].distinct)
            self._scales.append(scale)
            self._segments.append(_segments(buckets, crossed, scale))

    def key_names(self, table: str) -> pa.Table:
        return self._crossed[table].names

    def __call__(self, inputs: Mapping[str, tf.Tensor]) -> Encoded:
        values = tf.stack([inputs[field.name] for field in self.fields])
        values = tf.where(tf.math.is_finite(values), values, -np.inf)
        counts = [len(segments["start"]) for segments in self._segments]
        edges = np.full([len(counts), max(counts) - 1], np.inf, np.float32)
        for row, segments in zip(edges, self._segments, strict=True):
            row[: len(segments["start"]) - 1] = segments["start"][1:]
        firsts = np.cumsum([0, *counts[:-1]]).astype(np.int32)[:, None]
        found = tf.raw_ops.UpperBound(sorted_inputs=edges, values=values) + firsts

        def look_up(what: str, dtype: type) -> tf.Tensor:
            return tf.gather(np.concatenate([segments[what] for segments in self._segments]).astype(dtype), found)

        ids, keys = look_up("id", np.int32), look_up("key", np.int64)
        if not self.numbers:
            return Encoded([ids], [keys])
        along = self._axis(values) - look_up("origin", np.float32)
        scaled = look_up("height", np.float32) + along * look_up("slope", np.float32)
        return Encoded([ids], [keys], [scaled[: len(self.numbers)]])

    def _axis(self, values: tf.Tensor) -> tf.Tensor:
        """`Scale.axis`, for all features."""
        lows, highs = np.array([scale.knots[[0, -1]] for scale in self._scales]).T[..., None]
        values = tf.minimum(tf.maximum(values, lows), highs)
        logarithmic = np.array([[scale.logarithmic] for scale in self._scales])
        if not logarithmic.any():
            return values
        return tf.where(logarithmic, tf.sign(values) * tf.math.log1p(tf.abs(values)), values)


def _segments(buckets: Buckets, crossed: Buckets, scale: Scale) -> dict[str, np.ndarray]:
    """What each segment gives. The first is that of missing values."""
    starts = np.unique(np.concatenate([[-FLOAT_MAX], buckets.boundaries, crossed.boundaries, scale.knots]))
    slopes = np.concatenate([[0], np.diff(scale.heights) / np.diff(scale.axis(scale.knots)), [0]])
    return {
        "start": np.append(-np.inf, starts),
        "id": np.append(0, buckets.of(starts) + 1),
        "key": np.append(MISSING_KEY, crossed.keys[crossed.of(starts)]),
        "origin": np.append(0, scale.axis(starts)),
        "height": np.append(scale.mean, scale(starts)),
        "slope": np.append(0, np.minimum(slopes, MAX_VALUE)[np.searchsorted(scale.knots, starts, "right")]),
    }
