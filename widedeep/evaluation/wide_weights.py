"""The wide tower's weights, under names that a person can read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from pydantic import BaseModel

from widedeep.preprocessing.layout import IdField
from widedeep.preprocessing.names import MISSING, row_names

if TYPE_CHECKING:
    from widedeep.model.stored import Stored

MAX_PER_FIELD = 5
"""Among the strongest weights. Thousands of IDs would otherwise crowd out every cross."""

_FIRST_HEADINGS = b'"field","key","weight'
# A spreadsheet that splits cells at `;` or at tabs finds the start of a cell after those too.
_FORMULA = r"(^|[;\t\r\n])([\s\x{a0}\x22]*[=+\-@＝＋－＠])"


class WideWeight(BaseModel):
    field: str
    key: str
    """Such as `city=Lyon × category=games`."""
    weight: float
    """What it adds to the logit."""
    count: int
    """How often it occurs in the train split."""
    label: str | None = None
    """With several classes, the one whose logit it moves most."""


@dataclass(frozen=True)
class FieldWeights:
    field: IdField
    names: pa.Table
    """The `row`, `name` and `count` of each named key."""
    weights: np.ndarray
    """[named keys, classes], with one column if the label is binary."""

    def keys(self, places: np.ndarray | None = None) -> pa.ChunkedArray:
        return key_names(self.field, self.names["name"] if places is None else self.names["name"].take(places))


def key_names(field: IdField, values: pa.ChunkedArray) -> pa.ChunkedArray:
    """From the names of a table's rows, or a feature's tokens, to `city=Lyon`. A cross's names are whole already."""
    if field.kind == "cross":
        return values
    return pc.binary_join_element_wise(field.name, pc.if_else(pc.equal(values, ""), MISSING, values), "=")


def wide_fields(stored: "Stored") -> list[IdField]:
    return [field for field in stored.layout.fields + stored.layout.bags if field.name in stored.model.wide_places]


def weight_matrix(stored: "Stored", field: IdField) -> np.ndarray:
    return stored.model.wide_weights(field.name).reshape(field.size, -1)


def field_weights(stored: "Stored") -> Iterator[FieldWeights]:
    for field in wide_fields(stored):
        names = row_names(stored.transform, field.table)
        yield FieldWeights(field, names, weight_matrix(stored, field)[names["row"].to_numpy()])


def strongest_weights(stored: "Stored", count: int) -> list[WideWeight]:
    found = []
    for part in field_weights(stored):
        strength, counts = np.abs(part.weights).max(1), part.names["count"].to_numpy()
        places = np.arange(len(counts))
        if part.field.hashed:
            # Keys that collide have one weight, and it is mostly the work of the first, which is the most frequent.
            places = np.unique(part.names["row"].to_numpy(), return_index=True)[1]
        places = places[strength[places] > 0]
        if len(places) > MAX_PER_FIELD:
            places = places[np.argpartition(-strength[places], MAX_PER_FIELD)[:MAX_PER_FIELD]]
        for place, key in zip(places, part.keys(places).to_pylist(), strict=True):
            column = int(np.abs(part.weights[place]).argmax())
            label = stored.spec.label.classes[column] if stored.spec.label.classes else None
            weight = float(part.weights[place, column])
            found.append(
                WideWeight(field=part.field.name, key=key, weight=weight, count=int(counts[place]), label=label)
            )
    return sorted(found, key=lambda entry: -abs(entry.weight))[:count]


def write_weights(stored: "Stored", file: BinaryIO) -> int:
    """Write every named weight as CSV, the strongest of each field first, and return their number."""
    headings = _defused([f"weight_{name}" for name in stored.spec.label.classes or []] or ["weight"]).to_pylist()
    schema = pa.schema(
        {"field": pa.string(), "key": pa.string()}
        | dict.fromkeys(headings, pa.float32())
        | {"count": pa.int64(), "collides": pa.bool_()}
    )
    written = 0
    with pyarrow.csv.CSVWriter(file, schema) as writer:
        for part in field_weights(stored):
            _, row, keys_in_row = np.unique(part.names["row"].to_numpy(), return_inverse=True, return_counts=True)
            field = pa.repeat(_defused([part.field.name])[0], len(row))
            columns = [field, _defused(part.keys()), *part.weights.T, part.names["count"], keys_in_row[row] > 1]
            order = np.argsort(-np.abs(part.weights).max(1), kind="stable")
            writer.write_table(pa.table(columns, schema=schema).take(order))
            written += len(row)
    return written


def is_weights_file(file: Path) -> bool:
    """Whether the file is one that `write_weights` wrote, or empty, and so no loss to replace."""
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(_FIRST_HEADINGS)) in (_FIRST_HEADINGS, b"")


def _defused(texts: Sequence[str] | pa.ChunkedArray) -> pa.ChunkedArray:
    """With an apostrophe before whatever a spreadsheet could take for a formula."""
    return pc.replace_substring_regex(pa.array(texts) if isinstance(texts, list) else texts, _FORMULA, r"\1'\2")
