"""PredictionService and ModelService over gRPC."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import grpc
from google.protobuf.message import DecodeError
from grpc import StatusCode
from tensorflow_serving.apis.classification_pb2 import ClassificationRequest
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest
from tensorflow_serving.apis.inference_pb2 import MultiInferenceRequest
from tensorflow_serving.apis.regression_pb2 import RegressionRequest

from widedeep.server.calls import Calls
from widedeep.server.metrics import Observation
from widedeep.server.predict_messages import PredictRequestView, predict
from widedeep.server.refusal import Refusal


def make_server(calls: Calls) -> grpc.aio.Server:
    services: dict[str, dict[str, Any]] = {
        "tensorflow.serving.PredictionService": {
            "Predict": (PredictRequestView, partial(predict, calls)),
            "Classify": (ClassificationRequest.FromString, calls.classify),
            "Regress": (RegressionRequest.FromString, calls.regress),
            "MultiInference": (MultiInferenceRequest.FromString, calls.multi_inference),
            "GetModelMetadata": (GetModelMetadataRequest.FromString, calls.metadata),
        },
        "tensorflow.serving.ModelService": {"GetModelStatus": (GetModelStatusRequest.FromString, calls.status)},
    }
    handlers = [
        grpc.method_handlers_generic_handler(service, {api: _handler(calls, api, *methods[api]) for api in methods})
        for service, methods in services.items()
    ]
    options = {
        "grpc.max_receive_message_length": calls.limits.body_bytes,
        "grpc.so_reuseport": 0,  # Or a second server would share the port in silence.
    }
    return grpc.aio.server(handlers=handlers, options=list(options.items()))


def _handler(
    calls: Calls, api: str, parse: Callable[[bytes], Any], answer: Callable[[Any], Awaitable[Any]]
) -> grpc.RpcMethodHandler:
    async def respond(serialized: bytes, seen: Observation) -> bytes:
        calls.limits.take(len(serialized), requests=1)
        try:
            request = parse(serialized)
            for named in getattr(request, "tasks", [request])[:1]:
                seen.model = calls.catalog.known(named.model_spec.name)
            return (await answer(request)).SerializeToString()
        except (DecodeError, UnicodeDecodeError) as error:
            raise Refusal(f"The message is not a request for {api}: {error}") from None
        finally:
            calls.limits.give_back(len(serialized), requests=1)

    async def handle(serialized: bytes, context: grpc.aio.ServicerContext) -> bytes:
        seen, code = Observation("GRPC", api), StatusCode.CANCELLED
        try:
            response = await respond(serialized, seen)
            code = StatusCode.OK
            return response
        except Exception as error:
            refusal = Refusal.of(error)
            code = refusal.code
            context.set_code(code)
            context.set_details(str(refusal))
            return b""
        finally:
            seen.finish(code)

    return grpc.unary_unary_rpc_method_handler(handle)
