"""The loss, and one step down it."""

import math
from typing import TYPE_CHECKING

import tensorflow as tf

if TYPE_CHECKING:
    from widedeep.model.wide_deep import Inputs, WideDeep


def descend(model: "WideDeep", inputs: "Inputs", labels: tf.Tensor, weights: tf.Tensor | None) -> tf.Tensor:
    """Update a compiled model on a batch, and return the batch's mean loss."""
    rows = tf.shape(labels)[0]
    batch = (inputs, tf.reshape(labels, [-1]), *([] if weights is None else [tf.reshape(weights, [-1])]))
    # Two independent halves keep two cores busier than two threads inside each small op do.
    halves = [slice(None)] if model.shape_config["batch_norm"] else [slice(rows // 2), slice(rows // 2, None)]
    parts, count = model.parts(), tf.cast(rows, tf.float32)
    with tf.GradientTape() as tape:
        # Summed, not averaged: on a batch's mean, FTRL and Adagrad barely move a rare id.
        loss = tf.add_n([_summed_loss(model, *tf.nest.map_structure(lambda x, s=half: x[s], batch)) for half in halves])
        if l2 := model.optimizers.settings.deep.l2:
            loss += l2 * count * sum(tf.reduce_sum(tf.square(w)) for w in parts["deep"] if w.shape.rank > 1)
    model.optimizers.apply(tape.gradient(loss, parts), parts, count)
    return loss / count


def _summed_loss(model: "WideDeep", inputs: "Inputs", labels: tf.Tensor, weights: tf.Tensor | None = None) -> tf.Tensor:
    settings = model.optimizers.settings
    logits, _, looked_up = model.forward(inputs, training=True)
    if model.classes:
        losses = tf.nn.sparse_softmax_cross_entropy_with_logits(tf.cast(labels, tf.int32), logits)
    else:
        # Dropping negatives raises the odds by a known factor. Adding it here keeps it out of the weights.
        logits = tf.reshape(logits, [-1]) - math.log(settings.negative_rate)
        losses = tf.nn.softplus(logits) - logits * tf.cast(labels, tf.float32)
    loss = tf.reduce_sum(losses if weights is None else losses * tf.cast(weights, tf.float32))
    for part, tensors in looked_up.items():
        if l2 := getattr(settings, part).l2:
            loss += l2 * sum(tf.reduce_sum(tf.square(tensor)) for tensor in tensors)
    return loss
