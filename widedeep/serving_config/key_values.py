"""Reads `user_id=u7&price=3.5` with stock ops. Each op serves all rows and features at once."""

from collections.abc import Mapping
from string import hexdigits

import numpy as np
import tensorflow as tf

from widedeep.saved_models import Tensors
from widedeep.serving_config.text_values import numbers_of, place_in, times_of
from widedeep.spec.column_types import ColumnType
from widedeep.spec.dialect import Dialect

_BYTES = [bytes([code]) for code in range(256)]
_DIGITS = np.array([int(chr(code), 16) if chr(code) in hexdigits else -256 for code in range(256)], np.int32)


def parse_key_values(rows: tf.Tensor, columns: Mapping[str, ColumnType], dialect: Dialect) -> Tensors:
    """A tensor per column: text, or float64. A repeated key adds to a list, and replaces any other value."""
    pair_at, pairs, _ = tf.raw_ops.StringSplitV2(input=tf.strings.regex_replace(rows, r"\+", " "), sep="&")
    part_at, parts, _ = tf.raw_ops.StringSplitV2(input=pairs, sep="=", maxsplit=1)
    part_rows = tf.gather(pair_at[:, 0], part_at[:, 0])
    escaped = tf.where(tf.gather(tf.strings.regex_full_match(rows, r"\C*%\C*"), part_rows))
    parts = tf.tensor_scatter_nd_update(parts, escaped, _unescape(tf.gather_nd(parts, escaped)))

    value_at = tf.where(tf.equal(part_at[:, 1], 1))[:, 0]
    values, value_rows = tf.gather(parts, value_at), tf.gather(part_rows, value_at)
    column = place_in(list(columns), tf.gather(parts, value_at - 1))
    count = tf.size(rows, tf.int64)
    # Cell numbers are negative, and so left out, for unknown keys.
    last = tf.math.unsorted_segment_max(value_at, column * count + value_rows, len(columns) * count)
    cells = tf.gather(tf.concat([[""], parts], 0), tf.reshape(tf.maximum(last, -1) + 1, [len(columns), -1]))

    raw = dict(zip(columns, tf.unstack(cells, len(columns)), strict=True))
    for place, (name, kind) in enumerate(columns.items()):
        if kind.separator:
            mine = tf.where(tf.equal(column, place))
            elements, rows_of = tf.gather_nd(values, mine), tf.gather_nd(value_rows, mine)
            raw[name] = joined(elements, rows_of, count, kind.separator)
    for kind_name, parse in (("number", numbers_of), ("time", times_of)):
        if names := [name for name, kind in columns.items() if kind.kind == kind_name]:
            parsed = parse(tf.stack([raw[name] for name in names]), dialect)
            raw |= zip(names, tf.unstack(parsed, len(names)), strict=True)
    return raw


def joined(pieces: tf.Tensor, owners: tf.Tensor, count: tf.Tensor, separator: str = "") -> tf.Tensor:
    """For each of `count` owners, its pieces as one string."""
    return tf.raw_ops.UnsortedSegmentJoin(inputs=pieces, segment_ids=owners, num_segments=count, separator=separator)


def _unescape(texts: tf.Tensor) -> tf.Tensor:
    """Each `%41` becomes its byte. A `%` without two hex digits stays, as in browsers."""
    at, pieces, _ = tf.raw_ops.StringSplitV2(input=texts, sep="%")
    ones = tf.ones_like(pieces, tf.int32)
    leading = tf.io.decode_raw(tf.strings.substr(tf.strings.join([pieces, "  "]), 0, 2), tf.uint8)
    codes = tf.reduce_sum(tf.gather(_DIGITS, tf.cast(tf.reshape(leading, [-1, 2]), tf.int32)) * [16, 1], 1)
    follows_percent = at[:, 1] > 0
    is_escape = follows_percent & (codes >= 0)
    heads = tf.where(follows_percent, tf.gather(_BYTES, tf.where(is_escape, codes, ord("%"))), "")
    tails = tf.strings.substr(pieces, 2 * tf.cast(is_escape, tf.int32), -ones)
    return joined(tf.strings.join([heads, tails]), at[:, 0], tf.size(texts))
