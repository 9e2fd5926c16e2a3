import numpy as np
import pandas as pd
import pytest

from tests.evaluation.ingested import ingested
from tests.preprocessing.analysing import analyze
from widedeep.data import examples as stored
from widedeep.engine import Engine
from widedeep.errors import InputError
from widedeep.evaluation.eval_rows import read_eval_rows
from widedeep.evaluation.slices import MAX_SLICES
from widedeep.evaluation.summary import slice_name
from widedeep.preprocessing.artifact import write_transform
from widedeep.preprocessing.layout import Layout
from widedeep.ranking import NO_USER


def table(**columns):
    made = pd.DataFrame(columns)
    return made.assign(click=np.arange(len(made)) % 2, plain="a")


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(eval, evaluate, train=None, features=None, layout=None):
        monkeypatch.setattr(stored, "SHARD_ROWS", len(eval) // 3 + 1)
        settings = {"features": {"plain": "categorical"} | (features or {}), "evaluate": evaluate}
        spec, examples = ingested(tmp_path, eval if train is None else train, eval, **settings)
        if "slices" in evaluate:
            return read_eval_rows(spec, examples, Layout(fields=[], numbers=[]), Engine())
        (examples / "graph").mkdir()
        write_transform(spec, analyze(spec, examples, Engine()), examples / "graph")
        return read_eval_rows(spec, examples, Layout.load(examples / "graph"), Engine())

    return read


def members(rows):
    return {slice_name(values): chosen.tolist() for values, chosen in rows.slices()}


def sizes(rows):
    return {name: len(chosen) for name, chosen in members(rows).items()}


def test_columns_that_are_no_features_slice_alone_and_in_pairs(read):
    eval = table(Device=["tv", "", "tv", "NA", "tv", ""], tier=["7", "7.0", "07", "7", "7", "7"])
    assert members(read(eval, {"slices": ["device", ["device", "tier"], ["tier", "device"]]})) == {
        "device=tv": [0, 2, 4],
        "device=missing": [1, 5],
        "device=NA": [3],
        "device=tv, tier=7": [0, 4],
        "device=missing, tier=7": [1, 5],
        "device=tv, tier=07": [2],
        "device=NA, tier=7": [3],
    }


def test_the_word_missing_is_not_an_empty_cell(read):
    eval = table(state=["missing", "", "missing", "here"])
    assert sizes(read(eval, {"slices": ["state"]})) == {"state=missing": 2, "state=(missing)": 1, "state=here": 1}


@pytest.mark.parametrize("features", [{}, {"age": "numeric"}])
def test_numbers_are_cut_at_quintiles(read, features):
    eval = table(age=[*map(str, range(100)), "", "NaN", "inf"])
    assert list(sizes(read(eval, {"slices": ["age"]}, features=features)).items()) == [
        ("age=< 20", 20),
        ("age=[20, 40)", 20),
        ("age=[40, 60)", 20),
        ("age=[60, 80)", 20),
        ("age=>= 80", 20),
        ("age=missing", 3),
    ]


def test_a_mass_of_zeros_is_a_bucket_and_a_few_numbers_are_their_own(read):
    eval = table(spend=[0] * 900 + list(range(5, 105)), stars=[1, 2.5] * 500)
    rows = read(eval, {"slices": ["spend", "stars"]}, features={"stars": "numeric"})
    assert sizes(rows) == {"spend=< 5": 900, "spend=>= 5": 100, "stars=1": 500, "stars=2.5": 500}


def test_boundaries_come_from_evaluate_or_else_the_feature(read):
    numeric = {"type": "numeric", "boundaries": [3]}
    evaluate = {"slices": ["a", "b", "c"], "boundaries": {"b": [1], "c": [2]}}
    rows = read(table(a=range(4), b=range(4), c=range(4)), evaluate, features={"a": numeric, "b": numeric})
    assert sizes(rows) == {"a=< 3": 3, "a=>= 3": 1, "b=< 1": 1, "b=>= 1": 3, "c=< 2": 2, "c=>= 2": 2}


def test_numbers_that_are_codes_are_not_cut(read):
    codes = np.arange(30)
    eval = table(shop_id=codes, zip=[f"{code:05}" for code in codes], region=codes, brand=codes)
    evaluate = {"slices": ["shop_id", "zip", "region", "brand"], "categorical": ["region"]}
    assert list(sizes(read(eval, evaluate, features={"brand": "categorical"})).values()) == [1] * 120


def test_of_100000_values_the_largest_are_kept_with_those_that_have_thresholds_and_the_cap_is_stated(read):
    shops = [f"s{number}" for number in [*range(100_000), *range(5000, 5000 + MAX_SLICES)]]
    gate = {"slices": [{"where": {"shop": "s99999"}, "min_auc": 0.6}]}
    rows = read(table(shop=shops), {"slices": [], "gate": gate})
    assert sizes(rows) == {f"shop=s{number}": 2 for number in range(5000, 5000 + MAX_SLICES)} | {"shop=s99999": 1}
    assert "100,000 values" in rows.notes[0]
    assert f"{MAX_SLICES:,} largest" in rows.notes[0]


def test_default_slices_are_the_categorical_features_of_up_to_20_values(read):
    numbers = np.arange(420)
    eval = table(few=numbers % 20, many=numbers % 21, ids=numbers.clip(3), hashed=numbers % 3, hashed_ids=numbers)
    hashed = {"type": "categorical", "hash_buckets": 1000}
    features = dict.fromkeys(["few", "many", "ids"], "categorical") | {"hashed": hashed, "hashed_ids": hashed}
    assert read(eval, {}, features=features).columns == [["few"], ["hashed"]]


def test_unseen_users_and_items_are_those_in_no_train_row(read):
    train = table(who=["once", "7", "b", "b", "b", "b"], what=["x"] * 6)
    eval = table(who=["once", "7.0", "new", "", "new", "007"], what=["x", "y", "x", "x", "x", "x"])
    rows = read(eval, {"user": "who", "item": "what", "slices": []}, train)
    assert members(rows) == {"who=unseen": [2, 4, 5], "what=unseen": [1]}
    users = rows.outcomes.users
    assert (len(set(users)), users[2], users[3]) == (5, users[4], NO_USER)


@pytest.mark.parametrize(
    ("evaluate", "message"),
    [
        ({"slices": ["devise"]}, "no column 'devise'. Did you mean 'device'"),
        ({"slices": [], "user": "devise"}, "no column 'devise'"),
        ({"slices": ["device"], "boundaries": {"device": [1]}}, "holds 'tv', which is not a number"),
        ({"slices": ["device"], "boundaries": {"device": [2, 1]}}, "must rise"),
        ({"slices": ["device"], "boundaries": {"age": [1]}}, "'age' is not a slice column"),
        ({"slices": [["device", "device"]]}, "paired with itself"),
        ({"gate": {"not_leaks": ["plane"]}}, "Did you mean 'plain'"),
        ({"gate": {"slices": [{"where": {"device": "tv"}}] * 2}}, "listed twice"),
    ],
)
def test_a_mistake_in_evaluate_gets_its_cause(read, evaluate, message):
    with pytest.raises(InputError, match=message):
        read(table(device=["tv", "tv"]), evaluate)
