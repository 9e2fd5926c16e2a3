"""Quick measures of what columns say about the label."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from widedeep.data.drafting.column import Column
from widedeep.ranking import Ranking

_ENOUGH_ROWS = 10
_FOLDS = 5


def buckets(numbers: np.ndarray, count: int) -> np.ndarray:
    """Codes of quantile buckets, with one more for NaN."""
    cuts = np.unique(np.nanquantile(numbers, np.linspace(0, 1, count + 1)[1:-1]))
    return np.where(np.isnan(numbers), len(cuts) + 1, np.searchsorted(cuts, numbers))


def auc_alone(column: Column, classes: np.ndarray) -> float:
    """The AUC that a column reaches by itself, averaged over the larger classes. 0.5 where rows are too few to say."""
    sizes = np.bincount(classes)
    judged = [index for index in np.argsort(-sizes)[:10] if _ENOUGH_ROWS <= sizes[index] <= len(classes) - _ENOUGH_ROWS]
    if not judged:
        return 0.5
    return float(np.mean([_best_auc(column, classes == index) for index in judged[: 1 if len(sizes) == 2 else None]]))


def interactions(codes: Mapping[str, np.ndarray], positive: np.ndarray) -> dict[tuple[str, str], float]:
    """For each pair of coded columns, a z-score of what their combinations say beyond an additive model."""
    rate = (positive.sum() + 1) / (len(positive) + 2)
    logits = np.full(len(positive), np.log(rate / (1 - rate)))
    for column in [*codes.values()] * 3:
        chance = 1 / (1 + np.exp(-logits))
        step = np.bincount(column, positive - chance) / (np.bincount(column, chance * (1 - chance)) + 1)
        logits += np.clip(step, -1, 1)[column]
    chance = 1 / (1 + np.exp(-logits))
    residuals, scores = positive - chance, {}
    for (first, left), (second, right) in combinations(codes.items(), 2):
        cell = left * (right.max() + 1) + right
        variance = np.bincount(cell, chance * (1 - chance)) + 1
        own_squares = np.bincount(cell, residuals**2)
        # Products of two different rows' residuals: their mean is zero unless rows of a cell err alike.
        agreement = (np.bincount(cell, residuals) ** 2 - own_squares) / variance
        scores[first, second] = float(agreement.sum() / np.sqrt(2 * np.square(1 - 1 / variance).sum() + 1))
    return scores


def _best_auc(column: Column, positive: np.ndarray) -> float:
    def auc_of(scores: np.ndarray) -> float:
        return Ranking(positive, scores, np.ones(len(positive))).auc()

    if column.numbers is None:
        return auc_of(_held_out_rates(column.codes, positive))
    ranked = auc_of(np.nan_to_num(column.numbers, nan=-np.inf))
    codes = column.codes if column.distinct * _ENOUGH_ROWS < len(positive) else buckets(column.numbers, 16)
    return max(ranked, 1 - ranked, auc_of(_held_out_rates(codes, positive)))


def _held_out_rates(codes: np.ndarray, positive: np.ndarray) -> np.ndarray:
    """For each row, the rate of positives among its code's rows in the other folds."""
    cell = codes.astype(np.int64) * _FOLDS + np.random.default_rng(0).integers(0, _FOLDS, len(codes))
    hits = np.bincount(codes, positive)[codes] - np.bincount(cell, positive)[cell]
    return (hits + positive.mean()) / (np.bincount(codes)[codes] - np.bincount(cell)[cell] + 1)
