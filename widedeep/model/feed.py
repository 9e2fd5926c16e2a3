"""Streams the train split from disk, shuffled in bounded memory."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from upath import UPath

from widedeep.data.examples import LABEL, Shard, shards
from widedeep.preprocessing.layout import Layout
from widedeep.preprocessing.transformed import BLOCK_ROWS, Rows, read_rows

HELD_OUT_SHARE, MAX_HELD_OUT_ROWS = 0.1, 30_000
WINDOW_BLOCKS = 32


class Feed:
    """An epoch is a series of windows, each shuffled in memory.

    A block is a random sample of its shard, and a window takes its blocks at even steps through the whole split.
    So every window is a fair sample of the log, however the log was sorted.
    """

    def __init__(self, examples: UPath, layout: Layout, seed: int) -> None:
        self._layout, self._seed = layout, seed
        files = [(file, stop) for shard in shards(examples, "train") for file, _, stop in shard.spans]
        total = sum(rows for _, rows in files)
        share = min(HELD_OUT_SHARE, MAX_HELD_OUT_ROWS / total)
        held_out = {file: math.ceil(share * rows) for file, rows in files}
        self.held_out = read_rows(Shard(0, tuple((file, 0, rows) for file, rows in held_out.items())), layout)
        self.rows = total - len(self.held_out[LABEL])
        self._blocks = [
            (file, max(start, held_out[file]), min(start + BLOCK_ROWS, rows))
            for file, rows in files
            for start in range(0, rows, BLOCK_ROWS)
            if min(start + BLOCK_ROWS, rows) > held_out[file]
        ]

    def windows(self, epoch: int) -> Iterator[Rows]:
        """The epoch's windows. The next is read while the caller trains on this one."""
        count = math.ceil(len(self._blocks) / WINDOW_BLOCKS)
        order = np.random.default_rng([self._seed, epoch]).permutation(count)
        with ThreadPoolExecutor(1) as reader:
            upcoming = reader.submit(self._window, epoch, order[0], count)
            for index in order[1:]:
                window, upcoming = upcoming.result(), reader.submit(self._window, epoch, index, count)
                yield window
            yield upcoming.result()

    def _window(self, epoch: int, index: int, count: int) -> Rows:
        rows = read_rows(Shard(index, tuple(self._blocks[index::count])), self._layout)
        order = np.random.default_rng([self._seed, epoch, index]).permutation(len(rows[LABEL]))
        return {key: np.ascontiguousarray(values).take(order, 0) for key, values in rows.items()}
