"""Tokens in Arrow, for analysis. The transform graph applies the same rules, and a test holds the two together."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

DIGITS_AS_FLOAT = r"^(-?[0-9]+)\.0$"
"""How pandas writes an integer ID once its column has an empty cell."""


def canonical_tokens(tokens: pa.Array, missing: Sequence[str]) -> pa.Array:
    """Each null and `missing` spelling becomes "", and digits lose a trailing `.0`."""
    tokens = tokens.fill_null("")
    if missing:
        tokens = pc.if_else(pc.is_in(tokens, pa.array(missing, pa.string())), "", tokens)
    if pc.any(pc.ends_with(tokens, ".0")).as_py():
        tokens = pc.replace_substring_regex(tokens, DIGITS_AS_FLOAT, r"\1")
    return tokens


def list_elements(cells: pa.Array, separator: str, missing: Sequence[str]) -> tuple[pa.Array, np.ndarray]:
    """The canonical elements of separated lists, without padding or empty ones, and the row that each is from."""
    lists = pc.split_pattern(canonical_tokens(cells, missing), separator)
    elements = canonical_tokens(pc.ascii_trim_whitespace(lists.flatten()), missing)
    present = pc.not_equal(elements, "")
    return elements.filter(present), pc.list_parent_indices(lists).filter(present).to_numpy()
