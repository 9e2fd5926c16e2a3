"""Hashed crosses, computed from tokens' keys and not from vocabulary rows, so that they outlive a vocabulary."""

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from widedeep.spec.features import Cross

# Odd 64-bit constants with well-spread bits (those of SplitMix64). Stored models depend on them.
_STEP, _MIX = 0x9E3779B97F4A7C15, np.uint64(0xBF58476D1CE4E5B9).astype(np.int64)


def cross_rows(keys: tf.Tensor, names: Sequence[str], crosses: Sequence[Cross]) -> tf.Tensor:
    """Keys [rows, features], in the order of `names`, to each cross's row of its table: [rows, crosses]."""
    order = max(len(cross.of) for cross in crosses)
    members, factors = np.zeros([len(crosses), order], np.int32), np.zeros([len(crosses), order], np.uint64)
    for row, cross in enumerate(crosses):
        for place, name in enumerate(cross.of):
            # A factor per place keeps (a, b) and (b, a) apart. Unused places keep a factor of zero.
            members[row, place], factors[row, place] = names.index(name), pow(_STEP, place + 1, 2**64)
    summed = tf.reduce_sum(tf.gather(keys, members, axis=1) * factors.astype(np.int64), -1)
    return _scramble(_scramble(summed)) % np.array([cross.buckets or 100_000 for cross in crosses])


def _scramble(keys: tf.Tensor) -> tf.Tensor:
    return tf.bitwise.bitwise_xor(keys, tf.bitwise.right_shift(keys, np.int64(31))) * _MIX
