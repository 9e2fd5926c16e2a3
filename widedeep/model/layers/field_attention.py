"""The interacting layer of AutoInt (Song et al., 2019)."""

from typing import Any

import tensorflow as tf
import tf_keras as keras

from widedeep.model.layers.mlp import dense


@keras.saving.register_keras_serializable("widedeep")
class FieldAttention(keras.layers.Layer):
    """Each field attends to all the fields of its row.

        output = relu(concatenation over heads of softmax(v Q (v K)ᵀ) v V + v R)

    FieldAttention(heads=2, head_width=8)(vectors)  # [rows, fields, dim] -> [rows, fields, 16]
    """

    def __init__(self, heads: int, head_width: int, seed: int = 0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._heads, self._head_width = heads, head_width
        self.project = dense(4 * heads * head_width, seed, use_bias=False)  # Q, K, V and R, side by side

    def call(self, vectors: tf.Tensor) -> tf.Tensor:
        fields = vectors.shape[1]
        projected = tf.reshape(self.project(vectors), [-1, fields, 4, self._heads, self._head_width])
        query, key, value, residual = tf.unstack(tf.transpose(projected, [2, 0, 3, 1, 4]))
        mixed = tf.nn.softmax(tf.matmul(query, key, transpose_b=True)) @ value + residual
        return tf.nn.relu(tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), [-1, fields, self._heads * self._head_width]))
