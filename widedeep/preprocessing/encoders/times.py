"""Timestamps: the hour and the weekday."""

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from widedeep.data.statistics.profile import Profile
from widedeep.preprocessing.encoders.base import Encoded, Encoder, Table
from widedeep.preprocessing.hashing import MISSING_KEY
from widedeep.preprocessing.layout import IdField
from widedeep.spec import Spec
from widedeep.spec.features import Timestamp

HOURS = [str(hour) for hour in range(24)]
WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
EPOCH_HOUR_OF_WEEK = 3 * 24  # 1970 began on a Thursday.
FINER_UNITS_FROM = [1e11, 1e14, 1e17]
"""Where milliseconds, microseconds and nanoseconds begin. Each is 1973 in its unit, and the year 5138 in the last."""


class TimeEncoder(Encoder):
    takes = Timestamp

    def __init__(self, spec: Spec, profile: Profile) -> None:
        super().__init__(spec, profile)
        for part, names in enumerate([HOURS, WEEKDAYS]):
            for source, feature in self.features.items():
                name = feature.field_names(source)[part]
                self.fields.append(IdField(name=name, kind="time", table=name, sources=[source], size=len(names) + 1))
                self.tables[name] = Table.of_buckets(names, np.arange(1, len(names) + 1))

    def __call__(self, inputs: Mapping[str, tf.Tensor]) -> Encoded:
        times = tf.stack([inputs[name] for name in self.features])
        # A request may carry the finer unit that the log did.
        unit = tf.raw_ops.Bucketize(input=tf.abs(times), boundaries=FINER_UNITS_FROM)
        hours = tf.floor(times / tf.gather(3600 * 1000.0 ** np.arange(4), unit))
        present = tf.math.is_finite(times)
        of_week = tf.cast(tf.where(present, (hours + EPOCH_HOUR_OF_WEEK) % 168, np.float64(0)), tf.int32)
        present = tf.concat([present, present], 0)
        ids = tf.where(present, tf.concat([of_week % 24, of_week // 24], 0) + 1, 0)
        return Encoded([ids], [tf.where(present, tf.cast(ids, tf.int64), np.int64(MISSING_KEY))])
