"""The paired difference in AUC between two models that scored the same rows."""

from typing import TYPE_CHECKING

import numpy as np

from widedeep.evaluation.estimates import Estimate
from widedeep.evaluation.metrics import Measurement
from widedeep.evaluation.outcomes import Outcomes
from widedeep.evaluation.summary import Difference, SliceDifference

if TYPE_CHECKING:
    from widedeep.evaluation.eval_rows import EvalRows

MIN_SLICE_ROWS = 10
"""A slice with fewer rows has no AUC: one row would move it from one end to the other."""


def paired_differences(
    rows: "EvalRows", scores: np.ndarray, baseline_scores: np.ndarray
) -> tuple[Difference, list[SliceDifference]]:
    """The AUC of `scores` minus that of `baseline_scores`, overall and per slice. Both are in eval order."""

    def between(outcomes: Outcomes, chosen: np.ndarray | slice) -> Difference:
        return difference(*(Measurement(outcomes, values[chosen]) for values in (scores, baseline_scores)))[0]

    slices = [
        SliceDifference(slice=values, **dict(between(rows.outcomes.take(chosen), chosen)))
        if len(chosen) >= MIN_SLICE_ROWS
        else SliceDifference(slice=values, rows=len(chosen))
        for values, chosen in rows.slices()
    ]
    return between(rows.outcomes, slice(None)), slices


def difference(model: Measurement, baseline: Measurement) -> tuple[Difference, Estimate | None]:
    new, old, rows = model.judged_auc, baseline.judged_auc, len(model.outcomes)
    if new is None or old is None:
        return Difference(rows=rows), None
    gain = new - old
    low, high = gain.interval()
    figures = Difference(
        rows=rows,
        auc=new.value,
        baseline_auc=old.value,
        difference=gain.value,
        difference_low=low,
        difference_high=high,
    )
    return figures, gain
