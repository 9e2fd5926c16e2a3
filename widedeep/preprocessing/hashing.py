"""From keys to the rows of a hashed table. Stored models and warm starts depend on every constant here."""

from typing import Any

import numpy as np
import tensorflow as tf

MISSING_KEY = 0x1AE16A3B2F904050
"""The key of a missing value of any type: the fingerprint of ""."""

# Odd 64-bit constants with well-spread bits (those of SplitMix64).
_STEP, _MIX = 0x9E3779B97F4A7C15, np.uint64(0xBF58476D1CE4E5B9).astype(np.int64)


def place_factors(order: int) -> np.ndarray:
    """What to multiply a combination's keys by. A factor per place keeps (a, b) and (b, a) apart."""
    return np.array([pow(_STEP, place + 1, 2**64) for place in range(order)], np.uint64).astype(np.int64)


def scramble(sums: tf.Tensor) -> tf.Tensor:
    """Sums of keys times their factors to evenly spread 63-bit keys."""
    for _ in range(2):
        sums = tf.bitwise.bitwise_xor(sums, tf.bitwise.right_shift(sums, np.int64(31))) * _MIX
    return tf.bitwise.bitwise_and(sums, np.int64(2**63 - 1))


def hashed_rows(keys: Any, buckets: Any) -> tf.Tensor:
    """Scales each key's top 33 bits to `buckets` (at most 2**30), which is much faster than a remainder."""
    scaled = tf.bitwise.right_shift(keys, np.int64(30)) * buckets
    return tf.cast(tf.bitwise.right_shift(scaled, np.int64(33)), tf.int32)
