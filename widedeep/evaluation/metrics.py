"""Exact, vectorised metrics of one model's scores."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
from propcache.api import cached_property

from widedeep.evaluation.estimates import Estimate, estimate_auc
from widedeep.evaluation.outcomes import Outcomes, class_scores
from widedeep.evaluation.summary import ClassMetrics, Metrics
from widedeep.ranking import Ranking

EPSILON = float(np.finfo(np.float64).eps)


def rank(outcomes: Outcomes, scores: np.ndarray, label: int) -> Ranking:
    return Ranking(outcomes.labels == label, class_scores(scores, label), outcomes.row_weights)


def log_loss(outcomes: Outcomes, scores: np.ndarray) -> float | None:
    if not outcomes.row_weights.any():
        return None
    return float(np.average(row_losses(outcomes.labels, scores), weights=outcomes.row_weights))


def row_losses(labels: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if scores.ndim == 2:
        given = scores[np.arange(len(scores)), labels].astype(np.float64)
    else:
        given = np.where(labels, scores, class_scores(scores, 0))
    return -np.log(given.clip(EPSILON, 1 - EPSILON))


class Measurement:
    """A model's metrics on some rows, with the estimates that tests are made from."""

    def __init__(self, outcomes: Outcomes, scores: np.ndarray, with_gauc: bool = False, ranked: bool = True) -> None:
        """Without `ranked`, all that depends on the order of the scores is left undefined."""
        self.outcomes, self.scores = outcomes, scores
        self._aucs: dict[int, Estimate] = {}
        self._pr_aucs: dict[int, float] = {}
        self._gaucs: list[float | None] = []
        for label in outcomes.contrasts if ranked else ():
            ranking = rank(outcomes, scores, label)
            if with_gauc and outcomes.users is not None:
                self._gaucs.append(ranking.gauc(outcomes.users))
            self._aucs[label], self._pr_aucs[label] = estimate_auc(outcomes, label, ranking), ranking.pr_auc()

    @cached_property
    def judged_auc(self) -> Estimate | None:
        """The AUC that tests use. It leaves out a class with a handful of rows, whose noise would drown the rest."""
        labels = self.outcomes.testable_classes or list(self._aucs)
        return Estimate.mean([self._aucs[label] for label in labels]) if labels else None

    def metrics(self, class_names: Sequence[str] | None = None) -> Metrics:
        classes = {label: self._class_metrics(label) for label in self.outcomes.scored_classes}
        named = {class_names[label]: part for label, part in classes.items()} if class_names else None
        ratios = [part.calibration for part in classes.values() if part.calibration is not None]
        return Metrics(
            rows=len(self.outcomes),
            positives=classes[1].positives if len(classes) == 1 else None,
            **_auc_figures(Estimate.mean(list(self._aucs.values())) if self._aucs else None),
            pr_auc=_mean(list(self._pr_aucs.values())),
            log_loss=log_loss(self.outcomes, self.scores),
            calibration=max(ratios, key=lambda ratio: max(ratio, 1 / (ratio or EPSILON)), default=None),
            gauc=_mean(self._gaucs),
            classes=named,
        )

    def _class_metrics(self, label: int) -> ClassMetrics:
        positive, weights = self.outcomes.labels == label, self.outcomes.row_weights
        observed = weights[positive].sum()
        return ClassMetrics(
            positives=np.count_nonzero(positive),
            **_auc_figures(self._aucs.get(label)),
            pr_auc=self._pr_aucs.get(label),
            calibration=(weights * class_scores(self.scores, label)).sum() / observed if observed else None,
        )


def _auc_figures(estimate: Estimate | None) -> dict[str, Any]:
    if estimate is None:
        return {}
    low, high = estimate.share_interval()
    return {"auc": estimate.value, "auc_low": low, "auc_high": high}


def _mean(values: Sequence[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return fmean(defined) if defined else None
