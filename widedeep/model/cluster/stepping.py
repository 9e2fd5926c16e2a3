"""Runs the steps of an epoch on a cluster's workers."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from upath import UPath

from widedeep.data.examples import LABEL
from widedeep.engine import Engine
from widedeep.model.feed import Feed
from widedeep.model.scoring import model_inputs
from widedeep.model.stepping import Stepper, train_on_window, window_rates, window_signature
from widedeep.model.wide_deep import WideDeep


class ClusterStepper(Stepper):
    """Each free worker takes the next window, reads it from disk itself, and updates the parameter servers.

    TensorFlow cannot read Parquet, so the windows are first written as tensors. The coordinator gives the window
    of a worker that dies to another.
    """

    def __init__(self, strategy: Any, folder: UPath, model: WideDeep, feed: Feed, batch_size: int) -> None:
        self._feed, self._folder = feed, folder
        self._coordinator = tf.distribute.coordinator.ClusterCoordinator(strategy)
        folder.mkdir(parents=True, exist_ok=True)
        Engine().map_reduce("Windows", partial(_write_window, feed, folder), range(feed.windows))
        signature = window_signature(feed.held_out)

        def train(file: tf.Tensor, rates: tf.Tensor) -> tf.Tensor:
            return train_on_window(model, _read_window(file, signature), batch_size, rates, strategy)

        self._train = tf.function(
            train, input_signature=[tf.TensorSpec([], tf.string), tf.TensorSpec([2])], autograph=False
        )

    def epoch(self, epoch: int, first: int, scale: float) -> Iterator[tuple[float, float]]:
        count = self._feed.windows
        files = [str(self._folder / str(index)) for index in np.random.default_rng(epoch).permutation(count)]
        pending = [
            self._coordinator.schedule(self._train, (files[number], window_rates(number, count, scale)))
            for number in range(first, count)
        ]
        for outcome in pending:
            yield outcome.fetch().tolist()


def _write_window(feed: Feed, folder: UPath, number: int) -> None:
    tensors = tf.nest.flatten(model_inputs(feed.window(0, number)), expand_composites=True)
    (folder / str(number)).write_bytes(tf.io.serialize_tensor([tf.io.serialize_tensor(t) for t in tensors]).numpy())


def _read_window(file: tf.Tensor, signature: dict[str, Any]) -> dict[str, Any]:
    serialized = tf.io.parse_tensor(tf.io.read_file(file), tf.string)
    specs = enumerate(tf.nest.flatten(signature, expand_composites=True))
    tensors = [tf.ensure_shape(tf.io.parse_tensor(serialized[at], spec.dtype), spec.shape) for at, spec in specs]
    window = tf.nest.pack_sequence_as(signature, tensors, expand_composites=True)
    order = tf.random.shuffle(tf.range(tf.shape(window[LABEL])[0]))
    return {key: tf.gather(values, order) for key, values in window.items()}
