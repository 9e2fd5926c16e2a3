"""TF Serving's REST API, with health and metrics, as an ASGI application."""

import inspect
import re
from typing import Any
from urllib.parse import unquote

from google.protobuf.json_format import MessageToDict
from grpc import StatusCode
from prometheus_client import generate_latest
from tensorflow_serving.apis.classification_pb2 import ClassificationRequest
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest, SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest
from tensorflow_serving.apis.model_pb2 import ModelSpec
from tensorflow_serving.apis.regression_pb2 import RegressionRequest

from widedeep.server import json_format, metrics
from widedeep.server.batching import aside_if_large
from widedeep.server.bodies import Message, Receive, Send, read_body
from widedeep.server.calls import SIGNATURE_DEF, Calls
from widedeep.server.json_format import Document, dumps
from widedeep.server.refusal import Refusal

HEALTH_PATH, METRICS_PATH = "/health", "/monitoring/prometheus/metrics"
_MODEL = r"(?i:/v1/models/(?P<name>[^/:]+)(?:/versions/(?P<version>[0-9]{1,18})|/labels/(?P<label>[^/:]+))?)"
_ROUTES = {
    "POST": re.compile(_MODEL + ":(?P<api>predict|classify|regress)"),
    "GET": re.compile(_MODEL + "(?:/(?P<api>metadata))?"),
}
_JSON, _PROMETHEUS = b"application/json", b"text/plain; version=0.0.4; charset=utf-8"
# protobuf 5 renamed the option.
[_WITH_DEFAULTS] = {"including_default_value_fields", "always_print_fields_with_no_presence"}.intersection(
    inspect.signature(MessageToDict).parameters
)


class RestApi:
    def __init__(self, calls: Calls) -> None:
        self._calls = calls

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        status, kind = 200, _JSON
        if scope["path"] == HEALTH_PATH:
            body = dumps({"status": "ok", "versions": self._calls.catalog.numbers()})
        elif scope["path"] in (METRICS_PATH, "/metrics"):
            body, kind = generate_latest(metrics.REGISTRY), _PROMETHEUS
        else:
            seen, code = metrics.Observation("REST"), StatusCode.OK
            try:
                body = await self._answer(scope, receive, seen)
            except Exception as error:
                refusal = Refusal.of(error)
                status, code, body = refusal.http_status, refusal.code, dumps({"error": str(refusal)})
                del refusal  # Its traceback holds this frame, and with it the request.
            seen.finish(code)
        headers = [(b"content-type", kind), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": headers})
        await send({"type": "http.response.body", "body": body})

    async def _answer(self, scope: Message, receive: Receive, seen: metrics.Observation) -> bytes:
        spec, api = _route(scope["method"], scope["raw_path"].decode("latin-1"))
        seen.model, seen.api = self._calls.catalog.known(spec.name), api
        if api == "status":
            return dumps(_as_json(await self._calls.status(GetModelStatusRequest(model_spec=spec))))
        if api == "metadata":
            return await self._metadata(spec)
        limits = self._calls.limits
        body = await read_body(dict(scope["headers"]), receive, limits)
        limits.take(len(body), requests=1)
        try:
            document = await aside_if_large(len(body), json_format.parse, body)
            spec.signature_name = document.get("signature_name", "")
            if api == "predict":
                return await self._predict(spec, document, len(body))
            return await self._on_examples(api, spec, document, len(body))
        finally:
            limits.give_back(len(body), requests=1)

    async def _predict(self, spec: ModelSpec, document: Document, size: int) -> bytes:
        signature = self._calls.catalog.find(spec).model.signature(spec.signature_name)
        columns = await aside_if_large(size, json_format.read_columns, document, signature.inputs)
        return json_format.write_outputs(await signature.batcher(columns, size), row_form="instances" in document)

    async def _on_examples(self, api: str, spec: ModelSpec, document: Document, size: int) -> bytes:
        request = (ClassificationRequest if api == "classify" else RegressionRequest)(model_spec=spec)
        await aside_if_large(size, json_format.read_examples, document, request.input)
        if api == "regress":
            return dumps({"results": [row.value for row in (await self._calls.regress(request)).result.regressions]})
        rows = (await self._calls.classify(request)).result.classifications
        return dumps({"results": [[(each.label, each.score) for each in row.classes] for row in rows]})

    async def _metadata(self, spec: ModelSpec) -> bytes:
        response = await self._calls.metadata(GetModelMetadataRequest(model_spec=spec, metadata_field=[SIGNATURE_DEF]))
        signatures = _as_json(SignatureDefMap.FromString(response.metadata[SIGNATURE_DEF].value))
        return dumps({"model_spec": _as_json(response.model_spec), "metadata": {SIGNATURE_DEF: signatures}})


def _route(method: str, path: str) -> tuple[ModelSpec, str]:
    found = _ROUTES[method].fullmatch(path) if method in _ROUTES else None
    if not found:
        raise Refusal(
            f"Malformed request: {method} {path[:200]}. Try POST /v1/models/NAME:predict or GET /v1/models/NAME.",
            StatusCode.INVALID_ARGUMENT if path.lower().startswith("/v1/") else StatusCode.NOT_FOUND,
        )
    spec = ModelSpec(name=unquote(found["name"]))
    if found["version"]:
        spec.version.value = int(found["version"])
    elif found["label"]:
        spec.version_label = unquote(found["label"])
    return spec, found["api"] or "status"


def _as_json(message: Any) -> dict[str, Any]:
    return MessageToDict(message, preserving_proto_field_name=True, **{_WITH_DEFAULTS: True})
