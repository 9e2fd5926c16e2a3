"""The pass over the examples that profiles both splits."""

from collections import Counter
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from upath import UPath

from widedeep.data.examples import LABEL, SPLITS, Shard, shards
from widedeep.data.statistics.profile import Profile, TopTokens
from widedeep.data.statistics.spilling import count_on_disk
from widedeep.data.summaries import MAX_TOKEN_BYTES, NumberSketch, TokenCounts, float_array, sum_by_token, token_bytes
from widedeep.data.tokens import canonical_tokens, first_elements, indexed_elements
from widedeep.engine import Engine
from widedeep.errors import InputError
from widedeep.spec import Spec
from widedeep.spec.column_types import TIME
from widedeep.spec.features import TokenList, Tokens

TOKENS_IN_MEMORY = 1_000_000
"""A column with more distinct tokens than this, and than its `max_tokens`, is counted on disk."""
LIST_BYTES = 1 << 23
"""Lists are split this much text at a time, since their elements take several times the room."""


def profile_splits(spec: Spec, examples: UPath, engine: Engine, scratch: UPath) -> dict[str, Profile]:
    pieces = {split: shards(examples, split) for split in SPLITS}
    jobs = [(split, shard) for split in SPLITS for shard in pieces[split]]
    summaries = engine.map_reduce("Profile", partial(_summarise, spec), jobs)
    profiles = {}
    for split in SPLITS:
        summary, tokens = summaries.pop(split), {}
        for name in spec.features_of(Tokens):
            counts, limit = summary["tokens"].pop(name), _limit(spec, name)
            if counts.overflowed:
                count, (entries, size) = partial(_count_shard, spec, name), summary["sizes"][name].tolist()
                tokens[name] = count_on_disk(count, pieces[split], entries, size, limit, engine, scratch)
            else:
                tokens[name] = TopTokens.of(counts.table(), limit)
        _require_room(spec, tokens)
        profiles[split] = Profile(summary["rows"], tokens, summary["numbers"])
    return profiles


def _require_room(spec: Spec, tokens: dict[str, TopTokens]) -> None:
    sizes: Counter[str] = Counter()
    for name, feature in spec.features_of(Tokens).items():
        table = feature.share or name
        sizes[table] += token_bytes(tokens[name].counts)
        if tokens[name].too_long or sizes[table] > MAX_TOKEN_BYTES:
            raise InputError(
                f"features.{name}: its most frequent distinct values hold more than {MAX_TOKEN_BYTES / 1e9:g} GB of "
                "text, the most for one vocabulary. Put a short ID or a digest in their place, or remove the feature."
            )


def _summarise(spec: Spec, job: tuple[str, Shard]) -> dict[str, Any]:
    split, shard = job
    table = shard.read([*spec.features, LABEL])
    tokens, sizes, numbers = {}, {}, {LABEL: NumberSketch.of(table[LABEL].to_numpy())}
    for name, feature in spec.features.items():
        if isinstance(feature, Tokens):
            counts, lengths = _count_tokens(table[name].combine_chunks(), feature, spec.data.missing)
            tokens[name] = TokenCounts((counts,), _limit(spec, name))
            sizes[name] = np.array([len(counts), token_bytes(counts)])
            if lengths is not None:
                numbers[name] = NumberSketch.of(lengths)
        else:
            column = table[name]
            numbers[name] = NumberSketch.of(column.to_numpy() if feature.column_type == TIME else float_array(column))
    return {split: {"rows": len(table), "tokens": tokens, "sizes": sizes, "numbers": numbers}}


def _count_shard(spec: Spec, name: str, shard: Shard) -> pa.Table:
    cells = shard.read([name])[name].combine_chunks()
    return _count_tokens(cells, spec.features_of(Tokens)[name], spec.data.missing)[0]


def _count_tokens(cells: pa.Array, feature: Tokens, missing: list[str]) -> tuple[pa.Table, np.ndarray | None]:
    """The canonical tokens' counts, and for a list the length of each cell."""
    if isinstance(feature, TokenList):
        step = max(1, len(cells) * LIST_BYTES // max(1, cells.nbytes))
        parts = [_count_elements(cells[at : at + step], feature, missing) for at in range(0, len(cells), step)]
        return sum_by_token(pa.concat_tables([part[0] for part in parts])), np.concatenate([part[1] for part in parts])
    counts = TokenCounts.of(cells).table()
    spelled = counts["token"].combine_chunks()
    tokens = canonical_tokens(spelled, missing)
    return counts if tokens.equals(spelled) else sum_by_token(counts.set_column(0, "token", tokens)), None


def _count_elements(cells: pa.Array, feature: TokenList, missing: list[str]) -> tuple[pa.Table, np.ndarray]:
    elements, rows = indexed_elements(cells, feature.separator, missing)
    read, _ = first_elements(elements, rows, feature.max_length)
    counts = np.bincount(read.indices.to_numpy(), minlength=len(read.dictionary))
    table = pa.table({"token": read.dictionary, "count": counts}).filter(counts > 0)
    return table, np.bincount(rows, minlength=len(cells))


def _limit(spec: Spec, name: str) -> int:
    features = spec.features_of(Tokens)
    return max(TOKENS_IN_MEMORY, features[features[name].share or name].max_tokens)
