"""Writes an evaluation in the files that `tfma.load_eval_result` and `tfma.load_validation_result` read."""

from collections.abc import Iterator, Sequence
from typing import Any

from google.protobuf import json_format
from tensorflow_model_analysis.proto import config_pb2, metrics_for_slice_pb2, validation_result_pb2
from tensorflow_model_analysis.version import VERSION
from upath import UPath

from widedeep.data.examples import LABEL, WEIGHT, split_folder
from widedeep.evaluation.summary import Check, ClassMetrics, Metrics, Summary
from widedeep.records import write_records
from widedeep.serving_config.inputs import AS_SHOWN, SERVING_DEFAULT
from widedeep.spec import Spec
from widedeep.spec.features import Position

_TFMA_NAMES = {"pr_auc": "auc_precision_recall"}
_CHECKED_METRICS = {"chance": "auc", "min_auc": "auc", "baseline": "auc"}


def eval_config(spec: Spec, columns: Sequence[Sequence[str]]) -> Any:
    """The `tfma.EvalConfig` that asks stock TFMA for the same metrics. Of the gate, it can express `min_auc` alone."""
    floor = {
        "slicing_specs": [{}],
        "threshold": {"value_threshold": {"lower_bound": {"value": spec.evaluate.gate.min_auc}}},
    }
    loss = "SparseCategoricalCrossentropy" if spec.label.classes else "BinaryCrossentropy"
    ranking: dict[str, Any] = {
        "metrics": [{"class_name": name} for name in ("AUC", "AUCPrecisionRecall", "Calibration")]
    }
    if spec.label.classes:
        ranking["binarize"] = {"class_ids": {"values": range(len(spec.label.classes))}}
    else:
        ranking["metrics"][0]["per_slice_thresholds"] = [floor]
    model = {
        "signature_name": AS_SHOWN if spec.features_of(Position) else SERVING_DEFAULT,
        "label_key": LABEL,
        "example_weight_key": WEIGHT if _is_weighted(spec) else "",
    }
    return config_pb2.EvalConfig(
        model_specs=[model],
        slicing_specs=[{"feature_keys": names} for names in ([], *columns)],
        metrics_specs=[
            {"metrics": [{"class_name": "ExampleCount"}], "example_weights": {"unweighted": True}},
            {"metrics": [{"class_name": loss}]},
            ranking,
        ],
    )


def write_tfma(
    spec: Spec, columns: Sequence[Sequence[str]], summary: Summary, examples: UPath, model: UPath, output: UPath
) -> None:
    run = config_pb2.EvalRun(
        eval_config=eval_config(spec, columns),
        version=VERSION,
        data_location=str(split_folder(examples, "eval")),
        file_format="parquet",
        model_locations={"": str(model)},
    )
    (output / "eval_config.json").write_text(json_format.MessageToJson(run))
    sliced = [({}, summary.metrics), *((part.slice, part) for part in summary.slices)]
    records = (
        metrics_for_slice_pb2.MetricsForSlice(
            slice_key=_slice_key(values), metric_keys_and_values=_figures(spec, metrics)
        )
        for values, metrics in sliced
    )
    write_records(output / "metrics.tfrecord", records)
    write_records(output / "validations.tfrecord", [_verdict(summary.checks)])


def _is_weighted(spec: Spec) -> bool:
    return bool(spec.weight and spec.weight.column)


def _slice_key(values: dict[str, str]) -> dict[str, Any]:
    return {"single_slice_keys": [{"column": name, "bytes_value": text.encode()} for name, text in values.items()]}


def _figures(spec: Spec, metrics: Metrics) -> list[dict[str, Any]]:
    loss = "sparse_categorical_crossentropy" if spec.label.classes else "binary_crossentropy"
    figures = [({"name": loss}, metrics.log_loss), ({"name": "gauc"}, metrics.gauc), *_ranking_figures(metrics, {})]
    for number, part in enumerate((metrics.classes or {}).values()):
        figures += _ranking_figures(part, {"sub_key": {"class_id": {"value": number}}})
    if metrics.comparison:
        figures.append(({"name": "auc", "is_diff": True}, metrics.comparison.difference))
    figures = [(key | {"example_weighted": {"value": _is_weighted(spec)}}, value) for key, value in figures]
    figures.append(({"name": "example_count", "example_weighted": {"value": False}}, metrics.rows))
    return [{"key": key, "value": {"double_value": {"value": value}}} for key, value in figures if value is not None]


def _ranking_figures(metrics: ClassMetrics, key: dict[str, Any]) -> Iterator[tuple[dict[str, Any], float | None]]:
    for name in ("auc", "auc_low", "auc_high", "pr_auc", "calibration"):
        yield key | {"name": _TFMA_NAMES.get(name, name)}, getattr(metrics, name)


def _verdict(checks: Sequence[Check]) -> Any:
    failures: dict[tuple[tuple[str, str], ...], list[dict[str, Any]]] = {}
    for check in checks:
        if check.passed is False:
            key = {"name": _CHECKED_METRICS.get(check.name, check.name), "is_diff": check.name == "baseline"}
            failures.setdefault(tuple(check.slice.items()), []).append({"metric_key": key, "message": check.message})
    return validation_result_pb2.ValidationResult(
        validation_ok=not failures,
        metric_validations_per_slice=[
            {"slice_key": _slice_key(dict(values)), "failures": failed} for values, failed in failures.items()
        ],
    )
