"""Streams the train split from disk, shuffled in bounded memory."""

import math

import numpy as np
from upath import UPath

from widedeep.data.examples import LABEL, WEIGHT, Shard, shards
from widedeep.errors import InputError
from widedeep.preprocessing.layout import IDS, Layout
from widedeep.preprocessing.transformed import BLOCK_ROWS, Rows, read_rows
from widedeep.spec import Spec

HELD_OUT_SHARE, MAX_HELD_OUT_ROWS = 0.1, 20_000
WINDOW_BLOCKS, FEWEST_WINDOW_BLOCKS, WINDOW_BYTES = 32, 8, 64 << 20
"""Many columns or long lists make a window fewer blocks."""
UNKNOWN_SHARE = 0.002
"""A feature whose tokens are unknown less often than this has that share of them hidden, to train its unknown row."""


class Feed:
    """An epoch is a series of windows, each shuffled in memory.

    A block is a random sample of its shard, and a window takes its blocks at even steps through the whole split.
    So every window is a fair sample of the log, however the log was sorted.
    """

    def __init__(self, spec: Spec, examples: UPath, layout: Layout, min_windows: int = 1) -> None:
        self._layout, self._settings, self._weighted = layout, spec.train, spec.weight is not None
        files = [(file, stop) for shard in shards(examples, "train") for file, _, stop in shard.spans]
        total = sum(rows for _, rows in files)
        share = min(HELD_OUT_SHARE, MAX_HELD_OUT_ROWS / total)
        held_out = {file: math.ceil(share * rows) for file, rows in files}
        self.held_out = self._read([(file, 0, rows) for file, rows in held_out.items()])
        self.rows = total - len(self.held_out[LABEL])
        """The rows to train on, before any negatives are dropped."""
        self._blocks = [
            (file, max(start, held_out[file]), min(start + BLOCK_ROWS, rows))
            for file, rows in files
            for start in range(0, rows, BLOCK_ROWS)
            if min(start + BLOCK_ROWS, rows) > held_out[file]
        ]
        if not self._blocks:
            raise InputError(f"The train split has {total} rows, too few to learn from.")
        block_bytes = BLOCK_ROWS * files[0][0].stat().st_size / files[0][1]
        blocks = min(WINDOW_BLOCKS, max(FEWEST_WINDOW_BLOCKS, WINDOW_BYTES // block_bytes))
        self.windows = min(len(self._blocks), max(min_windows, math.ceil(len(self._blocks) / blocks)))
        self.sample = self._read(self._blocks[:1])
        """Some rows that are trained on."""
        # The optimizers' rates assume that an average row weighs 1.
        self._mean_weight = float(self.held_out[WEIGHT].mean() or 1) if self._weighted else 1.0
        unknown = (self.held_out[IDS] == 0).mean(0)
        self._always_known = [
            at for at, field in enumerate(layout.fields) if field.kind == "token" and unknown[at] < UNKNOWN_SHARE
        ]

    def window(self, epoch: int, number: int) -> Rows:
        """The same arguments give the same rows in the same order."""
        index = np.random.default_rng([self._settings.seed, epoch]).permutation(self.windows)[number]
        return self.prepare(self._read(self._blocks[index :: self.windows]), epoch, number)

    def prepare(self, rows: Rows, *seed: int) -> Rows:
        """Shuffle, drop negatives and hide a few tokens."""
        random = np.random.default_rng([self._settings.seed, *seed])
        order = random.permutation(len(rows[LABEL]))
        if self._settings.negative_rate < 1:
            order = order[(rows[LABEL][order] == 1) | (random.random(len(order)) < self._settings.negative_rate)]
        rows = {
            key: np.ascontiguousarray(values).take(order, 0) if isinstance(values, np.ndarray) else values.take(order)
            for key, values in rows.items()
        }
        for column in self._always_known:
            rows[IDS][random.choice(len(order), round(UNKNOWN_SHARE * len(order))), column] = 0
        if self._weighted:
            rows[WEIGHT] /= self._mean_weight
        return rows

    def _read(self, spans: list[tuple[UPath, int, int]]) -> Rows:
        return read_rows(Shard(0, tuple(spans)), self._layout, self._weighted)
