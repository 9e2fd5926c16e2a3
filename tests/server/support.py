"""A real `widedeep serve` on loopback, and TF Serving's own clients for it."""

import json
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import grpc
import numpy as np
import tensorflow as tf
from prometheus_client.parser import text_string_to_metric_families
from tensorflow_serving.apis.model_service_pb2_grpc import ModelServiceStub
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub
from upath import UPath

from widedeep.serving_config.opened import versions_of
from widedeep.serving_config.pushing import Candidate, push
from widedeep.serving_config.record import RECORD_FILE, Record
from widedeep.spec import load_spec
from widedeep.workdir import Workdir

PATIENCE = 120
PREDICT = "/v1/models/clicks:predict"
ROW = {"user": "u7", "city": "東京", "genre": "games", "price": 3.5}
"""For the `pushed` model."""


class Server:
    def __init__(self, process, errors):
        self.process, self._errors = process, errors
        line = process.stdout.readline()
        assert line, self.said()
        self.listening = json.loads(line)
        self.address = self.listening["rest"].removeprefix("http://")
        self.channel = grpc.insecure_channel(self.listening["grpc"], [("grpc.enable_http_proxy", 0)])
        self.prediction, self.models = PredictionServiceStub(self.channel), ModelServiceStub(self.channel)

    def said(self):
        return self._errors.read_text()

    def connect(self):
        return HTTPConnection(self.address, timeout=PATIENCE)

    def http(self, path, body=None, headers=(), method=None, connection=None):
        """The status and the answer. A body that is a dictionary is sent as JSON."""
        used = connection or self.connect()
        content = json.dumps(body) if isinstance(body, dict) else body
        used.request(method or ("GET" if body is None else "POST"), path, content, dict(headers))
        response = used.getresponse()
        text = response.read().decode()
        if not connection:
            used.close()
        return response.status, json.loads(text) if "json" in response.headers["content-type"] else text

    def post(self, path, body):
        status, answer = self.http(path, body)
        assert status == 200, answer
        return answer

    def scores(self, request):
        return tf.make_ndarray(self.prediction.Predict(request, PATIENCE).outputs["score"])

    def served(self):
        return self.http("/health")[1]["versions"]

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.http("/monitoring/prometheus/metrics")[1])
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


@contextmanager
def serving(spec, workdir, *flags):
    command = [sys.executable, "-m", "widedeep", "serve", spec, "--workdir", workdir, "--json", "--poll-seconds=0.05"]
    with tempfile.NamedTemporaryFile() as errors:
        arguments = [*command, "--rest-port=0", "--grpc-port=0", *flags]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=errors) as process:
            try:
                server = Server(process, Path(errors.name))
                with server.channel:
                    yield server
            finally:
                process.kill()


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def predict_request(columns, name="clicks", signature="", **spec):
    inputs = {key: tf.make_tensor_proto(_typed(values)) for key, values in columns.items()}
    return PredictRequest(model_spec={"name": name, "signature_name": signature, **spec}, inputs=inputs)


def _typed(values):
    if isinstance(values, np.ndarray):
        return values
    return np.array(values, np.float32 if isinstance(values[0], float) else object)


def repeated(row, times=1):
    return {name: [value] * times for name, value in row.items()}


def versions_in(spec, workdir):
    settings = load_spec(spec)
    return versions_of(settings, Workdir.of(settings, workdir))


def push_copy(versions, model, canary=False, damage=None):
    """Push a trained model as if it were a new one, and return its version."""
    record = Record.load(UPath(model))
    spec = record.spec.model_copy(update={"serve": record.spec.serve.model_copy(update={"canary": canary})})
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(shutil.copytree(model, Path(scratch) / "model"))
        (copy / RECORD_FILE).write_bytes(Record(model_id=uuid.uuid4().hex, spec=spec).to_bytes())
        if damage:
            (copy / damage).write_bytes(b"damaged")
        return push(versions, Candidate(spec, UPath(copy), baseline=versions.served())).version
