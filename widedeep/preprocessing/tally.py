"""How the train split uses each table, counted while the graph is applied."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from widedeep.preprocessing.graph import BAG_KEYS, CROSS_KEYS, KEYS, LENGTHS, MEMBERS
from widedeep.preprocessing.hashing import MISSING_KEY
from widedeep.preprocessing.layout import IDS, Layout
from widedeep.preprocessing.names import NAMED_KEYS

SAMPLED_KEYS = 16_384


@dataclass(frozen=True)
class CrossTally:
    """Exact up to `NAMED_KEYS` distinct keys. Beyond that the rarest are dropped, and counts can fall short."""

    keys: np.ndarray
    counts: np.ndarray
    members: np.ndarray
    """[members, keys]: the keys that each was made from."""
    lowest: np.ndarray
    """The lowest of all keys seen. Keys are evenly spread, so their density tells how many there are."""
    total: int
    empty_rows: int

    @classmethod
    def of(cls, keys: np.ndarray, members: np.ndarray, empty_rows: int) -> "CrossTally":
        return cls._grouped(keys, None, members, None, len(keys), empty_rows)

    def __add__(self, other: "CrossTally") -> "CrossTally":
        return self._grouped(
            np.concatenate([self.keys, other.keys]),
            np.concatenate([self.counts, other.counts]),
            np.concatenate([self.members, other.members], 1),
            np.union1d(self.lowest, other.lowest)[:SAMPLED_KEYS],
            self.total + other.total,
            self.empty_rows + other.empty_rows,
        )

    @classmethod
    def _grouped(
        cls,
        keys: np.ndarray,
        counts: np.ndarray | None,
        members: np.ndarray,
        lowest: np.ndarray | None,
        total: int,
        empty_rows: int,
    ) -> "CrossTally":
        encoded = pa.array(keys).dictionary_encode()
        distinct, group = encoded.dictionary.to_numpy(), encoded.indices.to_numpy().astype(np.intp)
        totals = np.bincount(group, counts, len(distinct)).astype(np.int64)
        example = np.empty(len(distinct), np.intp)
        example[group] = np.arange(len(group))
        # The fraction breaks ties by key, so that every shard keeps the same ones.
        kept = _smallest(distinct / 2.0**63 - totals, NAMED_KEYS)
        if lowest is None:
            lowest = np.sort(distinct[_smallest(distinct, SAMPLED_KEYS)])
        return cls(distinct[kept], totals[kept], members[:, example[kept]], lowest, total, empty_rows)

    @property
    def distinct(self) -> int:
        if self.counts.sum() == self.total:
            return len(self.keys)
        return min(self.total, max(len(self.keys) + 1, round((len(self.lowest) - 1) * 2.0**63 / self.lowest[-1])))


def tally(encoded: Mapping[str, np.ndarray], layout: Layout) -> dict[str, Any]:
    """From the outputs of the graph's `encode`: a `CrossTally` for each cross, and the count of each bucket."""
    names = [field.name for field in layout.fields]
    keys = dict(zip(names, [*encoded[KEYS], *encoded.get(CROSS_KEYS, [])], strict=True))
    tallies: dict[str, Any] = {}
    for field, ids in zip(layout.fields, encoded[IDS], strict=True):
        if field.members:
            members = np.stack([keys[member] for member in field.members])
            tallies[field.name] = CrossTally.of(keys[field.name], members, int((members == MISSING_KEY).any(0).sum()))
        elif field.kind != "token":
            tallies[field.name] = np.bincount(ids, minlength=field.size)
    for bag in layout.bags:
        if bag.members:
            empty = encoded[LENGTHS + bag.name] == 0
            for member in keys.keys() & bag.members:
                empty |= keys[member] == MISSING_KEY
            tallies[bag.name] = CrossTally.of(
                encoded[BAG_KEYS + bag.name], encoded[MEMBERS + bag.name], int(empty.sum())
            )
    return tallies


def _smallest(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, count)[:count] if len(values) > count else np.arange(len(values))
