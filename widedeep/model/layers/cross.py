"""The cross layer of DCN V2 (Wang et al., 2021)."""

from typing import Any

import tensorflow as tf
import tf_keras as keras

from widedeep.model.layers.mlp import dense


@keras.saving.register_keras_serializable("widedeep")
class Cross(keras.layers.Layer):
    """Raises the order of interactions by one.

        output = x0 * (x W + b) + x

    Cross()([x0, x])  # twice [rows, n] -> [rows, n]
    """

    def __init__(self, seed: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._seed = seed

    def build(self, shapes: list[tf.TensorShape]) -> None:
        self.mix = dense(shapes[0][-1], self._seed)

    def call(self, inputs: list[tf.Tensor]) -> tf.Tensor:
        x0, x = inputs
        return x0 * self.mix(x) + x
