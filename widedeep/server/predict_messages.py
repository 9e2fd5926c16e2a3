"""gRPC's Predict. Parsing every string of a large request in Python would cost as much as the model does."""

from array import array
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from google.protobuf import descriptor_pb2, message_factory, text_format
from grpc import StatusCode
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow.core.framework.types_pb2 import DataType
from tensorflow_serving.apis.model_pb2 import ModelSpec
from tensorflow_serving.apis.predict_pb2 import PredictResponse

from widedeep.errors import listed
from widedeep.server.batching import SMALL_ROWS, Outputs
from widedeep.server.calls import Calls, answered_by
from widedeep.server.limits import Limits, common_rows
from widedeep.server.loaded import Signature
from widedeep.server.refusal import Refusal
from widedeep.server.value_types import STRING, ValueType

# Views of PredictRequest and TensorProto with the same wire format, which leave the bulk of the bytes alone.
_VIEWS = """
name: "widedeep/views.proto" package: "widedeep" syntax: "proto3"
message_type {
  name: "Request"
  field { name: "model_spec" number: 1 label: LABEL_OPTIONAL type: TYPE_BYTES }
  field { name: "inputs" number: 2 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: "Input" }
  field { name: "output_filter" number: 3 label: LABEL_REPEATED type: TYPE_STRING }
}
message_type {
  name: "Input"
  field { name: "name" number: 1 label: LABEL_OPTIONAL type: TYPE_STRING }
  field { name: "tensor" number: 2 label: LABEL_OPTIONAL type: TYPE_BYTES }
}
message_type {
  name: "Outline"
  field { name: "dtype" number: 1 label: LABEL_OPTIONAL type: TYPE_INT32 }
  field { name: "tensor_shape" number: 2 label: LABEL_OPTIONAL type: TYPE_MESSAGE type_name: "Shape" }
  field { name: "last_string" number: 8 label: LABEL_OPTIONAL type: TYPE_BYTES }
}
message_type {
  name: "Shape"
  field { name: "dim" number: 2 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: "Dim" }
}
message_type {
  name: "Dim"
  field { name: "size" number: 1 label: LABEL_OPTIONAL type: TYPE_INT64 }
}
"""
_CLASSES = message_factory.GetMessages([text_format.Parse(_VIEWS, descriptor_pb2.FileDescriptorProto())])
_Request, _Outline = _CLASSES["widedeep.Request"], _CLASSES["widedeep.Outline"]
_SMALL_TENSOR_BYTES = 256


class PredictRequestView:
    """A PredictRequest whose tensors are still serialised."""

    def __init__(self, serialized: bytes) -> None:
        request = _Request.FromString(serialized)
        self.size = len(serialized)
        self.model_spec = ModelSpec.FromString(request.model_spec)
        self.inputs: dict[str, bytes] = {entry.name: entry.tensor for entry in request.inputs}
        self.output_filter: list[str] = request.output_filter[:]


async def predict(calls: Calls, request: PredictRequestView) -> PredictResponse:
    servable, name = calls.catalog.find(request.model_spec), request.model_spec.signature_name
    signature = servable.model.signature(name, StatusCode.FAILED_PRECONDITION)
    _check_names(request, signature)
    outputs = await _score(request, signature, calls.limits)
    response = PredictResponse(model_spec=answered_by(servable, name))
    for output in request.output_filter or outputs:
        _write(outputs[output], signature.outputs[output], response.outputs[output])
    return response


def _check_names(request: PredictRequestView, signature: Signature) -> None:
    sent, wanted = request.inputs.keys(), signature.inputs.keys()
    if sent != wanted:
        raise Refusal(
            f"The inputs do not match the signature. Sent extra: {{{listed(sorted(sent - wanted))}}}. "
            f"Missing but required: {{{listed(sorted(wanted - sent))}}}."
        )
    chosen = request.output_filter
    if chosen and len(set(chosen).intersection(signature.outputs)) < len(chosen):
        raise Refusal(f"output_filter has {listed(chosen)}, but may name each of {listed(signature.outputs)} once.")


async def _score(request: PredictRequestView, signature: Signature, limits: Limits) -> Outputs:
    serialized = [request.inputs[name] for name in signature.inputs]
    small = request.size <= _SMALL_TENSOR_BYTES * len(serialized)
    tensors = list(map((TensorProto if small else _Outline).FromString, serialized))
    inputs = zip(signature.inputs.items(), tensors, strict=True)
    rows = common_rows({name: _length(name, kind.data_type, tensor) for (name, kind), tensor in inputs})
    if rows <= SMALL_ROWS:
        whole = tensors if small else map(TensorProto.FromString, serialized)
        columns = list(map(_values, whole, signature.inputs.values()))
        if set(map(len, columns)) == {rows}:
            return await signature.batcher(columns, request.size)
    size = request.size + sum(_filled_bytes(*pair, rows) for pair in zip(tensors, serialized, strict=True))
    limits.check_size(size, "The request, with its last values repeated to fill its shapes,")
    return await signature.batcher.alone(partial(signature.on_serialized, serialized), rows, size)


def _length(name: str, dtype: int, tensor: Any) -> int:
    if tensor.dtype != dtype:
        sent = DataType.Name(tensor.dtype) if tensor.dtype in DataType.values() else tensor.dtype
        raise Refusal(f"Input {name!r} must be of type {DataType.Name(dtype)}, not {sent}.")
    dims = tensor.tensor_shape.dim
    if len(dims) != 1 or (length := dims[0].size) < 0:
        raise Refusal(f"Input {name!r} must have the shape [rows], not {[dim.size for dim in dims[:8]]}.")
    return length


def _values(tensor: TensorProto, kind: ValueType) -> Sequence[Any]:
    """The values that are plainly listed. What else a TensorProto allows is left to TensorFlow's parser."""
    if content := tensor.tensor_content:
        return () if kind is STRING or len(content) % kind.numpy.itemsize else array(kind.numpy.char, content)
    return getattr(tensor, kind.proto_field)[:]


def _filled_bytes(tensor: Any, serialized: bytes, rows: int) -> int:
    """What TensorFlow adds to a tensor with fewer strings than rows, by repeating the last. 0 if that is little."""
    last = b"".join(tensor.string_val[-1:]) if isinstance(tensor, TensorProto) else tensor.last_string
    if rows * len(last) <= 4 * len(serialized):
        return 0
    return max(0, rows - len(TensorProto.FromString(serialized).string_val)) * len(last)


def _write(values: np.ndarray, kind: ValueType, tensor: TensorProto) -> None:
    """In the typed field, where TF Serving's clients look, and not in `tensor_content`."""
    tensor.dtype = kind.data_type
    for size in values.shape:
        tensor.tensor_shape.dim.add(size=size)
    getattr(tensor, kind.proto_field).extend(values.ravel().tolist())
