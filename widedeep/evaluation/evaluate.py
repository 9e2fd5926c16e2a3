"""Scores the raw eval rows with the exported model, and judges it."""

from functools import partial

import numpy as np
import pyarrow as pa
from upath import UPath

from widedeep.data.examples import LABEL, Shard, column_names, shards
from widedeep.engine import Engine
from widedeep.evaluation.metrics import auc, log_loss
from widedeep.evaluation.slices import group_values, slice_columns, slice_rows
from widedeep.evaluation.summary import Metrics, SliceMetrics, Summary
from widedeep.evaluation.tfma_format import write_tfma
from widedeep.preprocessing.layout import Layout
from widedeep.serving_config.scorer import Scorer
from widedeep.spec import Spec

_SCORE = "__score__"


def evaluate(spec: Spec, examples: UPath, model: UPath, layout: Layout, output: UPath, engine: Engine) -> Summary:
    slicings = slice_columns(spec, layout, column_names(examples, "eval"))
    grouped = list(dict.fromkeys(name for names in slicings for name in names))
    parts = engine.map_reduce("Score", partial(_score, model, grouped), shards(examples, "eval"))
    scored = pa.concat_tables([parts[index] for index in sorted(parts)]).unify_dictionaries()
    labels, scores = scored[LABEL].to_numpy(), scored[_SCORE].to_numpy()

    overall = _measure(labels, scores)
    slices = [
        SliceMetrics(slice=values, **dict(_measure(labels[rows], scores[rows])))
        for names in slicings
        for values, rows in slice_rows(scored, names)
    ]
    floor = spec.evaluate.gate.min_auc
    reasons = [] if (overall.auc or 0) >= floor else [f"AUC {overall.auc:.4f} is below the gate's min_auc of {floor}."]
    summary = Summary(metrics=overall, slices=slices, reasons=reasons)
    summary.save(output)
    write_tfma(spec, slicings, summary, examples, model, output)
    return summary


def _score(model: UPath, grouped: list[str], shard: Shard) -> dict[int, pa.Table]:
    scorer = Scorer(model)
    table = shard.read([*scorer.columns, *grouped, LABEL])
    groups = {name: group_values(table[name], scorer.spec.data.missing) for name in grouped}
    return {shard.index: pa.table(groups | {LABEL: table[LABEL], _SCORE: scorer(table)})}


def _measure(labels: np.ndarray, scores: np.ndarray) -> Metrics:
    return Metrics(rows=len(labels), auc=auc(labels, scores), log_loss=log_loss(labels, scores))
