"""Categorical and list features."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import tensorflow as tf

from widedeep.data.statistics.profile import Profile, TopTokens
from widedeep.data.summaries import sum_by_token
from widedeep.preprocessing.encoders.base import Bag, Encoded, Encoder, Table
from widedeep.preprocessing.hashing import MISSING_KEY, hashed_rows
from widedeep.preprocessing.layout import IdField
from widedeep.preprocessing.names import NAMED_KEYS, UNKNOWN, UNKNOWN_KEY
from widedeep.preprocessing.tensors import OWNERS, PLACES, TOKENS
from widedeep.preprocessing.tokens import split_lists, token_keys
from widedeep.preprocessing.vocabulary import VocabularyLookup, ranked_tokens
from widedeep.spec import Spec
from widedeep.spec.features import TokenList, Tokens

MOSTLY_UNKNOWN = 0.9


class TokenEncoder(Encoder):
    """All strings, of every column and list, pass through the string ops and the lookup together."""

    takes = Tokens

    def __init__(self, spec: Spec, profile: Profile) -> None:
        super().__init__(spec, profile)
        self._missing = spec.data.missing
        self._owners = {name: feature for name, feature in self.features.items() if feature.share is None}
        self._numbers = {name: number for number, name in enumerate(self._owners)}
        self._counts: dict[str, pa.Table] = {}
        for name, owner in self._owners.items():
            users = [user for user, feature in self.features.items() if name in (user, feature.share)]
            self.tables[name] = self._fit(name, owner, [profile.tokens[user] for user in users])
        for name, feature in self.features.items():
            table = feature.share or name
            buckets = self._owners[table].hash_buckets
            size = buckets + 1 if buckets else len(self.tables[table].names)
            field = IdField(name=name, kind="token", table=table, sources=[name], size=size, hashed=bool(buckets))
            (self.bags if isinstance(feature, TokenList) else self.fields).append(field)
        for name, listed in spec.features_of(TokenList).items():
            lengths = profile.numbers[name]
            if longer := lengths.counts[lengths.values > listed.max_length].sum():
                self.warnings.append(
                    f"{name!r} has more than {listed.max_length:,} elements in {longer:,} of {profile.rows:,} train "
                    f"rows (up to {lengths.values[-1]:,.0f}), and the rest are not read. Raise its max_length."
                )

    def _fit(self, name: str, feature: Tokens, columns: list[TopTokens]) -> Table:
        counts = pa.concat_tables([column.counts for column in columns])
        self._counts[name] = counts = sum_by_token(counts) if len(columns) > 1 else counts
        distinct = max(len(counts), *(column.distinct for column in columns))
        if feature.hash_buckets:
            named = ranked_tokens(counts, 1, NAMED_KEYS)
            rows = _hashed_token_rows(named["key"].to_numpy(), feature.hash_buckets).numpy()
            return Table(named.append_column("row", [rows]), distinct)
        kept = ranked_tokens(counts, feature.min_count, feature.max_tokens)
        total = sum(column.total for column in columns)
        unknown = total - int(kept["count"].to_numpy().sum())
        capped = len(kept) == feature.max_tokens < distinct
        if capped or distinct > len(counts) or unknown > MOSTLY_UNKNOWN * total:
            which = "most frequent" if capped else f"seen at least {feature.min_count} times"
            remedy = (
                "Raise its max_tokens or set hash_buckets" if capped else "Remove the feature, or lower its min_count"
            )
            self.warnings.append(
                f"{name!r} has {distinct:,} distinct values, and the {len(kept):,} {which} were kept. The others, "
                f"{unknown / total:.1%} of its train values, share the unknown row. {remedy} to tell them apart."
            )
        first = pa.table({"name": [UNKNOWN], "count": [unknown], "key": [UNKNOWN_KEY]})
        names = pa.concat_tables([first, kept]).append_column("row", [np.arange(len(kept) + 1)])
        return Table(names, distinct, unknown / max(1, total))

    def key_names(self, table: str) -> pa.Table:
        counts = self._counts[table]
        return ranked_tokens(counts, 1, len(counts))

    def create_resources(self, assets: Path) -> list[Any]:
        vocabularies = {
            name: self.tables[name].names.slice(1) for name, owner in self._owners.items() if not owner.hash_buckets
        }
        self._lookup = VocabularyLookup(vocabularies, self._numbers, assets)
        return [self._lookup]

    def __call__(self, inputs: Mapping[str, tf.Tensor]) -> Encoded:
        tokens, numbers, element_rows = [], [], []
        if self.fields:
            tokens.append(inputs[TOKENS])
            numbers.append(tf.gather(np.array([self._numbers[field.table] for field in self.fields]), inputs[OWNERS]))
        for bag in self.bags:
            elements, rows = split_lists(inputs[bag.name], self.features[bag.name].separator, self._missing)
            tokens.append(elements)
            numbers.append(tf.fill(tf.shape(rows), np.int64(self._numbers[bag.table])))
            element_rows.append(rows)
        keys = token_keys(tf.concat(tokens, 0), self._missing)
        ids = self._rows(keys, tf.concat(numbers, 0))
        bags = {}
        if self.bags:
            sizes = tf.stack([tf.size(part) for part in tokens])
            parts = list(zip(tf.split(ids, sizes), tf.split(keys, sizes), strict=True))[-len(self.bags) :]
            for bag, part, rows in zip(self.bags, parts, element_rows, strict=True):
                bags[bag.name] = _bag(*part, rows, tf.size(inputs[bag.name]), self.features[bag.name].max_length)
        if not self.fields:
            return Encoded([], [], bags=bags)
        return Encoded([tf.gather(ids, inputs[PLACES])], [tf.gather(keys, inputs[PLACES])], bags=bags)

    def _rows(self, keys: tf.Tensor, numbers: tf.Tensor) -> tf.Tensor:
        rows = self._lookup(keys, numbers)
        hash_buckets = np.array([owner.hash_buckets or 0 for owner in self._owners.values()])
        if not hash_buckets.any():
            return rows
        buckets = tf.gather(hash_buckets, numbers)
        return tf.where(buckets > 0, _hashed_token_rows(keys, buckets), rows)


def _hashed_token_rows(keys: Any, buckets: Any) -> tf.Tensor:
    """Row 0 is the missing token's alone."""
    return tf.where(tf.equal(keys, np.int64(MISSING_KEY)), 0, hashed_rows(keys, buckets) + 1)


def _bag(ids: tf.Tensor, keys: tf.Tensor, rows: tf.Tensor, row_count: tf.Tensor, max_length: int) -> Bag:
    """The first `max_length` elements of each row that are not missing."""
    present = tf.reshape(tf.where(tf.not_equal(keys, np.int64(MISSING_KEY))), [-1])
    found = tf.math.unsorted_segment_sum(tf.ones_like(present), tf.gather(rows, present), row_count)
    starts, lengths = tf.cumsum(found, exclusive=True), tf.minimum(found, max_length)
    _, first = tf.raw_ops.RaggedRange(starts=starts, limits=starts + lengths, deltas=np.int64(1))
    kept = tf.gather(present, first)
    return Bag(tf.gather(ids, kept), tf.gather(keys, kept), tf.gather(rows, kept), lengths)
