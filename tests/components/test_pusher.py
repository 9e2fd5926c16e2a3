"""The Pusher in real runs."""

import numpy as np
import tensorflow as tf
import yaml
from upath import UPath

import widedeep
from tests.s3 import bucket, s3_server  # noqa: F401
from tests.serving_config.calls import Loaded, example
from tests.serving_config.commands import command
from tests.support import click_log, write_project
from widedeep.evaluation.summary import Summary


def test_a_forced_canary_on_a_store_becomes_the_baseline_when_promoted(bucket, tmp_path):  # noqa: F811
    folder, work = str(bucket / "push"), tmp_path / "work"
    spec = write_project(tmp_path, serve={"folder": folder, "canary": True}, evaluate={"gate": {"min_auc": 0.99}})
    forced = widedeep.run(spec, work, force=True)
    assert (forced.blessed, forced.version, forced.paths.model) == (False, 1, f"{folder}/clicks/1")
    listed = command("versions", spec, "--workdir", work)
    assert (listed["served"], listed["canary"]) == (None, 1)
    assert listed["versions"][0]["forced"] and listed["versions"][0]["reasons"] == forced.reasons
    command("promote", spec, "--workdir", work)
    assert Summary.load(UPath(folder, "_widedeep/clicks/1/kept")).metrics.auc == forced.metrics.auc

    spec.write_text(yaml.safe_dump(yaml.safe_load(spec.read_text()) | {"evaluate": {}}, sort_keys=False))
    again = widedeep.run(spec, work)
    assert (again.blessed, again.version) == (True, 1) and "Trainer" in again.cached
    assert Summary.load(UPath(again.paths.evaluation)).baseline_version == 1


def test_a_model_trained_on_tfrecords_takes_those_records(tmp_path):
    records = {}
    for split, log in (("train", click_log(3000)), ("eval", click_log(1000, 1))):
        log = log.assign(user=log["user"].str[1:].astype(int), price=log["price"].fillna(0).astype(int))
        records[split] = [example(**{name: [cell] for name, cell in row.items()}) for row in log.to_dict("records")]
        with tf.io.TFRecordWriter(str(tmp_path / f"{split}.tfrecord")) as writer:
            for record in records[split]:
                writer.write(record)
    spec = write_project(tmp_path, data={"train": "train.tfrecord", "eval": "eval.tfrecord"})
    model = widedeep.run(spec, tmp_path / "work").paths.model
    scores = Loaded(model)("examples", examples=records["eval"])["score"]
    np.testing.assert_allclose(scores, widedeep.load(model).predict(log), rtol=0, atol=1e-6)
