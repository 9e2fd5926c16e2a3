"""The training loop, with early stopping."""

import math
import time
from collections.abc import Collection

import numpy as np
from upath import UPath

from widedeep import progress
from widedeep.data.examples import LABEL
from widedeep.errors import InputError
from widedeep.model.building import build_model, model_fields, require_room
from widedeep.model.checkpoint import Checkpoint, Position
from widedeep.model.feed import Feed
from widedeep.model.history import History
from widedeep.model.monitoring import idle_towers, measure_epoch
from widedeep.model.pretrained import read_pretrained, start_from_pretrained
from widedeep.model.stepping import Stepper
from widedeep.model.stored import Stored
from widedeep.model.warm_start import warm_start
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.layout import Layout
from widedeep.spec import Spec

# Short epochs are noisy, so by default training waits this many steps for a better one.
PATIENCE_STEPS, MAX_PATIENCE = 300, 3
MIN_STEPS = 100
"""On small data the default batch shrinks, to give an epoch this many steps."""


def train(
    spec: Spec,
    examples: UPath,
    layout: Layout,
    without: Collection[str] = (),
    *,
    transform: UPath | None = None,
    previous: Stored | None = None,
    checkpoint: UPath | None = None,
) -> tuple[WideDeep, History]:
    """Fit a model on transformed examples, and give it the weights of the epoch that did best on held-out rows.

    `transform` names the tables' rows, which pretrained vectors and a warm start from `previous` need.
    """
    started = time.perf_counter()
    vectors = read_pretrained(spec)
    dims = {name: table.width for name, table in vectors.items()}
    require_room(model_fields(spec, layout, without, dims), len(spec.label.classes or [None]))
    feed = Feed(spec, examples, layout)
    model = build_model(spec, layout, without, dims)
    model.compile(spec.train)
    model.bias.assign(_base_logits(feed.held_out[LABEL], model.classes))
    history = History()
    if transform:
        history.notes += start_from_pretrained(model, vectors, transform, spec.data.missing)
    if transform and previous:
        history.notes += warm_start(model, spec, layout, transform, previous)
    model.optimizers.adopt(model.parts())

    saved = Checkpoint(checkpoint, model.variables + model.optimizers.variables, spec.train.checkpoint_seconds)
    history, rows = _fit(spec, model, feed, saved, history, rows_are_new=previous is None)
    saved.discard()
    history.rows_per_second = round(rows / (time.perf_counter() - started))
    history.warnings += idle_towers(history.best)
    if spec.train.mixed_precision:
        trained, model = model, type(model).from_config(model.get_config())
        model.make_weights()
        model.set_weights(trained.get_weights())
    return model, history


def _fit(
    spec: Spec, model: WideDeep, feed: Feed, saved: Checkpoint, history: History, rows_are_new: bool
) -> tuple[History, float]:
    """Returns the history, and how many rows this call trained on."""
    settings = spec.train
    batch_size = settings.batch_size or int(np.clip(feed.rows // MIN_STEPS, 32, 1024))
    patience = settings.patience or min(MAX_PATIENCE, math.ceil(PATIENCE_STEPS * batch_size / feed.rows))
    stepper, trained = Stepper(model, feed, batch_size), 0.0
    at, best_weights = Position(history=history), []
    if restored := saved.restore():
        at, best_weights = restored
        history = at.history
        history.notes.append(f"Training resumed from a checkpoint in epoch {len(history.epochs) + 1}.")

    while (epoch := len(history.epochs)) < settings.epochs and epoch - history.best_epoch < patience:
        model.optimizers.gate_scale.assign(float(epoch == 0 and rows_are_new))
        for loss, rows in stepper.epoch(epoch, at.window, at.scale):
            _require_finite(loss, epoch)
            at.window, at.loss, at.rows, trained = at.window + 1, at.loss + loss, at.rows + rows, trained + rows
            progress.listener().advanced(at.window, feed.windows, f"epoch {epoch + 1}")
            saved.save_if_due(at, best_weights)
        history.epochs.append(measure_epoch(model, at.loss / max(at.rows, 1), feed.sample, feed.held_out))
        _require_finite(history.epochs[-1].held_out_loss, epoch)
        gained = epoch == 0 or history.epochs[-1].held_out_loss < history.best.held_out_loss
        if gained:
            history.best_epoch, best_weights = epoch + 1, model.get_weights() if epoch + 1 < settings.epochs else []
        at = Position(history=history, scale=at.scale * (1 if gained else settings.plateau))
    if history.best_epoch < len(history.epochs):
        model.set_weights(best_weights)
    return history, trained


def _base_logits(labels: np.ndarray, classes: int | None) -> np.ndarray:
    """The logits of a model that knows only how common each class is."""
    counts = np.log(np.bincount(labels, minlength=classes or 2) + 1.0)
    return counts - counts.mean() if classes else np.diff(counts)


def _require_finite(loss: float, epoch: int) -> None:
    if not math.isfinite(loss):
        raise InputError(
            f"The loss turned {loss} in epoch {epoch + 1}, so training was stopped. "
            "Lower the learning rates under train, set train.clip_norm, or check for extreme weights."
        )
