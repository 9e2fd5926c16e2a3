import numpy as np
import pytest
import tensorflow as tf
import tensorflow_transform as tft

from tests.support import click_log
from widedeep.errors import InputError
from widedeep.preprocessing.artifact import load_transform
from widedeep.preprocessing.weights import slice_warnings

LOG = click_log(500).assign(
    apps=np.resize(["a|b", "", "b|x\ny|b", "b"], 500), slot=np.resize([1, 2, 3], 500), at=1.7e9, w=np.arange(500) + 1
)
FEATURES = {"user": "categorical", "city": "categorical", "price": "numeric"}
FEATURES |= {"apps": "list", "slot": "position", "at": "timestamp"}
SLICES = [
    {"where": {"city": ["Lyon", "Oslo"], "device": "tv"}, "times": 3},
    {"where": {"slot": 1}, "times": 0.5},
    {"where": {"apps": "a"}, "times": 7},
    {"where": {"city": "Paris"}, "times": 9},
]
WEIGHT = {"column": "w", "slices": SLICES}
CROSSES = [["city", "price"], ["apps", "city"]]


@pytest.fixture(scope="module")
def fitted(fit):
    return fit(LOG, FEATURES, CROSSES, weight=WEIGHT)


def test_training_reads_what_the_serving_graph_gives(fitted):
    served, stored = fitted(**LOG[list(FEATURES)]), fitted.rows("eval")
    assert stored["ids"].T.tolist() == [served[field.name] for field in fitted.layout.fields]
    assert stored["numbers"][:, 0].tolist() == served["price scaled"].tolist()
    assert stored["bag/apps"].to_pylist() == served["apps"]
    assert stored["bag/apps × city"].to_pylist() == served["apps × city"]


def test_shuffling_keeps_each_row_whole(fitted):
    train, eval = (
        list(zip(*(values.tolist() for values in fitted.rows(split).values()), strict=True))
        for split in ("train", "eval")
    )
    assert train != eval and sorted(train) == sorted(eval)


def test_small_batches_give_the_same_rows_and_counts(fit, fitted, monkeypatch):
    monkeypatch.setattr("widedeep.preprocessing.transformed.BATCH_VALUES", 20_000)
    batched = fit(LOG, FEATURES, CROSSES, weight=WEIGHT)
    assert batched.layout == fitted.layout and batched.names("apps × city").equals(fitted.names("apps × city"))
    rows = fitted.rows("train")
    assert all(values.tolist() == rows[key].tolist() for key, values in batched.rows("train").items())


def test_a_weight_is_the_column_times_its_slices(fitted):
    expected = LOG["w"] * np.where(LOG["city"].isin(["Lyon", "Oslo"]) & (LOG["device"] == "tv"), 3, 1)
    expected *= np.where(LOG["slot"] == 1, 0.5, 1) * np.where(LOG["apps"] == "a|b", 7, 1)
    assert fitted.rows("eval")["__weight__"].tolist() == expected.tolist()
    [warning] = slice_warnings(fitted.spec.weight, fitted.seen["slices"])
    assert "Paris" in warning


def test_a_slice_of_a_numeric_feature_needs_numbers(fit):
    with pytest.raises(InputError, match=r"weight.slices: 'price' is a numeric feature"):
        fit(LOG, {"price": "numeric"}, weight={"slices": [{"where": {"price": "<5"}, "times": 2}]})


def test_a_batch_may_be_empty(fitted):
    assert not any(len(values) for values in fitted(user=[]).values())


def test_tensorflow_transform_opens_the_artifact(fit):
    features = {name: kind for name, kind in FEATURES.items() if kind != "timestamp"}
    fitted = fit(LOG, features)
    output = tft.TFTransformOutput(str(fitted.graph))
    assert set(output.raw_feature_spec()) == set(features)
    assert output.transformed_feature_spec()["ids"].shape == [4]
    assert isinstance(output.transformed_feature_spec()["bag/apps"], tf.io.RaggedFeature)
    assert output.vocabulary_by_name("apps")[0] == b"b" and b"x\\ny" in output.vocabulary_by_name("apps")
    raw = {"user": ["u1"], "city": ["Lyon"], "apps": ["b|b"], "price": [2.0], "slot": [1.0]}
    outputs = output.transform_features_layer()({name: tf.constant(values) for name, values in raw.items()})
    assert outputs["bag/apps"].to_list() == [[1, 1]]
    assert outputs["ids"].numpy()[0, 1] == fitted(city=["Lyon"])["city"][0]


def test_tensorflow_transforms_layer_takes_times_exactly_as_its_schema_types_them(fit):
    output = tft.TFTransformOutput(str(fit({"at": LOG["at"]}, {"at": "timestamp"}).graph))
    one_on_a_monday = 1_704_070_800
    times = tf.constant([one_on_a_monday - 1, one_on_a_monday, -(2**63)], output.raw_feature_spec()["at"].dtype)
    assert output.transform_features_layer()({"at": times})["ids"].numpy().tolist() == [[1, 1], [2, 1], [0, 0]]


def test_the_graph_has_no_more_ops_for_more_columns(fit):
    def ops(copies):
        columns = {f"{name}{n}": LOG[name] for name in ("city", "price", "at") for n in range(copies)}
        crosses = [[f"city{n}", f"price{n}"] for n in range(copies)]
        graph = fit(columns, {name: FEATURES[name[:-1]] for name in columns}, crosses).graph
        [encode] = load_transform(graph).encode.concrete_functions
        return [op.type for op in encode.graph.get_operations() if op.type != "Placeholder"]

    assert ops(2) == ops(9)
