"""What is measured after each epoch, and what TensorBoard is shown."""

import time
from typing import Any

import numpy as np
import tensorflow as tf
from upath import UPath

from widedeep.data.examples import LABEL, WEIGHT, Shard, shards
from widedeep.model.history import Epoch, History
from widedeep.model.scoring import score_rows, tower_logits
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.layout import Layout
from widedeep.preprocessing.transformed import Rows, read_rows
from widedeep.ranking import auc
from widedeep.records import write_records

REFERENCE_ROWS = 2000
IDLE_SPREAD = 0.005
"""A tower whose logits vary less than this moves no score by more than about 1%."""


def measure_epoch(model: WideDeep, train_loss: float, trained_on: Rows, held_out: Rows) -> Epoch:
    towers, labels = tower_logits(model, held_out), held_out[LABEL]
    logits = sum(towers.values())
    both = logits if model.classes else np.stack([np.zeros_like(logits), logits], 1)
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, both).numpy()
    present = {"wide": model.wide is not None, "deep": model.has_deep_tower}
    weights = held_out.get(WEIGHT)
    return Epoch(
        train_loss=train_loss,
        train_auc=auc(trained_on[LABEL], score_rows(model, trained_on), trained_on.get(WEIGHT)),
        held_out_loss=np.average(losses, weights=weights if weights is not None and weights.any() else None),
        held_out_auc=auc(labels, model.probabilities(logits).numpy(), weights),
        towers={tower: float(towers[tower].std(0).mean()) for tower in present if present[tower]},
    )


def idle_towers(epoch: Epoch) -> list[str]:
    return [
        f"The {tower} tower has learnt nothing: its logits vary by {spread:.4f}. Check its features and learning rate."
        for tower, spread in epoch.towers.items()
        if spread < IDLE_SPREAD
    ]


def write_tensorboard(history: History, model_run: UPath) -> None:
    """An event file, written directly: `tf.summary` needs the TensorBoard package, which TFX 1.21 does not bring."""
    events = [tf.compat.v1.Event(wall_time=time.time(), file_version="brain.Event:2")]
    for number, epoch in enumerate(history.epochs, 1):
        figures = epoch.model_dump(exclude={"towers"}, exclude_none=True)
        figures |= {f"logit_spread/{tower}": spread for tower, spread in epoch.towers.items()}
        values = [{"tag": tag, "simple_value": value} for tag, value in figures.items()]
        events.append(tf.compat.v1.Event(wall_time=time.time(), step=number, summary={"value": values}))
    write_records(model_run / "events.out.tfevents.0.widedeep", events)


def reference_scores(model: WideDeep, examples: UPath, layout: Layout) -> list[Any]:
    """The scores of the first eval rows by training's own path."""
    file, start, stop = shards(examples, "eval")[0].spans[0]
    first = Shard(0, ((file, start, min(stop, start + REFERENCE_ROWS)),))
    return score_rows(model, read_rows(first, layout, False)).tolist()
