"""Counts 64-bit hashes, however many, in bounded memory."""

import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

KEYS_AT_ONCE = 1 << 21
FEW_COPIES = 4
"""Up to this many identical rows are taken for one event logged again; more, for events that look alike."""


def key_counts(batches: Iterable[np.ndarray], total: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The distinct keys among `total`, rising, with their counts: one range of keys at a time."""
    ranges = -(-total // KEYS_AT_ONCE)
    if ranges <= 1:
        yield np.unique(np.concatenate(list(batches)), return_counts=True)
        return
    edges = np.arange(1, ranges, dtype=np.uint64) * np.uint64(2**64 // ranges)
    with tempfile.TemporaryDirectory(prefix="widedeep-") as folder:
        spills = [Path(folder, str(index)) for index in range(ranges)]
        for batch in batches:
            keys, counts = np.unique(batch, return_counts=True)
            pairs = np.column_stack([keys, counts.astype(np.uint64)])
            for spill, in_range in zip(spills, np.split(pairs, np.searchsorted(keys, edges)), strict=True):
                with spill.open("ab") as stream:
                    stream.write(in_range.tobytes())
        for spill in spills:
            pairs = np.fromfile(spill, np.uint64).reshape(-1, 2)
            keys, place = np.unique(pairs[:, 0], return_inverse=True)
            yield keys, np.bincount(place, pairs[:, 1].astype(np.float64)).astype(np.int64)


def find(keys: np.ndarray, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each key is among these rising ones, and if so where."""
    if not len(among):
        return np.zeros(len(keys), bool), np.zeros(len(keys), np.int64)
    place = np.minimum(np.searchsorted(among, keys), len(among) - 1)
    return among[place] == keys, place
