"""Starting, following `models.config`, overload, and stopping."""

import json
import shutil
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from grpc import StatusCode

from tests.server.support import (
    PATIENCE,
    PREDICT,
    ROW,
    eventually,
    predict_request,
    push_copy,
    repeated,
    serving,
    versions_in,
)
from tests.support import cli

ASK = {"signature_name": "key_values", "instances": ["user=u7&city=Oslo&price=3"]}


@pytest.fixture(scope="module")
def own(plain, tmp_path_factory):
    """A server whose versions a test may change."""
    workdir = tmp_path_factory.mktemp("own")
    versions = versions_in(plain.spec, workdir)
    push_copy(versions, plain.model)
    with serving(plain.spec, workdir, "--max-queue=2") as server:
        yield server, versions


def states(server):
    statuses = server.http("/v1/models/clicks")[1]["model_version_status"]
    return {int(each["version"]): (each["state"], each["status"]["error_code"]) for each in statuses}


def test_it_follows_a_canary_its_promotion_and_a_rollback(own, rich):
    server, versions = own
    old, before = versions.served(), server.post(PREDICT, ASK)
    new = push_copy(versions, rich.model, canary=True)
    eventually(lambda: server.served() == {"clicks": old, "clicks-canary": new})
    after = server.post("/v1/models/clicks-canary:predict", ASK)
    assert server.post(PREDICT, ASK) == before != after

    versions.promote()
    eventually(lambda: server.served() == {"clicks": new})
    assert server.post(PREDICT, ASK) == after
    assert server.http(f"/v1/models/clicks/versions/{old}:predict", ASK)[0] == 404
    assert (states(server)[old], states(server)[new]) == (("END", "OK"), ("AVAILABLE", "OK"))

    versions.rollback()
    eventually(lambda: server.served() == {"clicks": old})
    assert server.post(PREDICT, ASK) == before
    eventually(lambda: server.metric("widedeep_versions_in_memory") == 1)


@pytest.mark.parametrize("file", ["saved_model.pb", "variables/variables.data-00000-of-00001"])
def test_a_version_that_does_not_load_is_reported_and_tried_again(own, plain, file):
    server, versions = own
    old, before = versions.served(), server.post(PREDICT, ASK)
    new = push_copy(versions, plain.model, damage=file)
    eventually(lambda: f"Version {new} of clicks does not load" in server.said())
    assert (states(server)[old], states(server)[new]) == (("AVAILABLE", "OK"), ("END", "UNKNOWN"))
    assert server.post(PREDICT, ASK) == before
    shutil.copyfile(plain.model / file, versions.folder(new) / file)
    eventually(lambda: server.served() == {"clicks": new} and server.metric("widedeep_versions_in_memory") == 1)


def test_a_damaged_or_deleted_folder_changes_nothing_until_a_new_model_takes_its_number(plain, rich, tmp_path):
    versions = versions_in(plain.spec, tmp_path)
    push_copy(versions, plain.model)
    with serving(plain.spec, tmp_path) as server:
        before = server.post(PREDICT, ASK)
        (versions.root / "models.config").write_text("model_config_list {")
        eventually(lambda: "Cannot follow models.config: Cannot read" in server.said())
        shutil.rmtree(versions.root)
        eventually(lambda: "it is missing" in server.said())
        assert server.post(PREDICT, ASK) == before
        assert push_copy(versions, rich.model) == 1
        eventually(lambda: server.post(PREDICT, ASK) != before)

        # SIGTERM, while one connection is idle and another has sent half of its request.
        idle, busy, body = server.connect(), server.connect(), json.dumps(ASK).encode()
        expected = server.http(PREDICT, ASK, connection=idle)[1]
        busy.putrequest("POST", PREDICT)
        busy.putheader("Content-Length", len(body))
        busy.endheaders(body[:10])
        server.served()
        server.process.send_signal(signal.SIGTERM)
        assert idle.sock.recv(1) == b""
        busy.send(body[10:])
        assert json.load(busy.getresponse()) == expected
        assert server.process.wait(PATIENCE) == 0


def test_past_the_queues_length_requests_are_refused_and_the_server_stays_up(own):
    server, _ = own
    columns = repeated(ROW, 30_000)
    request, body = predict_request(columns), json.dumps({"inputs": columns})
    calls = [server.prediction.Predict.future(request, PATIENCE) for _ in range(24)]
    assert {call.code() for call in calls} == {StatusCode.OK, StatusCode.UNAVAILABLE}
    with ThreadPoolExecutor(24) as clients:
        assert set(clients.map(lambda _: server.http(PREDICT, body)[0], range(24))) == {200, 503}
    assert server.http(PREDICT, ASK)[0] == 200


def test_it_listens_on_loopback(server):
    assert server.listening["rest"].startswith("http://127.0.0.1:")
    assert server.listening["grpc"].startswith("127.0.0.1:")


@pytest.mark.parametrize(("taken", "free"), [("--rest-port", "--grpc-port"), ("--grpc-port", "--rest-port")])
def test_a_port_in_use_is_named(pushed, taken, free):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as other:
        port = other.getsockname()[1]
        done = cli("serve", pushed.spec, "--workdir", pushed.workdir, taken, port, free, 0, timeout=PATIENCE)
    assert done.returncode == 2
    assert f"127.0.0.1:{port}" in done.stderr and taken in done.stderr and "Traceback" not in done.stderr


def test_with_nothing_pushed_it_says_so(pushed, tmp_path):
    done = cli("serve", pushed.spec, "--workdir", tmp_path, timeout=PATIENCE)
    assert done.returncode == 2 and "Run the spec first" in done.stderr
