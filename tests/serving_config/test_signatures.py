import json
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from upath import UPath

from tests.preprocessing.analysing import analyze
from tests.support import click_log, write_project
from widedeep.data.examples import shards
from widedeep.data.ingest import ingest
from widedeep.engine import Engine
from widedeep.model.training import train
from widedeep.preprocessing.artifact import write_transform
from widedeep.preprocessing.layout import Layout
from widedeep.preprocessing.transformed import read_rows, transform_examples
from widedeep.serving_config.signatures import export
from widedeep.spec import load_spec

NAMES = {"user": "User ID", "city": "ville.é", "genre": "class", "price": "1st price"}
ONLY_TENSORFLOW = """
import json, sys, tensorflow as tf
model = tf.saved_model.load(sys.argv[1])
raw = {name: tf.constant(values) for name, values in json.load(sys.stdin).items()}
print(json.dumps(model.signatures["serving_default"](**raw)["score"].numpy().tolist()))
assert not {"widedeep", "tensorflow_transform", "tfx"} & set(sys.modules)
"""


@pytest.fixture(scope="module")
def moved(tmp_path_factory):
    """A model with awkward feature names, moved away from all that made it, with training's own eval scores."""
    folder, engine = UPath(tmp_path_factory.mktemp("made")), Engine()
    rows = click_log(1000).rename(columns=NAMES)
    features = dict.fromkeys(NAMES.values(), "categorical") | {"1st price": "numeric"}
    spec = load_spec(write_project(folder, rows, rows[:100], features=features, crosses=[["class", "1st price"]]))
    ingest(spec, folder / "raw", engine)
    write_transform(spec, analyze(spec, folder / "raw", engine), folder / "graph")
    transform_examples(spec, folder / "raw", folder / "graph", folder / "ready", engine)
    layout = Layout.load(folder / "graph")
    model, _ = train(spec, folder / "ready", layout)
    scores = model(read_rows(shards(folder / "ready", "eval")[0], layout)).numpy()
    export(spec, model, folder / "graph", folder / "model")
    elsewhere = shutil.move(folder / "model", tmp_path_factory.mktemp("elsewhere"))
    shutil.rmtree(folder)
    return elsewhere, pd.DataFrame(rows[:100][list(features)]), scores


def test_tensorflow_alone_gets_trainings_scores(moved):
    model, rows, expected = moved
    command = [sys.executable, "-c", ONLY_TENSORFLOW, model]
    served = subprocess.run(command, input=json.dumps(rows.to_dict("list")), capture_output=True, text=True)
    assert served.returncode == 0, served.stderr
    np.testing.assert_allclose(json.loads(served.stdout), expected, atol=1e-6)


def test_inputs_keep_their_columns_names_and_no_op_needs_python(moved):
    with tf.io.gfile.GFile(f"{moved[0]}/saved_model.pb", "rb") as file:
        [graph] = SavedModel.FromString(file.read()).meta_graphs
    assert set(graph.signature_def["serving_default"].inputs) == set(NAMES.values())
    assert not [op.name for op in graph.meta_info_def.stripped_op_list.op if "PyFunc" in op.name or ">" in op.name]
