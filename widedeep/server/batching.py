"""Runs a signature for the event loop, and merges the small requests that wait at the same time."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any, TypeVar

import numpy as np

from widedeep.engine import CORES
from widedeep.server import metrics
from widedeep.server.refusal import Refusal

Outputs = dict[str, np.ndarray]
Columns = Sequence[Sequence[Any] | np.ndarray]
Result = TypeVar("Result")

# Above this many rows, the fixed cost of a call is too small a part to be worth sharing.
SMALL_ROWS = 64
_BATCH_ROWS = 1024
_COMPANY, _WAIT_SECONDS = 16, 0.003
# Work up to these bounds is done on the event loop, since the way to a thread and back would add much to it.
_BRIEF_SECONDS = 0.005
_BRIEF_BYTES = 2**18
_ROWS_A_CORE = 160
_HEAD_START_ROWS = 80
"""What the caller's thread scores while the others wake up."""
_CORES = ThreadPoolExecutor(CORES)


async def aside_if_large(size: int, work: Callable[..., Result], *arguments: Any) -> Result:
    """Do work on a request of `size` bytes without holding up the other requests for long."""
    return work(*arguments) if size <= _BRIEF_BYTES else await asyncio.to_thread(work, *arguments)


def _on_all_cores(call: Callable[[slice], Outputs], rows: int) -> Outputs:
    """The ops of one call are too short to share between cores, so each core takes some of the rows."""
    count = min(CORES, rows // _ROWS_A_CORE)
    if count < 2:
        return call(slice(0, rows))
    ends = (_HEAD_START_ROWS + (rows - _HEAD_START_ROWS) * number // count for number in range(1, count + 1))
    first, *others = (slice(*span) for span in pairwise([0, *ends]))
    handed = [(_CORES.submit(call, part), part) for part in others]
    parts = [call(first), *(call(part) if future.cancel() else future.result() for future, part in handed)]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


@dataclass(slots=True)
class _Waiting:
    columns: Columns
    rows: int
    size: int
    answer: "asyncio.Future[Outputs]"


class Batcher:
    """A batch waits for as many requests as the last one had, briefly. So a lone client never waits."""

    def __init__(self, model: Callable[[Sequence[np.ndarray]], Outputs], dtypes: Sequence[np.dtype]) -> None:
        self._model, self._dtypes = model, dtypes
        self._waiting: deque[_Waiting] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._expected, self._gathered = 1, asyncio.Event()
        self._seconds: dict[int, float] = {}
        """What the last call took, by the power of two of its rows."""

    async def __call__(self, columns: Columns, size: int) -> Outputs:
        """The outputs for one request of `size` bytes."""
        rows = len(columns[0])
        if rows > SMALL_ROWS or size > _BRIEF_BYTES:
            return await self.alone(partial(self._on_columns, columns), rows, size)
        request = _Waiting(columns, rows, size, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        if len(self._waiting) >= self._expected:
            self._gathered.set()
        if self._draining is None:
            self._draining = asyncio.create_task(self._drain())
        return await request.answer

    async def alone(self, call: Callable[[slice], Outputs], rows: int, size: int) -> Outputs:
        """Score all the rows, given a way to score some: in a thread, unless the last such call was brief."""
        scale = rows.bit_length()

        def timed() -> Outputs:
            started = time.perf_counter()
            outputs = _on_all_cores(call, rows)
            self._seconds[scale] = time.perf_counter() - started
            return outputs

        metrics.BATCH_ROWS.observe(rows)
        brief = size <= _BRIEF_BYTES and self._seconds.get(scale, np.inf) <= _BRIEF_SECONDS
        return timed() if brief else await asyncio.to_thread(timed)

    def _on_columns(self, columns: Columns, part: slice) -> Outputs:
        return self._model([np.asarray(each[part], dtype) for each, dtype in zip(columns, self._dtypes, strict=True)])

    async def _drain(self) -> None:
        while self._waiting:
            await self._gather()
            batch, rows = [], 0
            while self._waiting and rows < _BATCH_ROWS:
                batch.append(self._waiting.popleft())
                rows += batch[-1].rows
            await self._answer(batch)
        self._draining = None

    async def _gather(self) -> None:
        """gRPC hands over one request at a time, however many have arrived, so without a wait they would not meet."""
        if len(self._waiting) < self._expected:
            self._gathered.clear()
            timer = asyncio.get_running_loop().call_later(_WAIT_SECONDS, self._gathered.set)
            await self._gathered.wait()
            timer.cancel()
        self._expected = min(len(self._waiting), _COMPANY)

    async def _answer(self, batch: list[_Waiting]) -> None:
        merged = [list(chain.from_iterable(parts)) for parts in zip(*(each.columns for each in batch), strict=True)]
        size = sum(request.size for request in batch)
        try:
            outputs = await self.alone(partial(self._on_columns, merged), len(merged[0]), size)
        except Exception as error:
            if len(batch) > 1:  # One bad request must not fail those that were merged with it.
                await self._answer(batch[: len(batch) // 2])
                await self._answer(batch[len(batch) // 2 :])
            elif not batch[0].answer.cancelled():
                batch[0].answer.set_exception(Refusal.of(error))
            return
        start = 0
        for request in batch:
            if not request.answer.cancelled():
                own = slice(start, start + request.rows)
                request.answer.set_result({name: values[own] for name, values in outputs.items()})
            start += request.rows
