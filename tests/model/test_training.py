import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from sklearn.metrics import log_loss, roc_auc_score
from upath import UPath

from tests.support import click_log
from widedeep import InputError, progress
from widedeep.data import examples
from widedeep.data.examples import LABEL
from widedeep.model import feed, optimizers
from widedeep.model.building import require_room
from widedeep.model.fields import Field
from widedeep.model.kinds import KINDS
from widedeep.model.monitoring import write_tensorboard
from widedeep.model.scoring import score_rows


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_learns(clicks, kind):
    trained = clicks.fit(model=kind, train={"epochs": 12})
    assert roc_auc_score(clicks.labels, trained.scores) > 0.76
    assert set(trained.history.best.towers) == set(trained.spec.model.towers)


def test_the_same_seed_gives_the_same_model_with_every_option_on(clicks):
    model = {"hidden": [16], "dropout": 0.2, "batch_norm": True}
    options = {"epochs": 2, "clip_norm": 5, "deep": {"optimizer": "rmsprop", "l2": 1e-4}, "embeddings": {"l2": 1e-4}}
    first, again, other = (clicks.fit(model=model, train=options | {"seed": seed}).scores for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
    assert roc_auc_score(clicks.labels, first) > 0.76


def test_mixed_precision_gives_a_float32_model(clicks):
    trained = clicks.fit(train={"epochs": 2, "mixed_precision": True})
    assert roc_auc_score(clicks.labels, trained.scores) > 0.76
    assert trained.model.mlp.steps[0].compute_dtype == "float32"


def test_the_best_epochs_weights_are_kept(transformed):
    rows = click_log(4000).assign(user=np.arange(4000) // 3)
    noisy = transformed(rows, features={"user": "categorical", "price": "numeric"}, crosses=[])
    trained = noisy.fit(train={"epochs": 20})
    assert trained.history.best_epoch < len(trained.history.epochs) < 20
    held_out = feed.Feed(noisy.spec, noisy.examples, noisy.layout).held_out
    loss = log_loss(held_out[LABEL], score_rows(trained.model, held_out))
    assert loss == pytest.approx(min(epoch.held_out_loss for epoch in trained.history.epochs), abs=1e-5)


def test_a_feature_of_noise_is_regularised_harder_than_one_with_signal(transformed):
    rows = click_log(40_000).assign(noise=np.random.default_rng(5).integers(0, 2000, 40_000))
    log = transformed(rows, rows[:500], features={"user": "categorical", "noise": "categorical"}, crosses=[])
    user, noise = np.exp(log.fit(model="wide", train={"epochs": 1}).model.wide.log_gate.numpy()[:, 0])
    assert noise < 0.5 * user


def test_a_log_sorted_by_label_trains_as_well_as_a_shuffled_one(transformed, monkeypatch):
    monkeypatch.setattr(examples, "SHARD_ROWS", 1 << 15)
    monkeypatch.setattr(feed, "WINDOW_BLOCKS", 4)
    rows = click_log(1 << 17)
    logs = [transformed(rows), transformed(rows.sort_values("click"))]
    shuffled, ordered = (log_loss(log.labels, log.fit(train={"epochs": 1}).scores) for log in logs)
    assert ordered == pytest.approx(shuffled, abs=0.005)


def test_the_unknown_row_is_trained_even_if_every_token_is_known(clicks):
    assert clicks.fit(train={"epochs": 1}).model.wide_weights("user")[0] != 0


def test_dropping_negatives_keeps_scores_calibrated(transformed):
    log = transformed(click_log(40_000), click_log(20_000, seed=1))
    trained = log.fit(train={"negative_rate": 0.2})
    assert trained.scores.mean() == pytest.approx(log.labels.mean(), rel=0.05)


def test_weights_shape_training_whatever_their_scale(transformed):
    rows = click_log(20_000)
    log = transformed(rows.assign(w=1000 + 2000 * rows["click"]), rows.assign(w=1), weight="w")
    # Tripling the positives' weight triples the odds.
    odds = (lambda scores: scores / (1 - scores))(log.fit().scores) / 3
    assert (odds / (1 + odds)).mean() == pytest.approx(log.labels.mean(), rel=0.07)


def test_classes_get_a_softmax(transformed):
    rows = click_log(6000)
    rows["intent"] = np.where(rows["city"] == "Oslo", "high", np.where(rows["price"] > 8, "low", "medium"))
    log = transformed(rows, rows[:1000], label={"column": "intent", "classes": ["low", "medium", "high"]})
    scores = log.fit().scores
    np.testing.assert_allclose(scores.sum(1), 1, rtol=1e-5)
    assert roc_auc_score(log.labels, scores, multi_class="ovr") > 0.98


def test_a_list_cross_finds_installed_a_so_clicks_b(transformed):
    def app_log(rows, seed):
        rng = np.random.default_rng(seed)
        installed, shown = rng.integers(0, 60, [rows, 4]), rng.integers(0, 60, rows)
        planted = (installed == (shown[:, None] + 1) % 60).any(1)
        lists = ["|".join(map(str, apps)) for apps in installed]
        return pd.DataFrame({"click": rng.random(rows) < 0.05 + 0.7 * planted, "installed": lists, "shown": shown})

    features = {"shown": "categorical", "installed": {"type": "list", "separator": "|", "share": "shown"}}
    log = transformed(
        app_log(20_000, 0), app_log(5000, 1), features=features, crosses=[["installed", "shown"]], evaluate={}
    )
    crossed, plain = (roc_auc_score(log.labels, log.fit(without).scores) for without in ((), ["installed × shown"]))
    assert crossed > 0.72
    assert crossed > plain + 0.05


def tastes(transformed, label="click"):
    """A log whose clicks follow only from how well a user's hidden taste fits an item."""
    rng = np.random.default_rng(0)
    user, item = (1500 ** rng.random([2, 60_000])).astype(int)
    taste, traits = rng.normal(size=[2, 1500, 3])
    clicked = rng.logistic(size=len(user)) < (taste[user] * traits[item]).sum(1)
    rows = pd.DataFrame({"click": clicked.astype(int), "user": user, "item": item})
    features = {"user": "categorical", "item": "categorical"}
    return transformed(rows[5000:], rows[:5000], label=label, features=features, crosses=[], evaluate={})


def test_decay_keeps_later_epochs_from_memorising_rare_ids(transformed, monkeypatch):
    log, settings = tastes(transformed), {"model": {"hidden": [16]}, "train": {"epochs": 6, "patience": 6}}
    decayed = log.fit(**settings).history.epochs[-1].held_out_loss
    monkeypatch.setattr(optimizers, "DECAY", {})
    assert decayed < log.fit(**settings).history.epochs[-1].held_out_loss - 0.01


@pytest.mark.parametrize("label", ["click", {"column": "click", "classes": ["0", "1"]}])
def test_id_products_find_users_tastes_for_items(transformed, label):
    log = tastes(transformed, label)
    scores = (log.fit(model={"hidden": [16], "id_products": on}, train={"epochs": 1}).scores for on in (True, False))
    products, plain = (roc_auc_score(log.labels, part.reshape(5000, -1)[:, -1]) for part in scores)
    assert products > plain + 0.02


def test_a_loss_that_turns_nan_stops_with_a_remedy(clicks):
    with pytest.raises(InputError, match=r"loss turned (nan|inf).*learning rates"):
        clicks.fit(train={"deep": {"optimizer": "sgd", "learning_rate": 1e30}})


def test_an_idle_tower_is_named_and_tensorboard_gets_each_epoch(clicks, tmp_path):
    history = clicks.fit(train={"epochs": 2, "wide": {"learning_rate": 1e-9}}).history
    assert [warning.split(":")[0] for warning in history.warnings] == ["The wide tower has learnt nothing"]
    write_tensorboard(history, UPath(tmp_path))
    [file] = tmp_path.glob("*tfevents*")
    events = tf.compat.v1.train.summary_iterator(str(file))
    shown = [value.simple_value for event in events for value in event.summary.value if value.tag == "held_out_auc"]
    assert shown == pytest.approx([epoch.held_out_auc for epoch in history.epochs])


def test_a_table_that_cannot_fit_is_refused():
    with pytest.raises(InputError, match=r"needs 340 GB.*'ad' has 1,000,000,000 rows: lower its hash_buckets"):
        require_room([Field("city", 10, dim=16), Field("ad", 10**9, dim=16, table="ad")], 1, memory=24e9)


def test_an_interrupted_training_resumes_to_the_same_model(clicks, tmp_path):
    class Interrupt(progress.Listener):
        def advanced(self, done, total, note):
            if note == "epoch 2":
                raise KeyboardInterrupt

    options = {"checkpoint": UPath(tmp_path / "state.npz"), "train": {"epochs": 3, "checkpoint_seconds": 0}}
    with pytest.raises(KeyboardInterrupt), progress.listening(Interrupt()):
        clicks.fit(**options)
    resumed = clicks.fit(**options)
    assert resumed.history.notes == ["Training resumed from a checkpoint in epoch 2."]
    assert np.array_equal(resumed.scores, clicks.fit(train={"epochs": 3}).scores)
