"""Writes an evaluation in the files that `tfma.load_eval_result` and `tfma.load_validation_result` read."""

from collections.abc import Iterable
from typing import Any

import tensorflow as tf
from google.protobuf import json_format
from tensorflow_model_analysis.proto import config_pb2, metrics_for_slice_pb2, validation_result_pb2
from tensorflow_model_analysis.version import VERSION
from upath import UPath

from widedeep.data.examples import LABEL, split_folder
from widedeep.evaluation.summary import Metrics, Summary
from widedeep.spec import Spec

_TFMA_NAMES = {"rows": "example_count", "auc": "auc", "log_loss": "binary_crossentropy"}


def eval_config(spec: Spec, slicings: list[list[str]]) -> Any:
    """The `tfma.EvalConfig` that asks stock TFMA for the same evaluation."""
    floor = {"value_threshold": {"lower_bound": {"value": spec.evaluate.gate.min_auc}}}
    metrics = [{"class_name": "ExampleCount"}, {"class_name": "BinaryCrossentropy"}]
    return config_pb2.EvalConfig(
        model_specs=[{"signature_name": "serving_default", "label_key": LABEL}],
        slicing_specs=[{"feature_keys": names} for names in ([], *slicings)],
        metrics_specs=[{"metrics": [*metrics, {"class_name": "AUC", "per_slice_thresholds": [_overall(floor)]}]}],
    )


def _overall(threshold: dict[str, Any]) -> dict[str, Any]:
    return {"slicing_specs": [{}], "threshold": threshold}


def write_tfma(
    spec: Spec, slicings: list[list[str]], summary: Summary, examples: UPath, model: UPath, output: UPath
) -> None:
    run = config_pb2.EvalRun(
        eval_config=eval_config(spec, slicings),
        version=VERSION,
        data_location=str(split_folder(examples, "eval")),
        file_format="parquet",
        model_locations={"": str(model)},
    )
    (output / "eval_config.json").write_text(json_format.MessageToJson(run))
    sliced = [_slice_metrics({}, summary.metrics), *(_slice_metrics(part.slice, part) for part in summary.slices)]
    _write_records(output / "metrics.tfrecord", sliced)
    failures = [{"metric_key": {"name": "auc"}, "message": reason} for reason in summary.reasons]
    verdict = validation_result_pb2.ValidationResult(
        validation_ok=not failures,
        metric_validations_per_slice=[{"slice_key": {}, "failures": failures}] if failures else [],
    )
    _write_records(output / "validations.tfrecord", [verdict])


def _slice_metrics(values: dict[str, str], metrics: Metrics) -> Any:
    return metrics_for_slice_pb2.MetricsForSlice(
        slice_key={
            "single_slice_keys": [{"column": name, "bytes_value": text.encode()} for name, text in values.items()]
        },
        metric_keys_and_values=[
            {"key": {"name": theirs}, "value": {"double_value": {"value": value}}}
            for ours, theirs in _TFMA_NAMES.items()
            if (value := getattr(metrics, ours)) is not None
        ],
    )


def _write_records(file: UPath, messages: Iterable[Any]) -> None:
    with tf.io.TFRecordWriter(str(file)) as writer:
        for message in messages:
            writer.write(message.SerializeToString())
