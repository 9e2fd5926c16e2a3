"""One table for many fields."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras as keras


class FusedTable(keras.layers.Layer):
    """The tables of several fields, stacked, so that a step makes one lookup and one sparse update for all.

        output[r, f] = table[start[f] + ids[r, column[f]]]

    `sizes` maps each column of `ids` that it reads to that field's number of rows:

        FusedTable({0: 100, 2: 30}, width=8)(ids)  # [rows, 3] -> [rows, 2, 8]
    """

    def __init__(self, sizes: Mapping[int, int], width: int, initializer: Any = "zeros", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.columns = np.array(list(sizes), np.int32)
        self.starts = np.cumsum([0, *sizes.values()], dtype=np.int32)
        self.table = self.add_weight("table", [int(self.starts[-1]), width], initializer=initializer)

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.gather(self.table, tf.gather(ids, self.columns, axis=1) + self.starts[:-1])
