"""Starts embeddings from a file of tokens and vectors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from upath import UPath

from widedeep.data.tokens import canonical_tokens
from widedeep.errors import InputError, listed
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.names import row_names
from widedeep.spec import Spec
from widedeep.spec.features import Tokens

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


@dataclass(frozen=True)
class Vectors:
    tokens: pa.Array
    values: np.ndarray

    @property
    def width(self) -> int:
        return self.values.shape[1]


def pretrained_files(spec: Spec) -> dict[str, UPath]:
    features = spec.features_of(Tokens).items()
    files = {name: UPath(feature.pretrained.file) for name, feature in features if feature.pretrained}
    for name, file in files.items():
        if not file.is_file():
            raise InputError(f"features.{name}.pretrained: there is no file {file}.")
    return files


def read_pretrained(spec: Spec) -> dict[str, Vectors]:
    """The vectors of each feature that has some. Their width is the feature's, unless its `dim` contradicts it."""
    found = {name: _read(file) for name, file in pretrained_files(spec).items()}
    for name, vectors in found.items():
        if (dim := spec.features_of(Tokens)[name].dim or spec.model.dim) not in (None, vectors.width):
            raise InputError(
                f"features.{name}.pretrained: the vectors are {vectors.width} wide, but the embedding is {dim} wide. "
                f"Set features.{name}.dim to {vectors.width}, or give vectors of {dim} numbers."
            )
    return found


def _read(file: UPath) -> Vectors:
    remedy = "Each row needs a token and then the same count of numbers."
    try:
        table = _parquet(file) if file.suffix == ".parquet" else _text(file)
        if table.num_columns < 2 or not len(table):
            raise InputError(f"{file} holds no vectors. {remedy}")
        parts = [pc.list_flatten(part) if hasattr(part.type, "value_type") else part for part in table.columns[1:]]
        values = np.hstack([part.cast(pa.float32()).to_numpy().reshape(len(table), -1) for part in parts])
    except ValueError as error:
        raise InputError(f"Cannot read the vectors in {file}: {error}. {remedy}") from None
    tokens = table.column(0).cast(pa.string()).combine_chunks()
    if len(bad := np.flatnonzero(~np.isfinite(values).all(1))):
        raise InputError(f"{file}: the vector of {tokens[bad[0]].as_py()!r} has an empty or infinite number. {remedy}")
    return Vectors(tokens, values)


def _parquet(file: UPath) -> pa.Table:
    with file.open("rb") as stream:
        return pq.ParquetFile(stream).read()


def _text(file: UPath) -> pa.Table:
    separator = _SEPARATORS.get(file.suffix, " ")
    with file.open("r", encoding="utf-8-sig") as text:
        first, second = (text.readline().rstrip().split(separator) for _ in range(2))
    # A first line that ends in no number is a header; so is word2vec's line of two counts.
    header = not first[-1].lstrip('"+-.')[:1].isdigit() or (len(first) == 2 < len(second) and first[0].isdigit())
    with file.open("rb") as stream:
        table = pyarrow.csv.read_csv(
            stream,
            pyarrow.csv.ReadOptions(autogenerate_column_names=True, skip_rows=int(header)),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=separator != " " and '"', newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types={"f0": pa.string()}),
        )
    # word2vec ends each line with a space.
    return table.select([field.name for field in table.schema if field.type != pa.null()])


def start_from_pretrained(
    model: WideDeep, vectors: Mapping[str, Vectors], transform: UPath, missing: Sequence[str]
) -> list[str]:
    """Tokens that the file lacks, and the unknown row, start from the mean vector. Returns a note per feature."""
    notes = []
    for name, given in vectors.items():
        if place := model.embedding_places.get(name):
            tokens = row_names(transform, name)["name"]
            lines = pc.index_in(tokens, canonical_tokens(given.tokens, missing)).fill_null(-1).to_numpy()
            if not (found := np.count_nonzero(lines >= 0)):
                raise InputError(
                    f"features.{name}.pretrained: no token of the file occurs in the data. The file has "
                    f"{listed(given.tokens[:3].to_pylist())}; the data has {listed(tokens[1:4].to_pylist())}."
                )
            place.write(np.where(lines[:, None] >= 0, given.values[lines], given.values.mean(0)))
            notes.append(f"{name}: {found:,} of {len(tokens) - 1:,} tokens start from a pretrained vector.")
    return notes
