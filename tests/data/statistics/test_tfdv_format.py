import numpy as np
import pyarrow as pa
import pytest
import tensorflow_data_validation as tfdv
from tensorflow_data_validation.statistics.stats_impl import generate_statistics_in_memory
from tensorflow_data_validation.utils.anomalies_util import load_anomalies_binary
from upath import UPath

from tests.support import click_log
from widedeep.data.statistics.drift import Drift
from widedeep.data.statistics.figures import Statistics
from widedeep.data.statistics.tfdv_format import write_anomalies, write_schema, write_statistics

LOG = click_log(1001).assign(apps=np.resize(["a|b", "", "b|c|dd", "b"], 1001), stars=np.resize([0, 0, 1, 5], 1001))
FEATURES = dict.fromkeys(["user", "city", "device"], "categorical")
FEATURES |= {"apps": "list", "price": "numeric", "stars": "numeric"}


@pytest.fixture(scope="module")
def folder(profile, tmp_path_factory):
    folder = UPath(tmp_path_factory.mktemp("tfdv"))
    spec, profiles = profile(LOG, LOG.assign(device="", price=LOG["price"] * 100), FEATURES)
    statistics = Statistics.of(spec, profiles)
    write_statistics(statistics, folder)
    write_schema(statistics, folder)
    write_anomalies(Drift.of(spec, statistics, None, None), folder, folder)
    return folder


@pytest.fixture(scope="module")
def theirs():
    columns = {name: [text.split("|") if text else None for text in LOG[name]] for name in list(FEATURES)[:4]}
    columns |= {
        name: [None if np.isnan(x) else [float(np.float32(x))] for x in LOG[name]] for name in ("price", "stars")
    }
    columns["click"] = [[label] for label in LOG["click"]]
    return generate_statistics_in_memory(pa.RecordBatch.from_pydict(columns))


def ours(folder, split="train"):
    return tfdv.load_stats_binary(str(folder / f"Split-{split}/FeatureStats.pb"))


def figures(statistics, name):
    feature = tfdv.get_feature_stats(statistics.datasets[0], tfdv.FeaturePath([name]))
    stats = feature.string_stats if feature.HasField("string_stats") else feature.num_stats
    common = ["num_missing", "num_non_missing", "min_num_values", "max_num_values", "avg_num_values", "tot_num_values"]
    found = {"type": feature.type} | {key: getattr(stats.common_stats, key) for key in common}
    if feature.HasField("num_stats"):
        return found | {key: getattr(stats, key) for key in ("mean", "std_dev", "num_zeros", "min", "max")}
    counts = {f"count of {bucket.label}": bucket.sample_count for bucket in stats.rank_histogram.buckets}
    return found | counts | {"unique": stats.unique, "length": stats.avg_length, "top": stats.top_values[0].frequency}


@pytest.mark.parametrize("name", [*FEATURES, "click"])
def test_statistics_agree_with_tfdv(folder, theirs, name):
    assert ours(folder).datasets[0].num_examples == 1001
    assert figures(ours(folder), name) == pytest.approx(figures(theirs, name), rel=1e-6)


def test_quantiles_and_histograms_agree_with_tfdv(folder, theirs):
    mine, other = (
        tfdv.get_feature_stats(statistics.datasets[0], tfdv.FeaturePath(["price"])).num_stats
        for statistics in (ours(folder), theirs)
    )
    assert mine.median == pytest.approx(other.median, rel=0.01)
    for first, second in zip(mine.histograms, other.histograms, strict=True):
        assert first.type == second.type
        for bar, expected in zip(first.buckets, second.buckets, strict=True):
            assert bar.high_value == pytest.approx(expected.high_value, rel=0.02)
            assert bar.sample_count == pytest.approx(expected.sample_count, abs=10)


def test_the_schema_is_the_one_that_tfdv_infers_and_validates_with(folder, theirs):
    schema, inferred = tfdv.load_schema_text(str(folder / "schema.pbtxt")), tfdv.infer_schema(theirs)
    for name in [*FEATURES, "click"]:
        assert tfdv.get_feature(schema, name) == tfdv.get_feature(inferred, name)
    assert list(tfdv.get_domain(schema, "city").value) == sorted(set(LOG["city"]))
    assert not tfdv.validate_statistics(ours(folder), schema).anomaly_info
    assert set(tfdv.validate_statistics(ours(folder, "eval"), schema).anomaly_info) == {"device"}


def test_tfdv_reads_the_anomalies(folder):
    train, eval = (load_anomalies_binary(str(folder / f"Split-{split}/SchemaDiff.pb")) for split in ("train", "eval"))
    assert not train.anomaly_info and set(eval.anomaly_info) == {"device", "price"}
    assert "has gone empty" in tfdv.utils.display_util.get_anomalies_dataframe(eval).to_string()
    [[price]] = [info.skew_measurements for info in eval.drift_skew_info if info.path.step == ["price"]]
    assert price.value > 0.9 > price.threshold
