"""Which eval rows belong to which user group."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from widedeep.errors import InputError, did_you_mean
from widedeep.preprocessing.layout import Layout
from widedeep.preprocessing.tensors import string_tensor
from widedeep.preprocessing.tokens import canonical
from widedeep.spec import Spec
from widedeep.spec.features import Categorical

MAX_DEFAULT_VALUES = 20
MAX_SLICES = 1000
"""Per entry of `evaluate.slices`: only the largest are kept."""
MISSING = "missing"


def slice_columns(spec: Spec, layout: Layout, available: Sequence[str]) -> list[list[str]]:
    if spec.evaluate.slices is None:
        small = {field.name for field in layout.fields if 1 < field.size <= MAX_DEFAULT_VALUES + 1}
        return [[name] for name in spec.features_of(Categorical) if name in small]
    for name in (name for names in spec.evaluate.slices for name in names):
        if name not in available:
            raise InputError(
                f"evaluate.slices: the eval files have no column {name!r}. {did_you_mean(name, available)}"
            )
    return spec.evaluate.slices


def group_values(column: pa.ChunkedArray, missing: Sequence[str]) -> pa.DictionaryArray:
    """Each row's value, spelled as the model knows it."""
    encoded = column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    tokens = canonical(string_tensor(pa.chunked_array([encoded.dictionary])), missing).numpy()
    return pa.array(tokens, pa.binary()).cast(pa.string()).dictionary_encode().take(encoded.indices)


def slice_rows(groups: pa.Table, names: Sequence[str]) -> Iterator[tuple[dict[str, str], np.ndarray]]:
    """Each combination of the named columns' values, largest first, with its row numbers."""
    columns = {name: groups[name].combine_chunks() for name in names}
    codes = np.zeros(len(groups), np.int64)
    for column in columns.values():
        _, codes = np.unique(codes * len(column.dictionary) + column.indices.to_numpy(), return_inverse=True)
    order, sizes = np.argsort(codes, kind="stable"), np.bincount(codes)
    ends = np.cumsum(sizes)
    for code in np.argsort(-sizes, kind="stable")[:MAX_SLICES]:
        rows = order[ends[code] - sizes[code] : ends[code]]
        yield {name: column[rows[0]].as_py() or MISSING for name, column in columns.items()}, rows
