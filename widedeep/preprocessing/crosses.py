"""Hashed crosses, computed from values' keys and not from vocabulary rows, so that they outlive a vocabulary."""

from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

from widedeep.preprocessing.encoders.base import Bag
from widedeep.preprocessing.hashing import hashed_rows, place_factors, scramble
from widedeep.preprocessing.layout import IdField

MIN_BUCKETS, ROOMY_BUCKETS, MAX_DEFAULT_BUCKETS = 1 << 14, 1 << 20, 1 << 24


def default_buckets(combinations: int) -> int:
    """A size for at most so many keys: 32 rows a key while that is cheap, and else 4.

    It is a power of two, so that it seldom changes from one day's data to the next.
    """
    wanted = max(MIN_BUCKETS, min(32 * combinations, ROOMY_BUCKETS), 4 * combinations)
    return min(1 << (wanted - 1).bit_length(), MAX_DEFAULT_BUCKETS)


def cross_fields(keys: tf.Tensor, names: Sequence[str], crosses: Sequence[IdField]) -> tuple[tf.Tensor, tf.Tensor]:
    """From keys [fields, rows], in the order of `names`, the ids and keys [crosses, rows] of crosses without a list."""
    order = max(len(cross.members) for cross in crosses)
    members, factors = np.zeros([order, len(crosses)], np.int32), np.zeros([order, len(crosses), 1], np.int64)
    for number, cross in enumerate(crosses):
        used = len(cross.members)  # The other places keep a factor of zero.
        members[:used, number] = [names.index(member) for member in cross.members]
        factors[:used, number, 0] = place_factors(used)
    crossed = scramble(tf.reduce_sum(tf.gather(keys, members) * factors, 0))
    return hashed_rows(crossed, np.array([[cross.size] for cross in crosses])), crossed


def cross_bag(keys: tf.Tensor, names: Sequence[str], bags: Mapping[str, Bag], cross: IdField) -> tuple[Bag, tf.Tensor]:
    """A cross with lists: a key for each combination of their elements, and its members' keys [members, keys]."""
    first, *others = [member for member in cross.members if member in bags]
    members, rows, lengths = {first: bags[first].keys}, bags[first].rows, bags[first].lengths
    for name in others:
        bag = bags[name]
        starts, repeats = tf.gather(tf.cumsum(bag.lengths, exclusive=True), rows), tf.gather(bag.lengths, rows)
        pairs = tf.ragged.range(starts, starts + repeats)
        earlier = pairs.value_rowids()
        members = {member: tf.gather(values, earlier) for member, values in members.items()}
        members[name], rows, lengths = (
            tf.gather(bag.keys, pairs.values),
            tf.gather(rows, earlier),
            lengths * bag.lengths,
        )
    stacked = tf.stack(
        [
            members[name] if name in bags else tf.gather(tf.gather(keys, names.index(name)), rows)
            for name in cross.members
        ]
    )
    crossed = scramble(tf.reduce_sum(stacked * place_factors(len(cross.members))[:, None], 0))
    return Bag(hashed_rows(crossed, cross.size), crossed, rows, lengths), stacked
