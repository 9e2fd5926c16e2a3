"""What happened on some eval rows, whichever model scores them."""

from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property

from widedeep.ranking import NO_USER, numbered

MIN_SUPPORT = 10
"""With fewer positives or negatives than this (or users who have them), a test of AUC is not to be trusted."""


@dataclass(frozen=True)
class Outcomes:
    labels: np.ndarray
    classes: int | None = None
    """How many scores a row has. None for a yes/no label, which has one."""
    weights: np.ndarray | None = None
    users: np.ndarray | None = None
    """A number per user, or `NO_USER`."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray | slice) -> "Outcomes":
        weights, users = (None if values is None else values[rows] for values in (self.weights, self.users))
        return Outcomes(self.labels[rows], self.classes, weights, users)

    @cached_property
    def row_weights(self) -> np.ndarray:
        return np.broadcast_to(1.0, len(self)) if self.weights is None else self.weights.astype(np.float64)

    @cached_property
    def _units(self) -> np.ndarray | None:
        """Each row's independent unit: its user, or itself if it has none. None if every row stands for itself."""
        if self.users is None or not len(self) or self.users.min() == self.users.max():
            return None  # A slice of one user speaks of that user alone.
        users = np.where(self.users == NO_USER, self.users.max() + 1 + np.arange(len(self)), self.users)
        return numbered(users)[1]

    def per_unit(self, values: np.ndarray) -> np.ndarray:
        """The sum of the rows' values in each independent unit."""
        return values if self._units is None else np.bincount(self._units, values)

    @cached_property
    def contrasts(self) -> dict[int, "Contrast"]:
        """Each class that has weight both in and out of it. Of a yes/no label, only the positive one."""
        totals = np.bincount(self.labels, self.row_weights)
        present = np.flatnonzero(totals).tolist()
        return {label: Contrast(self, label) for label in self.scored_classes if label in present and len(present) > 1}

    @property
    def scored_classes(self) -> range:
        return range(self.classes) if self.classes else range(1, 2)

    @cached_property
    def testable_classes(self) -> list[int]:
        return [label for label, contrast in self.contrasts.items() if contrast.support >= MIN_SUPPORT]


class Contrast:
    """One class against the rest."""

    def __init__(self, outcomes: Outcomes, label: int) -> None:
        self.positive = outcomes.labels == label
        weights = outcomes.row_weights
        self.share = weights / np.where(self.positive, weights[self.positive].sum(), weights[~self.positive].sum())
        """Each row's part of the weight of its side."""
        self.support = min(
            int(np.count_nonzero(outcomes.per_unit(self.share * side))) for side in (self.positive, ~self.positive)
        )
        """The number of independent units on the rarer side."""
        self.design = outcomes.per_unit(np.square(self.share))


def class_scores(scores: np.ndarray, label: int) -> np.ndarray:
    """One class's scores. For a yes/no label, those of "no" are the complement."""
    if scores.ndim == 2:
        return scores[:, label]
    return scores if label else 1 - scores.astype(np.float64)
