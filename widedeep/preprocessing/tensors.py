"""From Arrow columns to the raw tensors that the graph and the signatures take."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import tensorflow as tf

from widedeep.data.columns import feature_columns
from widedeep.spec import Spec
from widedeep.spec.column_types import NUMBER, TEXT, ColumnType

_DTYPES = {TEXT: tf.string, NUMBER: tf.float32}


def raw_signature(spec: Spec) -> dict[str, tf.TensorSpec]:
    return {name: tf.TensorSpec([None], _DTYPES[kind]) for name, kind in feature_columns(spec).items()}


def raw_tensors(table: pa.Table, columns: Mapping[str, ColumnType]) -> dict[str, tf.Tensor]:
    return {
        name: string_tensor(table[name]) if kind == TEXT else tf.constant(float_array(table[name]))
        for name, kind in columns.items()
    }


def float_array(column: pa.ChunkedArray) -> np.ndarray:
    """The values as the graph sees them: float32, with NaN for null."""
    return column.cast(pa.float32(), safe=False).to_numpy()


def string_tensor(column: pa.ChunkedArray) -> tf.Tensor:
    """Cuts the strings out of Arrow's buffer in one op, making no Python object per row."""
    if not len(column):
        return tf.constant([], tf.string)
    strings = column.combine_chunks()
    _, offsets, characters = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32)[strings.offset : strings.offset + len(strings) + 1]
    text = characters[bounds[0] : bounds[-1]].to_pybytes() if characters else b""
    return tf.strings.substr(tf.constant([text]), bounds[:-1] - bounds[0], np.diff(bounds))
