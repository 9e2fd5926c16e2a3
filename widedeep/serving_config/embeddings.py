"""A feature's tokens and the vectors that a pushed version learnt for them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from upath import UPath

from widedeep.errors import InputError, did_you_mean
from widedeep.preprocessing.names import row_names
from widedeep.runtime import heavy_imports
from widedeep.serving_config.record import Record
from widedeep.spec import Spec
from widedeep.spec.features import Tokens


@dataclass(frozen=True)
class Embeddings:
    feature: str
    tokens: pa.Array
    """The most frequent first, without the unknown and the missing token."""
    vectors: np.ndarray

    def table(self, one_list: bool) -> pa.Table:
        """`token`, and then `vector` or else a column per dimension."""
        rows, width = self.vectors.shape
        if one_list:
            offsets = np.arange(rows + 1, dtype=np.int64) * width
            return pa.table(
                {"token": self.tokens, "vector": pa.LargeListArray.from_arrays(offsets, self.vectors.ravel())}
            )
        return pa.table({"token": self.tokens} | {f"v{place}": self.vectors[:, place] for place in range(width)})


def read_embeddings(model: UPath, feature: str) -> Embeddings:
    spec = Record.load(model).spec
    table = _table_of(spec, feature)
    with heavy_imports():
        from widedeep.model.stored import load_model

    stored = load_model(model, spec)
    sharing = [name for name, other in spec.features_of(Tokens).items() if (other.share or name) == table]
    embedded = [name for name in sharing if name in stored.model.embedding_places]
    if not embedded:
        raise InputError(
            f"Version {model.name} has no embedding of {feature!r}, because no deep tower reads it. "
            "Train with another model.kind, or put the feature in the deep tower."
        )
    names = row_names(stored.transform, table)
    known = names.filter(pc.and_(pc.not_equal(names["row"], 0), pc.not_equal(names["name"], "")))
    # Features that share a table differ by a factor. The owner's vectors stand for all.
    vectors = stored.model.embedding(table if table in embedded else embedded[0])[known["row"].to_numpy()]
    return Embeddings(feature, pa.concat_arrays([pa.array([], pa.string()), *known["name"].chunks]), vectors)


def _table_of(spec: Spec, name: str) -> str:
    features = spec.features_of(Tokens)
    if name not in features:
        raise InputError(
            f"{name!r} is not a categorical or list feature of this version. {did_you_mean(name, features)}"
        )
    table = features[name].share or name
    if features[table].hash_buckets:
        raise InputError(f"{table!r} is hashed, so its tokens have no vectors of their own. Remove its hash_buckets.")
    return table
