"""Vocabularies: choosing their tokens, and looking tokens up in all of them at once."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import tensorflow as tf
from tensorflow_transform.analyzers import sanitized_vocab_filename

from widedeep.data.summaries import most_frequent
from widedeep.preprocessing.tensors import string_tensor
from widedeep.preprocessing.tokens import fingerprint


def ranked_tokens(counts: pa.Table, min_count: int, limit: int) -> pa.Table:
    """The columns `name`, `count` and `key` of at most `limit` tokens, the most frequent first."""
    kept = most_frequent(counts.filter(counts["count"].to_numpy() >= min_count), limit)
    keys = fingerprint(string_tensor(kept["token"])).numpy()
    order = np.argsort(keys)
    order = order[np.argsort(-kept["count"].to_numpy()[order], kind="stable")]
    return pa.table({"name": kept["token"], "count": kept["count"], "key": keys}).take(order)


class VocabularyLookup(tf.Module):
    """One table, and so one op, for every vocabulary. Each has the columns `name` and `key`, from its row 1 on."""

    def __init__(self, vocabularies: Mapping[str, pa.Table], numbers: Mapping[str, int], assets: Path) -> None:
        super().__init__()
        # Flipping low bits by the vocabulary's number keeps one token of two features apart.
        keys = [table["key"].to_numpy() ^ numbers[name] for name, table in vocabularies.items()]
        rows = [np.arange(1, len(table) + 1) for table in vocabularies.values()]
        # TensorFlow refuses an empty file, and no fingerprint is negative.
        lines = pa.table({"key": np.concatenate([*keys, [-1]]), "row": np.concatenate([*rows, [0]])})
        pyarrow.csv.write_csv(lines, assets / "keys.csv", pyarrow.csv.WriteOptions(include_header=False))
        self.table = tf.lookup.StaticHashTable(
            tf.lookup.TextFileInitializer(str(assets / "keys.csv"), tf.int64, 0, tf.int32, 1, delimiter=","), 0
        )
        self.token_files = [_token_file(name, table["name"], assets) for name, table in vocabularies.items()]

    def __call__(self, keys: tf.Tensor, numbers: tf.Tensor) -> tf.Tensor:
        """Each key's row in the vocabulary of that number; 0 if it has none."""
        return self.table.lookup(tf.bitwise.bitwise_xor(keys, numbers))


def _token_file(name: str, tokens: pa.ChunkedArray, assets: Path) -> tf.saved_model.Asset:
    """The file that `TFTransformOutput.vocabulary_by_name` reads: a token a line, its line breaks escaped."""
    for character, escape in (("\\", "\\\\"), ("\n", "\\n"), ("\r", "\\r")):
        tokens = pc.replace_substring(tokens, character, escape)
    lines = pc.binary_join_element_wise(tokens, "", "\n").combine_chunks()
    file = assets / (sanitized_vocab_filename(name)[:100] or "vocabulary")
    while file.exists():
        file = file.with_name(f"{file.name}_")
    file.write_bytes(pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "")[0].as_py().encode())
    return tf.saved_model.Asset(str(file))
