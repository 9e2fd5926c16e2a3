"""One table for many fields."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras as keras

from widedeep.preprocessing.layout import BAG, IDS

# Early on every gate would gain from growing, and the first to do so would drown the other fields.
MAX_LOG_GATE = 1.2


def _capped(log_gate: tf.Tensor) -> tf.Tensor:
    return tf.minimum(log_gate, MAX_LOG_GATE)


@keras.saving.register_keras_serializable("widedeep")
class FusedTable(keras.layers.Layer):
    """The tables of several fields, stacked, so that a step makes one lookup and one sparse update for all.

        output[r, f] = exp(log_gate[f]) * table[start[f] + id[r, f]]

    A bag's rows are summed or averaged. The gate scales a field's weights and so their step, which makes it that
    field's own strength of regularisation. `columns` lists (column of `ids`, first row) and `bags` (name, first row):

        FusedTable(rows=130, width=8, columns=[(0, 0), (2, 100)])({"ids": ids})  # [rows, 3] -> [rows, 2, 8]
    """

    def __init__(
        self,
        rows: int,
        width: int,
        columns: Sequence[tuple[int, int]] = (),
        bags: Sequence[tuple[str, int]] = (),
        average: bool = False,
        stddev: float = 0.0,
        seed: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(autocast=False, **kwargs)
        self._columns, self._starts = np.array(columns, np.int32).reshape(-1, 2).T
        self._bags, self._average = tuple((name, start) for name, start in bags), average
        initializer = keras.initializers.RandomNormal(stddev=stddev, seed=seed) if stddev else "zeros"
        self.table = self.add_weight("table", [rows, width], initializer=initializer)
        self.log_gate = self.add_weight(
            "log_gate", [len(columns) + len(bags), 1], initializer="zeros", constraint=_capped
        )

    def call(self, inputs: Mapping[str, Any]) -> tf.Tensor:
        parts = [self._pool(inputs[BAG + name], start)[:, None] for name, start in self._bags]
        if len(self._columns):
            ids = tf.gather(tf.cast(inputs[IDS], tf.int32), self._columns, axis=1)
            parts.insert(0, tf.nn.embedding_lookup(self.table, ids + self._starts))
        return tf.concat(parts, 1) * tf.exp(self.log_gate)

    def _pool(self, bag: tf.RaggedTensor, start: int) -> tf.Tensor:
        # Looking each distinct id up once gives the gradient a row per id, not per element.
        ids, places = tf.unique(tf.cast(bag.values, tf.int32) + start)
        vectors = tf.nn.embedding_lookup(self.table, ids)
        summed = tf.sparse.segment_sum(vectors, places, bag.value_rowids(), num_segments=bag.nrows())
        if not self._average:
            return summed
        return summed / tf.maximum(tf.cast(bag.row_lengths(), tf.float32), 1.0)[:, None]
