"""Pairwise interactions by dot product (Rendle, 2010)."""

import tensorflow as tf
import tf_keras as keras


@keras.saving.register_keras_serializable("widedeep")
class FactorizationMachine(keras.layers.Layer):
    """The sum over pairs of fields of their vectors' products, in time linear in the fields.

        output = sum over i < j of v_i * v_j = ((sum of v)² - sum of v²) / 2

    Summing the output over its last axis gives the classic second-order term.

        FactorizationMachine()(vectors)  # [rows, fields, dim] -> [rows, dim]
    """

    def call(self, vectors: tf.Tensor) -> tf.Tensor:
        return 0.5 * (tf.square(tf.reduce_sum(vectors, 1)) - tf.reduce_sum(tf.square(vectors), 1))
