"""Numbers and times from text, in the graph, as the reader takes them from a file."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from widedeep.data.columns import NOT_A_NUMBER

_ISO_TIME = (
    r"^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?)?"
    r" ?(?:Z|UTC|([+-])(\d\d)(?::?(\d\d))?)?$"
)
# The zone's sign goes before its hours and before its minutes.
_ISO_FIELDS = r"\1,\2,\3,\4,\5,\6,\70\8,\70\9"


def numbers_of(texts: tf.Tensor, missing: Sequence[str]) -> tf.Tensor:
    """float64, with NaN for a missing value. Other text is an error."""
    absent = tf.reduce_any(tf.equal(tf.expand_dims(texts, -1), [*NOT_A_NUMBER, *missing]), -1)
    return tf.strings.to_number(tf.where(absent, "nan", texts), tf.float64)


def times_of(texts: tf.Tensor, missing: Sequence[str]) -> tf.Tensor:
    """Seconds since 1970, from that number or from an ISO 8601 time, which is in UTC unless it says otherwise."""
    dated = tf.strings.regex_full_match(texts, _ISO_TIME)
    fields = tf.strings.regex_replace(tf.where(dated, texts, "1970-01-01"), _ISO_TIME, _ISO_FIELDS)
    year, month, day, *clock = tf.io.decode_csv(fields, [np.float64(0)] * 8)
    # In a year that starts in March, the leap day comes last and the months' lengths follow a line.
    months = year * 12 + month - 3
    year, month = months // 12, months % 12
    days = year * 365 + year // 4 - year // 100 + year // 400 + (month * 153 + 2) // 5 + day - 719469
    seconds = tf.reduce_sum(tf.stack([days, *clock], -1) * np.array([86400.0, 3600, 60, 1, -3600, -60]), -1)
    return tf.where(dated, seconds, numbers_of(tf.where(dated, "", texts), missing))
