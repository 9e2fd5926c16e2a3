"""Scores tables with an exported model."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
from upath import UPath

from widedeep.data.columns import feature_columns
from widedeep.preprocessing.batches import batches
from widedeep.preprocessing.tensors import index_table, raw_tensors
from widedeep.saved_models import Tensors, load_saved_model
from widedeep.serving_config.inputs import AS_SHOWN, SCORE, SERVING_DEFAULT, request_columns
from widedeep.serving_config.record import Record
from widedeep.spec.features import Position

# Enough to hide the cost of a call. Each value becomes a vector in the model.
BATCH_VALUES = 600_000
MAX_BATCH_ROWS = 24_000


class Scorer:
    """An exported model, as a server would call it. With `as_shown`, a model with a position reads the true one."""

    def __init__(self, model: UPath, as_shown: bool = False) -> None:
        self.spec = Record.load(model).spec
        self.columns = request_columns(self.spec, as_shown)
        self._model = load_saved_model(model)
        self._key = AS_SHOWN if as_shown and AS_SHOWN in self._model.signatures else SERVING_DEFAULT

    def __call__(self, table: pa.Table) -> np.ndarray:
        """A score per row, or one per row and class, of a table that has the typed `columns`."""
        serve = self._model.signatures[self._key]
        parts = self._batches(table.select(list(self.columns)))
        return np.concatenate([serve(**raw_tensors(batch, self.columns))[SCORE].numpy() for batch in parts])

    def in_bulk(self, table: pa.Table, threads: int = 1) -> np.ndarray:
        """The same scores by the same ops, but sooner: the graph is given each distinct token of a batch once."""
        [function] = self._model.score_indexed.concrete_functions  # Spares each call the search for a matching trace.

        def score(batch: pa.Table) -> np.ndarray:
            return function(index_table(batch, self.spec)).numpy()

        parts = self._batches(self._with_positions(table))
        with ThreadPoolExecutor(threads) as pool:
            return np.concatenate(list((pool.map if threads > 1 else map)(score, parts)))

    def transformed(self, table: pa.Table) -> Tensors:
        """The inputs that the transform graph gives the model for these rows."""
        return self._model.transform.from_raw(raw_tensors(self._with_positions(table), feature_columns(self.spec)))

    def _with_positions(self, table: pa.Table) -> pa.Table:
        positions = self.spec.features_of(Position).items()
        held = {name: np.full(len(table), float(position.serve_as)) for name, position in positions}
        return pa.table(held | {name: table[name] for name in self.columns})

    def _batches(self, table: pa.Table) -> list[pa.Table]:
        return batches(table, self.spec, BATCH_VALUES, BATCH_VALUES // MAX_BATCH_ROWS)
