"""Tokens as numbers, so that what comes back from a worker is small however long the IDs are."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from widedeep.data import key_counts
from widedeep.data.tokens import canonical_tokens
from widedeep.preprocessing.tensors import string_tensor
from widedeep.preprocessing.tokens import fingerprint

EMPTY = -1


def tokens_of(column: pa.ChunkedArray, missing: Sequence[str]) -> pa.Array:
    """Each row's value, spelled as the model knows it."""
    return canonical_tokens(column.cast(pa.string()).combine_chunks(), missing)


def keys_of(tokens: pa.Array) -> np.ndarray:
    """A 63-bit key per token, and `EMPTY` for the missing value."""
    strings = string_tensor(pa.chunked_array([tokens]))
    return np.where((strings == "").numpy(), EMPTY, fingerprint(strings).numpy())


def find(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The place of each key in the sorted `known`, or its length for a key that is not in it."""
    return np.where(*key_counts.find(keys, known), len(known))
