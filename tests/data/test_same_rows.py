"""The same rows in each format give the same split and the same scores."""

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf

import widedeep
from tests.data.ingesting import ingested
from tests.support import SETTINGS, click_log
from widedeep.data.examples import ROW, example_types, shards

FILES = ["log.csv", "log.tsv.gz", "excel.csv", "log.parquet", "log.jsonl", "log.tfrecord"]


def example(row):
    features = tf.train.Example().features
    for name, value in row.items():
        if isinstance(value, float):
            features.feature[name].float_list.value.extend([] if np.isnan(value) else [value])
        elif isinstance(value, int):
            features.feature[name].int64_list.value.append(value)
        else:
            texts = value if isinstance(value, list) else [str(value)]
            features.feature[name].bytes_list.value.extend(text.encode() for text in texts)
    return tf.train.Example(features=features).SerializeToString()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("formats"), np.random.default_rng(0)
    rows = click_log(3000).assign(
        member=rng.random(3000) < 0.5,
        shop=np.where(rng.random(3000) < 0.1, np.nan, rng.integers(0, 9, 3000)),
        tiny=np.round(rng.random(3000) * 1e-5, 9),
        at=pd.date_range("2024-01-01", periods=3000, freq="H"),
        apps=[["a", "b", "c"][:length] for length in rng.integers(0, 4, 3000)],
    )
    flat = rows.assign(apps=rows.apps.str.join("|"))
    flat.to_csv(folder / "log.csv", index=False)
    flat.fillna({"shop": ""}).to_csv(folder / "log.tsv.gz", index=False, sep="\t", na_rep="NaN")
    flat.to_csv(folder / "excel.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    rows.to_parquet(folder / "log.parquet")
    rows.to_json(folder / "log.jsonl", orient="records", lines=True, date_format="iso")
    with tf.io.TFRecordWriter(str(folder / "log.tfrecord")) as writer:
        for row in rows.to_dict("records"):
            writer.write(example(row))
    return folder


@pytest.mark.parametrize("split", [{"eval": 0.2}, {"by": "shop", "eval": 0.4}, {"time": "at"}])
def test_the_same_split(folder, split):
    def eval_rows(name):
        examples = ingested(folder, {"path": name, "split": split}, features=SETTINGS["features"])
        return shards(examples.folder, "eval")[0].read([ROW, *SETTINGS["features"]]).to_pydict()

    expected = eval_rows(FILES[0])
    assert [name for name in FILES[1:] if eval_rows(name) != expected] == []


def test_the_types_of_tfrecords_are_noted(folder):
    features = {"user": "categorical", "price": "numeric", "member": "categorical"}
    noted = [example_types(ingested(folder, {"path": name}, features=features).folder) for name in FILES[-2:]]
    assert noted == [{}, {"user": "bytes", "price": "float", "member": "int64"}]


def test_the_same_scores(folder):
    def metrics(name):
        settings = SETTINGS | {"data": {"path": str(folder / name)}, "train": {"epochs": 1}}
        return widedeep.run(settings, folder / f"_work-{name}").metrics

    expected = metrics("log.csv")
    assert [metrics(name) for name in FILES[3:]] == [expected] * 3
