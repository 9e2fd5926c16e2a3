"""Explains a pushed version: its features, its wide weights, and its scores of given rows."""

from functools import partial
from pathlib import Path

import pyarrow as pa
from pydantic import BaseModel
from upath import UPath

from widedeep.data.examples import shards
from widedeep.data.provenance import trained_on
from widedeep.data.sources import pieces_at
from widedeep.errors import InputError
from widedeep.evaluation.contributions import RowExplanation, explain_rows
from widedeep.evaluation.importance import THOROUGH, Importances, permutation_importance
from widedeep.evaluation.wide_weights import WideWeight, strongest_weights, write_weights
from widedeep.folders import replacing
from widedeep.model.stored import load_model
from widedeep.serving_config.scorer import Scorer
from widedeep.serving_config.versions import Versions
from widedeep.spec import Spec


class Explanation(BaseModel):
    version: int
    importance: Importances | None = None
    weights: list[WideWeight]
    """The strongest. The file has all."""
    weights_file: str
    weights_written: int
    rows: list[RowExplanation] = []
    notes: list[str] = []


class _Enough(Exception):
    """Ends the reading of a piece, which can be a whole large file."""


class Explainer:
    """Each `add_` method adds its findings to `explanation`."""

    def __init__(self, spec: Spec, versions: Versions, version: int, out: Path, top: int) -> None:
        self._spec, self._model, self._kept = spec, versions.folder(version), versions.shelf.kept(version)
        self._scorer = Scorer(self._model)
        self._stored = load_model(self._model, self._scorer.spec)
        try:
            with replacing(UPath(out)) as draft, draft.open("wb") as file:
                written = write_weights(self._stored, file)
        except OSError as error:
            raise InputError(f"Cannot write {out}: {error.strerror}. Name another file with --out.") from error
        strongest = strongest_weights(self._stored, top)
        self.explanation = Explanation(
            version=version, weights=strongest, weights_file=str(out), weights_written=written
        )

    def add_importance(self, examples: UPath) -> None:
        """On the spec's eval rows, less those that the version trained on."""
        if self._scorer.spec.label != self._spec.label:
            self.explanation.notes.append("Importance was not measured: this version learnt another label.")
            return
        scorer, seen = Scorer(self._model, as_shown=True), partial(trained_on, kept=self._kept)
        self.explanation.importance = permutation_importance(
            self._spec, scorer, shards(examples, "eval"), THOROUGH, seen
        )
        if not self.explanation.importance.features:
            self.explanation.notes.append(
                "Importance was not measured: it needs eval rows of two classes that this version did not train on."
            )

    def add_rows(self, location: str, limit: int) -> None:
        """The first rows of some files, scored as `predict` scores them."""
        parts: list[pa.Table] = []

        def keep(table: pa.Table) -> None:
            parts.append(table.select(list(self._scorer.columns)))
            if sum(map(len, parts)) > limit:
                raise _Enough

        try:
            for piece in pieces_at(location, self._spec.data):
                piece.read(self._scorer.columns, keep)
        except _Enough:
            self.explanation.notes.append(f"Only the first {limit:,} rows are explained. Raise --limit for more.")
        if not sum(map(len, parts)):
            raise InputError(f"{location} has no rows to explain.")
        self.explanation.rows = explain_rows(self._stored, self._scorer, pa.concat_tables(parts).slice(0, limit))
