"""Vocabularies: building them from counts, and looking tokens up in all of them at once."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import tensorflow as tf
from tensorflow_transform.analyzers import sanitized_vocab_filename

from widedeep.data.summaries import TokenCounts
from widedeep.preprocessing.tensors import string_tensor
from widedeep.preprocessing.tokens import canonical, fingerprint


def build_vocabulary(counts: TokenCounts, min_count: int, missing: Sequence[str]) -> pa.Table:
    """The columns `token`, `count` and `key`, most frequent first. Entry `i` has row `i + 1`; row 0 is unknown."""
    raw = counts.table()
    tokens = canonical(string_tensor(raw["token"]), missing)
    keys, first, group = np.unique(fingerprint(tokens).numpy(), return_index=True, return_inverse=True)
    totals = np.bincount(group, raw["count"].to_numpy()).astype(np.int64)
    kept = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals >= min_count)]
    spelled = pa.array(tf.gather(tokens, first[kept]).numpy(), pa.binary()).cast(pa.string())
    return pa.table({"token": spelled, "count": totals[kept], "key": keys[kept]})


class VocabularyLookup(tf.Module):
    """Maps keys [rows, features] to each feature's row, with one table and so one op for all the features."""

    def __init__(self, vocabularies: Mapping[str, pa.Table], assets: Path) -> None:
        super().__init__()
        sizes = [len(vocabulary) for vocabulary in vocabularies.values()]
        self._starts = np.cumsum([0, *sizes[:-1]])
        # Flipping low bits by the feature's number keeps one token of two features apart.
        self._salts = np.arange(len(sizes))
        keys = [table["key"].to_numpy() ^ salt for salt, table in enumerate(vocabularies.values())]
        # TensorFlow refuses an empty file, and no fingerprint is negative.
        lines = pa.table({"key": np.concatenate([*keys, [-1]])})
        pyarrow.csv.write_csv(lines, assets / "keys.txt", pyarrow.csv.WriteOptions(include_header=False))
        index = tf.lookup.TextFileIndex
        self.table = tf.lookup.StaticHashTable(
            tf.lookup.TextFileInitializer(
                str(assets / "keys.txt"), tf.int64, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
            ),
            default_value=-1,
        )
        self.token_files = [_token_file(name, table["token"], assets) for name, table in vocabularies.items()]

    def __call__(self, keys: tf.Tensor) -> tf.Tensor:
        lines = self.table.lookup(tf.bitwise.bitwise_xor(keys, self._salts))
        return tf.maximum(lines - (self._starts - 1), 0)


def _token_file(name: str, tokens: pa.ChunkedArray, assets: Path) -> tf.saved_model.Asset:
    """The file that `TFTransformOutput.vocabulary_by_name` reads: a token a line, its line breaks escaped."""
    for character, escape in (("\\", "\\\\"), ("\n", "\\n"), ("\r", "\\r")):
        tokens = pc.replace_substring(tokens, character, escape)
    file = assets / (sanitized_vocab_filename(name)[:100] or "vocabulary")
    while file.exists():
        file = file.with_name(f"{file.name}_")
    file.write_bytes("".join(f"{token}\n" for token in tokens.to_numpy()).encode())
    return tf.saved_model.Asset(str(file))
