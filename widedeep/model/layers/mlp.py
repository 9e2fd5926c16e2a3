"""A stack of dense layers."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf
import tf_keras as keras


def dense(units: int, seed: int, activation: str | None = None, **options: Any) -> keras.layers.Dense:
    """A dense layer whose first weights follow from the seed alone."""
    return keras.layers.Dense(units, activation, kernel_initializer=keras.initializers.GlorotUniform(seed), **options)


@keras.saving.register_keras_serializable("widedeep")
class MLP(keras.layers.Layer):
    """For each width in `hidden`:  x = dropout(relu(batch_norm(x W + b))).

    MLP([256, 64])(x)  # [rows, n] -> [rows, 64]
    """

    def __init__(
        self,
        hidden: Sequence[int],
        dropout: float = 0.0,
        batch_norm: bool = False,
        bfloat16: bool = False,
        seed: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        dtype = "mixed_bfloat16" if bfloat16 else "float32"
        self.steps = []
        for depth, units in enumerate(hidden):
            self.steps.append(dense(units, seed + depth, None if batch_norm else "relu", dtype=dtype))
            if batch_norm:
                self.steps += [
                    keras.layers.BatchNormalization(momentum=0.9, dtype=dtype),
                    keras.layers.ReLU(dtype=dtype),
                ]
            if dropout:
                self.steps.append(keras.layers.Dropout(dropout, seed=seed + depth, rng_type="stateful", dtype=dtype))

    def call(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        for step in self.steps:
            x = step(x, training=training)
        return tf.cast(x, tf.float32)
