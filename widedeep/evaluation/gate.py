"""The verdict on a model's scores. It needs arrays alone, so it can be checked by simulation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from widedeep.errors import did_you_mean
from widedeep.evaluation.absolute import (
    check_calibration,
    check_chance,
    check_min_auc,
    check_scores,
    finite_rows,
    overconfidence,
)
from widedeep.evaluation.comparison import BaselineScores, Trial, judge_trials, pair_up
from widedeep.evaluation.differences import MIN_SLICE_ROWS
from widedeep.evaluation.metrics import Measurement
from widedeep.evaluation.outcomes import MIN_SUPPORT
from widedeep.evaluation.summary import Check, Metrics, SliceMetrics, Summary, slice_name
from widedeep.spec.evaluate import Gate, SliceGate

if TYPE_CHECKING:
    from widedeep.evaluation.eval_rows import EvalRows

MAX_REASONS = 20


def judge(
    rows: "EvalRows",
    scores: np.ndarray,
    gate: Gate,
    baseline: BaselineScores | None = None,
    class_names: Sequence[str] | None = None,
    other_checks: Sequence[Check] = (),
) -> Summary:
    checks, version = [check_scores(scores), *other_checks], baseline.version if baseline else None
    if not finite_rows(scores).all():
        return _summary(Metrics(rows=len(scores)), [], checks, list(rows.notes), version)
    paired = baseline if baseline and baseline.fair.any() else None

    model = Measurement(rows.outcomes, scores, with_gauc=True)
    overall = pair_up({}, model.metrics(class_names), model, paired, slice(None))
    checks += [check_chance(model), check_calibration(model, gate.max_calibration, {}, class_names)]
    if gate.min_auc > 0.5:  # Up to there, the check against chance says it all.
        checks.append(check_min_auc(overall.metrics, gate.min_auc, {}))
    notes = [*rows.notes, *overconfidence(model)]
    del model

    slices = []
    for values, chosen in rows.slices():
        model = Measurement(
            rows.outcomes.take(chosen), scores[chosen], with_gauc=True, ranked=len(chosen) >= MIN_SLICE_ROWS
        )
        slices.append(pair_up(values, model.metrics(class_names), model, paired, chosen))
        if (own := gate.for_slice(values)) and model.outcomes.testable_classes:
            checks += _own_checks(own, slices[-1], model, class_names)
        elif own:
            checks.append(Check(name="min_auc", passed=None, slice=values, message=_too_small(values)))
    checks += judge_trials(overall, slices, gate, version)

    notes += [check.message for check in checks if check.slice and check.passed is None]
    notes += [_unmatched(own, slices) for own in gate.slices if all(own.where != trial.slice for trial in slices)]
    if paired and overall.error is None:
        notes.append(
            f"Only {paired.fair.sum():,} eval rows can be compared with version {version}, with fewer than "
            f"{MIN_SUPPORT} in a class, so only the absolute checks apply. Give more eval rows."
        )
    return _summary(overall.metrics, slices, checks, notes, version)


def _own_checks(own: SliceGate, trial: Trial, model: Measurement, class_names: Sequence[str] | None) -> list[Check]:
    checks = [] if own.min_auc is None else [check_min_auc(trial.metrics, own.min_auc, trial.slice)]
    if own.max_calibration is not None:
        checks.append(check_calibration(model, own.max_calibration, trial.slice, class_names))
    return checks


def _too_small(values: dict[str, str]) -> str:
    return (
        f"The thresholds for {slice_name(values)} were not applied: it has fewer than {MIN_SUPPORT} eval rows or "
        "users in a class."
    )


def _unmatched(own: SliceGate, slices: list[Trial]) -> str:
    alike = [slice_name(trial.slice) for trial in slices if trial.slice.keys() == own.where.keys()]
    name = slice_name(own.where)
    problem = f"The thresholds for {name} were not applied: no eval row is in that slice."
    return f"{problem} {did_you_mean(name, alike)}" if alike else problem


def _summary(
    metrics: Metrics, slices: list[Trial], checks: list[Check], notes: list[str], version: int | None
) -> Summary:
    reasons = [check.message for check in checks if check.passed is False]
    if (more := len(reasons) - MAX_REASONS) > 1:
        reasons[MAX_REASONS:] = [f"{more:,} more checks failed. The report lists every slice."]
    return Summary(
        metrics=metrics,
        slices=[SliceMetrics(slice=trial.slice, **dict(trial.metrics)) for trial in slices],
        reasons=reasons,
        checks=checks,
        notes=notes,
        baseline_version=version,
    )
