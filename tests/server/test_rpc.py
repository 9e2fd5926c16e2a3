"""The codes are those of TF Serving's `predict_util.cc`, `server_core.cc` and their neighbours."""

import grpc
import numpy as np
import pytest
from grpc import StatusCode
from hypothesis import given
from hypothesis import strategies as st
from tensorflow_serving.apis.classification_pb2 import ClassificationRequest
from tensorflow_serving.apis.get_model_metadata_pb2 import GetModelMetadataRequest, SignatureDefMap
from tensorflow_serving.apis.get_model_status_pb2 import GetModelStatusRequest, ModelVersionStatus
from tensorflow_serving.apis.inference_pb2 import MultiInferenceRequest
from tensorflow_serving.apis.model_management_pb2 import ReloadConfigRequest
from tensorflow_serving.apis.predict_pb2 import PredictRequest

from tests.server.support import PATIENCE, ROW, predict_request, repeated

INVALID, CLICKS = StatusCode.INVALID_ARGUMENT, {"name": "clicks"}


def refusal(call, request):
    with pytest.raises(grpc.RpcError) as caught:
        call(request, PATIENCE)
    return caught.value.code(), caught.value.details()


def changed(rows=1, **columns):
    return predict_request(repeated(ROW, rows) | columns)


def reshaped(rows, claimed, **columns):
    request = changed(rows, **columns)
    for tensor in request.inputs.values():
        tensor.tensor_shape.dim[0].size = claimed
    return request


REFUSED = [
    (PredictRequest(), INVALID, "no name"),
    (predict_request(repeated(ROW), "other"), StatusCode.NOT_FOUND, "Latest(other)"),
    (predict_request(repeated(ROW), "名" * 9000), StatusCode.NOT_FOUND, "Latest(名"),
    (predict_request(repeated(ROW), version={"value": 2}), StatusCode.NOT_FOUND, "Specific(clicks, 2)"),
    (predict_request(repeated(ROW), version_label="stable"), INVALID, "label: stable"),
    (predict_request(repeated(ROW), signature="other"), StatusCode.FAILED_PRECONDITION, '"other" not found'),
    (predict_request({"user": ["u1"]}), INVALID, "Missing but required: {'city', 'genre', 'price'}"),
    (changed(colour=["red"]), INVALID, "Sent extra: {'colour'}"),
    (changed(user=np.array([7])), INVALID, "'user' must be of type DT_STRING, not DT_INT64"),
    (changed(price=np.array([3.5])), INVALID, "DT_FLOAT, not DT_DOUBLE"),
    (changed(price=np.float32([[3.5]])), INVALID, "shape [rows], not [1, 1]"),
    (changed(2, user=["u1"]), INVALID, "equally long"),
    (changed(200, user=["u1"] * 199), INVALID, "equally long"),
    (reshaped(3, 4), INVALID, "'price' does not fit its shape"),
    (reshaped(1, -1), INVALID, "shape [rows]"),
    (reshaped(1, 10**12), INVALID, "limit of 100,000"),
    (reshaped(1, 100_000, user=["u" * 100_000]), StatusCode.RESOURCE_EXHAUSTED, "repeated"),
    (changed(user=["u" * 5 * 2**20]), StatusCode.RESOURCE_EXHAUSTED, "larger than max"),
    (predict_request({"key_values": ["price=cheap"] * 400}, signature="key_values"), INVALID, "cheap"),
    (PredictRequest(model_spec=CLICKS, inputs=changed().inputs, output_filter=["x"]), INVALID, "'x'"),
    (PredictRequest(model_spec=CLICKS, inputs=changed().inputs, output_filter=["score"] * 2), INVALID, "once"),
]


@pytest.mark.parametrize(("message", "code", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_a_refusal_has_tf_servings_code_and_names_the_cause(server, message, code, cause):
    got, details = refusal(server.prediction.Predict, message)
    assert got == code and cause in details


def test_the_other_calls_refuse_as_tf_serving_does(server):
    classify, one = CLICKS | {"signature_name": "classify"}, {"example_list": {"examples": [{}]}}
    task = {"model_spec": classify, "method_name": "tensorflow/serving/classify"}
    prediction, models = server.prediction, server.models
    for call, request, code in [
        (prediction.Classify, ClassificationRequest(model_spec=classify), INVALID),
        (prediction.Classify, ClassificationRequest(model_spec=CLICKS, input=one), INVALID),
        (prediction.MultiInference, MultiInferenceRequest(input=one), INVALID),
        (prediction.MultiInference, MultiInferenceRequest(tasks=[task, task], input=one), INVALID),
        (prediction.MultiInference, MultiInferenceRequest(tasks=[{"model_spec": classify}]), StatusCode.UNIMPLEMENTED),
        (prediction.GetModelMetadata, GetModelMetadataRequest(model_spec=CLICKS), INVALID),
        (models.GetModelStatus, GetModelStatusRequest(), INVALID),
        (models.GetModelStatus, GetModelStatusRequest(model_spec={"name": "other"}), StatusCode.NOT_FOUND),
        (models.HandleReloadConfigRequest, ReloadConfigRequest(), StatusCode.UNIMPLEMENTED),
    ]:
        assert refusal(call, request)[0] == code


@given(st.sampled_from([2, 70]), st.randoms(use_true_random=False))
def test_no_damaged_message_makes_the_server_fail(server, rows, random):
    call = server.channel.unary_unary("/tensorflow.serving.PredictionService/Predict")
    for _ in range(10):
        message = bytearray(changed(rows).SerializeToString(deterministic=True))
        message[random.randrange(len(message))] = random.randrange(256)
        code = call.future(bytes(message), PATIENCE).code()
        assert code in (StatusCode.OK, INVALID, StatusCode.NOT_FOUND, StatusCode.FAILED_PRECONDITION)


def test_an_answer_names_its_version_and_lists_its_floats(server):
    response = server.prediction.Predict(predict_request(repeated(ROW, 3), version={"value": 1}), PATIENCE)
    spec = response.model_spec
    assert (spec.name, spec.version.value, spec.signature_name) == ("clicks", 1, "serving_default")
    assert len(response.outputs["score"].float_val) == 3


def test_output_filter(server):
    request = predict_request({"inputs": [b""]}, signature="classify")
    assert set(server.prediction.Predict(request, PATIENCE).outputs) == {"classes", "scores"}
    request.output_filter.append("classes")
    outputs = server.prediction.Predict(request, PATIENCE).outputs
    assert list(outputs) == ["classes"] and outputs["classes"].string_val == [b"0", b"1"]


def test_status_and_metadata(server):
    [status] = server.models.GetModelStatus(GetModelStatusRequest(model_spec=CLICKS), PATIENCE).model_version_status
    assert (status.version, status.state) == (1, ModelVersionStatus.AVAILABLE)
    request, signatures = (
        GetModelMetadataRequest(model_spec=CLICKS, metadata_field=["signature_def"]),
        SignatureDefMap(),
    )
    assert server.prediction.GetModelMetadata(request, PATIENCE).metadata["signature_def"].Unpack(signatures)
    assert set(signatures.signature_def["serving_default"].inputs) == set(ROW)
