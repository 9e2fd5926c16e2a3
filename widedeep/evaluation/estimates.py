"""Estimates that know their own sampling error.

To first order, the error of a metric is a sum of one term per independent unit: a user, or else a row. The terms
are its influence function; for an unweighted AUC they give DeLong's variance. Two models scored on the same rows
share their units, so subtracting their terms gives the paired variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from propcache.api import cached_property
from scipy.special import expit, logit, stdtrit

from widedeep.evaluation.outcomes import Outcomes
from widedeep.ranking import Ranking

TAIL = 0.025
"""The chance left on each side of a reported interval."""

Interval = tuple[float, float] | tuple[None, None]


@dataclass(frozen=True)
class Error:
    """A standard error, and the degrees of freedom that it was estimated with."""

    size: float
    freedom: float

    def quantile(self, tail: float) -> float:
        return float(-stdtrit(self.freedom, tail))

    def reach(self, tail: float) -> float:
        """How far the truth may lie to one side, but for this chance."""
        return self.quantile(tail) * self.size


@dataclass(frozen=True)
class Estimate:
    value: float
    terms: np.ndarray
    design: np.ndarray
    """The variance that each term would have, up to a factor, if rows were alike but for their weights."""
    support: int
    """The independent units on the rarer side."""

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.value - other.value, self.terms - other.terms, self.design, self.support)

    @staticmethod
    def mean(parts: Sequence["Estimate"]) -> "Estimate":
        if len(parts) == 1:
            return parts[0]
        return Estimate(
            sum(part.value for part in parts) / len(parts),
            np.mean([part.terms for part in parts], axis=0),
            np.mean([part.design for part in parts], axis=0),
            min(part.support for part in parts),
        )

    @cached_property
    def error(self) -> Error:
        squares = np.square(self.terms)
        # A variance that rests on a few units is itself unsure, whether they are heavy by design or turn out so.
        # The 3 is the kurtosis of normal terms.
        freedom = min(_effective_count(self.design), 3 * _effective_count(squares))
        return Error(float(np.sqrt(squares.sum())), max(1.0, freedom - 1))

    def interval(self, tail: float = TAIL) -> Interval:
        if self.support < 2:
            return None, None
        return self.value - self.error.reach(tail), self.value + self.error.reach(tail)

    def share_interval(self) -> Interval:
        """For a value from 0 to 1. Made on the logit scale, so it is lopsided near the ends, as the error is."""
        if self.support < 2:
            return None, None
        spread = self.value * (1 - self.value)
        if min(spread, self.error.size) < 1e-12:
            # No variance is seen, as when no pair is misordered. Only the number of units limits what was missed.
            unseen = 1 - TAIL ** (1 / self.support)
            return self.value * (1 - unseen), self.value + unseen * (1 - self.value)
        middle, reach = logit(self.value), self.error.reach(TAIL) / spread
        return float(expit(middle - reach)), float(expit(middle + reach))


def _effective_count(parts: np.ndarray) -> float:
    """Satterthwaite's: how many equal parts would give a sum as steady as that of these."""
    squares = np.square(parts).sum()
    return float(parts.sum() ** 2 / squares) if squares else len(parts)


def estimate_auc(outcomes: Outcomes, label: int, ranking: Ranking) -> Estimate:
    contrast, auc = outcomes.contrasts[label], ranking.auc()
    influence = contrast.share * (ranking.placements() - auc)
    terms = np.zeros(1)
    for side in (contrast.positive, ~contrast.positive):
        # A unit pulls the estimate its way by its share, which hides that much of its own error.
        unexplained = np.maximum(1 - outcomes.per_unit(contrast.share * side), 1e-12)
        terms = terms + outcomes.per_unit(influence * side) / np.sqrt(unexplained)
    return Estimate(auc, terms, contrast.design, contrast.support)


def estimate_mean(outcomes: Outcomes, values: np.ndarray) -> Estimate:
    shares = outcomes.row_weights / outcomes.row_weights.sum()
    mean, design = float((shares * values).sum()), outcomes.per_unit(np.square(shares))
    return Estimate(mean, outcomes.per_unit(shares * (values - mean)), design, int(np.count_nonzero(design)))


def estimate_log_calibration(outcomes: Outcomes, label: int, scores: np.ndarray) -> Estimate:
    """The logarithm of the sum of a class's scores over the weight of its rows."""
    expected = outcomes.row_weights * np.maximum(scores, np.finfo(np.float32).tiny)
    observed = outcomes.row_weights * (outcomes.labels == label)
    shares = observed / observed.sum()
    return Estimate(
        float(np.log(expected.sum() / observed.sum())),
        outcomes.per_unit(expected / expected.sum() - shares),
        outcomes.per_unit(np.square(shares)),
        int(np.count_nonzero(outcomes.per_unit(shares))),
    )
