"""Scores with a known AUC, and a way to judge them without a pipeline."""

import numpy as np
import pyarrow as pa
from scipy.special import expit, logit, ndtri

from widedeep.evaluation.comparison import BaselineScores
from widedeep.evaluation.eval_rows import EvalRows
from widedeep.evaluation.gate import judge
from widedeep.evaluation.groups import Groups
from widedeep.evaluation.outcomes import Outcomes
from widedeep.evaluation.slices import Slicing
from widedeep.spec.evaluate import Gate


def scores_of(labels, noise, auc, rate=0.1):
    """Calibrated probabilities whose true AUC is `auc`, given standard normal noise."""
    gap = 2**0.5 * ndtri(auc)
    return expit(logit(rate) + gap * (gap * labels + noise - gap / 2))


def two_models(rng, rows, new_auc, old_auc, rate=0.1, correlation=0.9):
    labels = (rng.random(rows) < rate).astype(np.int32)
    noise, other = rng.normal(size=(2, rows))
    alike = correlation * noise + (1 - correlation**2) ** 0.5 * other
    return labels, scores_of(labels, noise, new_auc, rate), scores_of(labels, alike, old_auc, rate)


def eval_rows(labels, groups=None, **outcomes):
    """With `groups`, there are slices `group=0`, `group=1`, …"""
    if groups is None:
        return EvalRows(Outcomes(labels, **outcomes))
    names = pa.array(map(str, range(groups.max() + 1)))
    return EvalRows(Outcomes(labels, **outcomes), [Slicing.of({"group": Groups(groups, names)})])


def verdict(labels, scores, served=None, groups=None, gate=None, names=None, **outcomes):
    baseline = None if served is None else BaselineScores(7, served, np.ones(len(labels), bool))
    return judge(eval_rows(labels, groups, **outcomes), scores, Gate(**gate or {}), baseline, names)


def failed(summary):
    return [(check.name, check.slice) for check in summary.checks if check.passed is False]
