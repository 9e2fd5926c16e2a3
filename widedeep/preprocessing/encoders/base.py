"""What an encoder is."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pyarrow as pa
import tensorflow as tf

from widedeep.data.statistics.profile import Profile
from widedeep.preprocessing.hashing import MISSING_KEY
from widedeep.preprocessing.layout import IdField
from widedeep.preprocessing.names import MISSING
from widedeep.spec import Spec


class Bag(NamedTuple):
    """Any number of values a row, flat and in the order of the rows."""

    ids: tf.Tensor
    keys: tf.Tensor
    rows: tf.Tensor
    """The row that each value belongs to."""
    lengths: tf.Tensor
    """How many values each row has."""


@dataclass(frozen=True)
class Encoded:
    """Fields come first in each tensor, so that choosing some is a plain copy. Tensors in a list are stacked later."""

    ids: list[tf.Tensor]
    """int32 [fields, rows]: rows of the fields' tables."""
    keys: list[tf.Tensor]
    """int64 [fields, rows]: what each value is, whatever its row. Crosses hash these."""
    numbers: list[tf.Tensor] = field(default_factory=list)
    """float32 [numbers, rows]."""
    bags: dict[str, Bag] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """What the rows of a table stand for."""

    names: pa.Table
    """The columns `row`, `name` and `key`; and `count`, unless it is counted while the graph is applied."""
    distinct: int
    """How many different keys its fields can have in the train split."""
    unknown_share: float | None = None

    @classmethod
    def of_buckets(cls, names: list[str], keys: np.ndarray) -> "Table":
        """Row 0 for the missing value, and then these."""
        columns = {"row": np.arange(len(names) + 1), "name": [MISSING, *names], "key": np.append(MISSING_KEY, keys)}
        return cls(pa.table(columns), len(names) + 1)


class Encoder(ABC):
    """Encodes all features of some types at once, so that the graph stays small however many there are."""

    takes: ClassVar[Any]
    """The types of feature."""

    def __init__(self, spec: Spec, profile: Profile) -> None:
        self.features = spec.features_of(self.takes)
        self.fields: list[IdField] = []
        self.bags: list[IdField] = []
        self.numbers: list[str] = []
        self.tables: dict[str, Table] = {}
        self.warnings: list[str] = []

    def create_resources(self, assets: Path) -> list[Any]:
        """The lookup tables and files that its ops need, which are saved with the graph."""
        return []

    def key_names(self, table: str) -> pa.Table:
        """The columns `key` and `name` of the values that are known by name."""
        return self.tables[table].names

    @abstractmethod
    def __call__(self, inputs: Mapping[str, tf.Tensor]) -> Encoded:
        """Its part of the graph, in the order of `fields` and `numbers`."""
