"""Runs a model on transformed rows."""

from typing import Any

import numpy as np
import pyarrow as pa
import tensorflow as tf

from widedeep.data.examples import LABEL
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.transformed import Rows

# Small enough for the MLP's activations to stay in the processor's cache.
BATCH_ROWS = 4096


def model_inputs(rows: Rows) -> dict[str, Any]:
    """The rows as tensors, bags as ragged ones."""
    return {
        key: _ragged(values) if isinstance(values, pa.Array) else tf.constant(values) for key, values in rows.items()
    }


def _ragged(bags: pa.ListArray) -> tf.RaggedTensor:
    offsets = bags.offsets.to_numpy().astype(np.int64)
    return tf.RaggedTensor.from_row_splits(bags.flatten().to_numpy(), offsets - offsets[0], validate=False)


def tower_logits(model: WideDeep, rows: Rows) -> dict[str, np.ndarray]:
    batches = [
        model.tower_logits(model_inputs({key: values[start : start + BATCH_ROWS] for key, values in rows.items()}))
        for start in range(0, len(rows[LABEL]), BATCH_ROWS)
    ]
    return {tower: np.concatenate([batch[tower] for batch in batches]) for tower in batches[0]}


def score_rows(model: WideDeep, rows: Rows) -> np.ndarray:
    """A probability a row, or one per class."""
    return model.probabilities(sum(tower_logits(model, rows).values())).numpy()
