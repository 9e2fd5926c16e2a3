"""Scores the raw eval rows with the exported model and the served one, and judges the first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from widedeep.data.examples import LABEL, Shard, shards
from widedeep.engine import Engine
from widedeep.evaluation.absolute import check_skew
from widedeep.evaluation.baseline import Baseline, BaselinePart
from widedeep.evaluation.curves import curves
from widedeep.evaluation.eval_rows import EvalRows, RowReader
from widedeep.evaluation.gate import judge
from widedeep.evaluation.leaks import check_leaks, sample_rows
from widedeep.evaluation.summary import Summary
from widedeep.preprocessing.layout import Layout
from widedeep.ranking import auc
from widedeep.serving_config.record import Record
from widedeep.serving_config.scorer import Scorer
from widedeep.spec import Spec


@dataclass(frozen=True)
class Candidate:
    model: UPath
    """Its SavedModel's folder."""
    layout: Layout
    reference_scores: Sequence[object]
    """What the trained model gave the first eval rows, before it was exported."""


@dataclass(frozen=True)
class _Part:
    """All that comes back of a shard."""

    rows: pa.Table
    scores: np.ndarray
    baseline: BaselinePart | None
    sample: pa.Table
    sample_scores: np.ndarray


def evaluate(
    spec: Spec, examples: UPath, candidate: Candidate, baseline: Baseline | None, engine: Engine
) -> tuple[Summary, EvalRows]:
    reader = RowReader(spec, examples, candidate.layout, baseline.categorical_columns(examples) if baseline else ())
    pieces = shards(examples, "eval")
    total = sum(map(len, pieces))
    found = engine.map_reduce("Score", partial(_score, spec, reader, candidate.model, baseline, total), pieces)
    parts = [found.pop(index) for index in sorted(found)]

    rows, scores = reader.join([part.rows for part in parts], engine), np.concatenate([part.scores for part in parts])
    served, notes = baseline.join([part.baseline for part in parts], examples) if baseline else (None, [])
    sample = pa.concat_tables([part.sample for part in parts])
    rough_auc = auc(sample[LABEL].to_numpy(), np.concatenate([part.sample_scores for part in parts]))
    del parts
    leaks = check_leaks(spec, sample, rough_auc or 0.5, examples, engine)

    names, coarse = spec.label.classes, Record.load(candidate.model).spec.train.mixed_precision
    checks = [check_skew(scores, candidate.reference_scores, coarse), *leaks]
    summary = judge(rows, scores, spec.evaluate.gate, served, names, checks)
    summary.notes += [*notes, *(check.message for check in leaks if check.passed is None)]
    if summary.metrics.auc is not None:
        summary.curves = curves("candidate", rows.outcomes, scores, names)
    if served and summary.metrics.comparison:
        summary.curves += curves("served", rows.outcomes.take(served.fair), served.scores[served.fair], names)
    return summary, rows


def _score(
    spec: Spec, reader: RowReader, model: UPath, baseline: Baseline | None, eval_rows: int, shard: Shard
) -> dict[int, _Part]:
    scorer = Scorer(model, as_shown=True)
    table = shard.read([*scorer.columns, LABEL])
    scores, classes = scorer(table), len(spec.label.classes) if spec.label.classes else 2
    sampled = sample_rows(table[LABEL].to_numpy(), classes, eval_rows)
    served = baseline.score(spec, shard) if baseline else None
    return {shard.index: _Part(reader.read(shard), scores, served, table.take(sampled), scores[sampled])}
