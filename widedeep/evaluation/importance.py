"""Permutation importance: the AUC that is lost when each row gets another row's value of one feature.

Raw values are swapped and the exported model scores them, so a feature's buckets and crosses change with it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from widedeep.data.columns import feature_columns
from widedeep.data.examples import LABEL, WEIGHT, Shard
from widedeep.engine import Engine
from widedeep.evaluation.differences import difference
from widedeep.evaluation.metrics import Measurement
from widedeep.evaluation.outcomes import Outcomes
from widedeep.preprocessing.batches import values_per_row
from widedeep.spec import Spec
from widedeep.spec.features import TokenList

if TYPE_CHECKING:
    from widedeep.serving_config.scorer import Scorer

SCREENING_ROWS = 32
ROWS_PER_CALL = 4096
BULK_FEATURES = 20
"""With more features, the faster way to score repays the time that its first call takes."""


@dataclass(frozen=True)
class Effort:
    """Bounds on the work, which would otherwise grow with the rows and with the square of the features."""

    shards: int
    least_rows: int
    most_rows: int
    values: int
    """How many feature values to score in all, as far as `least_rows` allows."""
    features: int | None = None
    """With more features than this, only those that move a few rows' scores most are measured."""


QUICK = Effort(shards=3, least_rows=600, most_rows=4000, values=750_000, features=20)
THOROUGH = Effort(shards=16, least_rows=2000, most_rows=50_000, values=50_000_000)


class Importance(BaseModel):
    feature: str
    auc_drop: float
    auc_drop_low: float | None
    auc_drop_high: float | None


class Importances(BaseModel):
    rows: int = 0
    """The size of the sample."""
    features: list[Importance] = []
    """The largest drop first. Empty where the AUC is undefined."""
    unmeasured: list[str] = []


def permutation_importance(
    spec: Spec,
    scorer: "Scorer",
    shards: Sequence[Shard],
    effort: Effort,
    seen: Callable[[Shard], np.ndarray] | None = None,
) -> Importances:
    """`spec` describes the eval shards, and `seen` marks a shard's rows that the model trained on."""
    names = list(scorer.columns)
    count = min(len(names), effort.features or len(names))
    width = _values_per_row(spec, scorer, shards[0]) if scorer.spec.features_of(TokenList) else len(names)
    rows = int(np.clip(effort.values // ((count + 1) * width), effort.least_rows, effort.most_rows))
    spread = np.unique(np.linspace(0, len(shards) - 1, effort.shards).round().astype(int))
    outcomes, pairs = _draw(spec, scorer, [shards[index] for index in spread], rows, seen)
    if not outcomes.contrasts:
        return Importances()
    measured = names if count == len(names) else _most_moving(scorer, pairs)[:count]
    scores = _swapped_scores(scorer, pairs, len(outcomes), [None, *measured])
    if not all(np.isfinite(values).all() for values in scores.values()):
        return Importances()
    intact, found = Measurement(outcomes, scores[None]), []
    for name in measured:
        _, drop = difference(intact, Measurement(outcomes, scores[name]))
        if drop is not None:
            low, high = drop.interval()
            found.append(Importance(feature=name, auc_drop=drop.value, auc_drop_low=low, auc_drop_high=high))
    found.sort(key=lambda importance: -importance.auc_drop)
    return Importances(rows=len(outcomes), features=found, unmeasured=[name for name in names if name not in measured])


def _values_per_row(spec: Spec, scorer: "Scorer", shard: Shard) -> float:
    """Judged by the first rows. A list's elements cost as much to score as so many features."""
    file, start, stop = shard.spans[0]
    first = Shard(shard.index, ((file, start, min(stop, start + ROWS_PER_CALL)),))
    return float(values_per_row(_read_features(spec, scorer, first), scorer.spec).mean())


def _draw(
    spec: Spec, scorer: "Scorer", shards: list[Shard], rows: int, seen: Callable[[Shard], np.ndarray] | None
) -> tuple[Outcomes, pa.Table]:
    """A sample's outcomes, and a table of its rows' features followed by those of as many donors."""
    tables = [shard.read([LABEL, WEIGHT]) for shard in shards]
    labels = np.concatenate([table[LABEL].to_numpy() for table in tables])
    weights = np.concatenate([table[WEIGHT].cast(pa.float64()).fill_null(1).to_numpy() for table in tables])
    if seen:
        weights[np.concatenate([seen(shard) for shard in shards])] = 0
    classes = len(spec.label.classes) if spec.label.classes else None
    if not weights.any():
        return Outcomes(labels[:0], classes), pa.table({})

    # Each class is drawn about equally often and weighed back, so that rare clicks are not lost in the sample.
    rng, sizes = np.random.default_rng(0), np.bincount(labels[weights > 0], minlength=labels.max() + 1)
    chance = np.minimum(1, rows / np.count_nonzero(sizes) / np.maximum(sizes, 1))[labels] * (weights > 0)
    drawn = rng.permutation(np.flatnonzero(rng.random(len(labels)) < chance))
    donors = rng.choice(len(labels), len(drawn), p=weights / weights.sum())

    wanted, places = np.unique(np.concatenate([drawn, donors]), return_inverse=True)
    starts = np.cumsum([0, *map(len, tables)])
    parts = [
        _read_features(spec, scorer, shard).take(wanted[(start <= wanted) & (wanted < end)] - start)
        for shard, start, end in zip(shards, starts, starts[1:], strict=False)
    ]
    return Outcomes(labels[drawn], classes, weights[drawn] / chance[drawn]), pa.concat_tables(parts).take(places)


def _read_features(spec: Spec, scorer: "Scorer", shard: Shard) -> pa.Table:
    if scorer.columns.items() <= feature_columns(spec).items():
        return shard.read(list(scorer.columns))
    return shard.read_typed(scorer.columns, spec.data)


def _most_moving(scorer: "Scorer", pairs: pa.Table) -> list[str]:
    """The features by how far a swap moves a score, which needs no labels and so far fewer rows than an AUC does."""
    scores = _swapped_scores(scorer, pairs, min(SCREENING_ROWS, len(pairs) // 2), [None, *pairs.column_names])
    return sorted(pairs.column_names, key=lambda name: -np.abs(scores[name] - scores[None]).mean())


def _swapped_scores(
    scorer: "Scorer", pairs: pa.Table, rows: int, features: list[str | None]
) -> dict[str | None, np.ndarray]:
    """For each feature, the scores of the first rows with their donors' values of it. None swaps nothing."""
    step = max(1, ROWS_PER_CALL // rows)
    groups = [features[start : start + step] for start in range(0, len(features), step)]
    return Engine().map_reduce("Swap", partial(_score_group, scorer, pairs, rows), groups)


def _score_group(scorer: "Scorer", pairs: pa.Table, rows: int, group: list[str | None]) -> dict[str | None, np.ndarray]:
    def stacked(name: str) -> pa.ChunkedArray:
        starts = np.array([len(pairs) // 2 * (name == swapped) for swapped in group])
        return pairs[name].take((starts[:, None] + np.arange(rows)).ravel())

    score = scorer.in_bulk if pairs.num_columns > BULK_FEATURES else scorer
    scores = score(pa.table({name: stacked(name) for name in pairs.column_names}))
    return dict(zip(group, np.split(scores, len(group)), strict=True))
