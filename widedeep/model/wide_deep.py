"""The Wide & Deep model."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf
import tf_keras as keras

from widedeep.model.fields import Field
from widedeep.model.fused_table import FusedTable
from widedeep.preprocessing.layout import IDS, NUMBERS


class WideDeep(keras.Model):
    """A linear model and an MLP over embeddings, trained jointly (Cheng et al., 2016).

        logit = bias + sum of each wide field's weight + MLP(embeddings, numbers)

    Its input is `{"ids": int32 [rows, fields], "numbers": float32 [rows, numbers]}` and its output a probability:

        model = WideDeep([Field("user", 1000, dim=8), Field("city × genre", 5000)], hidden=[64, 32])
        model.compile()
        model.fit({"ids": ids}, clicks)

    With `hidden=None` there is no deep tower.
    """

    def __init__(
        self, fields: Sequence[Field], hidden: Sequence[int] | None, bias: float = 0.0, seed: int = 0, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.bias = self.add_weight("bias", [], initializer=keras.initializers.Constant(bias))
        wide = {column: field.size for column, field in enumerate(fields) if field.wide}
        self.wide = FusedTable(wide, 1) if wide else None
        self.embeddings = [
            FusedTable(
                {column: field.size for column, field in enumerate(fields) if field.dim == dim},
                dim,
                keras.initializers.RandomNormal(stddev=0.01, seed=seed + dim),
            )
            for dim in sorted({field.dim for field in fields} - {0})
        ]
        layers = [] if hidden is None else [*((units, "relu") for units in hidden), (1, None)]
        self.mlp = [
            keras.layers.Dense(units, activation, kernel_initializer=keras.initializers.GlorotUniform(seed + depth))
            for depth, (units, activation) in enumerate(layers)
        ]

    def call(self, inputs: Mapping[str, tf.Tensor]) -> tf.Tensor:
        return tf.sigmoid(self.logits(inputs))

    def logits(self, inputs: Mapping[str, tf.Tensor]) -> tf.Tensor:
        ids, logits = tf.cast(inputs[IDS], tf.int32), self.bias
        if self.wide:
            logits = logits + tf.reduce_sum(self.wide(ids), [1, 2])
        if self.mlp:
            vectors = [table(ids) for table in self.embeddings]
            flat = [tf.reshape(part, [-1, part.shape[1] * part.shape[2]]) for part in vectors]
            hidden = tf.concat(flat + ([inputs[NUMBERS]] if NUMBERS in inputs else []), 1)
            for layer in self.mlp:
                hidden = layer(hidden)
            logits = logits + tf.reshape(hidden, [-1])
        return logits

    def compile(self, **kwargs: Any) -> None:
        """Gives each variable one optimizer. The legacy ones touch only the rows that a batch looked up."""
        optimizers = keras.optimizers.legacy
        self.wide_optimizer = optimizers.Ftrl(0.1)
        self.embedding_optimizer = optimizers.Adagrad(0.05)
        super().compile(optimizers.Adam(1e-3), **kwargs)

    def train_step(self, data: tuple[Any, tf.Tensor]) -> dict[str, tf.Tensor]:
        inputs, labels = data
        rows = tf.shape(labels)[0]
        with tf.GradientTape() as tape:
            # Two independent halves keep two cores busier than two threads inside each small op do.
            halves = [
                tf.nest.map_structure(lambda tensor, half=half: tensor[half], (inputs, labels))
                for half in (slice(rows // 2), slice(rows // 2, None))
            ]
            # Summed, not averaged: on a batch's mean, FTRL and Adagrad barely move a rare id.
            loss = tf.add_n([self._summed_loss(*half) for half in halves])
        sparse = [self.wide.trainable_variables if self.wide else [], [table.table for table in self.embeddings]]
        dense = [self.bias, *(variable for layer in self.mlp for variable in layer.trainable_variables)]
        groups = [*sparse, dense]
        optimizers = [self.wide_optimizer, self.embedding_optimizer, self.optimizer]
        for optimizer, gradients, variables in zip(optimizers, tape.gradient(loss, groups), groups, strict=True):
            if variables:
                optimizer.apply_gradients(zip(gradients, variables, strict=True))
        return {"loss": loss / tf.cast(rows, tf.float32)}

    def _summed_loss(self, inputs: Mapping[str, tf.Tensor], labels: tf.Tensor) -> tf.Tensor:
        logits = self.logits(inputs)
        return tf.reduce_sum(tf.nn.softplus(logits) - logits * tf.cast(labels, tf.float32))
