"""The loop over epochs, with early stopping."""

import math
from collections.abc import Callable

import numpy as np
from upath import UPath

from widedeep import progress
from widedeep.errors import InputError
from widedeep.model.checkpoint import Checkpoint, Position
from widedeep.model.feed import Feed
from widedeep.model.history import History
from widedeep.model.monitoring import measure_epoch
from widedeep.model.stepping import Stepper
from widedeep.model.wide_deep import WideDeep
from widedeep.spec.train import Train

MIN_STEPS = 200
"""On small data the default batch shrinks, to give an epoch this many steps."""
# Short epochs are noisy, so by default training waits this many rows for a better one.
PATIENCE_ROWS, MAX_PATIENCE = 60_000, 8
GATE_TRAVEL = 0.7
"""The gates' rate times the root of an epoch's steps: about how far noise alone moves a gate's logarithm."""


def fit(
    model: WideDeep,
    settings: Train,
    feed: Feed,
    checkpoint: UPath | None,
    rows_are_new: bool,
    make_stepper: Callable[[WideDeep, Feed, int], Stepper] = Stepper,
) -> tuple[History, float]:
    """Train a compiled model and leave it with its best epoch's weights. Also returns the rows trained on."""
    batch_size = settings.batch_size or int(np.clip(feed.rows // MIN_STEPS, 32, 1024))
    patience = settings.patience or min(MAX_PATIENCE, math.ceil(PATIENCE_ROWS / feed.rows))
    gate_rate = GATE_TRAVEL / math.sqrt(max(MIN_STEPS, feed.rows / batch_size))
    # What an earlier model or a file of vectors knew of a rare id could not be learnt again.
    has_knowledge = not rows_are_new or any(field.pretrained for field in model.fields)
    decays = any(field.paired for field in model.fields) and not has_knowledge
    model.optimizers.adopt(model.parts())
    saved = Checkpoint(checkpoint, model.variables + model.optimizers.variables, settings.checkpoint_seconds)
    at, best_weights = saved.restore()
    history, stepper, trained = at.history, make_stepper(model, feed, batch_size), 0.0

    while (epoch := len(history.epochs)) < settings.epochs and epoch - history.best_epoch < patience:
        model.optimizers.gate_rate.assign(gate_rate if epoch == 0 and rows_are_new else 0)
        if decays and epoch > 0 and at.window == 0:
            model.optimizers.decay(model.parts())
        for loss, rows in stepper.epoch(epoch, at.window, at.scale):
            _require_finite(loss, epoch)
            at.window, at.loss, at.rows, trained = at.window + 1, at.loss + loss, at.rows + rows, trained + rows
            saved.save_if_due(at, best_weights)
            progress.listener().advanced(at.window, feed.windows, f"epoch {epoch + 1}")
        history.epochs.append(measure_epoch(model, at.loss / max(at.rows, 1), feed.sample, feed.held_out))
        _require_finite(history.epochs[-1].held_out_loss, epoch)
        gained = epoch == 0 or history.epochs[-1].held_out_loss < history.best.held_out_loss
        if gained:
            history.best_epoch, best_weights = epoch + 1, model.get_weights() if epoch + 1 < settings.epochs else []
        at = Position(history=history, scale=at.scale * (1 if gained else settings.plateau))
    if history.best_epoch < len(history.epochs):
        model.set_weights(best_weights)
    return history, trained


def _require_finite(loss: float, epoch: int) -> None:
    if not math.isfinite(loss):
        raise InputError(
            f"The loss turned {loss} in epoch {epoch + 1}, so training was stopped. "
            "Lower the learning rates under train, set train.clip_norm, or check for extreme weights."
        )
