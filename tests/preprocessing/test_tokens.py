import pyarrow as pa
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from widedeep.data.tokens import canonical_tokens, list_elements
from widedeep.preprocessing.hashing import MISSING_KEY
from widedeep.preprocessing.tokens import fingerprint, split_lists, token_keys

PARTS = ["7", "0", ".0", ".", "-", "True", "TRUE", "false", "?", "N/A", " ", "\t", "\n", "|", "/", "é", "東"]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=4).map("".join)
ODD = ["x\ny", "x\r\ny", "x\ty", "x\\ny", "東京", "مصر", "🙂", "a,b", '5" tablet', "NA", "007"]


@given(st.lists(TEXTS), st.lists(TEXTS, max_size=3), st.sampled_from(["|", "/", ".", " ", "||"]))
def test_analysis_and_the_graph_agree_on_what_a_token_is(cells, missing, separator):
    array, tensor = pa.array(cells, pa.string()), tf.constant(cells, tf.string)

    def keys(tokens):
        return fingerprint(tf.constant(tokens.to_pylist(), tf.string)).numpy().tolist()

    assert token_keys(tensor, missing).numpy().tolist() == keys(canonical_tokens(array, missing))
    elements, rows = split_lists(tensor, separator, missing)
    found = token_keys(elements, missing).numpy()
    expected, expected_rows = list_elements(array, separator, missing)
    assert found[found != MISSING_KEY].tolist() == keys(expected)
    assert rows.numpy()[found != MISSING_KEY].tolist() == expected_rows.tolist()


@pytest.fixture(scope="module")
def fitted(fit):
    columns = {
        "a": ["7", "7.0"] * 30 + ["True"] * 30 + ["?", ""] * 10 + ["twice"] * 2 + [f"once{n}" for n in range(20)],
        "odd": ODD * 12,
        "capped": ["x"] * 70 + ["y"] * 40 + ["z"] * 22,
        "hashed": [f"id{n % 100}" for n in range(132)],
        "item": ["i1"] * 131 + ["i2"],
        "seen": ["i2|i3|i3", "i3 | i1", "", "a|b|c|d"] + [""] * 128,
        "empty": [""] * 132,
        "unique": range(132),
    }
    features = dict.fromkeys(columns, "categorical") | {
        "capped": {"type": "categorical", "max_tokens": 2},
        "hashed": {"type": "categorical", "hash_buckets": 50},
        "seen": {"type": "list", "share": "item", "max_length": 3},
    }
    return fit(columns, features, missing=["?"])


def test_spellings_of_one_token_share_a_row_and_rare_tokens_share_row_zero(fitted):
    tokens = ["7", "7.0", "True", "true", "TRUE", "?", "", "twice", "once1", "never", "007", "x"]
    assert fitted(a=tokens)["a"] == [1, 1, 2, 2, 2, 3, 3, 4, 0, 0, 0, 0]
    names = fitted.names("a")
    assert names["name"].tolist() == ["(unknown)", "7", "true", "", "twice"]
    assert names["count"].tolist() == [20, 60, 30, 20, 2]
    assert fitted.health("a").unknown_share == 20 / 132


def test_a_token_with_a_line_break_or_in_any_script_has_its_own_row(fitted):
    assert fitted.names("odd")["name"][fitted(odd=ODD)["odd"]].tolist() == ODD


def test_max_tokens_keeps_the_most_frequent_and_says_so(fitted):
    assert fitted(capped=["x", "y", "z"])["capped"] == [1, 2, 0]
    [warning] = [warning for warning in fitted.warnings if "'capped'" in warning]
    assert "3 distinct values, and the 2 most frequent were kept" in warning and "16.7%" in warning


def test_a_column_that_is_nearly_all_unknown_is_named(fitted):
    assert any("'unique' has 132 distinct values, and the 0 seen at least 2 times" in one for one in fitted.warnings)
    assert not any("'a'" in warning for warning in fitted.warnings)


def test_a_hashed_table_reports_its_true_collision_rate(fitted):
    rows = fitted(hashed=[f"id{n}" for n in range(100)])["hashed"]
    assert 1 <= min(rows) <= max(rows) <= 50 and fitted(hashed=["", "?"])["hashed"] == [0, 0]
    assert fitted.health("hashed").collision_rate == sum(rows.count(row) > 1 for row in rows) / 100
    assert dict(fitted.names("hashed")[["name", "row"]].values) == {f"id{n}": row for n, row in enumerate(rows)}
    assert any("'hashed' is overfull" in warning and "hash_buckets to 400" in warning for warning in fitted.warnings)


def test_a_shared_table_counts_the_tokens_of_all_its_features(fitted):
    assert dict(fitted.names("item")[["name", "count"]].values) == {"(unknown)": 3, "i1": 132, "i3": 3, "i2": 2}
    outputs = fitted(item=["i3", "i2"], seen=["i2|i1", "i3"])
    assert (outputs["item"], outputs["seen"]) == ([2, 3], [[3, 1], [2]])


def test_a_list_drops_missing_elements_and_then_those_past_max_length(fitted):
    cells = ["", "?", "|", " i1 ||?| i3|new|i2", "i1|i1"]
    assert fitted(seen=cells)["seen"] == [[], [], [], [1, 2, 0], [1, 1]]
    assert any("'seen' has more than 3 elements in 1 of 132" in warning for warning in fitted.warnings)


def test_an_empty_column_has_the_missing_token_alone(fitted):
    assert fitted(empty=["", "x"])["empty"] == [1, 0]


def test_a_list_can_be_the_only_feature(fit):
    rows = fit({"tags": ["a,b", "a", "", "b,a"]}, {"tags": {"type": "list", "separator": ","}}).rows("eval")
    assert rows["ids"].shape == (4, 0)
    assert rows["bag/tags"].to_pylist() == [[1, 2], [1], [], [2, 1]]


def test_a_list_that_is_always_empty_gives_empty_bags(fit):
    fitted = fit({"tags": [""] * 4, "a": ["x"] * 4}, {"tags": "list", "a": "categorical"}, [["tags", "a"]])
    assert fitted.rows("train")["bag/tags × a"].to_pylist() == [[]] * 4
    assert fitted(tags=["new"])["tags"] == [[0]] and "nearly always empty" in fitted.warnings[0]
