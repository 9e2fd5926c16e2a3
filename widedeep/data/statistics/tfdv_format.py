"""The statistics, the schema and the anomalies as the files that TensorFlow Data Validation loads."""

from typing import Any

import numpy as np
from google.protobuf import text_format
from tensorflow_metadata.proto.v0 import anomalies_pb2, schema_pb2, statistics_pb2
from upath import UPath

from widedeep.data.examples import split_folder
from widedeep.data.statistics.distances import FEW_TOKENS
from widedeep.data.statistics.drift import Drift, Shift
from widedeep.data.statistics.figures import Column, Numbers, Statistics, Words

BARS, TOP_VALUES = 10, 20
_SCHEMA_FILE = "schema.pbtxt"
_Stats, _Info, _Histogram = statistics_pb2.FeatureNameStatistics, anomalies_pb2.AnomalyInfo, statistics_pb2.Histogram
_TYPES = {"text": "STRING", "list": "STRING", "number": "FLOAT", "time": "FLOAT", "label": "INT"}


def write_statistics(statistics: Statistics, artifact: UPath) -> None:
    for split, columns in statistics.splits.items():
        whole = statistics_pb2.DatasetFeatureStatisticsList()
        dataset = whole.datasets.add(num_examples=next(iter(columns.values())).rows)
        for name, column in columns.items():
            feature = dataset.features.add(type=_Stats.Type.Value(_TYPES[column.kind]))
            feature.path.step.append(name)
            if feature.type == _Stats.STRING:
                _fill_words(feature.string_stats, column.words)
                _fill_common(feature.string_stats.common_stats, column)
            else:
                _fill_numbers(feature.num_stats, column.numbers, column.rows - column.missing)
                _fill_common(feature.num_stats.common_stats, column)
        _write(whole, split_folder(artifact, split) / "FeatureStats.pb")


def write_schema(statistics: Statistics, artifact: UPath) -> None:
    """What the train split looks like: types, presence, and the values of a column that has few."""
    schema = schema_pb2.Schema()
    for name, column in statistics.splits["train"].items():
        feature = schema.feature.add(name=name, type=_TYPES[column.kind].replace("STRING", "BYTES"))
        feature.presence.min_count = int(column.missing < column.rows)
        if not column.missing:
            feature.presence.min_fraction = 1
        if column.kind == "list":
            feature.value_count.min = 1
        elif column.missing:
            feature.value_count.min = feature.value_count.max = 1
        else:
            feature.shape.dim.add(size=1)
        if column.kind == "label" and column.numbers and column.numbers.max <= 1:
            feature.bool_domain.SetInParent()
        if column.words and column.words.distinct <= FEW_TOKENS:
            feature.domain = schema.string_domain.add(name=name, value=sorted(column.words.top)).name
    (artifact / _SCHEMA_FILE).write_bytes(text_format.MessageToBytes(schema, as_utf8=True))


def write_anomalies(drift: Drift, schema: UPath, artifact: UPath) -> None:
    """Train's anomalies are its drift since the served version, and eval's are its skew from train."""
    baseline = text_format.Parse((schema / _SCHEMA_FILE).read_bytes(), schema_pb2.Schema())
    for split, shifts, measured in (("train", drift.drift, "drift"), ("eval", drift.skew, "skew")):
        anomalies = anomalies_pb2.Anomalies(baseline=baseline, anomaly_name_format="SERIALIZED_PATH")
        for name in drift.empty if split == "train" else []:
            _add_anomaly(anomalies, name, "FEATURE_TYPE_NOT_PRESENT", "Column is empty", drift.empty_warning(name))
        for shift in shifts:
            if shift.warning:
                _add_anomaly(anomalies, shift.column, *_reason(shift), shift.warning)
            if shift.distance is not None:
                info = anomalies.drift_skew_info.add()
                info.path.step.append(shift.column)
                # The format has no name for these distances, so their type stays unknown.
                getattr(info, f"{measured}_measurements").add(value=shift.distance, threshold=shift.threshold)
        _write(anomalies, split_folder(artifact, split) / "SchemaDiff.pb")


def _reason(shift: Shift) -> tuple[str, str]:
    if shift.fault == "empty":
        return "FEATURE_TYPE_NOT_PRESENT", "Column has gone empty"
    if shift.fault == "missing":
        return "FEATURE_TYPE_LOW_FRACTION_PRESENT", "Share of missing values has changed"
    return "CUSTOM_VALIDATION", "Distribution has changed"


def _add_anomaly(anomalies: Any, name: str, kind: str, summary: str, description: str) -> None:
    info = anomalies.anomaly_info[name]
    info.severity, info.short_description, info.description = _Info.WARNING, summary, description
    info.path.step[:] = [name]
    info.reason.add(type=kind, short_description=summary, description=description)


def _fill_common(common: Any, column: Column) -> None:
    common.num_missing, common.num_non_missing = column.missing, column.rows - column.missing
    if not common.num_non_missing:
        return
    lengths = [value for value in column.numbers.values if value] if column.kind == "list" and column.numbers else [1]
    common.min_num_values, common.max_num_values = int(lengths[0]), int(lengths[-1])
    common.tot_num_values = column.words.count if column.words else common.num_non_missing
    common.avg_num_values = common.tot_num_values / common.num_non_missing


def _fill_words(stats: Any, words: Words | None) -> None:
    if words:
        stats.unique, stats.avg_length = words.distinct, words.mean_length
        for rank, (token, count) in enumerate(words.top.items()):
            stats.rank_histogram.buckets.add(low_rank=rank, high_rank=rank, label=token, sample_count=count)
            if rank < TOP_VALUES:
                stats.top_values.add(value=token, frequency=count)


def _fill_numbers(stats: Any, numbers: Numbers | None, count: int) -> None:
    if not numbers:
        return
    stats.mean, stats.std_dev, stats.num_zeros = numbers.mean, numbers.deviation, numbers.zeros
    stats.min, stats.median, stats.max = numbers.min, numbers.median, numbers.max
    values, shares = np.array(numbers.values), np.array(numbers.shares)
    even = np.linspace(numbers.min, numbers.max, BARS + 1 if len(values) > 1 else 2)
    quantiles = values[np.searchsorted(shares, np.linspace(0, 1, BARS + 1))]
    in_even = np.diff(shares[np.searchsorted(values, even[1:], "right") - 1], prepend=0)
    for kind, edges, bars in (
        (_Histogram.STANDARD, even, in_even),
        (_Histogram.QUANTILES, quantiles, [1 / BARS] * BARS),
    ):
        histogram = stats.histograms.add(type=kind)
        for low, high, share in zip(edges[:-1], edges[1:], bars, strict=True):
            histogram.buckets.add(low_value=low, high_value=high, sample_count=share * count)


def _write(message: Any, file: UPath) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(message.SerializeToString())
