"""The Predict call of gRPC."""

from array import array
from contextlib import suppress
from functools import partial

from google.protobuf import descriptor_pb2, message_factory, text_format
from grpc import StatusCode
from tensorflow.core.framework.tensor_pb2 import TensorProto
from tensorflow_serving.apis.model_pb2 import ModelSpec
from tensorflow_serving.apis.predict_pb2 import PredictResponse

from widedeep.errors import listed
from widedeep.server import tensor_protos
from widedeep.server.batching import SMALL_ROWS, Outputs, aside_if_large
from widedeep.server.calls import Calls, answered_by
from widedeep.server.limits import Limits
from widedeep.server.loaded import Signature
from widedeep.server.refusal import Refusal
from widedeep.server.value_types import STRING

# The wire format of PredictRequest, with bytes in place of its tensors.
_VIEW = """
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
"""
_MESSAGES = message_factory.GetMessages([text_format.Parse(_VIEW, descriptor_pb2.FileDescriptorProto())])


class PredictRequestView:
    """A PredictRequest whose tensors are still serialised."""

    def __init__(self, serialized: bytes) -> None:
        request = _MESSAGES["widedeep.Request"].FromString(serialized)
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
        tensor_protos.write(outputs[output], signature.outputs[output], response.outputs[output])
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
    tensors, kinds = [request.inputs[name] for name in signature.inputs], signature.inputs.values()
    if usual := tensor_protos.peek(tensors, signature.inputs):
        rows, parts = usual
        if rows > SMALL_ROWS:
            with suppress(Refusal):  # Perhaps for too few strings. If it is for anything else, it comes again below.
                return await signature.batcher.alone(partial(signature.on_packed, rows, parts), rows, request.size)
        else:
            few = [
                TensorProto.FromString(part).string_val[:] if kind is STRING else array(kind.numpy.char, part)
                for part, kind in zip(parts, kinds, strict=True)
            ]
            if set(map(len, few)) == {rows}:
                return await signature.batcher(few, request.size)
    columns, size = await aside_if_large(request.size, tensor_protos.parse, tensors, signature.inputs, limits)
    return await signature.batcher(columns, size)
