import numpy as np
import pytest
import tensorflow as tf
import tf_keras as keras
from sklearn.metrics import roc_auc_score

from widedeep.model.fields import Field
from widedeep.model.kinds import DCN, AutoInt, DCNMix, DeepFM
from widedeep.model.wide_deep import WideDeep
from widedeep.spec.train import Train


def test_the_towers_logits_are_summed():
    model = WideDeep([Field("a", 2, dim=1), Field("b", 2)], numbers=[0], hidden=[])
    model.make_weights()
    model.bias.assign([0.5])
    model.wide.table.assign([[0], [1], [10], [100]])
    model.embeddings[0].table.assign([[0], [3]])
    model.head.set_weights([np.array([[-2], [-1]])])
    inputs = {"ids": np.array([[1, 0]]), "numbers": np.array([[2.0]], np.float32)}
    assert {name: float(part[0]) for name, part in model.tower_logits(inputs).items()} == {
        "bias": 0.5,
        "wide": 11,
        "deep": -8,
    }
    assert model(inputs).numpy() == pytest.approx([1 / (1 + np.exp(-3.5))])


def test_each_paired_field_adds_its_dot_product_with_the_mean_of_the_others():
    paired = [Field(name, 1, wide=False, dim=2, paired=True) for name in "abcd"]
    model = WideDeep([*paired, Field("other", 1, wide=False, dim=2)], hidden=[])
    model.make_weights()
    model.head.set_weights([np.zeros([10, 1])])
    for name, vector in {"a": [1, 0], "b": [2, 1], "c": [0, 3], "d": [1, 1], "other": [9, 9]}.items():
        model.embedding_places[name].write(np.array([vector]))
    ab, ac, ad, bc, bd, cd = 2, 0, 1, 3, 3, 3
    expected = (ab + ac + ad) / 3 + (ab + bc + bd) / 3 + (ac + bc + cd) / 3 + (ad + bd + cd) / 3
    assert model.logits({"ids": np.zeros([1, 5])}).numpy() == pytest.approx([expected])


def test_shared_features_share_embeddings_but_not_wide_weights():
    model = WideDeep([Field("item", 3, dim=2), Field("history", 3, dim=2, bag=True, table="item")])
    assert (model.embeddings[0].table.shape, model.wide.table.shape) == ([3, 2], [6, 1])


@pytest.mark.parametrize("kind", [WideDeep, DeepFM, DCN, DCNMix, AutoInt])
def test_plain_keras_fits_saves_and_reloads_each_kind(kind, tmp_path):
    ids = np.random.default_rng(0).integers(0, 10, [4000, 2])
    labels = (ids.sum(1) % 2).astype(np.float32)  # No sum of per-field weights can tell the parity.
    model = kind([Field("a", 10, dim=8), Field("b", 10, dim=4)], hidden=[32])
    model.compile()
    model.fit({"ids": ids}, labels, batch_size=50, epochs=5, verbose=0)
    assert roc_auc_score(labels, model({"ids": ids})) > 0.99
    model.save(tmp_path / "model.keras")
    np.testing.assert_array_equal(keras.models.load_model(tmp_path / "model.keras")({"ids": ids}), model({"ids": ids}))


def test_each_variable_has_exactly_one_optimizer():
    model = DCNMix([Field("a", 5, dim=2), Field("b", 5, dim=2, frozen=True)], batch_norm=True, hidden=[3])
    model.compile()
    owned = [id(variable) for variables in model.parts().values() for variable in variables]
    assert sorted(owned) == sorted(map(id, model.trainable_variables))


def test_decay_takes_most_from_the_rows_with_least_evidence():
    model = WideDeep([Field("a", 2, dim=1)], hidden=[])
    model.compile(Train(wide={"learning_rate": 0.1}, embeddings={"learning_rate": 0.1}))
    for part, layer in (("wide", model.wide), ("embeddings", model.embeddings[0])):
        layer.table.assign([[1.0], [1.0]])
        model.optimizers.of[part].get_slot(layer.table, "accumulator").assign([[4.0], [400.0]])
    model.optimizers.decay(model.parts())
    assert model.wide_weights("a") == pytest.approx(np.exp([-20 * 0.1 / 2, -20 * 0.1 / 20]))
    assert model.embedding("a")[:, 0] == pytest.approx(np.exp([-40 * 0.1 / 2, -40 * 0.1 / 20]))


def step_of_sgd(settings, **options):
    """The change that one step makes to each row of a table of ones, of which the batch uses row 0 twice."""
    model = WideDeep([Field("a", 2)], **options)
    model.compile(Train(**settings))
    model.wide.table.assign([[1.0], [1.0]])
    model.bias.assign([-1.0])
    model.train_step(({"ids": tf.constant([[0], [0]])}, tf.constant([1, 1])))
    return model.wide_weights("a") - 1


def test_l2_touches_only_the_rows_in_the_batch():
    # Each row of data pulls up by 0.5 and down by 2 * l2 * weight.
    assert step_of_sgd({"wide": {"optimizer": "sgd", "learning_rate": 1, "l2": 0.1}}) == pytest.approx([0.6, 0])


def test_clipping_bounds_the_step():
    free = step_of_sgd({"wide": {"optimizer": "sgd", "learning_rate": 1}})
    clipped = step_of_sgd({"wide": {"optimizer": "sgd", "learning_rate": 1}, "clip_norm": 0.01})
    assert free[0] == pytest.approx(1)
    assert 0 < clipped[0] <= 0.02
