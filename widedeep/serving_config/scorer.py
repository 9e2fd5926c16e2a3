"""Scores tables with an exported model."""

import numpy as np
import pyarrow as pa
from upath import UPath

from widedeep.data.columns import feature_columns
from widedeep.preprocessing.tensors import raw_tensors
from widedeep.saved_models import load_saved_model
from widedeep.serving_config.record import Record
from widedeep.serving_config.signatures import SCORE

# Small enough for the MLP's activations to stay in the processor's cache.
BATCH_ROWS = 4096


class Scorer:
    """An exported model, as a server would call it."""

    def __init__(self, model: UPath, as_shown: bool = False) -> None:
        self.spec = Record.load(model).spec
        self.columns = feature_columns(self.spec)
        self._model = load_saved_model(model)

    def __call__(self, table: pa.Table) -> np.ndarray:
        """A score per row of a table that has the typed `columns`."""
        serve = self._model.signatures["serving_default"]
        batches = (table.slice(start, BATCH_ROWS) for start in range(0, max(len(table), 1), BATCH_ROWS))
        return np.concatenate([serve(**raw_tensors(batch, self.columns))[SCORE].numpy() for batch in batches])
