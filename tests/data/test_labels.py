import pytest

from tests.data.ingesting import ingested, write
from widedeep import InputError
from widedeep.data.examples import LABEL, WEIGHT


def read(folder, train, eval=None, column=LABEL, **settings):
    """The classes, or another column, of eval files with these labels."""
    for name, cells in (("train", train), ("eval", eval or train)):
        write(
            folder / f"{name}.csv",
            "x,click,w\n" + "".join(f"a,{cell}{'' if ',' in cell else ',1'}\n" for cell in cells),
        )
    return ingested(folder, {"train": "train.csv", "eval": "eval.csv"}, **settings).column("eval", column)


def label(**keys):
    return {"column": "click", **keys}


@pytest.mark.parametrize(
    ("cells", "keys", "classes"),
    [
        (["1.0", "True", "yes", "Y", "1.00", "0", "FALSE", "No", "0.0"], {}, [1, 1, 1, 1, 1, 0, 0, 0, 0]),
        (["1.0", "1", "-1", "-1.00"], {"positive": 1}, [1, 1, 0, 0]),
        (["1", "2"], {"positive": "2.0"}, [0, 1]),
        (["Yes", "yes", "No"], {"positive": "yes"}, [1, 1, 0]),
        (["007", "7"], {"positive": "007"}, [1, 0]),
        ([">50K", "<=50K", ">50K.", "<=50K."], {"positive": [">50K", ">50K."]}, [1, 0, 1, 0]),
        (["buy", "view", "skip"], {"positive": "buy", "negative": ["view", "skip"]}, [1, 0, 0]),
        (["buy", "view", "skip"], {"positive": "buy", "others": "negative"}, [1, 0, 0]),
        (["3.5", "4", "4.5", "10", "1"], {"at_least": 4}, [0, 1, 1, 1, 0]),
        (["high", "low", "mid"], {"classes": ["low", "mid", "high"]}, [2, 0, 1]),
        (["2.0", "0", "1"], {"classes": [0, 1, 2]}, [2, 0, 1]),
    ],
)
def test_values_become_classes(tmp_path, cells, keys, classes):
    assert read(tmp_path, cells, label=label(**keys)) == classes


@pytest.mark.parametrize(
    ("cells", "keys", "message"),
    [
        (["1", "0", "2"], {}, r"line 4, column 'click': the label '2' is not 0/1.*seen: '1', '0', '2'"),
        (["maybe", "y", "n", "n"], {"positive": "y"}, r"line 2.*'maybe' is a third value.*seen: 'maybe', 'y', 'n'"),
        ([">50K", "<=50K", "<=50K", ">50K."], {"positive": ">50K"}, r"line 5.*'>50K\.' is a third value"),
        (["a", "b", "c"], {"positive": "a", "negative": "b"}, "line 4.*'c' is a third value"),
        (["a", "b", "c"], {"classes": ["a", "b"]}, "line 4.*'c' is none of 'a', 'b'"),
        (["a", "b"], {"classes": ["a", "b", "c"]}, "No row of the train split has the class 'c'.*holds 'a', 'b'"),
        (["1", "0", ""], {}, "line 4.*the label is empty.*seen: '1', '0', ''"),
        (["a", "b", ""], {"positive": "a", "others": "negative"}, "line 4.*the label is empty"),
        (["5", "1", "NaN"], {"at_least": 4}, "line 4.*the label is empty"),
        (["5", "1", "good"], {"at_least": 4}, "line 4.*'good' is not a number"),
        (["3", "1"], {"at_least": 4}, "Every row of the train split is negative.*holds '3', '1'"),
    ],
)
def test_a_bad_label_is_placed_and_the_values_shown(tmp_path, cells, keys, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, cells, label=label(**keys))


def test_a_third_value_in_another_file(tmp_path):
    with pytest.raises(InputError, match="third value") as error:
        read(tmp_path, ["buy", "view"], ["buy", "skip"], label=label(positive="buy"))
    assert f"'skip' in {tmp_path / 'eval.csv'}" in str(error.value)


def test_an_eval_split_with_one_class(tmp_path):
    with pytest.raises(InputError, match=r"Every row of the eval split is positive.*holds 'yes'"):
        read(tmp_path, ["yes", "no"], ["yes"])


def test_weights(tmp_path):
    assert read(tmp_path, ["1,2.5", "0,1", "0,0"], column=WEIGHT, weight="w") == [2.5, 1, 0]


@pytest.mark.parametrize(
    ("weight", "message"),
    [
        ("-1", "line 3, column 'w': the weight '-1' is negative"),
        ("", "line 3, column 'w': the weight '' is missing"),
        ("1e300", "line 3.*not finite"),
        ("heavy", "line 3.*not a number"),
        ("0", "a whole class has weight 0"),
    ],
)
def test_bad_weights(tmp_path, weight, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, ["1,1", f"0,{weight}"], weight="w")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"label": label(positive="a", at_least=1)}, "not both"),
        ({"label": label(negative="a")}, "needs label.positive"),
        ({"label": label(positive="1", negative="1.0")}, "positive too"),
        ({"label": label(classes=["a"])}, "give 2 to"),
        ({"label": label(classes=["a", "b", "a"])}, "listed twice"),
        ({"weight": "click"}, "is the label"),
        ({"weight": {"slices": [{"where": {"x": "a"}, "times": -1}]}}, "greater than or equal to 0"),
        ({"weight": {"slices": [{"where": {"group": "a"}, "times": 2}]}}, "has no column 'group'"),
    ],
)
def test_mistakes_in_the_spec(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, ["1", "0"], **settings)
