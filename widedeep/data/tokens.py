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
    elements, rows = indexed_elements(cells, separator, missing)
    return elements.dictionary_decode(), rows


def indexed_elements(cells: pa.Array, separator: str, missing: Sequence[str]) -> tuple[pa.DictionaryArray, np.ndarray]:
    """The same as a dictionary array, so that each spelling is worked on once. The dictionary can repeat a token."""
    lists = pc.split_pattern(_blank(cells.fill_null(""), missing), separator)
    spelled = lists.flatten().dictionary_encode()
    tokens = canonical_tokens(pc.ascii_trim_whitespace(spelled.dictionary), missing)
    places, rows = spelled.indices.to_numpy(), pc.list_parent_indices(lists).to_numpy()
    present = pc.not_equal(tokens, "").to_numpy(zero_copy_only=False)
    if not present.all():
        kept = present[places]
        places, rows = places[kept], rows[kept]
    return pa.DictionaryArray.from_arrays(places, tokens, safe=False), rows


def first_elements(elements: pa.Array, rows: np.ndarray, max_length: int) -> tuple[pa.Array, np.ndarray]:
    """Of what `list_elements` gives, the first `max_length` in each row."""
    kept = np.ones(len(rows), bool)
    kept[max_length:] = rows[max_length:] != rows[:-max_length]
    return (elements, rows) if kept.all() else (elements.filter(pa.array(kept)), rows[kept])


def _blank(tokens: pa.Array, missing: Sequence[str]) -> pa.Array:
    return pc.if_else(pc.is_in(tokens, pa.array(missing, pa.string())), "", tokens) if missing else tokens
