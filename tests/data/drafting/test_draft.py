import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from upath import UPath

import widedeep
from tests.data.ingesting import write
from tests.support import cli, click_log
from widedeep import InputError
from widedeep.data.drafting.column import Column
from widedeep.data.drafting.draft import draft_spec
from widedeep.data.drafting.signal import auc_alone
from widedeep.data.drafting.writing import entry
from widedeep.data.ingest import ingest
from widedeep.engine import Engine
from widedeep.spec import load_spec
from widedeep.spec.dialect import Dialect
from widedeep.spec.label import Label

ROWS = 3000


def drafted(folder, rows=None, location="log.csv", label="click", out="spec.yaml"):
    """The draft and its spec, which the data step has accepted."""
    if rows is not None:
        write(folder / location, rows)
    draft = draft_spec(str(folder / location), Label.model_validate(label), folder / out, Dialect())
    write(folder / out, draft.text)
    spec = load_spec(folder / out)
    ingest(spec, UPath(folder / "_examples"), Engine())
    return draft, spec


def messy_log():
    rng, rows = np.random.default_rng(0), click_log(ROWS).drop(columns="user")

    def ints(low, high):
        return rng.integers(low, high, ROWS)

    words = ["good", "bad", "quite", "the", "app,", "was", "not", "very", "slow", "fun"]
    return rows.assign(
        line=np.arange(ROWS),
        userID=ints(1, 200),
        item_id=ints(1, 90),
        zip_code=ints(10_000, 10_050),
        padded=[f"{number:04}" for number in ints(0, 30)],
        num_items=ints(0, 9),
        user_age=ints(18, 80),
        paid=ints(0, 500),
        income=ints(30_000, 90_000),
        height=np.where(ints(0, 10), ints(150, 200).astype(str), "?"),
        weight=ints(50, 100),
        sample_weight=ints(1, 3),
        position=ints(1, 9),
        installed=["|".join(map(str, rng.integers(1, 90, length))) for length in ints(0, 5)],
        tags=[",".join(rng.choice(list("abcdef"), length)) for length in ints(1, 5)],
        place=rng.choice(["Lyon, France", "Nice, France", "Paris, France"], ROWS),
        signup_date=pd.Timestamp("2020-01-01") + pd.to_timedelta(ints(0, 900), "D"),
        ts=1_700_000_000 + ints(0, 10**6),
        request=[f"{number:x}-a" for number in ints(2**40, 2**60)],
        student=rng.choice(["yes", "no"], ROWS),
        version="v1",
        blank="",
        said=[" ".join(rng.choice(words, 9)) for _ in range(ROWS)],
        dwell=rows.click * rng.lognormal(2, 1, ROWS),
        landing=np.where(rows.click, [f"p{number}" for number in ints(0, 10**9)], ""),
    )


@pytest.fixture(scope="module")
def messy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("messy")
    return *drafted(folder, messy_log()), folder


def test_ids_are_told_from_quantities(messy):
    types = {
        "categorical": "city genre device userID item_id zip_code padded place student",
        "numeric": "price num_items user_age paid income height weight",
        "position": "position",
        "list": "installed tags",
        "timestamp": "signup_date ts",
    }
    expected = {name: kind for kind, names in types.items() for name in names.split()}
    assert {name: feature.type for name, feature in messy[1].features.items()} == expected


@pytest.mark.parametrize(
    ("column", "why"),
    [
        ("line", "row number"),
        ("request", "different in every row"),
        ("version", "constant"),
        ("blank", "empty"),
        ("said", "free text"),
        ("dwell", "gives the label away"),
        ("landing", "gives the label away"),
    ],
)
def test_a_comment_says_why_a_column_is_left_out(messy, column, why):
    [comment] = [line for line in messy[0].text.splitlines() if line.startswith(f"  # {column} ")]
    assert why in comment


def test_roles(messy):
    spec = messy[1]
    assert (spec.data.split.time, spec.evaluate.user, spec.evaluate.item) == ("ts", "userID", "item_id")
    assert (spec.weight.column, spec.data.missing, spec.features["tags"].separator) == ("sample_weight", ["?"], ",")
    assert spec.evaluate.slices == [["device"], ["city"], ["genre"], ["place"], ["student"]]
    assert [cross.of for cross in spec.crosses[:2]] == [["installed", "item_id"], ["city", "genre"]]


def test_a_strong_column_is_flagged_and_can_be_deleted_by_its_line(tmp_path):
    rows = click_log(ROWS)
    draft, _ = drafted(tmp_path, rows.assign(duration=2 * rows.click + np.random.default_rng(1).normal(size=ROWS)))
    [line] = [line for line in draft.text.splitlines() if "duration" in line]
    assert "known before the label" in line


def test_a_row_number_is_found_in_a_sample_that_skips_rows(tmp_path, monkeypatch):
    monkeypatch.setattr("widedeep.data.drafting.draft.SAMPLE_ROWS", 6000)
    rows = click_log(20_000).assign(n=np.arange(20_000), age=np.arange(20_000) // 300)
    assert drafted(tmp_path, rows)[0].left_out == {"n": "a row number"}


def test_a_draft_runs_unedited(messy):
    result = widedeep.run(messy[2] / "spec.yaml")
    assert result.blessed and result.metrics.auc > 0.6


@pytest.mark.parametrize(
    ("values", "name", "keys"),
    [
        (["yes", "no"], "y", {}),
        ([">50K", "<=50K", ">50K.", "<=50K.", "<=50K"], "y", {"positive": [">50K", ">50K."]}),
        (["churned", "stayed", "stayed"], "y", {"positive": ["churned"]}),
        (["clicked", "clicked", "not clicked"], "y", {"positive": ["clicked"]}),
        (["1. Yes", "1. Yes", "2. No"], "y", {"positive": ["1. Yes"]}),
        ([1, 1, -1], "y", {"positive": ["1"]}),
        ([1, 2, 3, 4, 5], "y", {"at_least": 4}),
        ([0.5, 3, 4.5, 5], "rating", {"at_least": 4}),
        ([0, 0, 0, 1, 7], "clicks", {"at_least": 1}),
        ([0, 10, 2], "y", {"classes": ["0", "2", "10"]}),
        (["low", "mid", "high"], "y", {"classes": ["high", "low", "mid"]}),
    ],
)
def test_the_meaning_of_the_label(tmp_path, values, name, keys):
    rows = click_log(600).drop(columns="click").assign(**{name: np.resize(values, 600)})
    assert drafted(tmp_path, rows, label=name)[1].label == Label(column=name, **keys)


def test_a_given_positive_value_stands_against_all_others(tmp_path):
    label = drafted(tmp_path, click_log(600), label={"column": "genre", "positive": "news"})[1].label
    assert (label.positive, label.others) == (["news"], "negative")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.rename(columns={"click": "clicked"}), "no column 'click'. Did you mean 'clicked'"),
        (lambda rows: rows.assign(click=[2, *rows.click[1:]]), "the label '2' is not 0/1"),
        (lambda rows: rows.assign(click=[None, *rows.click[1:]]), "the label is empty"),
        (lambda rows: rows.assign(click="view"), "all have the label 'view'"),
        (lambda rows: rows.assign(click=[f"c{row}" for row in rows.index]), "too many for a label"),
        (lambda rows: rows[["click"]].assign(copy=rows.click), "no column to learn from.*\n.*'copy'"),
        (lambda rows: rows[:0], "no rows"),
    ],
)
def test_data_that_no_spec_could_run_on(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        drafted(tmp_path, change(click_log(600)))


def test_awkward_names_stay_text(tmp_path):
    names = ["no", "007", "a: b", "#x", 'it\'s "so"', "{a}, [b]", "*ü&", "two\nlines", "x\nmodel: {kind: wide}", "null"]
    rng = np.random.default_rng(0)
    rows = click_log(600)[["click"]].assign(**{name: rng.choice(["a", "b"], 600) for name in names})
    _, spec = drafted(tmp_path, rows.assign(**{"constant\nname: other": 1}), location="my log [1].csv")
    assert (list(spec.features), spec.name) == (names, "my_log_1")


@given(st.text(st.characters(blacklist_categories=["Cs"])) | st.sampled_from(["on", "1e3", ".5", "~", "...", ".inf"]))
def test_any_text_survives_the_yaml(text):
    line = entry(text, [text, {text: text}], "why")
    assert len(line.splitlines()) == 1
    assert yaml.safe_load(line) == {text: [text, {text: text}]}


def test_the_day_first_order_that_the_sample_proves_is_written_down(tmp_path):
    rows = click_log(600).assign(date=pd.date_range("2024-01-01", periods=600, freq="4H").strftime("%d/%m/%Y"))
    data = drafted(tmp_path, rows)[1].data
    assert (data.split.time, data.time_format) == ("date", "day_first")


def test_dates_that_prove_no_order_are_not_guessed(tmp_path):
    draft, spec = drafted(tmp_path, click_log(600).assign(date=np.resize(["01/02/2024", "03/02/2024"], 600)))
    assert spec.data.split.time is None and "--time-format" in draft.left_out["date"]


def test_a_sample_with_one_class_of_a_plain_label_still_gives_a_draft(tmp_path):
    write(tmp_path / "log.csv", click_log(600).assign(click=0))
    draft = draft_spec(str(tmp_path / "log.csv"), Label(column="click"), tmp_path / "spec.yaml", Dialect())
    assert draft.features == ["user", "city", "genre", "price", "device"]


def test_parquet_in_hive_folders_with_native_types(tmp_path):
    times = pd.date_range("2024-01-01", periods=600, freq="10min", tz="UTC")
    rows = click_log(600).assign(time=times, day=times.strftime("%Y-%m-%d"), apps=[["a", "b"], ["b"], []] * 200)
    rows.astype({"click": bool}).to_parquet(tmp_path / "d", partition_cols=["day"])
    draft, spec = drafted(tmp_path, location="d")
    assert (spec.features["apps"].type, spec.features["time"].type, spec.data.split.time) == (
        "list",
        "timestamp",
        "time",
    )
    assert list(draft.left_out) == ["day"]


def test_the_unnamed_index_that_pandas_and_r_write(tmp_path):
    rows = click_log(600).sample(frac=0.5, random_state=0).rename_axis("Unnamed: 0").reset_index()
    draft, _ = drafted(tmp_path, rows.to_csv())
    assert (draft.features, draft.left_out) == (list(rows.columns[2:]), {"Unnamed: 0": "a row number"})


def test_a_time_column_with_gaps_does_not_split(tmp_path):
    rows = click_log(600).assign(timestamp=[None, *pd.date_range("2024-01-01", periods=599, freq="H")])
    assert drafted(tmp_path, rows)[1].data.split.time is None


def test_a_folder_with_train_and_test_files(tmp_path):
    write(tmp_path / "d/train.csv", click_log(600))
    write(tmp_path / "d/test.csv", click_log(200, seed=1))
    assert drafted(tmp_path, location="d")[1].data.eval == str(tmp_path / "d/test.csv")
    write(tmp_path / "d/test.csv", click_log(200).drop(columns="click"))
    assert drafted(tmp_path, location="d")[1].data.path == str(tmp_path / "d/train.csv")


def test_dated_files_get_a_window_and_a_spec_among_them_is_not_data(tmp_path):
    for day in (1, 2, 3, 5):
        write(tmp_path / f"d/2024-01-0{day}.csv", click_log(200, seed=day))
    data = drafted(tmp_path, location="d", out="d/spec.yaml")[1].data
    assert (data.path, data.window.days, data.window.eval_days) == (str(tmp_path / "d/*.csv"), 5, 1)


def test_a_rising_number_scores_as_in_scikit_learn():
    rng = np.random.default_rng(0)
    classes = rng.integers(0, 2, 2000)
    numbers = np.round(rng.normal(size=2000) - 2 * classes, 2)
    found = auc_alone(Column("x", pa.array(numbers.astype(str))), classes)
    assert found == pytest.approx(roc_auc_score(classes, -numbers))


def test_the_command_loads_no_tensorflow_and_keeps_an_edited_spec(tmp_path):
    write(tmp_path / "log.csv", click_log(600).assign(version=1))
    call = ["init", "log.csv", "--label", "click", "--out", "specs/m.yaml"]
    command = [sys.executable, "-X", "importtime", "-m", "widedeep", *call, "--json"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert list(json.loads(done.stdout)["left_out"]) == ["version"]
    assert set(done.stderr.split()) & {"pyarrow", "tensorflow"} == {"pyarrow"}
    assert "path: ../log.csv" in (tmp_path / "specs/m.yaml").read_text()

    write(tmp_path / "specs/m.yaml", "edited")
    refused = cli(*call, cwd=tmp_path)
    assert (refused.returncode, (tmp_path / "specs/m.yaml").read_text()) == (2, "edited")
    assert "--force" in refused.stderr
