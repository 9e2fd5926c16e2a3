"""`widedeep serve` on the click-log model: latency against a bare call, and throughput against a plain handler."""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import pandas as pd
import tensorflow as tf
import uvloop
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

from benchmarks.measuring import HERE, click_log, widedeep

PATH = "/v1/models/clicks:predict"
DIRECT = [("grpc.enable_http_proxy", 0)]
CLIENTS, ROUNDS = 32, 10
Columns = dict[str, np.ndarray]
Ask = Callable[[int], Awaitable[Any]]


@contextmanager
def started(*command: object) -> Iterator[dict[str, str]]:
    with subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as p:
        try:
            addresses = json.loads(p.stdout.readline())
            yield addresses | {"rest": addresses["rest"].removeprefix("http://")}
        finally:
            p.terminate()


def requests_of(log: Path, inputs: dict[str, tf.TensorSpec], rows: int, count: int) -> list[Columns]:
    """Different rows for each request, so that no table row stays in the processor's cache by being asked again."""
    file = min((log / "eval").glob("*.csv*"))
    table = pd.read_csv(file, nrows=rows * count, dtype=str, keep_default_na=False).sample(rows * count, replace=True)
    columns = {
        name: table[name].to_numpy()
        if spec.dtype == tf.string
        else pd.to_numeric(table[name]).to_numpy(spec.dtype.as_numpy_dtype)
        for name, spec in inputs.items()
    }
    return [{name: values[n * rows : (n + 1) * rows] for name, values in columns.items()} for n in range(count)]


def as_message(columns: Columns) -> PredictRequest:
    inputs = {name: tf.make_tensor_proto(values) for name, values in columns.items()}
    return PredictRequest(model_spec={"name": "clicks"}, inputs=inputs)


def as_json(columns: Columns, form: str) -> bytes:
    # A float32 has 7 digits; its float64 would be written with 17.
    table = pd.DataFrame({name: v if v.dtype.hasobject else v.astype(str).astype(float) for name, v in columns.items()})
    return json.dumps({form: table.to_dict("records" if form == "instances" else "list")}).encode()


def latencies(bare: Any, server: dict[str, str], requests: list[Columns], calls: int) -> dict[str, np.ndarray]:
    """Milliseconds for each way to call, in turns. The bare call is given ready tensors."""
    stub = PredictionServiceStub(grpc.insecure_channel(server["grpc"], DIRECT))
    connection = HTTPConnection(server["rest"], timeout=30)

    def post(body: bytes) -> list[float]:
        connection.request("POST", PATH, body)
        [scores] = json.loads(connection.getresponse().read()).values()
        return scores

    ways = {
        "bare call": (
            lambda tensors: bare(**tensors)["score"].numpy(),
            [{name: tf.constant(values) for name, values in columns.items()} for columns in requests],
        ),
        "gRPC": (lambda message: stub.Predict(message, 30).outputs["score"].float_val, list(map(as_message, requests))),
        "REST, rows": (post, [as_json(columns, "instances") for columns in requests]),
        "REST, columns": (post, [as_json(columns, "inputs") for columns in requests]),
    }
    scores = [list(call(prepared[0])) for call, prepared in ways.values()]
    np.testing.assert_allclose(scores, [scores[0]] * len(ways), atol=1e-6)
    seconds: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(ROUNDS):
        for name, (call, prepared) in ways.items():
            for number in range(calls // ROUNDS):
                begun = time.perf_counter()
                call(prepared[number % len(prepared)])
                seconds[name].append(time.perf_counter() - begun)
    return {name: 1000 * np.array(values) for name, values in seconds.items()}


async def rest_client(server: dict[str, str], requests: list[Columns]) -> Callable[[], Awaitable[Ask]]:
    """Written on bare streams, since an HTTP library would cost more than the server does."""
    head = f"POST {PATH} HTTP/1.1\r\nHost: {server['rest']}\r\nContent-Length: %d\r\n\r\n".encode()
    messages = [head % len(body) + body for body in (as_json(columns, "instances") for columns in requests)]

    async def connect() -> Ask:
        reader, writer = await asyncio.open_connection(*server["rest"].split(":"))

        async def ask(number: int) -> None:
            writer.write(messages[number % len(messages)])
            headers = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(re.search(rb"content-length: (\d+)", headers)[1]))
            assert b"predictions" in body, body

        return ask

    return connect


async def grpc_client(server: dict[str, str], requests: list[Columns]) -> Callable[[], Awaitable[Ask]]:
    messages = [as_message(columns).SerializeToString() for columns in requests]

    async def connect() -> Ask:
        channel = grpc.aio.insecure_channel(server["grpc"], DIRECT)
        predict = channel.unary_unary("/tensorflow.serving.PredictionService/Predict")
        return lambda number: predict(messages[number % len(messages)])

    return connect


async def requests_a_second(client: Any, server: dict[str, str], requests: list[Columns], seconds: float) -> float:
    async def keep_asking(ask: Ask, first: int) -> int:
        done = 0
        while time.perf_counter() < begun + seconds:
            await ask(first + done)
            done += 1
        return done

    connect = await client(server, requests)
    askers = [await connect() for _ in range(CLIENTS)]
    await asyncio.wait_for(asyncio.gather(*(ask(0) for ask in askers)), 30)
    begun = time.perf_counter()
    asking = asyncio.gather(*(keep_asking(ask, 8 * number) for number, ask in enumerate(askers)))
    return sum(await asyncio.wait_for(asking, seconds + 30)) / (time.perf_counter() - begun)


async def compare_throughput(ours: dict[str, str], plain: dict[str, str], rows: list[Columns], seconds: float) -> None:
    print(f"{CLIENTS} clients, one row a request (goal: 3×)")
    for name, client in (("REST", rest_client), ("gRPC", grpc_client)):
        turns = [await requests_a_second(client, at, rows, seconds / 3) for at in (ours, plain) * 3]
        fast, slow = np.median(turns[::2]), np.median(turns[1::2])
        print(f"  {name:<14} {fast:8,.0f} requests/s, plain handler {slow:6,.0f}: {fast / slow:.1f}×")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the log that the model is trained on")
    parser.add_argument("--log", type=Path, help="a click log that is already made")
    parser.add_argument("--candidates", type=int, default=500)
    parser.add_argument("--calls", type=int, default=2000, help="for each latency")
    parser.add_argument("--seconds", type=float, default=6, help="for each throughput")
    parser.add_argument("--workdir", type=Path, help="by default a temporary one")
    flags = parser.parse_args()
    log = flags.log or click_log(flags.rows)
    with ExitStack() as stack:
        work = [log / "clicks.yaml", "--workdir", flags.workdir or stack.enter_context(tempfile.TemporaryDirectory())]
        folder = widedeep("run", *work, "--json").output["paths"]["model"]
        ours = stack.enter_context(
            started("-m", "widedeep", "serve", *work, "--rest-port=0", "--grpc-port=0", "--json")
        )
        model = tf.saved_model.load(folder)
        bare = model.signatures["serving_default"]
        inputs = bare.structured_input_signature[1]

        print(f"{flags.candidates} candidates a request (goals: 1.5× over gRPC, 2.5× over REST)")
        measured = latencies(bare, ours, requests_of(log, inputs, flags.candidates, 20), flags.calls)
        for name, values in measured.items():
            ratio = np.median(values) / np.median(measured["bare call"])
            print(
                f"  {name:<14} median {np.median(values):.2f} ms, p99 {np.percentile(values, 99):.2f} ms: {ratio:.2f}×"
            )

        plain = stack.enter_context(started(HERE / "baselines/plain_server.py", folder))
        uvloop.run(compare_throughput(ours, plain, requests_of(log, inputs, 1, 256), flags.seconds))


if __name__ == "__main__":
    main()
