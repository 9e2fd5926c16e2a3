"""Scores tables with an exported model."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import tensorflow as tf
from upath import UPath

from widedeep.preprocessing.tensors import raw_tensors
from widedeep.saved_models import Tensors, load_saved_model
from widedeep.serving_config.inputs import AS_SHOWN, SCORE, SERVING_DEFAULT, request_columns
from widedeep.serving_config.record import Record
from widedeep.spec.features import Position

# Small enough for the MLP's activations to stay in the processor's cache.
BATCH_ROWS = 4096


class Scorer:
    """An exported model, as a server would call it. With `as_shown`, a model with a position reads the true one."""

    def __init__(self, model: UPath, as_shown: bool = False) -> None:
        self.spec = Record.load(model).spec
        self.columns = request_columns(self.spec, as_shown)
        self._model = load_saved_model(model)
        self._key = AS_SHOWN if as_shown and AS_SHOWN in self._model.signatures else SERVING_DEFAULT

    def transformed(self, table: pa.Table) -> Tensors:
        """The inputs that the transform graph gives the model for these rows."""
        positions = self.spec.features_of(Position).items()
        held = {name: tf.fill([len(table)], float(position.serve_as)) for name, position in positions}
        return self._model.transform.transform_fn(held | raw_tensors(table, self.columns))

    def __call__(self, table: pa.Table, threads: int = 1) -> np.ndarray:
        """A score per row, or one per row and class, of a table that has the typed `columns`."""
        batches = [table.slice(start, BATCH_ROWS) for start in range(0, max(len(table), 1), BATCH_ROWS)]
        if threads == 1 or len(batches) == 1:
            return np.concatenate([self._score(batch) for batch in batches])
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list(pool.map(self._score, batches)))

    def _score(self, batch: pa.Table) -> np.ndarray:
        return self._model.signatures[self._key](**raw_tensors(batch, self.columns))[SCORE].numpy()
