"""Numbers and times from text, in the graph, as the reader takes them from a file."""

import re

import numpy as np
import tensorflow as tf

from widedeep.data.cells import NOT_A_NUMBER
from widedeep.spec.dialect import TICKS_PER_SECOND, Dialect

_ISO_TIME = (
    r"^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d):(\d\d)(?::(\d\d(?:\.\d+)?))?)?"
    r" ?(?:Z|UTC|([+-])(\d\d)(?::?(\d\d))?)?$"
)
# The zone's sign goes before its hours and before its minutes.
_ISO_FIELDS = r"\1,\2,\3,\4,\5,\6,\70\8,\70\9"
_TRUTH = dict.fromkeys(["true", "True", "TRUE"], "1") | dict.fromkeys(["false", "False", "FALSE"], "0")


def numbers_of(texts: tf.Tensor, dialect: Dialect) -> tf.Tensor:
    """float64, with NaN for a missing value. Other text is an error."""
    words = _TRUTH | dict.fromkeys([*NOT_A_NUMBER, *dialect.missing], "nan")
    place = tf.reshape(place_in(list(words), tf.reshape(texts, [-1])), tf.shape(texts))
    digits = tf.where(place < 0, texts, tf.gather(list(words.values()), tf.maximum(place, 0)))
    return tf.strings.to_number(digits, tf.float64)


def without_stand_ins(numbers: tf.Tensor, dialect: Dialect) -> tf.Tensor:
    """NaN for each number that `data.missing` lists, such as -1."""
    for spelling in dialect.missing:
        if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", spelling):
            numbers = tf.where(tf.equal(numbers, float(spelling)), tf.constant(np.nan, numbers.dtype), numbers)
    return numbers


def seconds_of(epochs: tf.Tensor, dialect: Dialect) -> tf.Tensor:
    """From the unit that `data.time_format` names, or else the one that each number's size suggests."""
    epochs = without_stand_ins(epochs, dialect)
    if dialect.time_format in TICKS_PER_SECOND:
        return epochs / TICKS_PER_SECOND[dialect.time_format]
    finer = tf.cast(tf.expand_dims(tf.abs(epochs), -1) >= np.array([1e11, 1e14, 1e17]), tf.int32)
    return epochs / tf.gather(np.array([1, 1e3, 1e6, 1e9]), tf.reduce_sum(finer, -1))


def times_of(texts: tf.Tensor, dialect: Dialect) -> tf.Tensor:
    """Seconds since 1970, from an epoch number or from an ISO 8601 time, which is in UTC unless it says otherwise."""
    dated = tf.strings.regex_full_match(texts, _ISO_TIME)
    fields = tf.strings.regex_replace(tf.where(dated, texts, "1970-01-01"), _ISO_TIME, _ISO_FIELDS)
    year, month, day, *clock = tf.io.decode_csv(fields, [np.float64(0)] * 8)
    # In a year that starts in March, the leap day comes last and the months' lengths follow a line.
    months = year * 12 + month - 3
    year, month = months // 12, months % 12
    days = year * 365 + year // 4 - year // 100 + year // 400 + (month * 153 + 2) // 5 + day - 719469
    seconds = tf.reduce_sum(tf.stack([days, *clock], -1) * np.array([86400.0, 3600, 60, 1, -3600, -60]), -1)
    return tf.where(dated, seconds, seconds_of(numbers_of(tf.where(dated, "", texts), dialect), dialect))


def place_in(names: list[str], keys: tf.Tensor) -> tf.Tensor:
    """Each key's place among the names, or -1."""
    known = tf.strings.to_hash_bucket_fast(names, 2**63 - 1)
    asked = tf.strings.to_hash_bucket_fast(keys, 2**63 - 1)
    # Unique numbers the values by first appearance, so it is a lookup that needs no table.
    places = tf.unique(tf.concat([known, asked], 0), tf.int64).idx[len(names) :]
    return tf.where(places < len(names), places, tf.constant(-1, tf.int64))
