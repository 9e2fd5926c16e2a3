from types import SimpleNamespace

import pytest
from upath import UPath

from tests.support import write_project
from widedeep.data.examples import LABEL, shards
from widedeep.model.scoring import score_rows
from widedeep.model.training import train
from widedeep.pipeline.local import run_until
from widedeep.preprocessing.layout import Layout
from widedeep.preprocessing.transformed import read_rows
from widedeep.spec import Spec, load_spec


@pytest.fixture(scope="session")
def transformed(tmp_path_factory):
    """Transforms a log once. Its `fit(**sections)` then trains on it, and scores the eval rows."""

    def prepare(train_rows=None, eval_rows=None, **settings):
        folder = tmp_path_factory.mktemp("transformed")
        spec = load_spec(write_project(folder, train_rows, eval_rows, **settings))
        with run_until(spec, folder / "work", "Transform") as steps:
            made = steps["Transform"].outputs
        examples, graph = UPath(made["transformed_examples"].uri), UPath(made["transform_graph"].uri)
        layout = Layout.load(graph)
        rows = read_rows(shards(examples, "eval")[0], layout)

        def fit(without=(), previous=None, checkpoint=None, **sections):
            changed = Spec.model_validate(spec.model_dump(exclude_unset=True) | sections)
            options = {"transform": graph, "previous": previous, "checkpoint": checkpoint}
            model, history = train(changed, examples, layout, without, **options)
            return SimpleNamespace(spec=changed, model=model, history=history, scores=score_rows(model, rows))

        return SimpleNamespace(spec=spec, examples=examples, graph=graph, layout=layout, labels=rows[LABEL], fit=fit)

    return prepare


@pytest.fixture(scope="session")
def clicks(transformed):
    return transformed()
