import json

import pandas as pd
import pytest
import tensorflow as tf
import tensorflow_model_analysis as tfma
from tfx.components.evaluator.executor import Executor as StockEvaluator
from tfx.types import standard_artifacts
from tfx.utils import proto_utils

from widedeep.data.examples import LABEL


def figures(evaluation):
    return {
        (slice_key, name): value["doubleValue"]
        for slice_key, metrics in tfma.load_eval_result(str(evaluation)).get_metrics_for_all_slices().items()
        for name, value in metrics.items()
        if name in ("auc", "example_count", "binary_crossentropy", "calibration")
    }


def artifact(kind, folder):
    folder.mkdir(exist_ok=True)
    made = kind()
    made.uri = str(folder)
    return made


def write_tf_examples(rows, file):
    file.parent.mkdir(parents=True)
    with tf.io.TFRecordWriter(str(file), "GZIP") as writer:
        for row in rows.to_dict("records"):
            example = tf.train.Example()
            for name, value in row.items():
                feature = example.features.feature[name]
                text = isinstance(value, str)
                (feature.bytes_list if text else feature.float_list).value.append(value.encode() if text else value)
            writer.write(example.SerializeToString())


def test_tfma_reads_our_results(pushed):
    assert figures(pushed.result.paths.evaluation)[(), "auc"] == pushed.result.metrics.auc
    assert tfma.load_validation_result(pushed.result.paths.evaluation).validation_ok


def test_the_stock_evaluator_agrees_under_our_eval_config(pushed, tmp_path):
    rows = pd.read_csv(pushed.folder / "eval.csv").fillna({"device": "missing"}).rename(columns={"click": LABEL})
    write_tf_examples(rows, tmp_path / "examples/Split-eval/rows.gz")
    examples, model = (
        artifact(standard_artifacts.Examples, tmp_path / "examples"),
        artifact(standard_artifacts.Model, tmp_path / "model"),
    )
    examples.split_names = json.dumps(["eval"])
    (tmp_path / "model/Format-Serving").symlink_to(pushed.result.paths.model)
    config = tfma.load_eval_result(pushed.result.paths.evaluation).config
    beam_args = ["--runner=FnApiRunner", "--sdk_container_image=unused"]
    StockEvaluator(StockEvaluator.Context(beam_pipeline_args=beam_args, tmp_dir=str(tmp_path))).Do(
        {"examples": [examples], "model": [model]},
        {
            "evaluation": [artifact(standard_artifacts.ModelEvaluation, tmp_path / "stock")],
            "blessing": [artifact(standard_artifacts.ModelBlessing, tmp_path / "blessing")],
        },
        {"eval_config": proto_utils.proto_to_json(config), "example_splits": json.dumps(["eval"])},
    )
    # Stock AUC is read off 10,000 thresholds.
    assert figures(pushed.result.paths.evaluation) == pytest.approx(figures(tmp_path / "stock"), abs=1e-3)
    assert (tmp_path / "blessing/BLESSED").exists()
