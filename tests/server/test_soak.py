"""Load, with pushes, promotions, rollbacks, damaged versions and malformed requests mixed in."""

import itertools
import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from grpc import StatusCode

from tests.server.support import PATIENCE, PREDICT, eventually, predict_request, push_copy, serving, versions_in
from tests.server.test_rest import REFUSED

ROWS = [f"user=u{number % 50}&city=Oslo&genre=news&liked=a&price={number}" for number in range(400)]
SIZES = (1, 1, 3, 1, 90, 1, 400)
# The others are refused only under a certain version or limit.
MALFORMED = [(path, body) for path, body, status, _ in REFUSED if "/versions/" not in path and status != 413]
MOST_REQUESTS = 10_000_000


class Soak:
    def __init__(self, server, versions, models):
        self.server, self.versions, self.models = server, versions, models
        self.done = threading.Event()
        self.expected = [
            server.scores(predict_request({"key_values": ROWS}, name, "key_values"))
            for name in ("clicks", "clicks-canary")
        ]
        self.megabytes = []

    def until_done(self, cases):
        turns = itertools.islice(itertools.cycle(cases), MOST_REQUESTS)
        return itertools.takewhile(lambda _: not self.done.is_set(), turns)

    def check(self, scores, size):
        """An answer is wholly that of one of the models."""
        assert len(scores) == size
        assert any(np.allclose(scores, each[:size], rtol=0, atol=1e-6) for each in self.expected)
        return 1

    def rest_client(self):
        connection = self.server.connect()

        def ask(size):
            body = {"signature_name": "key_values", "instances": ROWS[:size]}
            status, answer = self.server.http(PREDICT, body, connection=connection)
            assert status == 200, answer
            return self.check(answer["predictions"], size)

        return sum(map(ask, self.until_done(SIZES)))

    def grpc_client(self):
        requests = [(predict_request({"key_values": ROWS[:size]}, signature="key_values"), size) for size in SIZES]
        return sum(self.check(self.server.scores(request), size) for request, size in self.until_done(requests))

    def malformed_client(self):
        host, port = self.server.address.split(":")
        bad_row = predict_request({"key_values": ["price=cheap"]}, signature="key_values")
        count = 0
        for path, body in self.until_done(MALFORMED):
            assert 400 <= self.server.http(path, body)[0] < 500
            assert self.server.prediction.Predict.future(bad_row, PATIENCE).code() == StatusCode.INVALID_ARGUMENT
            for cut_off in (b"\x00not HTTP", f"POST {PREDICT} HTTP/1.1\r\nContent-Length: 999\r\n\r\n{{".encode()):
                with socket.create_connection((host, port), PATIENCE) as connection:
                    connection.sendall(cut_off)
            count += 4
            time.sleep(0.005)
        return count

    def settled(self):
        listed = self.versions.listed()
        eventually(lambda: self.server.served() == listed)

    def one_round(self):
        """It starts with a canary listed, and ends with the same models in memory."""
        versions, (plain, rich) = self.versions, self.models
        versions.promote()
        self.settled()
        versions.rollback()
        self.settled()
        broken = push_copy(versions, plain, damage="variables/variables.index")
        eventually(lambda: f"Version {broken} of clicks does not load" in self.server.said())
        versions.rollback()
        push_copy(versions, plain)
        self.settled()
        push_copy(versions, rich, canary=True)
        self.settled()
        for version in versions.numbers():
            versions.remove(version)
        eventually(lambda: self.server.metric("widedeep_versions_in_memory") == 2)
        self.megabytes.append(psutil.Process(self.server.process.pid).memory_info().rss / 2**20)

    def run(self, seconds):
        clients = [self.rest_client, self.grpc_client] * 2 + [self.malformed_client]
        with ThreadPoolExecutor(len(clients)) as pool:
            running, end = [pool.submit(client) for client in clients], time.monotonic() + seconds
            try:
                self.one_round()
                while time.monotonic() < end and not any(client.done() for client in running):
                    self.one_round()
            finally:
                self.done.set()
            *valid, malformed = [client.result() for client in running]
        assert all(valid) and malformed
        assert self.server.metric(":tensorflow:serving:request_count", status="INTERNAL") == 0
        print(f"{sum(valid):,} valid requests, {malformed:,} malformed ones, {len(self.megabytes)} rounds of changes")
        print(f"MB after each round: {[round(size) for size in self.megabytes]}")


@pytest.fixture
def soak(plain, rich, tmp_path):
    versions = versions_in(plain.spec, tmp_path)
    push_copy(versions, plain.model)
    push_copy(versions, rich.model, canary=True)
    with serving(plain.spec, tmp_path) as server:
        yield Soak(server, versions, (plain.model, rich.model))


def test_no_valid_request_fails_while_versions_change(soak):
    soak.run(seconds=0)


@pytest.mark.slow
def test_memory_stays_level(soak):
    soak.run(seconds=min(float(os.environ.get("SOAK_SECONDS", 600)), 3600))
    assert len(soak.megabytes) >= 4, "Too few rounds to judge: raise SOAK_SECONDS."
    # The allocator's pools fill during the first quarter.
    _, early, _, late = np.array_split(soak.megabytes, 4)
    assert np.median(late) <= 1.1 * np.median(early)
