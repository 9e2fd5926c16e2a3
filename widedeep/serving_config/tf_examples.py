"""Reads serialised `tf.Example`s in the graph."""

from collections.abc import Mapping

import tensorflow as tf

from widedeep.saved_models import Tensors
from widedeep.serving_config.key_values import joined
from widedeep.serving_config.text_values import numbers_of, seconds_of, times_of
from widedeep.spec.column_types import ColumnType
from widedeep.spec.dialect import Dialect

_DTYPES = {"bytes": tf.string, "float": tf.float32, "int64": tf.int64}
# A float32 is too coarse for a time.
_USUAL = {"text": "bytes", "number": "float", "time": "int64"}


def stored_types(columns: Mapping[str, ColumnType], in_training: Mapping[str, str]) -> dict[str, str]:
    """For each column, the list that holds it in an Example: "bytes", "float" or "int64"."""
    return {name: in_training.get(name, _USUAL[kind.kind]) for name, kind in columns.items()}


def parse_examples(
    examples: tf.Tensor, columns: Mapping[str, ColumnType], stored: Mapping[str, str], dialect: Dialect
) -> Tensors:
    """A tensor per column: text, or float64. An absent feature is missing, and so is an empty one."""
    parsed = tf.raw_ops.ParseExampleV2(
        serialized=examples,
        names=[],
        sparse_keys=[],
        dense_keys=[],
        ragged_keys=list(columns),
        dense_defaults=[],
        num_sparse=0,
        sparse_types=[],
        ragged_value_types=[_DTYPES[stored[name]] for name in columns],
        ragged_split_types=[tf.int32] * len(columns),
        dense_shapes=[],
    )
    values = dict(zip(columns, parsed.ragged_values, strict=True))
    splits = dict(zip(columns, parsed.ragged_row_splits, strict=True))
    raw: Tensors = {}
    alike: dict[tuple[str, ColumnType], list[str]] = {}
    for name, kind in columns.items():
        if kind.separator:
            owners = tf.searchsorted(splits[name][1:], tf.range(tf.size(values[name])), side="right")
            raw[name] = joined(_converted(values[name], kind, dialect), owners, tf.size(examples), kind.separator)
        else:
            alike.setdefault((stored[name], kind), []).append(name)
    for (_, kind), names in alike.items():
        typed = _converted(tf.concat([values[name] for name in names], 0), kind, dialect)
        cells = _first_values(typed, tf.stack([splits[name] for name in names]))
        raw |= zip(names, tf.unstack(cells, len(names)), strict=True)
    return raw


def _first_values(values: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
    """[features, rows], from the features' values end to end and each one's row splits."""
    starts = splits[:, :-1]
    places = starts + tf.cumsum(splits[:, -1:], exclusive=True) + 1
    absent = tf.constant([""] if values.dtype == tf.string else [float("nan")], values.dtype)
    return tf.gather(tf.concat([absent, values], 0), tf.where(splits[:, 1:] > starts, places, 0))


def _converted(values: tf.Tensor, kind: ColumnType, dialect: Dialect) -> tf.Tensor:
    if values.dtype == tf.string:
        return values if kind.kind == "text" else (times_of if kind.kind == "time" else numbers_of)(values, dialect)
    if kind.kind == "text":
        return _float_tokens(values) if values.dtype == tf.float32 else tf.as_string(values)
    numbers = tf.cast(values, tf.float64)
    return seconds_of(numbers, dialect) if kind.kind == "time" else numbers


def _float_tokens(values: tf.Tensor) -> tf.Tensor:
    """The shortest digits that read back as the same float, which is how the reader spells one."""
    tokens = tf.as_string(values, precision=9, shortest=True)
    for digits in (8, 7, 6):
        shorter = tf.as_string(values, precision=digits, shortest=True)
        tokens = tf.where(tf.equal(tf.strings.to_number(shorter), values), shorter, tokens)
    tokens = tf.where(tf.equal(tf.round(values), values), tf.as_string(values, precision=0), tokens)
    return tf.where(tf.math.is_nan(values), "", tokens)
