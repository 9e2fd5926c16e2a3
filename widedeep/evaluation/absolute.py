"""The checks that need no served version."""

from collections.abc import Sequence
from math import exp, log

import numpy as np

from widedeep.evaluation.estimates import estimate_log_calibration, estimate_mean
from widedeep.evaluation.metrics import Measurement, row_losses
from widedeep.evaluation.outcomes import class_scores
from widedeep.evaluation.summary import Check, Metrics, slice_name

CALIBRATION_TAIL = 0.001
"""The chance of refusing a model whose calibration is just at the limit."""
SKEW = 1e-3
"""How far two scores of a row may differ, relative to the score. Rounding alone stays far below it."""
BFLOAT16_SKEW = 0.1
SMALLEST_SKEW = 1e-6


def check_scores(scores: np.ndarray) -> Check:
    if broken := np.count_nonzero(~finite_rows(scores)):
        message = (
            f"The scores of {broken:,} of {len(scores):,} eval rows are not finite. Lower the learning rates, or look "
            "for extreme values in the features."
        )
    elif np.allclose(scores.min(axis=0), scores.max(axis=0), rtol=1e-6, atol=0):
        message = "The scores are constant: every eval row gets the same. Check that the features vary in both splits."
    else:
        return Check(name="scores", passed=True, message="The scores are finite and vary.")
    return Check(name="scores", passed=False, message=message)


def finite_rows(scores: np.ndarray) -> np.ndarray:
    return np.isfinite(scores).reshape(len(scores), -1).all(axis=1)


def check_skew(scores: np.ndarray, reference: Sequence[object], mixed_precision: bool = False) -> Check:
    """`reference` holds the trained model's scores of the first eval rows."""
    if not reference:
        return Check(name="skew", passed=None, message="Training recorded no scores to compare the export with.")
    trained = np.array(reference, np.float64).reshape(len(reference), -1)
    exported = scores[: len(trained)].reshape(trained.shape)
    apart = ~np.isclose(
        exported, trained, rtol=BFLOAT16_SKEW if mixed_precision else SKEW, atol=SMALLEST_SKEW, equal_nan=True
    )
    if not apart.any():
        message = f"The exported model scores {len(trained):,} raw rows as the trained one does."
        return Check(name="skew", passed=True, message=message)
    row, column = np.argwhere(apart)[0]
    message = (
        f"Training and serving disagree on {apart.any(axis=1).sum():,} of {len(trained):,} rows: the exported model "
        f"gives eval row {row + 1:,} a score of {exported[row, column]:.6g}, and the trained one gave "
        f"{trained[row, column]:.6g}. Run again in a new work folder, and report it if it stays."
    )
    return Check(name="skew", passed=False, message=message)


def check_chance(model: Measurement) -> Check:
    estimate = model.judged_auc
    low, high = estimate.share_interval() if estimate else (None, None)
    if estimate is None or low is None:
        message = (
            "The model is not clearly better than chance: a class has weight in fewer than two eval rows or users. "
            "Give more eval rows."
        )
        return Check(name="chance", passed=False, message=message)
    figures = f"AUC {estimate.value:.4f} (95% interval {low:.4f} to {high:.4f})"
    if low > 0.5:
        return Check(name="chance", passed=True, message=f"{figures} is clearly better than chance.")
    message = f"{figures} is not clearly better than chance, 0.5. Add features that tell, or give more rows."
    return Check(name="chance", passed=False, message=message)


def check_min_auc(metrics: Metrics, floor: float, values: dict[str, str]) -> Check:
    """`values` names the slice. One that is too small to test must not be passed in."""
    if metrics.auc is None:
        return Check(name="min_auc", passed=None, slice=values, message=f"The AUC{_of(values)} is undefined.")
    passed = metrics.auc >= floor
    interval = "" if metrics.auc_low is None else f" (95% interval {metrics.auc_low:.4f} to {metrics.auc_high:.4f})"
    message = f"AUC {metrics.auc:.4f}{interval}{_of(values)} {'meets' if passed else 'is below'} min_auc, {floor:g}."
    return Check(name="min_auc", passed=passed, slice=values, message=message)


def check_calibration(model: Measurement, limit: float, values: dict[str, str], names: Sequence[str] | None) -> Check:
    outcomes = model.outcomes
    labels = list(outcomes.contrasts)
    if not labels:
        return Check(name="calibration", passed=None, slice=values, message=f"The rows{_of(values)} have one class.")
    if not names and np.average(outcomes.labels, weights=outcomes.row_weights) > 0.5:
        labels.append(0)  # Where most rows are positive, their ratio is near 1 however wrong the scores are.
    for label in labels:
        scores = class_scores(model.scores, label)
        ratio = estimate_log_calibration(outcomes, label, scores)
        low, high = ratio.interval()
        if low is None or high is None:
            continue
        if abs(ratio.value) - ratio.error.reach(CALIBRATION_TAIL / len(labels)) > log(limit):
            kind = f"class {names[label]}" if names else ("negatives", "positives")[label]
            expected = np.average(scores, weights=outcomes.row_weights)
            observed = np.average(outcomes.labels == label, weights=outcomes.row_weights)
            message = (
                f"The scores{_of(values)} are badly calibrated: they predict a rate of {expected:.4g} for {kind}, and "
                f"the eval rows have {observed:.4g}. That is a calibration of {exp(ratio.value):.3g} (95% interval "
                f"{exp(low):.3g} to {exp(high):.3g}), and max_calibration allows {1 / limit:.3g} to {limit:g}. "
                "Check that train and eval are sampled alike."
            )
            return Check(name="calibration", passed=False, slice=values, message=message)
    message = f"The mean score{_of(values)} is not significantly more than a factor of {limit:g} off the true rate."
    return Check(name="calibration", passed=True, slice=values, message=message)


def overconfidence(model: Measurement) -> list[str]:
    """A warning if the scores are too extreme to serve as probabilities, which their mean does not show."""
    outcomes = model.outcomes
    if not outcomes.testable_classes:
        return []
    flat = np.broadcast_to(np.average(model.scores, axis=0, weights=outcomes.row_weights), model.scores.shape)
    excess = estimate_mean(outcomes, row_losses(outcomes.labels, model.scores) - row_losses(outcomes.labels, flat))
    if excess.value <= excess.error.reach(CALIBRATION_TAIL):
        return []
    return [
        f"The scores are overconfident: their log loss is {excess.value:.4f} above that of giving every row the mean "
        "score. Do not use them as probabilities. Regularise more, or check that train and eval are alike."
    ]


def _of(values: dict[str, str]) -> str:
    return f" for {slice_name(values)}" if values else ""
