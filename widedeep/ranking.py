"""Exact metrics of how scores order the rows, from one sort and with no thresholds to choose."""

from statistics import fmean

import numpy as np

NO_USER = -1


def auc(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> float | None:
    """For scores of shape [rows, classes], the mean over the classes that are present. None with one class."""
    weights = np.ones(len(labels)) if weights is None else weights.astype(np.float64)
    present = np.flatnonzero(np.bincount(labels, weights))
    if len(present) < 2:
        return None
    by_class = {label: scores[:, label] for label in present} if scores.ndim == 2 else {1: scores}
    return fmean(Ranking(labels == label, own, weights).auc() for label, own in by_class.items())


class Ranking:
    """The weight of positives and of negatives at each distinct score, lowest first."""

    def __init__(self, positive: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> None:
        self.scores, self.level = numbered(scores)
        self._positive, self._weights = positive, weights
        self.positives = np.bincount(self.level, weights * positive)
        self.negatives = np.bincount(self.level, weights * ~positive)

    def auc(self) -> float:
        """The chance that a positive row outscores a negative one, a tie counting half."""
        return min(1.0, float((self.positives * _share_below(self.negatives)).sum() / self.positives.sum()))

    def placements(self) -> np.ndarray:
        """For each row, the share of the other side that it is rightly ordered with. Each side's mean is the AUC."""
        placed = (1 - _share_below(self.positives))[self.level]
        placed[self._positive] = _share_below(self.negatives)[self.level[self._positive]]
        return placed

    def pr_auc(self) -> float:
        """Average precision: the precision at each score, weighed by the recall gained there."""
        positives, gained = self.positives[::-1], self.positives[::-1] > 0
        precision = positives.cumsum()[gained] / (positives + self.negatives[::-1]).cumsum()[gained]
        return float(np.average(precision, weights=positives[gained]))

    def gauc(self, users: np.ndarray) -> float | None:
        """The mean of each user's own AUC, weighed by the user's rows. A user with one class has none."""
        rows = users != NO_USER
        cells, cell = numbered(users[rows].astype(np.int64) * len(self.scores) + self.level[rows])
        user = np.cumsum(np.diff(cells // len(self.scores), prepend=NO_USER) > 0, dtype=np.int32) - 1
        del cells
        positives = np.bincount(cell, self._weights[rows] * self._positive[rows])
        negatives = np.bincount(cell, self._weights[rows] * ~self._positive[rows])
        user_positives, user_negatives = np.bincount(user, positives), np.bincount(user, negatives)
        both = (user_positives > 0) & (user_negatives > 0)
        if not both.any():
            return None
        # Shares keep the running sum exact for a light user who comes after heavy ones.
        shares = negatives / np.where(user_negatives > 0, user_negatives, 1)[user]
        del cell, negatives
        below = shares.cumsum() - shares / 2 - (np.cumsum(user_negatives > 0) - 1)[user]
        aucs = np.bincount(user, positives * below)[both] / user_positives[both]
        return float(np.average(aucs, weights=(user_positives + user_negatives)[both]))


def numbered(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, rising, and each value's place among them: `np.unique` in half the memory."""
    order = np.argsort(values)
    rising, starts, places = values[order], np.ones(len(values), bool), np.empty(len(values), np.int32)
    starts[1:] = rising[1:] != rising[:-1]
    places[order] = starts.cumsum(dtype=np.int32) - 1
    return rising[starts], places


def _share_below(weights: np.ndarray) -> np.ndarray:
    return (weights.cumsum() - weights / 2) / weights.sum()
