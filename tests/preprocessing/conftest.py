from types import SimpleNamespace

import pandas as pd
import pytest
import tensorflow as tf
from upath import UPath

from tests.preprocessing.analysing import analyze
from tests.support import write_project
from widedeep.data.examples import shards
from widedeep.data.ingest import ingest
from widedeep.engine import Engine
from widedeep.preprocessing.artifact import load_transform, write_transform
from widedeep.preprocessing.layout import Layout
from widedeep.preprocessing.names import row_names
from widedeep.preprocessing.tables import describe_tables
from widedeep.preprocessing.tensors import raw_signature
from widedeep.preprocessing.transformed import read_rows, transform_examples
from widedeep.spec import load_spec


class Fitted(SimpleNamespace):
    def __call__(self, **columns):
        """What the saved graph makes of these raw values, by field. Other features are missing."""
        rows = len(next(iter(columns.values())))
        raw = {
            name: tf.constant(columns.get(name, ["" if one.dtype == tf.string else float("nan")] * rows), one.dtype)
            for name, one in raw_signature(self.spec).items()
        }
        outputs = load_transform(self.graph).from_raw(raw)
        named = {field.name: outputs["ids"].numpy()[:, at].tolist() for at, field in enumerate(self.layout.fields)}
        named |= {f"{name} scaled": outputs["numbers"].numpy()[:, at] for at, name in enumerate(self.layout.numbers)}
        return named | {bag.name: outputs[f"bag/{bag.name}"].to_list() for bag in self.layout.bags}

    def names(self, table):
        return row_names(self.graph, table).to_pandas()

    def health(self, table):
        return next(health for health in self.layout.tables if health.name == table)

    def rows(self, split):
        return read_rows(shards(self.output, split)[0], self.layout, weighted=bool(self.spec.weight))


@pytest.fixture(scope="session")
def fit(tmp_path_factory):
    """Fits and applies the transform, with the same columns in both splits."""

    def fit(columns, features, crosses=(), missing=(), **settings):
        folder, engine = UPath(tmp_path_factory.mktemp("transform")), Engine()
        log = pd.DataFrame(columns).assign(click=lambda log: log.index % 2)
        data = {"train": "train.csv", "eval": "eval.csv", "missing": list(missing)}
        settings |= {"data": data, "features": features, "crosses": list(crosses), "evaluate": {}}
        spec = load_spec(write_project(folder, log, log, **settings))
        examples, graph, output = folder / "examples", folder / "graph", folder / "output"
        ingest(spec, examples, engine)
        analysis = analyze(spec, examples, engine)
        write_transform(spec, analysis, graph)
        seen = transform_examples(spec, examples, graph, output, engine)
        warnings = describe_tables(analysis, seen["tables"], graph)
        return Fitted(spec=spec, graph=graph, output=output, layout=Layout.load(graph), warnings=warnings, seen=seen)

    return fit
