"""The statuses are those of TF Serving's `http_rest_api_handler.cc` and `json_tensor.cc`."""

import gzip
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.server.support import PREDICT, ROW, repeated

REGRESS = "/v1/models/clicks:regress"
GOOD = {"instances": [ROW]}


def rows(**changes):
    return {"instances": [ROW, ROW | changes]}


def examples(*features):
    return {"signature_name": "regress", "examples": list(features)}


REFUSED = [
    ("/v1/models/other:predict", GOOD, 404, "Latest(other)"),
    ("/v1/models/clicks/versions/2:predict", GOOD, 404, "Specific(clicks, 2)"),
    ("/v1/models/clicks/versions/0:predict", GOOD, 404, "Specific(clicks, 0)"),
    ("/v1/models/clicks/labels/stable:predict", GOOD, 400, "label: stable"),
    (f"/v1/models/clicks/versions/{'9' * 30}:predict", GOOD, 400, "Malformed request"),
    ("/v1/models/clicks:explain", GOOD, 400, "Malformed request"),
    (PREDICT, None, 400, "Malformed request: GET"),
    ("/v1/models", None, 400, "Malformed request"),
    ("/v1/models/other", None, 404, "any versions of model other"),
    ("/v1/models/clicks/versions/9", None, 404, "version 9 of model clicks"),
    ("/v1/models/other/metadata", None, 404, "Latest(other)"),
    ("/elsewhere", None, 404, "/v1/models/NAME"),
    (PREDICT, b"", 400, "JSON Parse error"),
    (PREDICT, b'{"instances": [', 400, "JSON Parse error"),
    (PREDICT, b'{"instances": ["\xff"]}', 400, "JSON Parse error"),
    (PREDICT, b'{"instances": ["\\ud800"]}', 400, "JSON Parse error"),
    (PREDICT, b'{"instances": ' + b"[" * 1_000_000, 400, "recursion limit"),
    (PREDICT, b"[1]", 400, "not object"),
    (PREDICT, {}, 400, "'inputs' and 'instances'"),
    (PREDICT, GOOD | {"inputs": repeated(ROW)}, 400, "exactly one"),
    (PREDICT, GOOD | {"signature_name": "key_value"}, 400, "Did you mean 'key_values'"),
    (PREDICT, GOOD | {"signature_name": 1}, 400, "must be a string"),
    (PREDICT, {"instances": []}, 400, "at least one"),
    (PREDICT, {"instances": ROW}, 400, "to be a list"),
    (PREDICT, {"instances": [ROW, [1, 2, 3, 4]]}, 400, "element: 1"),
    (PREDICT, {"instances": ["four"]}, 400, "Expecting an object"),
    (PREDICT, {"instances": [ROW, {"user": "u1"}]}, 400, "lacks 'city', 'genre', 'price'"),
    (PREDICT, rows(colour="red"), 400, "does not have named input: 'colour'"),
    (PREDICT, rows(user=7), 400, "'user', row 1: JSON Value: 7 Type: Number is not of expected type: string"),
    (PREDICT, rows(user=None), 400, "Type: Null"),
    (PREDICT, rows(price=None), 400, "A missing one is NaN"),
    (PREDICT, rows(price="3.5"), 400, "Type: String"),
    (PREDICT, rows(price=True), 400, "Type: Boolean"),
    (PREDICT, rows(price=10**400), 400, "too big"),
    (PREDICT, rows(user=["a", "b"]), 400, "Type: Array"),
    (PREDICT, rows(user={"b64": "***"}), 400, "Unable to base64 decode"),
    (PREDICT, rows(user={"text": "u1"}), 400, "base64"),
    (PREDICT, {"inputs": {"user": ["u1"]}}, 400, "Missing named input: city"),
    (PREDICT, {"inputs": ["u1"]}, 400, "plain value/list"),
    (PREDICT, {"inputs": ROW}, 400, "must be a list"),
    (PREDICT, {"inputs": repeated(ROW, 2) | {"user": ["u1"]}}, 400, "equally long"),
    (PREDICT, {"signature_name": "key_values", "inputs": [""] * 100_001}, 400, "limit of 100,000"),
    (PREDICT, {"signature_name": "key_values", "instances": ["price=cheap"]}, 400, "cheap"),
    (PREDICT, {"signature_name": "key_values", "instances": ["price=%ff"]}, 400, ""),
    (PREDICT, {"signature_name": "examples", "instances": [{"b64": "/////w=="}]}, 400, "parse"),
    (REGRESS, {"examples": [ROW]}, 400, 'Set signature_name to "regress"'),
    (REGRESS, {"signature_name": "classify", "examples": [ROW]}, 400, "cannot regress"),
    (REGRESS, examples(), 400, "at least one"),
    (REGRESS, examples(3), 400, "must be JSON object"),
    (REGRESS, examples({"user": None}), 400, "Feature: user"),
    (REGRESS, examples({"price": [1, 2.5]}), 400, "Feature: price"),
    (REGRESS, examples({"price": 2**63}), 400, "int64"),
    (REGRESS, examples({"user": 1.5}), 400, "user"),
    (REGRESS, examples(*[{}] * 1000) | {"context": {"user": "u" * 10_000}}, 413, "context"),
]


@pytest.mark.parametrize(("path", "body", "status", "cause"), REFUSED, ids=range(len(REFUSED)))
def test_a_refusal_has_tf_servings_status_and_names_the_cause(server, path, body, status, cause):
    got, answer = server.http(path, body)
    assert (got, list(answer)) == (status, ["error"])
    assert cause in answer["error"]


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
keys = st.sampled_from([*ROW, "b64", "key_values", "examples", "inputs", ""])
anything = st.recursive(scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=8)


@given(anything, st.sampled_from(["", "key_values", "examples", "classify", "regress"]))
def test_no_json_makes_the_server_fail(server, value, signature):
    bodies = [{key: each} for key in ("instances", "inputs", "examples") for each in (value, [value])]
    bodies += [rows(user=value), rows(price=value), {"context": value, "examples": [{"price": value}]}]
    for body in bodies:
        for path in (PREDICT, REGRESS):
            assert server.http(path, body | {"signature_name": signature})[0] in (200, 400)


def test_what_tf_serving_accepts(server):
    [score] = server.post(PREDICT, GOOD)["predictions"]
    assert server.post(PREDICT, {"inputs": repeated(ROW) | {"colour": 3}}) == {"outputs": [score]}
    assert server.post("/V1/Models/%63licks/versions/1:predict", GOOD) == {"predictions": [score]}
    assert server.post(PREDICT, {"instances": [ROW | {"user": {"b64": "dTc"}}]}) == {"predictions": [score]}
    zipped = gzip.compress(json.dumps(GOOD).encode())
    assert server.http(PREDICT, zipped, {"Content-Encoding": "gzip"}) == (200, {"predictions": [score]})
    assert server.post(PREDICT, {"inputs": repeated(ROW, 0)}) == {"outputs": []}
    for price in (3, float("nan"), float("inf"), -1e300):
        assert 0 < server.post(PREDICT, rows(price=price))["predictions"][1] < 1


def test_a_body_past_the_limit_is_refused_however_it_comes(server):
    spaces = b" " * 2**20
    assert server.http(PREDICT, spaces * 5)[0] == 413
    assert server.http(PREDICT, iter([spaces] * 5))[0] == 413
    assert server.http(PREDICT, gzip.compress(spaces * 20), {"Content-Encoding": "gzip"})[0] == 413
    status, answer = server.http(PREDICT, b"", {"Content-Length": 10**12})  # Answered before any of it is sent.
    assert status == 413 and "--max-body-mb" in answer["error"]
    assert server.http(PREDICT, iter([spaces, json.dumps(GOOD).encode(), spaces]))[0] == 200


def test_status_and_metadata(server):
    status = {"version": "1", "state": "AVAILABLE", "status": {"error_code": "OK", "error_message": ""}}
    for path in ("/v1/models/clicks", "/v1/models/clicks/versions/1"):
        assert server.http(path) == (200, {"model_version_status": [status]})
        _, metadata = server.http(f"{path}/metadata")
        assert metadata["model_spec"] == {"name": "clicks", "signature_name": "", "version": "1"}
        default = metadata["metadata"]["signature_def"]["signature_def"]["serving_default"]
        assert default["inputs"].keys() == ROW.keys()
        assert default["inputs"]["user"]["tensor_shape"] == {"dim": [{"size": "-1", "name": ""}], "unknown_rank": False}


def test_health_and_metrics(server):
    assert server.http("/health") == (200, {"status": "ok", "versions": {"clicks": 1, "clicks-canary": 2}})
    series = [("clicks", "OK"), ("clicks", "INVALID_ARGUMENT"), ("", "NOT_FOUND"), ("other", "NOT_FOUND")]

    def counts():
        return [server.metric(":tensorflow:serving:request_count", model_name=m, status=s) for m, s in series]

    before = counts()
    for path, body in ((PREDICT, GOOD), (PREDICT, GOOD), (PREDICT, {}), ("/v1/models/other:predict", GOOD)):
        server.http(path, body)
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [2, 1, 1, 0]
    assert server.metric(":tensorflow:serving:request_latency_count", API="predict", entrypoint="REST") >= 2
    assert server.metric("widedeep_served_version", model_name="clicks-canary") == 2
    assert server.metric("widedeep_requests_waiting") == 0


def test_the_printed_curl_line_works(server):
    done = subprocess.run(f"no_proxy='*' {server.listening['curl']}", shell=True, capture_output=True, check=True)
    assert 0 < json.loads(done.stdout)["predictions"][0] < 1
