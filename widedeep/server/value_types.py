"""The types that a tensor's values can have, in each form that a request takes."""

from dataclasses import dataclass

import numpy as np
from tensorflow.core.framework.types_pb2 import DT_DOUBLE, DT_FLOAT, DT_INT64, DT_STRING


@dataclass(frozen=True)
class ValueType:
    name: str
    data_type: int
    """Its number in TensorFlow's DataType."""
    numpy: np.dtype
    proto_field: str
    json_types: frozenset[type]
    sample: str | float
    """A value that any input of this type takes. "" is also an empty tf.Example."""


STRING = ValueType("string", DT_STRING, np.dtype(object), "string_val", frozenset({str, dict}), "")
_ALL = (
    STRING,
    ValueType("float", DT_FLOAT, np.dtype("f"), "float_val", frozenset({float, int}), 1.0),
    ValueType("double", DT_DOUBLE, np.dtype("d"), "double_val", frozenset({float, int}), 1.0),
    ValueType("int64", DT_INT64, np.dtype("q"), "int64_val", frozenset({int}), 1),
)
VALUE_TYPES = {kind.data_type: kind for kind in _ALL}
