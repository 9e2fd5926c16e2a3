"""Scores the eval rows with the served version, and finds the rows on which a comparison is fair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from upath import UPath

from widedeep.data.cells import CellError
from widedeep.data.examples import LABEL, Shard, column_names
from widedeep.data.labels import Labeller
from widedeep.data.names import match_names
from widedeep.data.provenance import lost_columns, trained_on
from widedeep.errors import listed
from widedeep.evaluation.absolute import finite_rows
from widedeep.evaluation.comparison import BaselineScores
from widedeep.serving_config.record import Record
from widedeep.serving_config.scorer import Scorer
from widedeep.spec import Spec
from widedeep.spec.features import Categorical
from widedeep.spec.label import Label, identity


@dataclass(frozen=True)
class BaselinePart:
    scores: np.ndarray
    trained_on: np.ndarray


@dataclass(frozen=True)
class Baseline:
    version: int
    model: UPath
    kept: UPath

    def categorical_columns(self, examples: UPath) -> list[str]:
        """Its categorical features that the eval files still have."""
        return list(match_names(Record.load(self.model).spec.features_of(Categorical), column_names(examples, "eval")))

    def score(self, spec: Spec, shard: Shard) -> BaselinePart | None:
        """None if this version learnt another label."""
        scorer = Scorer(self.model, as_shown=True)
        if not _same_label(scorer.spec.label, spec, shard):
            return None
        scores = scorer(shard.read_typed(scorer.columns, spec.data))
        if spec.label.classes:
            order = list(map(identity, scorer.spec.label.classes or []))
            scores = scores[:, [order.index(identity(name)) for name in spec.label.classes]]
        return BaselinePart(scores, trained_on(shard, self.kept))

    def join(self, parts: Sequence[BaselinePart | None], examples: UPath) -> tuple[BaselineScores, list[str]]:
        """The scores, and notes on what limits the comparison."""
        name, absolute = f"The served version {self.version}", "so only the absolute checks apply"
        scored = [part for part in parts if part]
        if len(scored) < len(parts):
            note = f"{name} learnt another definition of the label. No row can be compared, {absolute}."
            return BaselineScores(self.version, np.empty(0), np.empty(0, bool)), [note]
        scores = np.concatenate([part.scores for part in scored])
        trained, finite = np.concatenate([part.trained_on for part in scored]), finite_rows(scores)
        fair, notes = finite & ~trained, []
        rest = f"It is compared on the other rows ({fair.sum():,})." if fair.any() else f"None is left, {absolute}."
        for count, fault in ((trained.sum(), "trained on"), ((~finite).sum(), "gives no finite score to")):
            if count:
                notes.append(f"{name} {fault} {count:,} of the {len(fair):,} eval rows. {rest}")
        features = list(Record.load(self.model).spec.features)
        available = match_names(features, column_names(examples, "eval"))
        if lacking := [column for column in features if column not in available]:
            notes.append(f"{name} reads {listed(lacking)}, which the eval files lack, so it was scored as missing.")
        if fair.any() and (lost := lost_columns(examples, self.kept)):
            notes.append(
                f"The files have lost {listed(lost)}, so eval rows that version {self.version} trained on cannot be "
                "recognised. If there are any, they flatter it."
            )
        return BaselineScores(self.version, scores, fair), notes


def _same_label(old: Label, spec: Spec, shard: Shard) -> bool:
    """Another way to write the same label, or another order of its classes, must not turn the comparison off."""
    new = spec.label
    if _meaning(old) == _meaning(new):
        return True
    if old.classes or new.classes:
        return False
    cells = shard.read_text([old.column])[old.column]
    try:
        return np.array_equal(Labeller(old).classes(cells, spec.data), shard.read([LABEL])[LABEL].to_numpy())
    except CellError:
        return False


def _meaning(label: Label) -> tuple[object, ...]:
    values = (set(map(identity, listing or [])) for listing in (label.positive, label.classes))
    return label.column.casefold(), label.at_least, *values
