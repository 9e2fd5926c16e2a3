"""Serialised TensorProtos. Parsing every string of a large request in Python would cost half as much as the model."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.framework.types_pb2 import DataType

from widedeep.server.limits import MAX_ROWS, Limits, common_rows
from widedeep.server.refusal import Refusal
from widedeep.server.value_types import STRING, VALUE_TYPES, ValueType

# How protobuf libraries begin a vector: its dtype, then a shape of one dimension.
_VECTOR = re.compile(rb"\x08[\x00-\x7f]\x12(?:\x04\x12\x02\x08.|\x05\x12\x03\x08..|\x06\x12\x04\x08...)", re.DOTALL)


def peek(tensors: Sequence[bytes], inputs: Mapping[str, ValueType]) -> tuple[int, list[bytes]] | None:
    """The rows and, of each tensor, its packed numbers, or all of it if it has strings. None unless all are as usual.

    Whether there are as many strings as rows is left to whoever reads them.
    """
    start = _VECTOR.match(tensors[0])
    if not start or (rows := _rows_in(start[0])) > MAX_ROWS:
        return None
    parts = []
    for tensor, kind in zip(tensors, inputs.values(), strict=True):
        beginnings = _beginnings(kind.data_type, rows)
        cut = 0 if kind is STRING else len(tensor) - rows * kind.numpy.itemsize
        if not (tensor.startswith(beginnings) if kind is STRING else cut > 0 and tensor[:cut] in beginnings):
            return None
        parts.append(tensor[cut:])
    return rows, parts


def parse(tensors: Sequence[bytes], inputs: Mapping[str, ValueType], limits: Limits) -> tuple[list[np.ndarray], int]:
    """The values of any valid tensors, by TensorFlow's own parser, and their size in bytes."""
    protos = dict(zip(inputs, map(TensorProto.FromString, tensors), strict=True))
    rows = common_rows({name: _length(name, inputs[name], proto) for name, proto in protos.items()})
    strings = [proto.string_val for proto in protos.values() if proto.string_val]
    size = sum(map(len, tensors)) + sum(max(0, rows - len(values)) * len(values[-1]) for values in strings)
    limits.check_size(size, "The request, with its last values repeated to fill its shapes,")
    columns = []
    for (name, kind), tensor in zip(inputs.items(), tensors, strict=True):
        try:
            columns.append(tf.io.parse_tensor(tensor, tf.as_dtype(kind.data_type)).numpy())
        except (tf.errors.InvalidArgumentError, UnicodeDecodeError):
            raise Refusal(f"tensor parsing error: the content of {name!r} does not fit its shape [{rows}].") from None
    return columns, size


def write(values: np.ndarray, kind: ValueType, tensor: TensorProto) -> None:
    """In the typed field, where TF Serving's clients look, and not in `tensor_content`."""
    tensor.dtype = kind.data_type
    for size in values.shape:
        tensor.tensor_shape.dim.add(size=size)
    getattr(tensor, kind.proto_field).extend(values.ravel().tolist())


@lru_cache(maxsize=1024)
def _rows_in(start: bytes) -> int:
    return TensorProto.FromString(start).tensor_shape.dim[0].size


@lru_cache(maxsize=4096)
def _beginnings(data_type: int, rows: int) -> tuple[bytes, ...]:
    """What may come before the values. Packed floats are the same bytes in the typed field as in `tensor_content`."""
    kind, empty = VALUE_TYPES[data_type], {"dtype": data_type, "tensor_shape": {"dim": [{"size": rows}]}}
    if kind is STRING:
        return (TensorProto(**empty).SerializeToString(),)
    size = rows * kind.numpy.itemsize
    forms = [TensorProto(**empty, tensor_content=bytes(size))]
    if kind.numpy.kind == "f":
        forms.append(TensorProto(**empty, **{kind.proto_field: [0] * rows}))
    return tuple(form.SerializeToString()[:-size] for form in forms)


def _length(name: str, kind: ValueType, tensor: TensorProto) -> int:
    if tensor.dtype != kind.data_type:
        sent = DataType.Name(tensor.dtype) if tensor.dtype in DataType.values() else tensor.dtype
        raise Refusal(f"Input {name!r} must be of type {DataType.Name(kind.data_type)}, not {sent}.")
    dims = tensor.tensor_shape.dim
    if len(dims) != 1 or dims[0].size < 0:
        raise Refusal(f"Input {name!r} must have the shape [rows], not {[dim.size for dim in dims[:8]]}.")
    return dims[0].size
