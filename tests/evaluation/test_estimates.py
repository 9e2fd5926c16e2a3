"""Intervals, against the textbook formula and by simulation."""

import numpy as np
import pytest
from scipy.special import softmax

from tests.evaluation.simulated import eval_rows, scores_of, two_models
from widedeep.evaluation.differences import paired_differences
from widedeep.evaluation.metrics import Measurement
from widedeep.evaluation.outcomes import Outcomes
from widedeep.ranking import NO_USER, auc

TRIALS = 3000


def test_without_weights_and_users_the_variances_are_delongs():
    labels, *models = two_models(np.random.default_rng(0), 300, 0.8, 0.7, rate=0.3)
    models = [scores.round(1) for scores in models]
    wins = [(np.sign(scores[labels == 1, None] - scores[labels == 0]) + 1) / 2 for scores in models]
    delong = sum(np.cov([won.mean(axis) for won in wins]) / wins[0].shape[1 - axis] for axis in (0, 1))
    new, old = (Measurement(Outcomes(labels), scores).judged_auc for scores in models)
    assert new.error.size**2 == pytest.approx(delong[0, 0])
    assert (new - old).error.size ** 2 == pytest.approx(delong[0, 0] + delong[1, 1] - 2 * delong[0, 1])


def test_copies_of_a_users_rows_add_no_certainty_and_rows_without_a_user_stand_alone():
    labels, scores, _ = two_models(np.random.default_rng(0), 300, 0.8, 0.8)
    copies = np.tile(np.arange(300), 10)
    once, copied, anonymous, one_user = (
        Measurement(Outcomes(labels[rows], users=users), scores[rows]).judged_auc.share_interval()
        for rows, users in [
            (slice(None), None),
            (copies, copies),
            (slice(None), np.append(0, np.full(299, NO_USER))),
            (slice(None), np.zeros(300, int)),
        ]
    )
    assert once == pytest.approx(copied) == anonymous == one_user


def test_a_perfect_order_of_few_rows_is_not_taken_for_certain():
    metrics = Measurement(Outcomes(np.array([0, 0, 0, 1, 1, 1])), np.arange(6) / 10).metrics()
    assert (metrics.auc_low, metrics.auc, metrics.auc_high) == (pytest.approx(0.025 ** (1 / 3)), 1, 1)


def independent(rng):
    return Outcomes((rng.random(1000) < 0.1).astype(int)), rng.normal(size=(2, 1000))


def rare(rng):
    return Outcomes((rng.random(3000) < 0.01).astype(int)), rng.normal(size=(2, 3000))


def weighted(rng):
    outcomes, noise = independent(rng)
    return Outcomes(outcomes.labels, weights=rng.uniform(0, 5, 1000)), noise


def clustered(rng, users=None):
    """Each user has a click rate, and half of the noise is the user's own."""
    users = rng.integers(0, 100, 1500) if users is None else users
    labels = (rng.random(1500) < rng.beta(2, 12, users.max() + 1)[users]).astype(int)
    noise = rng.normal(size=(2, 1500)) + rng.normal(size=(2, users.max() + 1, 2))[:, users, labels]
    return Outcomes(labels, users=users), noise / 2**0.5


def heavy_users(rng):
    return clustered(rng, (2000 ** rng.random(1500)).astype(int))


@pytest.mark.parametrize("draw", [independent, rare, weighted, clustered, heavy_users])
def test_intervals_cover_the_true_auc_and_the_true_difference_95_times_in_100(draw):
    rng, covered = np.random.default_rng(1), []
    for _ in range(TRIALS):
        outcomes, (noise, other) = draw(rng)
        new = Measurement(outcomes, scores_of(outcomes.labels, noise, 0.75)).judged_auc
        old = Measurement(outcomes, scores_of(outcomes.labels, 0.8 * noise + 0.6 * other, 0.72)).judged_auc
        (low, high), (least, most) = new.share_interval(), (new - old).interval()
        covered.append([low <= 0.75 <= high, least <= 0.03 <= most])
    assert all(0.93 <= share <= 0.97 for share in np.mean(covered, axis=0))


def test_the_interval_of_the_macro_auc_covers_the_truth():
    rng = np.random.default_rng(1)

    def draw(rows):
        labels = rng.choice(3, rows, p=[0.6, 0.3, 0.1])
        return labels, softmax(np.eye(3)[labels] + rng.normal(size=(rows, 3)), axis=1)

    truth, covered = auc(*draw(500_000)), []
    for _ in range(TRIALS):
        labels, scores = draw(400)
        low, high = Measurement(Outcomes(labels, 3), scores).judged_auc.share_interval()
        covered.append(low <= truth <= high)
    assert 0.93 <= np.mean(covered) <= 0.97


def test_paired_differences_are_given_overall_and_per_slice():
    groups = np.repeat([0, 1, 2], [5000, 4000, 4])
    labels, new, old = two_models(np.random.default_rng(0), len(groups), np.where(groups, 0.8, 0.7), 0.7)
    overall, (same, better, tiny) = paired_differences(eval_rows(labels, groups), new, old)
    assert overall.difference == pytest.approx(auc(labels, new) - auc(labels, old))
    assert same.difference_low < 0 < same.difference_high < better.difference_low < 0.1 < better.difference_high
    assert (tiny.slice, tiny.rows, tiny.difference) == ({"group": "2"}, 4, None)
