"""The training loop, with early stopping."""

import time
from collections.abc import Callable

import numpy as np
import tensorflow as tf
from upath import UPath

from widedeep import progress
from widedeep.data.examples import LABEL
from widedeep.model.building import build_model
from widedeep.model.feed import Feed
from widedeep.model.history import Epoch, History
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.layout import Layout
from widedeep.preprocessing.transformed import Rows
from widedeep.spec import Spec

# Short epochs are noisy, so training waits at least this many steps for a better one.
PATIENCE_STEPS = 300


def train(spec: Spec, examples: UPath, layout: Layout) -> tuple[WideDeep, History]:
    """Fit a model on transformed examples, and give it the weights of the epoch that did best on held-out rows."""
    started = time.perf_counter()
    feed = Feed(examples, layout, spec.train.seed)
    batch_size = spec.train.batch_size or int(np.clip(feed.rows // 100, 32, 1024))
    labels = feed.held_out[LABEL]
    model = build_model(spec, layout, positive_rate=(labels.sum() + 1) / (len(labels) + 2))
    train_on = _window_trainer(model, feed.held_out, batch_size)
    held_out_loss = tf.function(lambda rows: _mean_loss(model, rows), autograph=False)

    epochs: list[Epoch] = []
    best, best_weights = 0, None
    for epoch in range(spec.train.epochs):
        done, loss = 0, 0.0
        for window in feed.windows(epoch):
            progress.listener().advanced(done, feed.rows, f"epoch {epoch + 1}")
            loss += float(train_on(window))
            done += len(window[LABEL])
        epochs.append(Epoch(train_loss=loss / done, held_out_loss=float(held_out_loss(feed.held_out))))
        if epoch == 0 or epochs[epoch].held_out_loss < epochs[best].held_out_loss:
            best, best_weights = epoch, model.get_weights() if epoch + 1 < spec.train.epochs else None
        elif (epoch - best) * feed.rows >= PATIENCE_STEPS * batch_size:
            break
    if best_weights:
        model.set_weights(best_weights)
    speed = round(len(epochs) * feed.rows / (time.perf_counter() - started))
    return model, History(epochs=epochs, best_epoch=best + 1, rows_per_second=speed)


def _window_trainer(model: WideDeep, sample: Rows, batch_size: int) -> Callable[[Rows], tf.Tensor]:
    """A function that trains on a whole window in one call, and returns its summed loss."""

    def train_on(window: dict[str, tf.Tensor]) -> tf.Tensor:
        def step(start: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            batch = {key: values[start : start + batch_size] for key, values in window.items()}
            labels = batch.pop(LABEL)
            loss = model.train_step((batch, labels))["loss"]
            return start + batch_size, total + loss * tf.cast(tf.shape(labels)[0], tf.float32)

        rows = tf.shape(window[LABEL])[0]
        return tf.while_loop(lambda start, _: start < rows, step, (0, 0.0))[1]

    signature = {key: tf.TensorSpec([None, *values.shape[1:]], values.dtype) for key, values in sample.items()}
    return tf.function(train_on, input_signature=[signature], autograph=False)


def _mean_loss(model: WideDeep, rows: dict[str, tf.Tensor]) -> tf.Tensor:
    labels = tf.cast(rows[LABEL], tf.float32)
    return tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels, model.logits(rows)))
