"""Curves for the report, binned to a size that does not grow with the rows."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from widedeep.evaluation.metrics import rank
from widedeep.evaluation.outcomes import Outcomes
from widedeep.evaluation.summary import Curves
from widedeep.ranking import Ranking

POINTS = 100
SCORE_BINS = 40
MAX_CALIBRATION_BINS = 20
ROWS_PER_CALIBRATION_BIN = 100
DIGITS = 7
MAX_CLASSES = 20


def curves(
    model: Literal["candidate", "served"], outcomes: Outcomes, scores: np.ndarray, class_names: Sequence[str] | None
) -> list[Curves]:
    bins = int(np.clip(len(outcomes) // ROWS_PER_CALIBRATION_BIN, 2, MAX_CALIBRATION_BINS))
    drawn = []
    largest = sorted(outcomes.contrasts, key=lambda label: -outcomes.contrasts[label].support)[:MAX_CLASSES]
    for label in sorted(largest):
        ranking = rank(outcomes, scores, label)
        points = _along_thresholds(ranking) | _calibration(ranking, bins) | _histograms(ranking)
        rounded = {name: values.round(DIGITS).tolist() for name, values in points.items()}
        drawn.append(Curves(model=model, label=class_names[label] if class_names else None, **rounded))
    return drawn


def _along_thresholds(ranking: Ranking) -> dict[str, np.ndarray]:
    hits, false_alarms = ranking.positives[::-1].cumsum(), ranking.negatives[::-1].cumsum()
    # Even steps along the ROC curve's length follow its steep start as closely as its flat end.
    length = hits / hits[-1] + false_alarms / false_alarms[-1]
    kept = np.unique(np.searchsorted(length, np.linspace(0, 2, POINTS + 1)[1:]))
    precision = hits[kept] / (hits[kept] + false_alarms[kept])
    return {
        "false_positive_rate": np.append(0, false_alarms[kept] / false_alarms[-1]),
        "recall": np.append(0, hits[kept] / hits[-1]),
        "precision": np.append(precision[0], precision),
    }


def _calibration(ranking: Ranking, bins: int) -> dict[str, np.ndarray]:
    weights = ranking.positives + ranking.negatives
    bin_of = np.minimum((weights.cumsum() - weights / 2) / weights.sum() * bins, bins - 1).astype(int)
    totals = np.bincount(bin_of, weights)
    sums = {"mean_score": weights * ranking.scores, "positive_rate": ranking.positives}
    return {name: np.bincount(bin_of, values)[totals > 0] / totals[totals > 0] for name, values in sums.items()}


def _histograms(ranking: Ranking) -> dict[str, np.ndarray]:
    edges = np.linspace(0, float(ranking.scores[-1]) or 1, SCORE_BINS + 1)
    bin_of = np.searchsorted(edges[1:-1], ranking.scores, "right")
    sides = {"positive_shares": ranking.positives, "negative_shares": ranking.negatives}
    shares = {name: np.bincount(bin_of, side, SCORE_BINS) / side.sum() for name, side in sides.items()}
    return shares | {"score_edges": edges}
