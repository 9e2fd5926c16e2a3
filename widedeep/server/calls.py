"""The calls that REST and gRPC share, from request message to response message."""

from typing import Any

from grpc import StatusCode
from tensorflow_serving.apis.classification_pb2 import ClassificationRequest, ClassificationResponse
from tensorflow_serving.apis.get_model_metadata_pb2 import (
    GetModelMetadataRequest,
    GetModelMetadataResponse,
    SignatureDefMap,
)
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest, GetModelStatusResponse
from tensorflow_serving.apis.inference_pb2 import MultiInferenceRequest, MultiInferenceResponse
from tensorflow_serving.apis.input_pb2 import Input
from tensorflow_serving.apis.model_pb2 import ModelSpec
from tensorflow_serving.apis.regression_pb2 import RegressionRequest, RegressionResponse

from widedeep.server.batching import Outputs, aside_if_large
from widedeep.server.catalog import Catalog, Servable
from widedeep.server.limits import Limits, check_rows
from widedeep.server.refusal import Refusal
from widedeep.serving_config.inputs import SERVING_DEFAULT

CLASSIFY, REGRESS = "tensorflow/serving/classify", "tensorflow/serving/regress"
SIGNATURE_DEF = "signature_def"


def answered_by(servable: Servable, signature: str) -> ModelSpec:
    return ModelSpec(
        name=servable.name, version={"value": servable.version}, signature_name=signature or SERVING_DEFAULT
    )


class Calls:
    def __init__(self, catalog: Catalog, limits: Limits) -> None:
        self.catalog, self.limits = catalog, limits

    async def classify(self, request: ClassificationRequest) -> ClassificationResponse:
        servable, signature = self.catalog.find(request.model_spec), request.model_spec.signature_name
        result = await self._classify(servable, signature, request.input)
        return ClassificationResponse(model_spec=answered_by(servable, signature), result=result)

    async def regress(self, request: RegressionRequest) -> RegressionResponse:
        servable, signature = self.catalog.find(request.model_spec), request.model_spec.signature_name
        result = await self._regress(servable, signature, request.input)
        return RegressionResponse(model_spec=answered_by(servable, signature), result=result)

    async def multi_inference(self, request: MultiInferenceRequest) -> MultiInferenceResponse:
        servable = self.catalog.find(request.tasks[0].model_spec if request.tasks else ModelSpec())
        response, done = MultiInferenceResponse(), set()
        for task in request.tasks:
            spec = answered_by(servable, task.model_spec.signature_name)
            if task.model_spec.name != servable.name:
                raise Refusal("All ModelSpecs in a MultiInferenceRequest must access the same model name.")
            if spec.signature_name in done:
                raise Refusal(f"Duplicate evaluation of signature: {spec.signature_name}")
            done.add(spec.signature_name)
            if task.method_name == CLASSIFY:
                result = {"classification_result": await self._classify(servable, spec.signature_name, request.input)}
            elif task.method_name == REGRESS:
                result = {"regression_result": await self._regress(servable, spec.signature_name, request.input)}
            else:
                raise Refusal(f"Unsupported signature method_name: {task.method_name}", StatusCode.UNIMPLEMENTED)
            response.results.add(model_spec=spec, **result)
        return response

    async def status(self, request: GetModelStatusRequest) -> GetModelStatusResponse:
        if not request.HasField("model_spec"):
            raise Refusal("Missing ModelSpec")
        spec = request.model_spec
        states = [state for (name, _), state in self.catalog.states.items() if name == spec.name]
        if spec.HasField("version"):
            states = [state for state in states if state.version == spec.version.value]
        if not states:
            wanted = f"version {spec.version.value}" if spec.HasField("version") else "any versions"
            raise Refusal(f"Could not find {wanted} of model {spec.name}", StatusCode.NOT_FOUND)
        return GetModelStatusResponse(model_version_status=sorted(states, key=lambda state: -state.version))

    async def metadata(self, request: GetModelMetadataRequest) -> GetModelMetadataResponse:
        if set(request.metadata_field) != {SIGNATURE_DEF}:
            raise Refusal(f"GetModelMetadataRequest must specify the metadata_field {SIGNATURE_DEF}, and no other.")
        servable = self.catalog.find(request.model_spec)
        response = GetModelMetadataResponse(model_spec={"name": servable.name, "version": {"value": servable.version}})
        response.metadata[SIGNATURE_DEF].Pack(SignatureDefMap(signature_def=servable.model.definitions))
        return response

    async def _classify(self, servable: Servable, signature: str, examples: Input) -> dict[str, Any]:
        outputs = await self._on_examples(servable, signature, examples, "scores", "classify")
        rows = zip(outputs["classes"].tolist(), outputs["scores"].tolist(), strict=True)
        classes = ([{"label": label, "score": score} for label, score in zip(*row, strict=True)] for row in rows)
        return {"classifications": [{"classes": row} for row in classes]}

    async def _regress(self, servable: Servable, signature: str, examples: Input) -> dict[str, Any]:
        values = (await self._on_examples(servable, signature, examples, "outputs", "regress"))["outputs"]
        if values.size != len(values):
            raise Refusal(f"Expected one output an example but got the shape {list(values.shape)}. Use classify.")
        return {"regressions": [{"value": value} for value in values.ravel().tolist()]}

    async def _on_examples(self, servable: Servable, name: str, examples: Input, output: str, verb: str) -> Outputs:
        signature = servable.model.signature(name)
        if list(signature.inputs) != ["inputs"] or output not in signature.outputs:
            raise Refusal(f'The signature "{name or SERVING_DEFAULT}" cannot {verb}. Set signature_name to "{verb}".')
        context = examples.example_list_with_context.context.SerializeToString()
        rows = examples.example_list.examples or examples.example_list_with_context.examples
        if not rows:
            raise Refusal("Input is empty.")
        check_rows(len(rows))
        repeated = len(rows) * len(context)
        self.limits.check_size(repeated, "The context, repeated for each example,")
        size = examples.ByteSize() + repeated
        # Messages that are joined parse as one, in which an example's feature replaces the context's.
        serialized = await aside_if_large(size, lambda: [context + row.SerializeToString() for row in rows])
        return await signature.batcher([serialized], size)
