"""From transformed examples to a trained model."""

import time
from collections.abc import Collection

import numpy as np
from upath import UPath

from widedeep.data.examples import LABEL
from widedeep.model.building import build_model, model_fields, require_room
from widedeep.model.cluster.launching import fit_on_cluster
from widedeep.model.cluster.tasks import training_workers
from widedeep.model.feed import Feed
from widedeep.model.fitting import fit
from widedeep.model.history import History
from widedeep.model.monitoring import idle_towers
from widedeep.model.pretrained import read_pretrained, start_from_pretrained
from widedeep.model.stored import Stored
from widedeep.model.warm_start import warm_start
from widedeep.model.wide_deep import WideDeep
from widedeep.preprocessing.layout import Layout
from widedeep.spec import Spec

WINDOWS_PER_WORKER = 8


def train(
    spec: Spec,
    examples: UPath,
    layout: Layout,
    without: Collection[str] = (),
    *,
    transform: UPath | None = None,
    previous: Stored | None = None,
    checkpoint: UPath | None = None,
) -> tuple[WideDeep, History]:
    """Fit a model on transformed examples, and give it the weights of the epoch that did best on held-out rows.

    `transform` names the tables' rows, which pretrained vectors and a warm start from `previous` need.
    """
    started, workers = time.perf_counter(), training_workers()
    vectors = read_pretrained(spec)
    dims = {name: table.width for name, table in vectors.items()}
    require_room(model_fields(spec, layout, without, dims), len(spec.label.classes or [None]))
    feed = Feed(spec, examples, layout, min_windows=WINDOWS_PER_WORKER * workers)
    model = build_model(spec, layout, without, dims)
    model.make_weights()
    model.bias.assign(_base_logits(feed.held_out[LABEL], model.classes))
    notes = start_from_pretrained(model, vectors, transform, spec.data.missing) if transform else []
    if transform and previous:
        notes += warm_start(model, spec, layout, transform, previous)

    if workers:
        scratch = (checkpoint or examples).parent
        history, rows = fit_on_cluster(model, spec.train, feed, checkpoint, previous is None, scratch)
    else:
        model.compile(spec.train)
        history, rows = fit(model, spec.train, feed, checkpoint, previous is None)
    history.rows_per_second = round(rows / (time.perf_counter() - started))
    history.notes += notes
    history.warnings += idle_towers(history.best)
    return _in_float32(model) if spec.train.mixed_precision else model, history


def _base_logits(labels: np.ndarray, classes: int | None) -> np.ndarray:
    """The logits of a model that knows only how common each class is."""
    counts = np.log(np.bincount(labels, minlength=classes or 2) + 1.0)
    return counts - counts.mean() if classes else np.diff(counts)


def _in_float32(trained: WideDeep) -> WideDeep:
    model = type(trained).from_config(trained.get_config())
    model.make_weights()
    model.set_weights(trained.get_weights())
    return model
