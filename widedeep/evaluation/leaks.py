"""Finds features that give the label away.

A feature's AUC by itself is that of a table from its values to the rate of each class, filled from the train rows
and scored on eval rows. An ID that merely tells rows apart gets nothing from that.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean

import numpy as np
import pyarrow as pa
from upath import UPath

from widedeep.data.examples import LABEL, Shard, shards
from widedeep.data.tokens import list_elements
from widedeep.engine import Engine
from widedeep.evaluation.groups import quantile_edges
from widedeep.evaluation.keys import EMPTY, find, keys_of, tokens_of
from widedeep.evaluation.summary import Check
from widedeep.ranking import auc
from widedeep.spec import Spec
from widedeep.spec.features import TokenList

SAMPLE_ROWS = 8000
MIN_SAMPLE_SHARE = 0.02
QUANTILES = np.arange(1, 64) / 64
MIN_CLASS_ROWS = 15
"""With fewer eval rows in a class, an honest feature can order them all by luck."""
SUSPICION = 0.8
"""The part of the way from chance to `leak_auc` at which the train rows are read to settle it."""


def sample_rows(labels: np.ndarray, classes: int, eval_rows: int) -> np.ndarray:
    """Some of a shard's rows, up to the same number from each class. That leaves an AUC as it is."""
    quota = max(SAMPLE_ROWS / eval_rows, MIN_SAMPLE_SHARE) * len(labels) / classes
    chance = max(quota, MIN_CLASS_ROWS * 4) / np.bincount(labels)[labels]
    return np.flatnonzero(np.random.default_rng(0).random(len(labels)) < chance)


class _Suspect:
    """One feature, with the sampled eval rows that it is scored on."""

    def __init__(self, spec: Spec, name: str, sample: pa.Table) -> None:
        column, self._labels = sample[name], sample[LABEL].to_numpy()
        self._classes = len(spec.label.classes) if spec.label.classes else 2
        self._numbers = column.to_numpy() if pa.types.is_floating(column.type) else None
        edges = None if self._numbers is None else quantile_edges(self._numbers[np.isfinite(self._numbers)], QUANTILES)
        self._keys = partial(_keys, spec.features[name], spec.data.missing, edges)
        keys, self._rows = self._keys(column)
        self._known, self._places = np.unique(keys, return_inverse=True)

    def count(self, column: pa.ChunkedArray, labels: np.ndarray) -> np.ndarray:
        """The rows of each class for each of the sample's keys, and last for all other keys."""
        keys, rows = self._keys(column)
        return self._count(find(self._known, keys), labels[rows])

    def auc(self, counts: np.ndarray, scored: np.ndarray | slice = slice(None)) -> float:
        """Of the table that these counts fill. For several classes, the mean."""
        prior = (counts.sum(axis=0) + 1) / (counts.sum() + self._classes)
        rates = (counts + prior) / (counts.sum(axis=1, keepdims=True) + 1)
        evidence, aucs = np.log(rates / (1 - rates)) - np.log(prior / (1 - prior)), []
        for label in range(self._classes == 2, self._classes):
            positive = (self._labels[scored] == label).astype(np.int8)
            fitted = auc(positive, np.bincount(self._rows, evidence[self._places, label])[scored])
            if fitted is not None:
                aucs.append(max(fitted, self._plain_auc(positive, scored)))
        return fmean(aucs or [0.5])

    def is_suspicious(self, bar: float, model_auc: float) -> bool:
        """By the sample alone. Values too rare to be judged there are suspected if the model itself does that well."""
        labels, odd = self._labels[self._rows], np.arange(len(self._labels)) % 2 == 1
        if model_auc > bar and self.auc(self._count(self._places, labels)) > bar:
            return True
        return self.auc(self._count(self._places[odd[self._rows]], labels[odd[self._rows]]), ~odd) > bar

    def _count(self, places: np.ndarray, labels: np.ndarray) -> np.ndarray:
        cells = np.bincount(places * self._classes + labels, minlength=(len(self._known) + 1) * self._classes)
        return cells.reshape(-1, self._classes)

    def _plain_auc(self, positive: np.ndarray, scored: np.ndarray | slice) -> float:
        """Of a number as it is, rising or falling, which loses nothing to buckets."""
        if self._numbers is None:
            return 0.5
        rising = auc(positive, np.nan_to_num(self._numbers[scored], nan=-np.inf))
        return 0.5 if rising is None else max(rising, 1 - rising)


def check_leaks(spec: Spec, sample: pa.Table, model_auc: float, examples: UPath, engine: Engine) -> list[Check]:
    """`sample` holds the features and labels of the `sample_rows`."""
    gate = spec.evaluate.gate
    bar = 0.5 + SUSPICION * (gate.leak_auc - 0.5)
    features = ((name, _Suspect(spec, name, sample)) for name in spec.features if name not in gate.not_leaks)
    suspects = {name: suspect for name, suspect in features if suspect.is_suspicious(bar, model_auc)}
    counts = engine.map_reduce("FindLeaks", partial(_count, suspects), shards(examples, "train")) if suspects else {}
    enough = np.sort(np.bincount(sample[LABEL].to_numpy(), minlength=2))[-2] >= MIN_CLASS_ROWS
    return [
        Check(name="leak", passed=False if enough else None, message=_message(name, alone, enough))
        for name, suspect in suspects.items()
        if (alone := suspect.auc(counts[name])) > gate.leak_auc
    ] or [Check(name="leak", passed=True, message=_all_clear(gate.leak_auc, gate.not_leaks))]


def _keys(
    feature: object, missing: Sequence[str], edges: np.ndarray | None, column: pa.ChunkedArray
) -> tuple[np.ndarray, np.ndarray]:
    """A key per token or bucket, and the row that each is from. A list has several."""
    rows = np.arange(len(column))
    if edges is not None:
        numbers = column.to_numpy()
        return np.where(np.isfinite(numbers), np.searchsorted(edges, numbers, "right"), EMPTY), rows
    if not isinstance(feature, TokenList):
        return keys_of(tokens_of(column, missing)), rows
    elements, owners = list_elements(column.combine_chunks(), feature.separator, missing)
    empty = np.setdiff1d(rows, owners)
    return np.append(keys_of(elements), np.full(len(empty), EMPTY)), np.append(owners, empty)


def _count(suspects: Mapping[str, _Suspect], shard: Shard) -> dict[str, np.ndarray]:
    table = shard.read([*suspects, LABEL])
    return {name: suspect.count(table[name], table[LABEL].to_numpy()) for name, suspect in suspects.items()}


def _message(name: str, alone: float, enough: bool) -> str:
    if not enough:
        return f"Feature {name!r} may leak the label: its AUC by itself is {alone:.4f}, on too few eval rows to tell."
    return (
        f"Feature {name!r} leaks the label: by itself it reaches an AUC of {alone:.4f}. Remove it, or if it is truly "
        "known before the label, list it under evaluate.gate.not_leaks."
    )


def _all_clear(limit: float, vouched: Sequence[str]) -> str:
    exception = f" The spec vouches for {', '.join(vouched)}." if vouched else ""
    return f"No feature was found to reach an AUC above {limit:g} by itself.{exception}"
