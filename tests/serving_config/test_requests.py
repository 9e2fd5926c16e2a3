from urllib.parse import urlencode

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import tensorflow as tf
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog
from upath import UPath

import widedeep
from tests.s3 import bucket, s3_server  # noqa: F401
from tests.serving_config.calls import Loaded, example
from tests.serving_config.commands import command
from tests.support import click_log, write_project
from widedeep.data.columns import convert
from widedeep.folders import copy_folder
from widedeep.model.stored import load_model
from widedeep.serving_config.record import Record
from widedeep.serving_config.signatures import export
from widedeep.serving_config.tf_examples import parse_examples
from widedeep.spec.column_types import NUMBER, TEXT, TIME, ColumnType
from widedeep.spec.dialect import Dialect

TEXTS = ["user", "city", "genre", "zip", "liked"]


@pytest.fixture(scope="module")
def model(rich):
    return Loaded(rich.model)


def raw_inputs(rows):
    return {name: rows[name].astype(str).tolist() for name in TEXTS} | {"price": rows["price"], "at": rows["at"]}


def key_values(rows):
    return [urlencode({name: cell for name, cell in row.items() if cell == cell}) for row in rows.to_dict("records")]


def examples(rows):
    return [
        example(
            **{name: [str(row[name])] for name in TEXTS if name != "liked" and row[name] != ""},
            liked=row["liked"].split("|") if row["liked"] else [],
            price=[] if pd.isna(row["price"]) else [row["price"]],
            at=[] if pd.isna(row["at"]) else [int(row["at"])],
            ignored=[1],
        )
        for row in rows.to_dict("records")
    ]


@pytest.mark.parametrize("count", [40, 1, 0])
def test_every_signature_gives_the_same_scores(rich, model, count):
    rows, expected = rich.rows[:count], rich.scores[:count]
    classified = model("classify", inputs=examples(rows))
    for scores in (
        model("serving_default", **raw_inputs(rows))["score"],
        model("as_shown", **raw_inputs(rows), slot=[2] * count)["score"],
        model("key_values", key_values=key_values(rows))["score"],
        model("examples", examples=examples(rows))["score"],
        model("regress", inputs=examples(rows))["outputs"],
        classified["scores"][:, 1],
        1 - classified["scores"][:, 0],
    ):
        np.testing.assert_allclose(scores, expected, rtol=0, atol=1e-6)
    assert classified["classes"].tolist() == [[b"0", b"1"]] * count


def test_only_as_shown_reads_the_position(rich, model):
    top, bottom = (model("as_shown", **raw_inputs(rich.rows), slot=[slot] * 40)["score"] for slot in (1, 5))
    assert (top > bottom).all()


def test_methods_are_those_that_tf_serving_checks(model):
    methods = {key: signature.method_name for key, signature in model.signatures.items() if "__" not in key}
    assert methods == dict.fromkeys(
        ["serving_default", "as_shown", "key_values", "examples"], "tensorflow/serving/predict"
    ) | {"classify": "tensorflow/serving/classify", "regress": "tensorflow/serving/regress"}


def test_one_key_values_request_suits_versions_with_other_features(rich, model, pushed):
    request, other = key_values(rich.rows), pushed.result.paths.model
    np.testing.assert_allclose(model("key_values", key_values=request)["score"], rich.scores, atol=1e-6)
    expected = widedeep.load(other).predict(rich.rows)
    np.testing.assert_allclose(Loaded(other)("key_values", key_values=request)["score"], expected, atol=1e-6)


def test_warm_up_runs_every_signature_on_made_up_rows(rich, model):
    warmed = set()
    for record in tf.data.TFRecordDataset(f"{rich.model}/assets.extra/tf_serving_warmup_requests"):
        log = PredictionLog.FromString(record.numpy())
        request = getattr(log, log.WhichOneof("log_type")).request
        key = request.model_spec.signature_name
        assert model.signatures[key].method_name.endswith(log.WhichOneof("log_type").removesuffix("_log"))
        if log.HasField("predict_log"):
            inputs = {name: tf.make_ndarray(tensor) for name, tensor in request.inputs.items()}
        else:
            inputs = {"inputs": [row.SerializeToString() for row in request.input.example_list.examples]}
        assert all(len(output) == 16 for output in model(key, **inputs).values())
        assert not any(word.encode() in record.numpy() for word in {*rich.rows["city"], *rich.rows["genre"]})
        warmed.add(key)
    assert warmed == {key for key in model.signatures if "__" not in key}


def test_a_version_records_its_spec_data_and_metrics(pushed):
    record = Record.load(UPath(pushed.result.paths.model))
    assert record.spec.evaluate == widedeep.spec.load_spec(pushed.spec).evaluate
    assert record.origin.rows == {"train": 6000, "eval": 2000}
    assert record.origin.metrics["auc"] == pushed.result.metrics.auc


def test_examples_of_other_types_read_as_the_reader_reads_them():
    stored = {"id": "int64", "size": "float", "tags": "int64", "count": "int64", "price": "bytes", "at": "bytes"}
    kinds = {"id": TEXT, "size": TEXT, "tags": ColumnType("text", ","), "count": NUMBER, "price": NUMBER, "at": TIME}
    sizes = [7.0, 0.1, 15.86, 1 / 3, 16777216.0, -2.5, 0.00123, float("nan")]
    full = example(id=[2**53 + 1], tags=[3, 4], count=[5], price=["2.5"], at=["1970-01-02T00:00:00Z"])
    parsed = parse_examples(tf.constant([full, *(example(size=[size]) for size in sizes)]), kinds, stored, Dialect())
    found = {name: tensor.numpy().tolist() for name, tensor in parsed.items()}
    assert [found[name][0] for name in kinds] == [b"9007199254740993", b"", b"3,4", 5, 2.5, 86400]
    assert found["id"][1] == found["tags"][1] == b"" and np.isnan([found[name][1] for name in ("count", "at")]).all()
    as_read = convert(pa.array(sizes, pa.float32()), "size", TEXT, Dialect()).to_pylist()
    assert [token.decode() for token in found["size"][1:]] == as_read


def test_several_classes_get_a_score_each(tmp_path):
    classes = ["low", "mid", "hé"]
    train, held = (
        log.assign(click=np.array(classes)[log["click"] * (1 + (log["price"] > 5))])
        for log in (click_log(4000), click_log(1000, 1))
    )
    spec = write_project(tmp_path, train, held, label={"column": "click", "classes": classes})
    folder, rows = widedeep.run(spec, tmp_path / "work", force=True).paths.model, held[:5]
    model, expected = Loaded(folder), widedeep.load(spec, tmp_path / "work").predict(rows)
    assert expected.shape == (5, 3) and "regress" not in model.signatures
    np.testing.assert_allclose(expected.sum(1), 1, atol=1e-6)
    np.testing.assert_allclose(model("key_values", key_values=key_values(rows))["score"], expected, atol=1e-6)
    serialised = [example(**{name: [cell] for name, cell in row.items()}) for row in rows.to_dict("records")]
    classified = model("classify", inputs=serialised)
    np.testing.assert_allclose(classified["scores"], expected, atol=1e-6)
    assert [name.decode() for name in classified["classes"][0]] == classes

    command("predict", spec, tmp_path / "eval.csv", "--out", tmp_path / "scores.csv", "--workdir", tmp_path / "work")
    written = pd.read_csv(tmp_path / "scores.csv")[:5]
    np.testing.assert_allclose(written[[f"score_{name}" for name in classes]], expected, atol=1e-6)


def test_a_model_is_exported_from_and_to_a_store(pushed, rich, bucket):  # noqa: F811
    local = UPath(pushed.result.paths.model)
    spec = Record.load(local).spec
    [graph] = pushed.workdir.glob("artifacts/Transform/transform_graph/*")
    copy_folder(UPath(graph), bucket / "graph")
    export(spec, load_model(local, spec).model, bucket / "graph", bucket / "model")
    scores = widedeep.load(str(bucket / "model")).predict(rich.rows)
    np.testing.assert_array_equal(scores, widedeep.load(local).predict(rich.rows))
