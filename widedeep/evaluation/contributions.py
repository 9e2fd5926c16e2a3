"""What each tower and each wide key added to the scores of some rows."""

from itertools import product
from typing import Any

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from widedeep.data.tokens import canonical_tokens, first_elements, list_elements
from widedeep.evaluation.wide_weights import key_names, weight_matrix, wide_fields
from widedeep.model.stored import Stored
from widedeep.preprocessing.layout import BAG, IDS, IdField
from widedeep.preprocessing.names import row_names
from widedeep.serving_config.scorer import Scorer
from widedeep.spec.features import TokenList

Logit = float | dict[str, float]
"""With several classes, one for each."""


class KeyContribution(BaseModel):
    field: str
    key: str
    weight: Logit
    unknown: bool
    """Whether the token has no row of its own, so that the weight is that of all unknown tokens."""


class RowExplanation(BaseModel):
    """`bias + wide + deep` is the logit of `score`, and `wide` is the sum of the keys' weights."""

    row: int
    """Counted from 1."""
    score: Logit
    bias: Logit
    wide: Logit
    deep: Logit
    keys: list[KeyContribution]
    """The strongest first."""


def explain_rows(stored: Stored, scorer: Scorer, table: pa.Table) -> list[RowExplanation]:
    """`table` has the scorer's typed columns."""
    inputs, layout, classes = scorer.transformed(table), stored.layout, stored.spec.label.classes
    towers = {name: logits.numpy() for name, logits in stored.model.tower_logits(inputs).items()}
    figures = towers | {"score": scorer(table)}
    ids = {
        field.name: column[:, None].tolist() for field, column in zip(layout.fields, inputs[IDS].numpy().T, strict=True)
    }
    ids |= {bag.name: inputs[BAG + bag.name].to_list() for bag in layout.bags}
    names = _key_names(stored, table, ids)

    def per_class(values: np.ndarray) -> Any:
        return dict(zip(classes, values.tolist(), strict=True)) if classes else values.item()

    keys: list[list[tuple[float, KeyContribution]]] = [[] for _ in range(len(table))]
    for field in wide_fields(stored):
        weights, has_vocabulary = weight_matrix(stored, field), field.kind == "token" and not field.hashed
        strengths = np.abs(weights).max(1)
        for found, row_ids, row_keys in zip(keys, ids[field.name], names[field.name], strict=True):
            for place, key in zip(row_ids, row_keys, strict=True):
                weight, unknown = per_class(weights[place]), has_vocabulary and place == 0
                contribution = KeyContribution(field=field.name, key=key, weight=weight, unknown=unknown)
                found.append((-strengths[place], contribution))
    return [
        RowExplanation(
            row=row + 1,
            keys=[contribution for _, contribution in sorted(found, key=lambda pair: pair[0])],
            **{name: per_class(values[row]) for name, values in figures.items()},
        )
        for row, found in enumerate(keys)
    ]


def _key_names(stored: Stored, table: pa.Table, ids: dict[str, list[list[int]]]) -> dict[str, list[list[str]]]:
    """A name for each of the `ids`. They come from the rows' own values, since a hashed row can stand for many."""
    fields, names = stored.layout.fields + stored.layout.bags, {}
    for field in fields:
        if field.kind != "cross":
            values = _values(stored, field, table, ids[field.name])
            flat = iter(key_names(field, values).to_pylist())
            names[field.name] = [[next(flat) for _ in row] for row in ids[field.name]]
    for field in fields:
        if field.kind == "cross":
            members = zip(*(names[member] for member in field.members), strict=True)
            names[field.name] = [list(map(" × ".join, product(*row))) for row in members]
    return names


def _values(stored: Stored, field: IdField, table: pa.Table, ids: list[list[int]]) -> pa.Array:
    """The token or the bucket's name behind each of a field's ids, row after row."""
    if field.kind != "token":
        return row_names(stored.transform, field.table)["name"].take(np.ravel(ids))
    feature, cells = stored.spec.features[field.name], table[field.name].combine_chunks()
    if not isinstance(feature, TokenList):
        return canonical_tokens(cells, stored.spec.data.missing)
    return first_elements(*list_elements(cells, feature.separator, stored.spec.data.missing), feature.max_length)[0]
