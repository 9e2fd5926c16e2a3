import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import tensorflow_transform as tft
from upath import UPath

from tests.support import write_project
from widedeep.data.ingest import ingest
from widedeep.engine import Engine
from widedeep.preprocessing.analysis import analyze
from widedeep.preprocessing.artifact import write_transform
from widedeep.spec import load_spec

TRAIN = pd.DataFrame(
    {
        "click": [0, 1] * 5,
        "a": ["7", "7.0", "7", "7", "x\ny", "x\ny", "x\ny", "?", "", "once"],
        "b": ["c"] * 10,
        "n": [1, 1, 1, 1, 3, 3, 3, 3, np.nan, np.inf],
    }
)


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    folder = UPath(tmp_path_factory.mktemp("transform"))
    settings = {
        "data": {"train": "train.csv", "eval": "eval.csv", "missing": ["?"]},
        "features": {"a": "categorical", "b": "categorical", "n": "numeric"},
        "crosses": [{"of": ["a", "b"], "buckets": 100_000}, {"of": ["b", "n"], "buckets": 100_000}],
    }
    spec = load_spec(write_project(folder, TRAIN, TRAIN, **settings))
    ingest(spec, folder / "examples", Engine())
    write_transform(spec, analyze(spec, folder / "examples", Engine()), folder / "graph")
    return tft.TFTransformOutput(str(folder / "graph"))


def apply(output, **columns):
    rows = len(next(iter(columns.values())))
    raw = {"a": [""] * rows, "b": [""] * rows, "n": [0.0] * rows} | columns
    outputs = output.transform_features_layer()({name: tf.constant(values) for name, values in raw.items()})
    return {name: tensor.numpy() for name, tensor in outputs.items()}


def test_tensorflow_transform_reads_the_schemas_and_vocabularies(output):
    assert set(output.raw_feature_spec()) == {"a", "b", "n"}
    assert output.transformed_feature_spec()["ids"].shape == [5]
    assert output.vocabulary_by_name("a") == [b"7", b"x\\ny", b""]


def test_rare_and_unseen_tokens_share_row_zero(output):
    ids = apply(output, a=["7", "7.0", "x\ny", "?", "", "once", "never", "007", "c"])["ids"]
    assert ids[:, 0].tolist() == [1, 1, 2, 3, 3, 0, 0, 0, 0]


def test_missing_numbers_have_their_own_bucket_and_stay_out_of_the_mean(output):
    outputs = apply(output, n=[np.nan, np.inf, 0.0, 1.0, 3.0, 4.0])
    assert outputs["ids"][:, 2].tolist() == [0, 0, 1, 1, 2, 2]
    assert outputs["numbers"][:, 0].tolist() == [0, 0, -2, -1, 1, 2]


def test_crosses_hash_whole_tokens_in_their_places(output):
    keys = apply(output, a=["a_b", "a", "c", "unseen", "7", "7.0"], b=["c", "b_c", "a_b", "c", "c", "c"])["ids"][:, 3]
    assert len(set(keys[:5])) == 5
    assert keys[4] == keys[5]


def test_a_number_is_crossed_by_its_bucket(output):
    low, also_low, high = apply(output, n=[1.0, 2.0, 3.0])["ids"][:, 4]
    assert low == also_low != high
