"""A token's identity. Analysis runs these same ops on each distinct value."""

from collections.abc import Sequence

import tensorflow as tf


def canonical(tokens: tf.Tensor, missing: Sequence[str]) -> tf.Tensor:
    """Each `missing` spelling becomes "", and digits lose the `.0` that pandas gives them."""
    if missing:
        tokens = tf.where(tf.reduce_any(tf.equal(tokens[..., None], list(missing)), -1), "", tokens)
    # The regular expression is the slow op, so it sees only the tokens that end in ".0".
    tails = tf.strings.substr(tokens, tf.maximum(tf.strings.length(tokens) - 2, 0), tf.fill(tf.shape(tokens), 2))
    suspects = tf.where(tf.equal(tails, ".0"))
    mended = tf.strings.regex_replace(tf.gather_nd(tokens, suspects), r"^(-?[0-9]+)\.0$", r"\1")
    return tf.tensor_scatter_nd_update(tokens, suspects, mended)


def fingerprint(tokens: tf.Tensor) -> tf.Tensor:
    """A 63-bit key per token, the same on every machine and release. All later ops work on keys, not strings."""
    return tf.strings.to_hash_bucket_fast(tokens, 2**63 - 1)
