"""How much each row counts in training."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widedeep.data.cells import CellError
from widedeep.data.columns import convert
from widedeep.data.examples import WEIGHT
from widedeep.data.tokens import canonical_tokens, list_elements
from widedeep.errors import InputError, listed
from widedeep.spec import Spec
from widedeep.spec.features import TokenList
from widedeep.spec.weight import Weight


def weight_columns(weight: Weight) -> list[str]:
    return [*([WEIGHT] if weight.column else []), *(column for group in weight.slices for column in group.where)]


def training_weights(table: pa.Table, weight: Weight, spec: Spec) -> tuple[np.ndarray, np.ndarray]:
    """Each row's weight, which is its column's times its slices' multipliers; and how many rows each slice has."""
    weights = table[WEIGHT].to_numpy().astype(np.float32) if weight.column else np.ones(len(table), np.float32)
    sizes = np.zeros(len(weight.slices), np.int64)
    for number, group in enumerate(weight.slices):
        inside = np.all([_matches(table, column, values, spec) for column, values in group.where.items()], 0)
        weights[inside] *= group.times
        sizes[number] = inside.sum()
    return weights, sizes


def slice_warnings(weight: Weight, sizes: np.ndarray) -> list[str]:
    return [
        f"No train row is in the slice {group.where} of weight.slices, so it has no effect. Check the spelling."
        for group, size in zip(weight.slices, sizes, strict=True)
        if not size
    ]


def _matches(table: pa.Table, column: str, values: list[str], spec: Spec) -> np.ndarray:
    """A list matches if it holds one of the values."""
    cells, feature, missing = table[column].combine_chunks(), spec.features.get(column), spec.data.missing
    wanted = canonical_tokens(pa.array(values, pa.string()), missing)
    if isinstance(feature, TokenList):
        elements, rows = list_elements(cells, feature.separator, missing)
        return np.bincount(rows[np.asarray(pc.is_in(elements, wanted))], minlength=len(cells)) > 0
    if feature is None or feature.column_type.kind == "text":
        return np.asarray(pc.is_in(canonical_tokens(cells, missing), wanted))
    try:
        return np.asarray(pc.is_in(cells, convert(wanted, column, feature.column_type, spec.data)))
    except CellError:
        raise InputError(
            f"weight.slices: {column!r} is a {feature.type} feature, so it cannot equal each of {listed(values)}. "
            "List single values; for a range, add a column that names it."
        ) from None
