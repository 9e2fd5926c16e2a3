import numpy as np
import pytest
import tensorflow as tf
import tf_keras as keras

from widedeep.model.layers.cross import Cross
from widedeep.model.layers.cross_mix import CrossMix
from widedeep.model.layers.factorization_machine import FactorizationMachine
from widedeep.model.layers.field_attention import FieldAttention
from widedeep.model.layers.fused_table import FusedTable
from widedeep.model.layers.mlp import MLP

X0, X = tf.constant([[1.0, 2.0]]), tf.constant([[3.0, -1.0]])
T1 = np.tanh(np.tanh(3.0))
T2 = np.tanh(2 * np.tanh(-1.0))
ATTENTION = 1 / (1 + np.exp(-1.0)), 1 / (1 + np.exp(-2.0))

# A layer, its input, its weights, and its output worked out by hand.
CASES = {
    "table": (
        lambda: FusedTable(4, 1, columns=[(1, 0)], bags=[("apps", 2)], average=True),
        {"ids": tf.constant([[9, 1], [9, 0]]), "bag/apps": tf.ragged.constant([[0, 1, 1], []])},
        [[[1], [2], [3], [6]], [[0], [np.log(2)]]],
        [[[2], [10]], [[1], [0]]],
    ),
    "mlp": (lambda: MLP([2]), X, [[[1, -1], [1, 1]], [0.5, 0]], [[2.5, 0]]),
    "pairs": (FactorizationMachine, tf.constant([[[1.0, 2], [3, 4], [5, 6]]]), [], [[3 + 5 + 15, 8 + 12 + 24]]),
    "cross": (Cross, [X0, X], [[[1, 0], [1, 2]], [1, 0]], [[1 * 3 + 3, 2 * -2 - 1]]),
    "mix": (
        lambda: CrossMix(experts=2, rank=1),
        [X0, X],
        [[[[1]], [[2]]], [[0, 0], [0, -np.log(3)]], np.eye(2), np.eye(2), [1, 0]],
        [[1 * (0.25 * T1 + 1) + 3, 2 * 0.75 * T2 - 1]],
    ),
    "attention": (
        lambda: FieldAttention(heads=1, head_width=1),
        tf.constant([[[1.0], [2.0]]]),
        [[[1, 1, 1, 10]]],
        [[[1 + ATTENTION[0] + 10], [1 + ATTENTION[1] + 20]]],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_layer_gives_the_figures_worked_out_by_hand_also_when_reloaded(name, tmp_path):
    make, inputs, weights, expected = CASES[name]
    layer = make()
    layer(inputs)
    layer.set_weights([np.array(weight, np.float32) for weight in weights])
    np.testing.assert_allclose(layer(inputs), expected, rtol=1e-5)

    symbols = tf.nest.map_structure(
        lambda x: keras.Input(x.shape[1:], dtype=x.dtype, ragged=isinstance(x, tf.RaggedTensor)), inputs
    )
    keras.Model(symbols, layer(symbols)).save(tmp_path / "layer.keras")
    np.testing.assert_allclose(keras.models.load_model(tmp_path / "layer.keras")(inputs), expected, rtol=1e-5)


def test_dropout_acts_in_training_only():
    layer, x = MLP([100], dropout=0.5), tf.ones([1, 3])
    np.testing.assert_array_equal(layer(x), layer(x))
    assert not np.array_equal(layer(x, training=True), layer(x, training=True))
