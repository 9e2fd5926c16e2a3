"""Runs the steps of an epoch in this process."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import tensorflow as tf

from widedeep.data.examples import LABEL, WEIGHT
from widedeep.model.feed import Feed
from widedeep.model.scoring import model_inputs
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.transformed import Rows

FINAL_RATE = 0.1
"""The deep tower's rates fall to this share through each epoch, so that each ends on settled weights."""


def train_on_window(
    model: WideDeep, window: dict[str, Any], batch_size: int, rates: tf.Tensor, strategy: Any = None
) -> tf.Tensor:
    """Graph code for all the steps of a window, with the deep rates going from `rates[0]` to `rates[1]`.

    Returns the summed loss and the number of rows.
    """
    rows = tf.shape(window[LABEL], tf.int64)[0]
    steps = (rows + batch_size - 1) // batch_size

    def step(number: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        start, stop = number * rows // steps, (number + 1) * rows // steps
        batch = {key: values[start:stop] for key, values in window.items()}
        model.optimizers.deep_scale.assign(rates[0] + (rates[1] - rates[0]) * tf.cast(number / steps, tf.float32))
        data = (batch, batch.pop(LABEL), batch.pop(WEIGHT, None))
        loss = (strategy.run(model.train_step, (data,)) if strategy else model.train_step(data))["loss"]
        return number + 1, total + loss * tf.cast(stop - start, tf.float32)

    _, loss = tf.while_loop(lambda number, _: number < steps, step, (tf.constant(0, tf.int64), 0.0))
    return tf.stack([loss, tf.cast(rows, tf.float32)])


def window_signature(sample: Rows) -> dict[str, Any]:
    return {
        key: tf.RaggedTensorSpec([None, None], values.dtype, 1)
        if isinstance(values, tf.RaggedTensor)
        else tf.TensorSpec([None, *values.shape[1:]], values.dtype)
        for key, values in model_inputs(sample).items()
    }


def window_rates(number: int, windows: int, scale: float) -> np.ndarray:
    return scale * (1 - (1 - FINAL_RATE) * np.array([number, number + 1], np.float32) / windows)


class Stepper:
    """One call into TensorFlow trains on a whole window, while a thread reads the next."""

    def __init__(self, model: WideDeep, feed: Feed, batch_size: int) -> None:
        self._feed = feed
        self._train = tf.function(
            lambda window, rates: train_on_window(model, window, batch_size, rates),
            input_signature=[window_signature(feed.held_out), tf.TensorSpec([2])],
            autograph=False,
        )

    def epoch(self, epoch: int, first: int, scale: float) -> Iterator[tuple[float, float]]:
        """Train on the epoch's windows from number `first`, and yield each one's summed loss and rows."""
        with ThreadPoolExecutor(1) as reader:
            upcoming = reader.submit(self._read, epoch, first)
            self._train.get_concrete_function()  # Traced while the first window is read.
            for number in range(first, self._feed.windows):
                window, upcoming = upcoming.result(), reader.submit(self._read, epoch, number + 1)
                yield self._train(window, window_rates(number, self._feed.windows, scale)).numpy().tolist()

    def _read(self, epoch: int, number: int) -> dict[str, Any] | None:
        return model_inputs(self._feed.window(epoch, number)) if number < self._feed.windows else None
