"""The verdict on simulated scores. benchmarks/gate_simulation.py repeats the larger simulations more often."""

import numpy as np
import pytest
from scipy.special import expit, logit, softmax

from tests.evaluation.simulated import eval_rows, failed, scores_of, two_models, verdict
from widedeep.evaluation.absolute import check_skew
from widedeep.evaluation.comparison import BaselineScores
from widedeep.evaluation.gate import MAX_REASONS, judge
from widedeep.ranking import auc
from widedeep.spec.evaluate import Gate

NO_MARGINS = {"max_auc_drop": 0, "max_slice_auc_drop": 0}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_equally_good_models_are_rarely_refused_over_50_slices_even_with_no_margin(rng):
    groups = np.repeat(np.arange(50), np.geomspace(40, 1000, 50).astype(int))
    refusals = [verdict(*two_models(rng, len(groups), 0.75, 0.75), groups, NO_MARGINS).reasons for _ in range(80)]
    assert np.mean([bool(reasons) for reasons in refusals]) <= 0.05


def test_a_drop_of_003_in_one_slice_of_50_is_caught_and_the_detectable_drop_nine_times_in_ten(rng):
    # The other 49 slices only raise the bar, so here the bar is raised in their place.
    groups, gate = np.zeros(10_000, int), {"significance": Gate().significance / 50, "max_auc_drop": 1}

    def judged(drop):
        return verdict(*two_models(rng, 10_000, 0.75 - drop, 0.75), groups, gate).slices[0]

    assert np.mean([judged(0.03).comparison.worse for _ in range(50)]) >= 0.9
    stated = np.mean([judged(0).detectable_drop for _ in range(10)])
    assert np.mean([judged(stated).comparison.worse for _ in range(150)]) == pytest.approx(0.9, abs=0.06)


@pytest.fixture
def one_group_worse(rng):
    groups = np.repeat([0, 1], [30_000, 5000])
    return *two_models(rng, len(groups), np.where(groups, 0.7, 0.8), 0.75), groups


def test_the_reason_names_the_slice_both_figures_and_the_interval(one_group_worse):
    labels, new, old, groups = one_group_worse
    summary = verdict(*one_group_worse)
    [reason], found = summary.reasons, summary.slices[1].comparison
    assert summary.metrics.comparison.difference_low > 0
    assert "version 7 for group=1" in reason
    assert "AUC {:.4f} against {:.4f}".format(*(auc(labels[groups == 1], s[groups == 1]) for s in (new, old))) in reason
    assert f"{found.difference_low:+.4f} to {found.difference_high:+.4f}" in reason


def test_a_slice_can_have_thresholds_of_its_own(one_group_worse):
    def under(*own):
        return verdict(*one_group_worse, gate={"slices": own})

    lenient = {"where": {"group": 1}, "max_auc_drop": 0.1}
    assert failed(under(lenient)) == []
    assert failed(under(lenient | {"min_auc": 0.75})) == [("min_auc", {"group": "1"})]
    assert failed(under(lenient | {"where": {"group": 0}})) == [("baseline", {"group": "1"})]
    [note] = under({"where": {"group": "11"}, "min_auc": 0.9}).notes
    assert "group=11 were not applied" in note
    assert "Did you mean 'group=1'" in note


def test_a_significant_drop_within_the_margin_passes(rng):
    models = two_models(rng, 100_000, 0.7485, 0.75, correlation=0.9999)
    assert failed(verdict(*models)) == []
    assert failed(verdict(*models, gate=NO_MARGINS)) == [("baseline", {})]


def test_bad_luck_with_one_user_is_no_evidence_against_a_group(rng):
    users = np.append(np.zeros(3000, int), rng.integers(1, 1000, 3000))
    models = two_models(rng, len(users), np.where(users, 0.75, 0.65), 0.75)
    assert failed(verdict(*models)) == [("baseline", {})]
    assert ("baseline", {}) not in failed(verdict(*models, users=users))


def test_tiny_slices_and_those_of_one_class_never_block(rng):
    labels, _, old = two_models(rng, 5000, 0.75, 0.75)
    groups = np.repeat([0, 1, 2, 3], [4916, 50, 30, 4])
    labels[groups > 0] = [0] * 50 + [0] * 25 + [1] * 5 + [0, 0, 1, 1]
    old[groups > 0] = 0.1 + 0.1 * labels[groups > 0]
    own = [{"where": {"group": group}, "min_auc": 0.9} for group in (1, 2, 3)]
    summary = verdict(labels, np.where(groups, 0.3 - old, old), old, groups, {"slices": own, "max_auc_drop": 0.1})
    assert summary.reasons == []
    assert [(part.auc, part.detectable_drop) for part in summary.slices[1:]] == [(None, None), (0, None), (None, None)]
    assert len(summary.notes) == 3


def test_a_small_slice_states_a_large_detectable_drop_even_if_the_models_agree(rng):
    groups = np.repeat([0, 1], [20_000, 200])
    labels, scores, _ = two_models(rng, len(groups), 0.75, 0.75)
    for served in (None, scores):
        large, small = verdict(labels, scores, served, groups).slices
        assert large.detectable_drop < 0.02 < 0.08 < small.detectable_drop


def test_only_the_fair_rows_are_compared(rng):
    fair = np.arange(10_000) % 2 == 0
    labels, new, old = two_models(rng, len(fair), 0.75, np.where(fair, 0.75, 0.99))
    summary = judge(eval_rows(labels), new, Gate(), BaselineScores(1, old, fair))
    assert summary.reasons == []
    assert (summary.metrics.auc, summary.metrics.comparison.auc) == (auc(labels, new), auc(labels[fair], new[fair]))
    few = judge(eval_rows(labels), new, Gate(), BaselineScores(1, old, np.arange(len(fair)) < 20))
    assert "only the absolute checks apply" in few.notes[0]


def test_many_failures_give_a_bounded_list_with_the_overall_one_first(rng):
    summary = verdict(*two_models(rng, 30_000, 0.6, 0.9), np.arange(30_000) % 30)
    assert len(summary.reasons) == MAX_REASONS + 1
    assert "overall" in summary.reasons[0]
    assert summary.reasons[-1].startswith("11 more")


def test_several_classes_are_judged_alike_and_a_rare_class_does_not_blind_the_test(rng):
    groups, labels = np.arange(6000) % 2, np.append(rng.integers(0, 3, 5999), 3)
    noise, prior = rng.normal(size=(6000, 4)), [0, 0, 0, -8]
    new, old = (softmax(prior + s * (s * np.eye(4)[labels] + noise), axis=1) for s in (1.5 - groups[:, None], 1))
    assert failed(verdict(labels, new, old, groups, names="abcd", classes=4)) == [("baseline", {"group": "1"})]
    [reason] = verdict(labels, softmax(np.log(old) - [0, 1, 0, 0], axis=1), names="abcd", classes=4).reasons
    assert "badly calibrated" in reason


@pytest.mark.parametrize(
    ("spoil", "check"),
    [
        (lambda scores: np.full_like(scores, 0.1), "scores"),
        (lambda scores: np.append(scores[1:], np.nan), "scores"),
        (lambda scores: np.append(scores[1:], np.inf), "scores"),
        (lambda scores: scores[::-1], "chance"),
        (lambda scores: 1 - scores, "chance"),
        (lambda scores: scores / 1.5, "calibration"),
        (lambda scores: np.minimum(scores * 1.5, 1), "calibration"),
    ],
)
def test_the_default_gate_refuses_a_broken_first_model(rng, spoil, check):
    labels, scores, _ = two_models(rng, 20_000, 0.75, 0.75)
    assert failed(verdict(labels, scores)) == []
    assert failed(verdict(labels, spoil(scores)))[0] == (check, {})


def test_calibration_is_checked_where_nearly_all_rows_are_positive(rng):
    labels, scores, _ = two_models(rng, 20_000, 0.75, 0.75, rate=0.95)
    [reason] = verdict(labels, 1 - (1 - scores) / 3).reasons
    assert "for negatives" in reason


def test_scores_that_are_right_on_average_but_too_extreme_get_a_warning(rng):
    labels, scores, _ = two_models(rng, 5000, 0.7, 0.7, rate=0.5)
    assert verdict(labels, scores).notes == []
    assert "overconfident" in verdict(labels, expit(5 * logit(scores))).notes[0]


def test_a_slice_can_ask_for_calibration(rng):
    groups = np.repeat([0, 1], [18_000, 2000])
    labels, scores, _ = two_models(rng, len(groups), 0.75, 0.75)
    gate = {"slices": [{"where": {"group": 1}, "max_calibration": 1.2}]}
    assert failed(verdict(labels, scores / (1 + groups), None, groups, gate)) == [("calibration", {"group": "1"})]


def test_min_auc_is_held_against_the_measured_auc(rng):
    labels, scores, _ = two_models(rng, 2000, 0.75, 0.75)
    assert failed(verdict(labels, scores, gate={"min_auc": auc(labels, scores)})) == []
    assert failed(verdict(labels, scores, gate={"min_auc": auc(labels, scores) + 1e-6})) == [("min_auc", {})]


def test_noise_does_not_refuse_a_sound_model_on_small_data_and_rarely_passes_a_random_one(rng):
    def refused(true_auc):
        labels = (rng.random(300) < 0.1).astype(int)
        return bool(verdict(labels, scores_of(labels, rng.normal(size=300), true_auc)).reasons)

    assert np.mean([refused(0.8) for _ in range(300)]) <= 0.01
    assert np.mean([refused(0.5001) for _ in range(300)]) >= 0.95


def test_skew_is_told_from_rounding(rng):
    scores = rng.random(100).astype(np.float32) / 100
    reference = np.nextafter(scores[:50], 1).tolist()
    assert check_skew(scores, reference).passed
    scores[41] *= 1.05
    assert not check_skew(scores, reference).passed
    assert "eval row 42" in check_skew(scores, reference).message
