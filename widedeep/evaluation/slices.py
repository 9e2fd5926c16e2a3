"""Which eval rows belong to which user group."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widedeep.evaluation.groups import Groups
from widedeep.ranking import numbered

MAX_SLICES = 1000
"""Per entry of `evaluate.slices`: only the largest are kept."""


@dataclass(frozen=True)
class Slicing:
    """The combinations of some columns' groups."""

    slices: list[dict[str, str]]
    codes: np.ndarray
    """Each row's place in `slices`, or their number for a row in none."""
    total: int
    """How many combinations the rows have, kept or not."""

    @classmethod
    def of(cls, columns: Mapping[str, Groups], wanted: Sequence[Mapping[str, str]] = ()) -> "Slicing":
        """The `MAX_SLICES` largest slices, and the `wanted` ones whatever their size."""
        first, *others = columns.values()
        codes = first.codes + 1  # 0 is for the rows in no group.
        for groups in others:
            codes = numbered(codes.astype(np.int64) * len(groups.names) + groups.codes)[1] + 1
        sizes = np.bincount(codes)
        sizes[0] = 0
        example = np.zeros(len(sizes), np.int64)
        example[codes] = np.arange(len(codes))
        values = {name: groups.names.take(groups.codes[example].clip(0)) for name, groups in columns.items()}

        kept = np.argsort(-sizes, kind="stable")[:MAX_SLICES]
        for where in wanted:
            if where.keys() == columns.keys():
                kept = np.append(kept, np.setdiff1d(_matching(values, where), kept))
        kept = kept[sizes[kept] > 0]
        if any(groups.ordered for groups in columns.values()):
            kept.sort()
        places = np.full(len(sizes), len(kept), np.min_scalar_type(len(kept)))
        places[kept] = np.arange(len(kept))
        return cls(pa.table(values).take(kept).to_pylist(), places[codes], int(np.count_nonzero(sizes)))

    def __iter__(self) -> Iterator[tuple[dict[str, str], np.ndarray]]:
        """Each slice, with its row numbers."""
        ends = np.bincount(self.codes, minlength=len(self.slices) + 1).cumsum()
        return zip(self.slices, np.split(np.argsort(self.codes, kind="stable"), ends), strict=False)


def _matching(values: Mapping[str, pa.Array], where: Mapping[str, str]) -> np.ndarray:
    matches = [pc.equal(values[name], value).to_numpy(zero_copy_only=False) for name, value in where.items()]
    return np.flatnonzero(np.all(matches, axis=0))
