"""What a version trained on: written with its examples, kept with it, and looked up by later gates.

A row is known again by its place among its neighbours, or by its content alone. Content counts only for rare rows,
and only where far more of them match than independent rows would.
"""

from collections.abc import Iterator

import numpy as np
from pydantic import BaseModel
from upath import UPath

from widedeep.data.examples import CONTEXT, LABEL, ROW, SPLITS, WEIGHT, Shard, column_names, part_files, read_numbers
from widedeep.data.hashing import row_hashes
from widedeep.data.key_counts import FEW_COPIES, find, key_counts
from widedeep.data.names import folded, match_names
from widedeep.spec import Spec

FOLDER = "trained_on"
_CONTENT_IS_ENOUGH = 0.995
"""Where this share of rows is unique, their contexts are not stored."""


class _Index(BaseModel):
    """Beside it lie `rows-N.npy` and `contexts-N.npy`: rising uint64 hashes."""

    format: int = 1
    columns: list[str]
    missing: list[str]
    chance: float
    """How likely an independent row is to equal one of the stored rows."""

    @classmethod
    def load(cls, kept: UPath) -> "_Index":
        return cls.model_validate_json((kept / FOLDER / "index.json").read_bytes())


def record_training(spec: Spec, examples: UPath, rows: int, kept: UPath) -> None:
    """Note the `rows` rows of the train split."""
    folder = kept / FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    files = part_files(examples, "train")

    def store(name: str, column: str) -> np.ndarray:
        """Store the rare hashes. Returns how many hashes occur 0, 1, 2, … times."""
        frequencies = np.zeros(FEW_COPIES + 3, np.int64)
        for index, (keys, counts) in enumerate(key_counts((read_numbers(file, column) for file in files), rows)):
            frequencies += np.bincount(np.minimum(counts, FEW_COPIES + 2), minlength=len(frequencies))
            with (folder / f"{name}-{index}.npy").open("wb") as stream:
                np.save(stream, keys[(counts <= FEW_COPIES) & (keys != 0)])
        return frequencies

    frequencies = store("rows", ROW)
    if frequencies[1] < _CONTENT_IS_ENOUGH * rows:
        store("contexts", CONTEXT)
    # Good and Turing: a new row equals one seen k times as often as a train row is one of k + 1 copies.
    # Two pairs are added, since seeing none among few rows does not make a match impossible among many.
    chance = (4 + sum(copies * frequencies[copies] for copies in range(2, FEW_COPIES + 2))) / (4 + rows)
    hashed = [name for name in column_names(examples, "train") if name not in (LABEL, WEIGHT, spec.label.column)]
    columns = list({folded(name): name for name in hashed}.values())
    index = _Index(columns=columns, missing=spec.data.missing, chance=chance)
    (folder / "index.json").write_text(index.model_dump_json(), encoding="utf-8")


def trained_on(shard: Shard, kept: UPath) -> np.ndarray:
    """For each row of an eval shard, whether the version with this kept folder trained on it."""
    folder, index = kept / FOLDER, _Index.load(kept)
    contexts = shard.read([CONTEXT])[CONTEXT].to_numpy().view(np.uint64)
    known = _among(contexts, folder.glob("contexts-*.npy"))
    # Hashed anew over that version's columns, since the files may have gained some.
    alike = _among(row_hashes(shard.read_text(index.columns), len(shard), index.missing), folder.glob("rows-*.npy"))
    return known | alike if _beyond_chance(alike[~known], index.chance) else known


def lost_columns(examples: UPath, kept: UPath) -> list[str]:
    """The columns of that version's data which these examples lack. If there are any, `trained_on` is blind."""
    columns = _Index.load(kept).columns
    present = match_names(columns, [name for split in SPLITS for name in column_names(examples, split)])
    return [name for name in columns if name not in present]


def _among(keys: np.ndarray, files: Iterator[UPath]) -> np.ndarray:
    order = np.argsort(keys)
    rising, found = keys[order], np.zeros(len(keys), bool)
    for file in files:
        with file.open("rb") as stream:
            stored = np.load(stream)
        if len(stored):
            span = slice(np.searchsorted(rising, stored[0]), np.searchsorted(rising, stored[-1], side="right"))
            found[order[span]] = find(rising[span], stored)[0]
    return found


def _beyond_chance(matches: np.ndarray, chance: float) -> bool:
    """By four standard errors, and by enough that a drift in the data does not explain it."""
    expected = len(matches) * chance
    margin = 4 * np.sqrt(expected * (1 - chance)) + min(expected, len(matches) - expected) / 2
    return bool(matches.sum() > expected + margin)
