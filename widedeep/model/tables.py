"""Places each field's rows in a fused table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf

from widedeep.model.fields import Field
from widedeep.model.layers.fused_table import FusedTable


@dataclass(frozen=True)
class Place:
    """Where a field's rows are."""

    layer: FusedTable
    rows: slice
    gate: int

    @property
    def width(self) -> int:
        return self.layer.table.shape[1]

    def read(self) -> np.ndarray:
        """The field's weights as the model uses them: [size, width]."""
        return self._stored() * np.exp(self.layer.log_gate[self.gate].numpy())

    def write(self, values: np.ndarray, rows: np.ndarray | slice = slice(None)) -> None:
        """Set rows of the field's table, as they are before its gate."""
        numbers = np.arange(self.rows.start, self.rows.stop)[rows]
        self.layer.table.scatter_update(tf.IndexedSlices(tf.constant(values, tf.float32), tf.constant(numbers)))

    def copy_rows(self, source: "Place", rows: np.ndarray, source_rows: np.ndarray) -> None:
        self.write(source._stored()[source_rows], rows)
        gates = self.layer.log_gate.numpy()
        gates[self.gate] = source.layer.log_gate[source.gate]
        self.layer.log_gate.assign(gates)

    def _stored(self) -> np.ndarray:
        return self.layer.table[self.rows].numpy()


def fuse(
    fields: Sequence[Field], chosen: Sequence[Field], width: int, share: bool, **options: Any
) -> tuple[FusedTable, dict[str, Place]]:
    """One table for the `chosen` of a model's `fields`, and each one's place in it."""
    chosen = sorted(chosen, key=lambda field: field.bag)
    owners = {field.name: (share and field.table) or field.name for field in chosen}
    sizes = {owners[field.name]: field.size for field in chosen}
    firsts = dict(zip(sizes, np.cumsum([0, *sizes.values()]).tolist(), strict=False))
    starts = {name: firsts[owner] for name, owner in owners.items()}
    column_of = {name: column for column, name in enumerate(field.name for field in fields if not field.bag)}
    layer = FusedTable(
        sum(sizes.values()),
        width,
        columns=[(column_of[field.name], starts[field.name]) for field in chosen if not field.bag],
        bags=[(field.name, starts[field.name]) for field in chosen if field.bag],
        **options,
    )
    return layer, {
        field.name: Place(layer, slice(starts[field.name], starts[field.name] + field.size), gate)
        for gate, field in enumerate(chosen)
    }
