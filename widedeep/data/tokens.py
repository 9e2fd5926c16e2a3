"""Tokens in Arrow, for analysis. The transform graph applies the same rules, and a test holds the two together."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widedeep.data.texts import one_spelling


def canonical_tokens(tokens: pa.Array, missing: Sequence[str]) -> pa.Array:
    """Each null and `missing` spelling becomes "", `7.0` becomes `7`, and `True` becomes `true`."""
    return _blank(one_spelling(tokens.fill_null("")), missing_tokens(missing))


def missing_tokens(missing: Sequence[str]) -> list[str]:
    """The canonical spellings of `data.missing`."""
    return one_spelling(pa.array(missing, pa.string())).to_pylist()


def list_elements(cells: pa.Array, separator: str, missing: Sequence[str]) -> tuple[pa.Array, np.ndarray]:
    """The canonical elements of separated lists, without padding or missing ones, and the row that each is from."""
    lists = pc.split_pattern(_blank(cells.fill_null(""), missing), separator)
    elements = canonical_tokens(pc.ascii_trim_whitespace(lists.flatten()), missing)
    present = pc.not_equal(elements, "")
    return elements.filter(present), pc.list_parent_indices(lists).filter(present).to_numpy()


def first_elements(elements: pa.Array, rows: np.ndarray, max_length: int) -> tuple[pa.Array, np.ndarray]:
    """Of what `list_elements` gives, the first `max_length` in each row."""
    kept = np.ones(len(rows), bool)
    kept[max_length:] = rows[max_length:] != rows[:-max_length]
    return (elements, rows) if kept.all() else (elements.filter(pa.array(kept)), rows[kept])


def _blank(tokens: pa.Array, missing: Sequence[str]) -> pa.Array:
    return pc.if_else(pc.is_in(tokens, pa.array(missing, pa.string())), "", tokens) if missing else tokens
