"""The state of a training in progress, saved now and then so that a killed run resumes."""

import time
import zipfile
from collections.abc import Sequence

import numpy as np
import tensorflow as tf
from pydantic import BaseModel
from upath import UPath

from widedeep.folders import replacing
from widedeep.model.history import History


class Position(BaseModel):
    """How far a training has come."""

    history: History = History()
    window: int = 0
    """The next window of the epoch after the last one in `history`."""
    loss: float = 0.0
    rows: float = 0.0
    scale: float = 1.0
    """What plateaus have made of the deep tower's rates."""


class Checkpoint:
    def __init__(self, file: UPath | None, variables: Sequence[tf.Variable], every_seconds: float) -> None:
        self._file, self._variables, self._every = file, variables, every_seconds
        self._saved_at = time.monotonic()

    def save_if_due(self, position: Position, best_weights: Sequence[np.ndarray]) -> None:
        if self._file is None or time.monotonic() - self._saved_at < self._every:
            return
        with replacing(self._file) as draft, draft.open("wb") as stream, zipfile.ZipFile(stream, "w") as archive:
            arrays = [*(variable.numpy() for variable in self._variables), *best_weights]
            # On a full disk, NumPy 1's `savez` leaves its archive open, which later prints a traceback.
            for number, array in enumerate([np.array(position.model_dump_json()), *arrays]):
                with archive.open(f"arr_{number}.npy", "w", force_zip64=True) as member:
                    np.save(member, array)
        self._saved_at = time.monotonic()

    def restore(self) -> tuple[Position, list[np.ndarray]]:
        """Load the variables, and return the position and the best epoch's weights. Or the start, if none is whole."""
        if self._file is None or not self._file.exists():
            return Position(), []
        try:
            with self._file.open("rb") as stream, np.load(stream) as saved:
                position, *arrays = saved.values()
        except (zipfile.BadZipFile, ValueError, EOFError):
            return Position(), []
        if [array.shape for array in arrays[: len(self._variables)]] != [tuple(v.shape) for v in self._variables]:
            return Position(), []  # Saved under another sharding of the tables.
        for variable, array in zip(self._variables, arrays, strict=False):
            variable.assign(array)
        at = Position.model_validate_json(str(position))
        at.history.notes.append(f"Training resumed from a checkpoint in epoch {len(at.history.epochs) + 1}.")
        return at, arrays[len(self._variables) :]
