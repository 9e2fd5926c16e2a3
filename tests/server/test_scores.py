"""Every signature, over both protocols, against `widedeep predict`."""

import base64
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from tensorflow_serving.apis.classification_pb2 import ClassificationRequest
from tensorflow_serving.apis.inference_pb2 import MultiInferenceRequest
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
from tensorflow_serving.apis.regression_pb2 import RegressionRequest

import widedeep
from tests.server.conftest import rich_log
from tests.server.support import PATIENCE, PREDICT, ROW, predict_request, repeated, serving
from tests.support import cli, click_log, write_project

CANARY = "clicks-canary"
URL = f"/v1/models/{CANARY}"
INPUTS = ["user", "city", "liked", "price", "time"]
# One request is merged with others, one is run alone, and one is shared between cores.
SIZES = pytest.mark.parametrize("size", [9, 100, 401])


def predicted(spec, workdir, rows, folder, *flags):
    rows.to_csv(folder / "rows.csv", index=False)
    done = cli("predict", spec, folder / "rows.csv", "--out", folder / "scores.csv", "--workdir", workdir, *flags)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(folder / "scores.csv")


@pytest.fixture(scope="module")
def table(server, plain, tmp_path_factory):
    """Rows with missing and unseen values and text in many scripts, and each version's `predict` of them."""
    rows = rich_log(401, seed=2).astype({"time": float})
    rows.loc[:7, "user"] = ["", "never seen", "u7", "مستخدم", "a+b %41", 'q"\\\n', "😀", "007"]
    rows.loc[:3, "liked"] = ["", "ж|😀|new", "c&d=e", "a|a|a"]
    rows.loc[2:4, "city"] = ["東京", "", "Αθήνα"]
    rows.loc[3:6, "price"] = [np.nan, 0.0, -1e9, 1e-9]
    rows.loc[5, "time"] = np.nan
    folder = tmp_path_factory.mktemp("predicted")
    for version, name in enumerate(["plain", "rich"], 1):
        rows[name] = predicted(plain.spec, server.workdir, rows, folder, "--version", version)["score"]
    assert rows.rich.nunique() > 300 and not np.allclose(rows.plain, rows.rich, atol=0.01)
    return rows


def assert_same(scores, expected):
    np.testing.assert_allclose(np.array(scores), expected, rtol=0, atol=1e-6)


def present(rows, names):
    records = rows[names].to_dict("records")
    return [{name: value for name, value in row.items() if value == value and value != ""} for row in records]


def as_features(rows):
    """As TF Serving's JSON gives an Example: a list is a list, and a time is an integer."""
    kinds = {"liked": lambda cell: cell.split("|"), "time": int}
    return [{name: kinds.get(name, lambda v: v)(v) for name, v in row.items()} for row in present(rows, INPUTS)]


def as_example(features):
    example = tf.train.Example()
    for name, content in features.items():
        feature = example.features.feature[name]
        for value in content if isinstance(content, list) else [content]:
            if isinstance(value, str):
                feature.bytes_list.value.append(value.encode())
            else:
                (feature.float_list if isinstance(value, float) else feature.int64_list).value.append(value)
    return example


def columns_for(signature, rows):
    if signature == "key_values":
        return {"key_values": [urlencode(row) for row in present(rows, [*INPUTS, "genre", "device"])]}
    if signature == "examples":
        return {"examples": [as_example(features).SerializeToString() for features in as_features(rows)]}
    columns = rows[INPUTS].to_dict("list")
    return columns | {"slot": [1.0] * len(rows)} if signature == "as_shown" else columns


def typed_request(server, signature, columns):
    """With the types that the model's metadata gives, as a client finds them."""
    inputs = server.http(f"{URL}/metadata")[1]["metadata"]["signature_def"]["signature_def"][signature]["inputs"]
    dtypes = {"DT_STRING": object, "DT_FLOAT": np.float32, "DT_DOUBLE": np.float64}
    arrays = {name: np.array(values, dtypes[inputs[name]["dtype"]]) for name, values in columns.items()}
    return predict_request(arrays, CANARY, signature)


@SIZES
@pytest.mark.parametrize("signature", ["serving_default", "key_values", "examples", "as_shown"])
def test_predict_signatures(server, table, signature, size):
    rows = table[:size]
    columns = columns_for(signature, rows)
    assert_same(server.scores(typed_request(server, signature, columns)), rows.rich)
    if signature == "examples":
        columns = {"examples": [{"b64": base64.b64encode(row).decode()} for row in columns["examples"]]}
    instances = pd.DataFrame(columns).to_dict("records")
    forms = [("inputs", columns, "outputs"), ("instances", instances, "predictions")]
    if len(columns) == 1:
        forms += [("inputs", columns[signature], "outputs"), ("instances", columns[signature], "predictions")]
    for key, content, answer in forms:
        assert_same(server.post(f"{URL}:predict", {"signature_name": signature, key: content})[answer], rows.rich)


@SIZES
def test_classify_and_regress(server, table, size):
    rows = table[:size]
    features, both = as_features(rows), np.stack([1 - rows.rich, rows.rich], 1)
    results = server.post(f"{URL}:classify", {"signature_name": "classify", "examples": features})["results"]
    assert {tuple(label for label, _ in row) for row in results} == {("0", "1")}
    assert_same([[score for _, score in row] for row in results], both)
    results = server.post(f"{URL}/versions/2:regress", {"signature_name": "regress", "examples": features})["results"]
    assert_same(results, rows.rich)

    examples = {"example_list": {"examples": list(map(as_example, features))}}
    classify, regress = ({"name": CANARY, "signature_name": name} for name in ("classify", "regress"))
    classified = server.prediction.Classify(ClassificationRequest(model_spec=classify, input=examples), PATIENCE)
    assert_same([[each.score for each in row.classes] for row in classified.result.classifications], both)
    regressed = server.prediction.Regress(RegressionRequest(model_spec=regress, input=examples), PATIENCE)
    assert_same([row.value for row in regressed.result.regressions], rows.rich)
    assert (regressed.model_spec.name, regressed.model_spec.version.value) == (CANARY, 2)

    tasks = [
        {"model_spec": spec, "method_name": f"tensorflow/serving/{spec['signature_name']}"}
        for spec in (classify, regress)
    ]
    first, second = server.prediction.MultiInference(MultiInferenceRequest(tasks=tasks, input=examples)).results
    assert (first.classification_result, second.regression_result) == (classified.result, regressed.result)


def test_a_context_is_shared_by_the_examples_and_they_override_it(server, table):
    own, other = as_features(table[8:10])
    examples = [{"user": own["user"]}, other]
    context = {name: own[name] for name in own.keys() & other.keys()} | {"user": "someone else"}
    examples[0] |= {name: own[name] for name in own.keys() - other.keys()}
    body = {"signature_name": "regress", "context": context, "examples": examples}
    assert_same(server.post(f"{URL}:regress", body)["results"], table.rich[8:10])


def test_one_key_values_request_suits_versions_with_different_features(server, table):
    columns = columns_for("key_values", table)
    for name, expected in (("clicks", table.plain), (CANARY, table.rich)):
        body = {"signature_name": "key_values", "inputs": columns}
        assert_same(server.post(f"/v1/models/{name}:predict", body)["outputs"], expected)
        assert_same(server.scores(predict_request(columns, name, "key_values")), expected)


def test_concurrent_requests_get_their_own_scores(server, table):
    def ask(number):
        rows = table[number : number + 1 + number % 3]
        columns = rows[list(ROW)].to_dict("list")
        if number % 2:
            return server.scores(predict_request(columns)), rows.plain
        return server.post(PREDICT, {"inputs": columns})["outputs"], rows.plain

    with ThreadPoolExecutor(32) as clients:
        for scores, expected in clients.map(ask, range(390)):
            assert_same(scores, expected)


@SIZES
def test_every_encoding_of_a_tensor_means_the_same(server, size):
    expected = server.scores(predict_request(repeated(ROW, size)))
    token = ROW["user"].encode()
    encodings = [
        ("price", {"float_val": [ROW["price"]] * size}),
        ("price", {"float_val": [ROW["price"]]}),  # The last value fills the shape.
        ("user", {"string_val": [token]}),
        ("user", {"tensor_content": bytes([len(token)]) * size + token * size}),
    ]
    for name, fields in encodings:
        request = predict_request(repeated(ROW, size))
        tensor = request.inputs[name]
        tensor.CopyFrom(type(tensor)(dtype=tensor.dtype, tensor_shape=tensor.tensor_shape, **fields))
        assert_same(server.scores(request), expected)


def test_the_warm_up_requests_that_tf_serving_replays_are_answered(server, rich):
    calls = {"predict_log": "Predict", "classify_log": "Classify", "regress_log": "Regress"}
    records = list(tf.data.TFRecordDataset(str(rich.model / "assets.extra/tf_serving_warmup_requests")))
    assert records
    for record in records:
        log = PredictionLog.FromString(record.numpy())
        request = getattr(log, log.WhichOneof("log_type")).request
        request.model_spec.name = CANARY
        assert getattr(server.prediction, calls[log.WhichOneof("log_type")])(request).model_spec.version.value == 2


def test_a_score_per_class(tmp_path):
    label, rows = {"column": "city", "classes": ["Oslo", "東京", "Lyon", "Windhoek"]}, click_log(400, seed=2)
    settings = {"label": label, "features": {"genre": "categorical"}, "crosses": [], "evaluate": {}}
    spec = write_project(tmp_path, **settings)
    widedeep.run(spec, tmp_path / "work", force=True)
    expected = predicted(spec, tmp_path / "work", rows, tmp_path).select_dtypes("float").to_numpy()
    genres = rows.genre.tolist()
    with serving(spec, tmp_path / "work") as server:
        assert_same(server.post(PREDICT, {"instances": genres})["predictions"], expected)
        assert_same(server.post(PREDICT, {"instances": [{"genre": genres[0]}]})["predictions"], expected[:1])
        assert_same(server.scores(predict_request({"genre": genres})), expected)
        body = {"signature_name": "classify", "examples": [{"genre": genres[0]}]}
        [results] = server.post("/v1/models/clicks:classify", body)["results"]
        assert [name for name, _ in results] == label["classes"]
        assert_same([score for _, score in results], expected[0])
        serialized = {"b64": base64.b64encode(as_example({"genre": genres[0]}).SerializeToString()).decode()}
        [row] = server.post(PREDICT, {"signature_name": "classify", "instances": [serialized]})["predictions"]
        assert row["classes"] == label["classes"]
        assert_same(row["scores"], expected[0])
