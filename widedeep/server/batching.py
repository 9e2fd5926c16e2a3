"""Runs a signature for the event loop, and merges the small requests that wait at the same time."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from widedeep.server import metrics
from widedeep.server.refusal import Refusal

Outputs = dict[str, np.ndarray]
Columns = Sequence[Sequence[Any]]
Result = TypeVar("Result")

# Above this many rows, the fixed cost of a call is too small a part to be worth sharing.
SMALL_ROWS = 64
_BATCH_ROWS = 1024
# Work up to these bounds is done on the event loop, since the way to a thread and back would add much to it.
_BRIEF_SECONDS = 0.005
_BRIEF_BYTES = 2**18


async def aside_if_large(size: int, work: Callable[..., Result], *arguments: Any) -> Result:
    """Do work on a request of `size` bytes without holding up the other requests for long."""
    return work(*arguments) if size <= _BRIEF_BYTES else await asyncio.to_thread(work, *arguments)


@dataclass(slots=True)
class _Waiting:
    columns: Columns
    rows: int
    size: int
    answer: "asyncio.Future[Outputs]"


class Batcher:
    """No request waits for company: a batch is whatever arrived while the server was busy."""

    def __init__(self, model: Callable[[Sequence[np.ndarray]], Outputs], dtypes: Sequence[np.dtype]) -> None:
        self._model, self._dtypes = model, dtypes
        self._waiting: deque[_Waiting] = deque()
        self._draining: asyncio.Task[None] | None = None
        self._seconds: dict[int, float] = {}
        """What the last call took, by the power of two of its rows."""

    async def __call__(self, columns: Columns, size: int) -> Outputs:
        """The outputs for one request of `size` bytes."""
        rows = len(columns[0])
        if rows > SMALL_ROWS or size > _BRIEF_BYTES:
            return await self.alone(partial(self._on_columns, columns), rows, size)
        request = _Waiting(columns, rows, size, asyncio.get_running_loop().create_future())
        self._waiting.append(request)
        if self._draining is None:
            self._draining = asyncio.create_task(self._drain())
        return await request.answer

    async def alone(self, call: Callable[[], Outputs], rows: int, size: int) -> Outputs:
        """Make one call of the model: in a thread, unless the last one like it was brief."""
        scale = rows.bit_length()

        def timed() -> Outputs:
            started = time.perf_counter()
            outputs = call()
            self._seconds[scale] = time.perf_counter() - started
            return outputs

        metrics.BATCH_ROWS.observe(rows)
        brief = size <= _BRIEF_BYTES and self._seconds.get(scale, np.inf) <= _BRIEF_SECONDS
        return timed() if brief else await asyncio.to_thread(timed)

    def _on_columns(self, columns: Columns) -> Outputs:
        return self._model([np.asarray(column, dtype) for column, dtype in zip(columns, self._dtypes, strict=True)])

    async def _drain(self) -> None:
        while self._waiting:
            batch, rows = [], 0
            while self._waiting and rows < _BATCH_ROWS:
                batch.append(self._waiting.popleft())
                rows += batch[-1].rows
            await self._answer(batch)
        self._draining = None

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
