"""Measures the candidate overall and in each slice, and tests it against the served version."""

from dataclasses import dataclass

import numpy as np

from widedeep.evaluation.differences import difference
from widedeep.evaluation.estimates import Error
from widedeep.evaluation.metrics import Measurement
from widedeep.evaluation.summary import Check, Comparison, Metrics, slice_name
from widedeep.spec.evaluate import Gate

MISSED = 0.1
"""The chance of missing a drop of the size that is called detectable."""
LIKENESS = 0.9
"""The correlation of two models' errors that a detectable drop assumes at most."""


@dataclass(frozen=True)
class BaselineScores:
    version: int
    scores: np.ndarray
    fair: np.ndarray
    """A mask of the rows on which the two models may be compared."""


@dataclass(frozen=True)
class Trial:
    """One slice's test, which waits until the number of tests is known."""

    slice: dict[str, str]
    metrics: Metrics
    error: Error | None
    """Of the paired difference. None if it cannot be tested."""
    planning_error: Error | None
    """The error that a real drop would come with. Models that agree today understate it."""


def pair_up(
    values: dict[str, str],
    metrics: Metrics,
    model: Measurement,
    baseline: BaselineScores | None,
    rows: np.ndarray | slice,
) -> Trial:
    """Fills in `metrics.comparison`. `model` is the candidate on `rows`."""
    gain = None
    if baseline and model.judged_auc:
        fair, scores = baseline.fair[rows], baseline.scores[rows]
        if not fair.all():
            model, scores = Measurement(model.outcomes.take(fair), model.scores[fair]), scores[fair]
        served = Measurement(model.outcomes, scores)
        figures, gain = difference(model, served)
        own, (low, high) = served.metrics(), served.judged_auc.share_interval() if served.judged_auc else (None, None)
        metrics.comparison = Comparison(
            **dict(figures),
            baseline_auc_low=low,
            baseline_auc_high=high,
            baseline_log_loss=own.log_loss,
            baseline_calibration=own.calibration,
        )
    if model.judged_auc is None or not model.outcomes.testable_classes:
        return Trial(values, metrics, None, None)
    alone = model.judged_auc.error
    assumed = Error(alone.size * (2 * (1 - LIKENESS)) ** 0.5, alone.freedom)
    if gain is None:
        return Trial(values, metrics, None, assumed)
    return Trial(values, metrics, gain.error, max(assumed, gain.error, key=lambda error: error.size))


def judge_trials(overall: Trial, slices: list[Trial], gate: Gate, version: int | None) -> list[Check]:
    """Fills in margins, verdicts and detectable drops.

    Half of the gate's significance goes to the overall test, and the slices share the other half (Bonferroni),
    so that more slices do not blunt the overall test.
    """
    tested = sum(trial.planning_error is not None for trial in slices)
    _judge(overall, gate.max_auc_drop, gate.significance / (2 if tested else 1))
    for trial in slices:
        own = gate.for_slice(trial.slice)
        margin = own.max_auc_drop if own and own.max_auc_drop is not None else gate.max_slice_auc_drop
        _judge(trial, margin, gate.significance / 2 / max(tested, 1))
    if overall.error is None:
        why = "No version is served yet" if version is None else f"Version {version} could not be compared"
        return [Check(name="baseline", passed=None, message=f"{why}, so only the absolute checks apply.")]
    failed = [(t.slice, c) for t in (overall, *slices) if (c := t.metrics.comparison) and c.worse]
    failed.sort(key=lambda failure: (bool(failure[0]), failure[1].difference))
    fine = f"No significant drop from version {version}, overall or in the {tested:,} slices large enough to test."
    return [
        Check(name="baseline", passed=False, slice=values, message=_worse(values, comparison, version))
        for values, comparison in failed
    ] or [Check(name="baseline", passed=True, message=fine)]


def _judge(trial: Trial, margin: float, tail: float) -> None:
    if error := trial.planning_error:
        trial.metrics.detectable_drop = min(1.0, margin + error.reach(tail) + error.reach(MISSED))
    if comparison := trial.metrics.comparison:
        comparison.margin = margin
        if trial.error and comparison.difference is not None:
            comparison.worse = comparison.difference + trial.error.reach(tail) < -margin


def _worse(values: dict[str, str], found: Comparison, version: int | None) -> str:
    return (
        f"Worse than version {version} {f'for {slice_name(values)}' if values else 'overall'}: AUC {found.auc:.4f} "
        f"against {found.baseline_auc:.4f} on {found.rows:,} rows, a change of {found.difference:+.4f} "
        f"(95% interval {found.difference_low:+.4f} to {found.difference_high:+.4f}). "
        f"The gate allows a drop of {found.margin:g}."
    )
