"""Turns a column into groups of rows: by its values, or by buckets if it holds quantities."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widedeep.data.cells import CellError
from widedeep.data.columns import convert
from widedeep.errors import InputError
from widedeep.spec import Spec
from widedeep.spec.column_types import NUMBER
from widedeep.spec.features import Numeric, Timestamp, Tokens

MAX_PLAIN_VALUES = 20
"""A column with no more values than this gets a group for each, even if they are numbers."""
QUANTILES = (0.2, 0.4, 0.6, 0.8)
MISSING = "missing"

_NAME_OF_AN_ID = re.compile(r"(^|[\W_])(?i:id)$|[a-z]I[dD]$")
_DIGITS_OF_AN_ID = r"^(0[0-9]+|[0-9]{16,})$"


@dataclass(frozen=True)
class Groups:
    codes: np.ndarray
    """Each row's group, or -1 for a row in none."""
    names: pa.Array
    ordered: bool = False
    """Whether the groups are listed as numbered, and not largest first."""


def group_column(spec: Spec, name: str, column: pa.ChunkedArray) -> Groups:
    """`column` holds numbers, or dictionary-encoded tokens."""
    if not pa.types.is_dictionary(column.type):
        return _by_number(spec, name, column.to_numpy())
    tokens = column.unify_dictionaries().combine_chunks()
    codes, values = tokens.indices.to_numpy(), tokens.dictionary
    if name in spec.evaluate.boundaries or _may_be_quantities(spec, name, values):
        try:
            numbers = convert(values, name, NUMBER, spec.data)
            return _by_number(spec, name, numbers.to_numpy(zero_copy_only=False)[codes])
        except CellError as error:
            if name in spec.evaluate.boundaries:
                raise InputError(
                    f"evaluate.boundaries: column {name!r} holds {values[error.row].as_py()!r:.60}, which is not a "
                    "number. List it under data.missing, or remove the boundaries."
                ) from None
    taken = pc.any(pc.equal(values, MISSING)).as_py()
    return Groups(codes, pc.if_else(pc.equal(values, ""), f"({MISSING})" if taken else MISSING, values))


def _may_be_quantities(spec: Spec, name: str, values: pa.Array) -> bool:
    return not (
        len(values) <= MAX_PLAIN_VALUES
        or isinstance(spec.features.get(name), Tokens)
        or name in (spec.evaluate.user, spec.evaluate.item, *spec.evaluate.categorical)
        or _NAME_OF_AN_ID.search(name)
        or pc.any(pc.match_substring_regex(values, _DIGITS_OF_AN_ID)).as_py()
    )


def _by_number(spec: Spec, name: str, numbers: np.ndarray) -> Groups:
    feature, present = spec.features.get(name), np.isfinite(numbers)
    spell = _spell_time if isinstance(feature, Timestamp) else _spell_number
    cuts = spec.evaluate.boundaries.get(name) or (feature.boundaries if isinstance(feature, Numeric) else None)
    distinct = np.unique(numbers[present])
    if not cuts and (len(distinct) <= MAX_PLAIN_VALUES or name in spec.evaluate.categorical):
        codes, names = np.searchsorted(distinct, numbers), list(map(spell, distinct))
    else:
        edges = np.array(cuts) if cuts else quantile_edges(numbers[present], np.array(QUANTILES))
        codes, ends = np.searchsorted(edges, numbers, "right"), list(map(spell, edges))
        names = [f"< {ends[0]}", *(f"[{low}, {high})" for low, high in pairwise(ends)), f">= {ends[-1]}"]
    return Groups(np.where(present, codes, len(names)).astype(np.int32), pa.array([*names, MISSING]), ordered=True)


def quantile_edges(numbers: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Values at which buckets start. One that spans two quantiles, such as a mass of zeros, is a bucket by itself."""
    if not len(numbers):
        return numbers
    ordered = np.sort(numbers)
    edges, repeats = np.unique(ordered[(np.append(0, quantiles) * len(ordered)).astype(int)], return_counts=True)
    after = np.searchsorted(ordered, edges[repeats > 1], "right")
    return np.union1d(edges[1:], ordered[after[after < len(ordered)]])


def _spell_number(number: float) -> str:
    return f"{number:.15g}"


def _spell_time(seconds: float) -> str:
    return str(np.datetime64(int(seconds), "s"))
