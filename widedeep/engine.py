"""The one shape of every data step: work on pieces in parallel, then merge small summaries."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import reduce
from itertools import islice
from typing import Any, TypeVar

from widedeep import progress

Piece = TypeVar("Piece")
Summary = TypeVar("Summary")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Arrow, NumPy and TensorFlow release the GIL, so threads fill a worker's cores. Each holds a piece in memory.
THREADS = min(CORES, 8)


def merge(left: Any, right: Any) -> Any:
    """Merge two summaries: dicts key by key, anything else with `+`. None is the empty summary."""
    if left is None or right is None:
        return right if left is None else left
    if type(left) is dict:  # A Counter is a dict too, but adds up by itself.
        return {key: merge(left.get(key), right.get(key)) for key in left | right}
    return left + right


def merge_all(summaries: Iterable[Any]) -> Any:
    return reduce(merge, summaries, None)


class Engine:
    """Runs a step in this process. The pipeline's `BeamEngine` runs this on each of a runner's workers."""

    def __init__(self, threads: int = THREADS) -> None:
        self._threads = threads

    def map_reduce(self, name: str, work: Callable[[Piece], Summary], pieces: Sequence[Piece]) -> Summary:
        """Merge `work(piece)` over the pieces, in no fixed order.

        `work` must pickle (a module's function, or a `partial` of one) and be safe to run twice on a piece.
        """
        pool, interrupted = ThreadPoolExecutor(self._threads, thread_name_prefix=name), False
        try:
            return merge_all(self._summaries(name, (pool.submit(work, piece) for piece in pieces), len(pieces)))
        except KeyboardInterrupt:
            interrupted = True
            raise
        finally:
            pool.shutdown(wait=not interrupted, cancel_futures=True)

    def _summaries(self, name: str, submitting: Iterator[Future[Summary]], total: int) -> Iterator[Summary]:
        """Only a few pieces are under way at a time, so that summaries cannot pile up behind a slow one."""
        under_way = deque(islice(submitting, 2 * self._threads))
        for done in range(1, total + 1):
            summary = under_way.popleft().result()
            under_way.extend(islice(submitting, 1))
            progress.listener().advanced(done, total, name)
            yield summary
