import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as oracle

from tests.evaluation.simulated import two_models
from widedeep.evaluation.curves import curves
from widedeep.evaluation.metrics import Measurement
from widedeep.evaluation.outcomes import Outcomes
from widedeep.ranking import NO_USER, auc

weights_of_a_row = st.one_of(st.just(0.0), st.floats(0.01, 1000))
tied_rows = st.lists(st.tuples(st.integers(0, 1), st.integers(0, 20), weights_of_a_row, st.integers(NO_USER, 3)))


def columns(rows):
    labels, levels, weights, users = np.array([(0, 5, 1, 0), (1, 5, 2, 0), *rows]).T
    return labels.astype(int), levels / 20, weights, users.astype(int)


def close(value):
    return pytest.approx(value, abs=1e-9)


@given(tied_rows, st.booleans())
def test_metrics_equal_scikit_learns_with_ties_and_weights(rows, weighted):
    labels, scores, weights, _ = columns(rows)
    weights = weights if weighted else None
    ours = Measurement(Outcomes(labels, weights=weights), scores).metrics()
    assert (
        ours.auc == auc(labels, scores, weights) == close(oracle.roc_auc_score(labels, scores, sample_weight=weights))
    )
    assert ours.pr_auc == close(oracle.average_precision_score(labels, scores, sample_weight=weights))
    assert ours.log_loss == close(oracle.log_loss(labels, scores, sample_weight=weights))
    assert ours.calibration == pytest.approx(np.average(scores, weights=weights) / np.average(labels, weights=weights))
    assert (ours.rows, ours.positives) == (len(labels), labels.sum())
    assert ours.auc_low is None or 0 <= ours.auc_low <= ours.auc <= ours.auc_high <= 1


@given(tied_rows)
def test_gauc_is_the_mean_of_the_users_who_have_both_classes(rows):
    labels, scores, weights, users = columns(rows)
    table = pd.DataFrame({"y": labels, "p": scores, "w": weights})[(users != NO_USER) & (weights > 0)]
    own = [part for _, part in table.groupby(users[table.index]) if part.y.nunique() == 2]
    expected = np.average(
        [oracle.roc_auc_score(part.y, part.p, sample_weight=part.w) for part in own], weights=[p.w.sum() for p in own]
    )
    assert Measurement(Outcomes(labels, None, weights, users), scores, with_gauc=True).metrics().gauc == close(expected)


@pytest.mark.parametrize("users", [[0, 0, 1, 1], [NO_USER] * 4])
def test_gauc_is_undefined_when_no_user_has_both_classes(users):
    outcomes = Outcomes(np.array([0, 0, 1, 1]), users=np.array(users))
    metrics = Measurement(outcomes, np.array([0.1, 0.2, 0.3, 0.4]), with_gauc=True).metrics()
    assert (metrics.auc, metrics.gauc) == (1, None)


def test_a_click_rate_of_one_in_a_thousand_loses_nothing_to_thresholds():
    rng = np.random.default_rng(0)
    labels, scores, _ = two_models(rng, 200_000, 0.7, 0.7, rate=0.001)
    scores, weights = scores.round(5).astype(np.float32), rng.lognormal(size=len(labels)).astype(np.float32)
    expected = oracle.roc_auc_score(labels, scores, sample_weight=weights)
    assert Measurement(Outcomes(labels, weights=weights), scores).metrics().auc == close(expected)


@pytest.mark.parametrize(
    ("labels", "weights"), [([1, 1], [1, 1]), ([0, 0], [1, 1]), ([0, 1], [1, 0]), ([0, 1], [0, 0])]
)
def test_the_auc_of_one_class_is_undefined(labels, weights):
    metrics = Measurement(Outcomes(np.array(labels), weights=np.array(weights)), np.array([0.2, 0.3])).metrics()
    assert (metrics.auc, metrics.auc_low, metrics.pr_auc) == (None, None, None)


@given(st.integers(0, 1000), st.integers(2, 4))
def test_per_class_and_macro_metrics_equal_scikit_learns(seed, classes):
    rng = np.random.default_rng(seed)
    labels, weights, votes = np.arange(60) % classes, rng.random(60), rng.integers(1, 4, (60, classes))
    scores, truth = votes / votes.sum(axis=1, keepdims=True), np.eye(classes)[labels]
    ours = Measurement(Outcomes(labels, classes, weights), scores).metrics("abcd"[:classes])
    each = oracle.roc_auc_score(truth, scores, average=None, sample_weight=weights)
    assert [part.auc for part in ours.classes.values()] == close(each)
    assert ours.auc == close(each.mean()) == auc(labels, scores, weights)
    assert ours.pr_auc == close(oracle.average_precision_score(truth, scores, sample_weight=weights))
    assert ours.log_loss == close(oracle.log_loss(labels, scores, sample_weight=weights))


def test_a_class_without_rows_is_left_out_of_the_mean():
    scores = np.array([[0.6, 0.3, 0.1], [0.2, 0.2, 0.6], [0.3, 0.6, 0.1]])
    metrics = Measurement(Outcomes(np.array([0, 0, 1]), 3), scores).metrics("abc")
    assert ([part.auc for part in metrics.classes.values()], metrics.auc) == ([0.5, 1, None], 0.75)


def test_curves_are_small_and_lie_on_scikit_learns():
    rng = np.random.default_rng(0)
    labels, scores, _ = two_models(rng, 20_000, 0.8, 0.8)
    weights = rng.integers(0, 3, len(labels))
    [drawn] = curves("candidate", Outcomes(labels, weights=weights), scores, None)
    exact = np.column_stack(oracle.roc_curve(labels, scores, sample_weight=weights, drop_intermediate=False)[:2])
    points = np.column_stack([drawn.false_positive_rate, drawn.recall])
    assert len(points) == 101
    assert points[[0, -1]].tolist() == [[0, 0], [1, 1]]
    assert np.abs(points[:, None] - exact).sum(axis=2).min(axis=1).max() < 1e-6
    assert drawn.precision[-1] == pytest.approx(np.average(labels, weights=weights), abs=1e-3)
    assert drawn.positive_rate == pytest.approx(drawn.mean_score, abs=0.05)
    counts, _ = np.histogram(scores, [*drawn.score_edges[:-1], 1], weights=weights * labels)
    assert drawn.positive_shares == pytest.approx(counts / counts.sum(), abs=1e-6)
