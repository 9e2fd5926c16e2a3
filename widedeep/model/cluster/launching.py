"""Hands a training to the chief's own process. Joining a cluster changes TensorFlow's state for good."""

import pickle
import subprocess
import sys
import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np
from upath import UPath

from widedeep import progress
from widedeep.errors import InputError
from widedeep.folders import remove_folder
from widedeep.model.feed import Feed
from widedeep.model.history import History
from widedeep.model.wide_deep import WideDeep
from widedeep.spec.train import Train


@dataclass(frozen=True)
class Job:
    kind: type[WideDeep]
    config: dict[str, Any]
    weights: list[np.ndarray]
    settings: Train
    feed: Feed
    checkpoint: UPath | None
    rows_are_new: bool
    windows: UPath
    """A folder that the workers can read."""


def fit_on_cluster(
    model: WideDeep, settings: Train, feed: Feed, checkpoint: UPath | None, rows_are_new: bool, scratch: UPath
) -> tuple[History, float]:
    """As `fit`. The chief reads a `Job`, then writes tuples of progress and lastly a dict or an `InputError`."""
    windows = scratch / f"windows-{checkpoint.stem if checkpoint else uuid.uuid4().hex}"
    job = Job(type(model), model.get_config(), model.get_weights(), settings, feed, checkpoint, rows_are_new, windows)
    command = [sys.executable, "-m", "widedeep.model.cluster.chief"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as chief:
        assert chief.stdin and chief.stdout
        try:
            pickle.dump(job, chief.stdin)
            chief.stdin.flush()
            while isinstance(outcome := pickle.load(chief.stdout), tuple):
                progress.listener().advanced(*outcome)
        except (EOFError, BrokenPipeError):
            raise RuntimeError("Training on the cluster failed; the work folder's log has the cause.") from None
        finally:
            chief.kill()
            remove_folder(windows)
    if isinstance(outcome, InputError):
        raise outcome
    model.set_weights(_joined(outcome["weights"], model))
    return outcome["history"], outcome["rows"]


def _joined(shards: list[np.ndarray], model: WideDeep) -> list[np.ndarray]:
    """The model's weights, from a list in which each table is several consecutive shards."""
    remaining, weights = iter(shards), []
    for weight in model.weights:
        parts = [next(remaining)]
        while sum(map(len, parts)) < weight.shape[0]:
            parts.append(next(remaining))
        weights.append(np.concatenate(parts))
    return weights
