"""From Arrow columns to the raw tensors that the graph and the signatures take."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import tensorflow as tf

from widedeep.data.columns import feature_columns
from widedeep.data.summaries import float_array
from widedeep.spec import Spec
from widedeep.spec.column_types import TEXT, ColumnType

# A float32 holds today's time only to the nearest two minutes.
_DTYPES = {"text": tf.string, "number": tf.float32, "time": tf.float64}

# In its indexed form, the graph's input has these three in place of the categorical columns.
TOKENS = "__tokens__"
"""string [tokens]: the values of all the columns. One that is listed once is worked on once, however often used."""
OWNERS = "__owners__"
"""int32 [tokens]: the column that each is from."""
PLACES = "__places__"
"""int32 [columns, rows]: each cell's place in `TOKENS`."""


def raw_signature(spec: Spec) -> dict[str, tf.TensorSpec]:
    return {name: tf.TensorSpec([None], _DTYPES[column.kind]) for name, column in feature_columns(spec).items()}


def raw_tensors(table: pa.Table, columns: Mapping[str, ColumnType]) -> dict[str, tf.Tensor]:
    return {name: _tensor(table[name], _DTYPES[column.kind]) for name, column in columns.items()}


def indexed_signature(spec: Spec) -> dict[str, tf.TensorSpec]:
    indexed = _indexed_columns(spec)
    others = {name: tensor for name, tensor in raw_signature(spec).items() if name not in indexed}
    if not indexed:
        return others
    return others | {
        TOKENS: tf.TensorSpec([None], tf.string),
        OWNERS: tf.TensorSpec([None], tf.int32),
        PLACES: tf.TensorSpec([len(indexed), None], tf.int32),
    }


def index_tensors(raw: Mapping[str, tf.Tensor], spec: Spec) -> dict[str, tf.Tensor]:
    """The indexed form of raw tensors, with every cell listed."""
    indexed = _indexed_columns(spec)
    others = {name: tensor for name, tensor in raw.items() if name not in indexed}
    if not indexed:
        return others
    cells = tf.stack([raw[name] for name in indexed])
    places = tf.range(tf.size(cells))
    owners = tf.broadcast_to(np.arange(len(indexed), dtype=np.int32)[:, None], tf.shape(cells))
    return others | {
        TOKENS: tf.reshape(cells, [-1]),
        OWNERS: tf.reshape(owners, [-1]),
        PLACES: tf.reshape(places, tf.shape(cells)),
    }


def index_table(table: pa.Table, spec: Spec) -> dict[str, tf.Tensor]:
    """The indexed form of a table, with each column's distinct values listed."""
    indexed = _indexed_columns(spec)
    others = raw_tensors(table, {name: kind for name, kind in feature_columns(spec).items() if name not in indexed})
    if not indexed:
        return others
    encoded = [table[name].combine_chunks().fill_null("").dictionary_encode() for name in indexed]
    sizes = [len(column.dictionary) for column in encoded]
    places = np.stack([column.indices.to_numpy() for column in encoded])
    places += np.cumsum([0, *sizes[:-1]], dtype=np.int32)[:, None]
    return others | {
        TOKENS: string_tensor(pa.chunked_array([column.dictionary for column in encoded])),
        OWNERS: tf.constant(np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)),
        PLACES: tf.constant(places),
    }


def string_tensor(column: pa.ChunkedArray) -> tf.Tensor:
    """Cuts the strings out of Arrow's buffer in one op, making no Python object per row."""
    if not len(column):
        return tf.constant([], tf.string)
    strings = column.combine_chunks()
    _, offsets, characters = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32)[strings.offset : strings.offset + len(strings) + 1]
    text = characters[bounds[0] : bounds[-1]].to_pybytes() if characters else b""
    return tf.strings.substr(tf.constant([text]), bounds[:-1] - bounds[0], np.diff(bounds))


def _tensor(column: pa.ChunkedArray, dtype: tf.DType) -> tf.Tensor:
    if dtype == tf.string:
        return string_tensor(column)
    return tf.constant(float_array(column) if dtype == tf.float32 else column.cast(pa.float64()).to_numpy())


def _indexed_columns(spec: Spec) -> list[str]:
    return [name for name, column in feature_columns(spec).items() if column == TEXT]
