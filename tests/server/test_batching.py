import asyncio

import numpy as np
import pytest
from grpc import StatusCode

from widedeep.server.batching import Batcher
from widedeep.server.limits import Limits
from widedeep.server.refusal import Refusal


def doubling(calls):
    def model(columns):
        calls.append(columns[0].tolist())
        if (columns[0] < 0).any():
            raise Refusal("negative")
        return {"twice": 2 * columns[0]}

    return Batcher(model, [np.dtype(int)])


def together(requests):
    """Each request's answer or refusal, and the calls that the model got."""

    async def ask_all():
        batcher = doubling(calls)
        return await asyncio.gather(*(batcher([values], size=1) for values in requests), return_exceptions=True)

    calls = []
    return [str(a) if isinstance(a, Refusal) else a["twice"].tolist() for a in asyncio.run(ask_all())], calls


def test_requests_that_wait_together_are_one_call():
    assert together([[1], [2, 3], [], [4]]) == ([[2], [4, 6], [], [8]], [[1, 2, 3, 4]])


def test_a_bad_request_fails_alone():
    answers, _ = together([[1], [-2], [3], [4], [5, -6]])
    assert answers == [[2], "negative", [6], [8], "negative"]


def test_a_batch_is_bounded():
    answers, calls = together([[number] * 50 for number in range(100)])
    assert answers == [[2 * number] * 50 for number in range(100)]
    assert max(map(len, calls)) < 1100


def test_a_large_request_keeps_its_order():
    assert together([list(range(1001))])[0] == [list(range(0, 2002, 2))]


def test_a_client_that_gives_up_leaves_the_others_their_answers():
    async def scenario():
        batcher = doubling([])
        impatient, patient = (asyncio.create_task(batcher([[number]], size=1)) for number in (1, 2))
        await asyncio.sleep(0)
        impatient.cancel()
        return (await patient)["twice"].tolist(), (await batcher([[3]], size=1))["twice"].tolist()

    assert asyncio.run(scenario()) == ([4], [6])


@pytest.mark.parametrize(("size", "fit"), [(1, 20), (100, 8)])
def test_the_queue_is_bounded_in_requests_and_in_bytes(size, fit):
    limits = Limits(body_bytes=100, queue_length=20)
    for _ in range(fit):
        limits.take(size, requests=1)
    with pytest.raises(Refusal) as caught:
        limits.take(size, requests=1)
    assert (caught.value.code, caught.value.http_status) == (StatusCode.UNAVAILABLE, 503)
    limits.give_back(size, requests=1)
    limits.take(size, requests=1)
