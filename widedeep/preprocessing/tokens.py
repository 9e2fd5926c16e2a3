"""A token's identity, as graph ops."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from widedeep.data.texts import BOOLEAN_SPELLINGS, DIGITS_AS_FLOAT
from widedeep.data.tokens import missing_tokens


def fingerprint(tokens: Any) -> tf.Tensor:
    """A 63-bit key per token, the same on every machine and release. All later ops work on keys, not strings."""
    return tf.strings.to_hash_bucket_fast(tokens, 2**63 - 1)


def token_keys(tokens: tf.Tensor, missing: Sequence[str]) -> tf.Tensor:
    """For raw tokens [tokens], the fingerprint of what `canonical_tokens` makes of each."""
    # The regular expression is the slow op, so it sees only the tokens that end in ".0".
    tails = tf.strings.substr(tokens, tf.maximum(tf.strings.length(tokens) - 2, 0), tf.fill(tf.shape(tokens), 2))
    suspects = tf.where(tf.equal(tails, ".0"))
    mended = tf.strings.regex_replace(tf.gather_nd(tokens, suspects), DIGITS_AS_FLOAT, r"\1")
    keys = tf.tensor_scatter_nd_update(fingerprint(tokens), suspects, fingerprint(mended))
    # The other rules swap whole tokens, which is cheaper on their keys.
    aliases, meanings = _aliases(missing)
    nearest = tf.reshape(tf.raw_ops.LowerBound(sorted_inputs=aliases[None, :-1], values=keys[None]), [-1])
    return tf.where(tf.equal(tf.gather(aliases, nearest), keys), tf.gather(meanings, nearest), keys)


def split_lists(cells: tf.Tensor, separator: str, missing: Sequence[str]) -> tuple[tf.Tensor, tf.Tensor]:
    """The elements of separated lists, without their padding, and the row that each is from."""
    if would_be_split := [spelling for spelling in missing if separator in spelling]:
        cells = tf.where(tf.reduce_any(tf.equal(cells[:, None], would_be_split), 1), "", cells)
    places, elements, _ = tf.raw_ops.StringSplitV2(input=cells, sep=separator)
    return tf.strings.strip(elements), tf.gather(places, 0, axis=1)


def _aliases(missing: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The keys of the tokens that stand for others, rising, and the keys of those others."""
    blanks = dict.fromkeys(missing_tokens(missing), "")
    swaps = blanks | {word: blanks.get(word.lower(), word.lower()) for word in BOOLEAN_SPELLINGS}
    with tf.init_scope():
        aliases, meanings = fingerprint([list(swaps), list(swaps.values())]).numpy()
    order = np.argsort(aliases)
    return aliases[order], meanings[order]
