"""The eval rows as the metrics need them: a label, a weight, a user and a few groups each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from widedeep.data.examples import LABEL, WEIGHT, Shard, shards
from widedeep.engine import Engine
from widedeep.evaluation.columns import id_columns, require_columns, sliced_columns
from widedeep.evaluation.default_slices import DefaultSlices
from widedeep.evaluation.groups import group_column
from widedeep.evaluation.keys import EMPTY, keys_of, tokens_of
from widedeep.evaluation.outcomes import Outcomes
from widedeep.evaluation.slices import MAX_SLICES, Slicing
from widedeep.evaluation.unseen import unseen_groups
from widedeep.preprocessing.layout import Layout
from widedeep.ranking import NO_USER, numbered
from widedeep.spec import Spec

_KEY = "__key__/"


@dataclass(frozen=True)
class EvalRows:
    outcomes: Outcomes
    slicings: Sequence[Slicing] = ()
    columns: Sequence[Sequence[str]] = ()
    """The lists of columns that are sliced by their values."""
    notes: Sequence[str] = ()

    def slices(self) -> Iterator[tuple[dict[str, str], np.ndarray]]:
        """Each slice, with its row numbers."""
        for slicing in self.slicings:
            yield from slicing


class RowReader:
    """Reads each shard's part of the `EvalRows` on a worker, and joins the parts."""

    def __init__(self, spec: Spec, examples: UPath, layout: Layout, served_features: Sequence[str] = ()) -> None:
        self._spec, self._examples, evaluate = spec, examples, spec.evaluate
        require_columns(evaluate, examples)
        self._ids, self._asked = id_columns(evaluate), sliced_columns(evaluate)
        self._defaults = DefaultSlices(spec, layout, served_features)
        self._optional = self._defaults.candidates if evaluate.slices is None else []
        self._grouped = list(dict.fromkeys([*self._optional, *(name for names in self._asked for name in names)]))

    def read(self, shard: Shard) -> pa.Table:
        stored = [LABEL, WEIGHT] if self._spec.weight and self._spec.weight.column else [LABEL]
        table, missing = shard.read(list({*stored, *self._ids, *self._grouped})), self._spec.data.missing
        part = {name: table[name] for name in stored}
        for name in self._ids:
            part[_KEY + name] = keys_of(tokens_of(table[name], missing))
        for name in self._grouped:
            column = table[name]
            part[name] = column if pa.types.is_floating(column.type) else tokens_of(column, missing).dictionary_encode()
        return pa.table(part)

    def join(self, parts: Sequence[pa.Table], engine: Engine) -> EvalRows:
        spec, table = self._spec, pa.concat_tables(parts)
        groups = {name: group_column(spec, name, table[name]) for name in self._grouped}
        columns: dict[frozenset[str], list[str]] = {}
        for names in [*([name] for name in self._optional if self._defaults.keeps(name, groups[name])), *self._asked]:
            columns.setdefault(frozenset(names), names)
        wanted = [own.where for own in spec.evaluate.gate.slices]
        slicings = [Slicing.of({name: groups[name] for name in names}, wanted) for names in columns.values()]
        notes = [
            f"{' × '.join(names)} has {slicing.total:,} values in the eval rows. Only the {MAX_SLICES:,} largest "
            "slices are measured and checked."
            for names, slicing in zip(columns.values(), slicings, strict=True)
            if slicing.total > len(slicing.slices)
        ]
        keys = {name: table[_KEY + name].to_numpy() for name in self._ids}
        unseen = unseen_groups(keys, self._examples, spec.data.missing, engine)
        slicings += [Slicing.of({name: rows}) for name, rows in unseen.items()]
        outcomes = Outcomes(
            table[LABEL].to_numpy(),
            len(spec.label.classes) if spec.label.classes else None,
            table[WEIGHT].to_numpy() if WEIGHT in table.column_names else None,
            _user_numbers(table[_KEY + spec.evaluate.user].to_numpy()) if spec.evaluate.user is not None else None,
        )
        return EvalRows(outcomes, slicings, list(columns.values()), notes)


def read_eval_rows(spec: Spec, examples: UPath, layout: Layout, engine: Engine) -> EvalRows:
    reader = RowReader(spec, examples, layout)
    parts = engine.map_reduce("ReadEvalRows", partial(_read, reader), shards(examples, "eval"))
    return reader.join([parts[index] for index in sorted(parts)], engine)


def _read(reader: RowReader, shard: Shard) -> dict[int, pa.Table]:
    return {shard.index: reader.read(shard)}


def _user_numbers(keys: np.ndarray) -> np.ndarray:
    return np.where(keys == EMPTY, NO_USER, numbered(keys)[1])
