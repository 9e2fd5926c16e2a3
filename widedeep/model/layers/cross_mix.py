"""The cross layer of DCN-Mix: a mixture of low-rank experts (Wang et al., 2021)."""

from typing import Any

import tensorflow as tf
import tf_keras as keras

from widedeep.model.layers.mlp import dense


@keras.saving.register_keras_serializable("widedeep")
class CrossMix(keras.layers.Layer):
    """A cross layer whose cost grows with the input's width, not its square.

        output = x0 * (b + sum over experts e of softmax(x G)[e] * tanh(tanh(x V_e) C_e) U_e) + x

    CrossMix(experts=4, rank=16)([x0, x])  # twice [rows, n] -> [rows, n]
    """

    def __init__(self, experts: int, rank: int, seed: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._experts, self._rank, self._seed = experts, rank, seed
        self.choose = dense(experts, seed, "softmax", use_bias=False)
        self.down = dense(experts * rank, seed + 1, "tanh", use_bias=False)
        self.within = self.add_weight(
            "within", [experts, rank, rank], initializer=keras.initializers.GlorotUniform(seed + 2)
        )

    def build(self, shapes: list[tf.TensorShape]) -> None:
        self.up = dense(shapes[0][-1], self._seed + 3)

    def call(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        x0, x = inputs
        low = tf.reshape(self.down(x), [-1, self._experts, self._rank])
        weighted = tf.tanh(tf.einsum("ner,ers->nes", low, self.within)) * self.choose(x)[:, :, None]
        return x0 * self.up(tf.reshape(weighted, [-1, self._experts * self._rank])) + x
