"""The one shape of every data step: work on pieces in parallel, then merge small summaries."""

import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Any, TypeVar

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

    def map_reduce(self, name: str, work: Callable[[Piece], Summary], pieces: Sequence[Piece]) -> Summary:
        """Merge `work(piece)` over the pieces, in no fixed order.

        `work` must pickle (a module's function, or a `partial` of one) and be safe to run twice on a piece.
        """
        with ThreadPoolExecutor(THREADS, thread_name_prefix=name) as pool:
            return merge_all(pool.map(work, pieces))
