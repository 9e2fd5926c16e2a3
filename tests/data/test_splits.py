import numpy as np
import pandas as pd
import pytest

from tests.data.ingesting import ingested, write
from widedeep import InputError
from widedeep.data import conversion, splits
from widedeep.data.examples import LABEL, shards
from widedeep.spec.column_types import NUMBER, TEXT, ColumnType


def log(rows, start=0):
    rng = np.random.default_rng(start)
    return pd.DataFrame(
        {
            "click": rng.integers(0, 2, rows),
            "x": [f"r{number}" for number in range(start, start + rows)],
            "user": rng.integers(0, 400, rows),
            "price": np.round(rng.random(rows) * 100, 2),
        }
    )


def split_of(folder, files, split=None, **settings):
    for name, frame in files.items():
        write(folder / "logs" / name, frame)
    return ingested(folder, {"path": "logs", "split": split}, **settings)


def test_a_hashed_split_keeps_every_row_once_and_in_order(tmp_path):
    rows = log(10_000)
    examples = split_of(tmp_path, {"a.csv": rows}, {"eval": 0.2})
    in_eval = rows.x.isin(examples.column("eval", "x"))
    assert in_eval.mean() == pytest.approx(0.2, abs=0.015)
    assert examples.column("eval", "x") == rows.x[in_eval].tolist()
    assert examples.column("train", "x") == rows.x[~in_eval].tolist()
    assert examples.column("train", LABEL) == rows.click[~in_eval].tolist()


def test_a_hashed_split_outlasts_changes_to_files_and_spec(tmp_path):
    rows = log(3000)
    before = set(split_of(tmp_path / "1", {"a.csv": rows}).column("eval", "x"))
    mixed = rows.sample(frac=1, random_state=0).assign(click=lambda frame: 1 - frame.click)
    files = {"z.csv": mixed[:1000], "b.csv": mixed[1000:].iloc[:, ::-1], "a.csv": log(500, start=3000)}
    after = split_of(tmp_path / "2", files, features={"x": "categorical", "price": "numeric", "user": "numeric"})
    assert 250 < len(before) < 350
    assert set(after.column("eval", "x")) & set(rows.x) == before


def test_a_row_that_was_logged_twice_is_on_one_side(tmp_path):
    examples = split_of(tmp_path, {"a.csv": log(2000), "copy.csv": log(2000)})
    assert not set(examples.column("train", "x")) & set(examples.column("eval", "x"))


def test_rows_that_look_alike_by_chance_are_spread_over_both_sides(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"click": rng.integers(0, 2, 12_000), "x": rng.choice(["a", "b", "c"], 12_000)})
    counts = split_of(tmp_path / "1", {"a.csv": rows}).frame("eval").value_counts(["x", "click"]).to_dict()
    assert len(counts) == 6 and all(150 < count < 250 for count in counts.values())
    monkeypatch.setattr(conversion, "GROUP_ROWS", 1)
    monkeypatch.setattr(conversion, "PART_ROWS", 1)
    again = split_of(tmp_path / "2", {"b.csv": rows[:5000], "a.csv": rows[5000:].assign(blank="")})
    assert again.frame("eval").value_counts(["x", "click"]).to_dict() == counts


def test_by_user_no_user_is_on_both_sides_and_anonymous_rows_are_spread(tmp_path):
    rows = log(6000)
    rows.loc[:999, "user"] = np.nan
    examples = split_of(tmp_path, {"a.csv": rows, "b.csv": log(2000, 6000)}, {"eval": 0.25, "by": "user"})
    train, eval = examples.column("train", "user"), examples.column("eval", "user")
    assert set(train) & set(eval) == {""}
    assert 70 < len(set(eval)) < 130 and 200 < eval.count("") < 300


@pytest.mark.parametrize(
    "spell",
    [
        lambda times: times.view("int64") // 10**9,
        lambda times: times.view("int64") // 10**6,
        lambda times: times.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        lambda times: times.dt.strftime("%d/%m/%Y %H:%M"),
        lambda times: (times - pd.Timedelta(days=19_740)).view("int64") // 10**9,
    ],
)
def test_by_time_the_latest_rows_are_eval(tmp_path, spell):
    times = pd.Series(pd.date_range("2024-01-01", periods=1000, freq="H")).sample(frac=1, random_state=0)
    rows = log(1000).assign(at=spell(times).to_numpy())
    examples = split_of(tmp_path, {"a.csv": rows[:500], "b.csv": rows[500:].assign(more=1)}, {"time": "at"})
    assert set(examples.column("eval", "x")) == set(rows.x[times.index >= 900])


@pytest.mark.parametrize(("sizes", "eval_rows"), [([60, 28, 12], 12), ([70, 22, 8], 8), ([50, 50], 50), ([96, 4], 4)])
def test_rows_of_one_moment_stay_together(tmp_path, sizes, eval_rows):
    rows = log(100).assign(
        click=[0, 1] * 50, day=np.repeat([f"2024-01-0{day + 1}" for day in range(len(sizes))], sizes)
    )
    assert split_of(tmp_path, {"a.csv": rows}, {"time": "day"}).column("eval", "x") == rows.x[-eval_rows:].tolist()


@pytest.mark.parametrize(
    ("split", "cells", "message"),
    [
        ({"time": "at"}, ["2024-01-01", ""], "line 3, column 'at': the time is empty"),
        ({"time": "at"}, ["01/02/2024", "03/02/2024"], "day or the month first"),
        ({"time": "at"}, ["2024-01-01", "2024-01-01"], "same time"),
        ({"by": "at"}, ["u", "u"], "split has no rows.*data.split"),
        ({"by": "ad"}, ["u", "v"], "has no column 'ad'"),
        ({"by": "click"}, ["u", "v"], "is the label"),
        ({"by": "at", "time": "at"}, ["u", "v"], "not both"),
        ({"eval": 10}, ["u", "v"], "less than 1"),
    ],
)
def test_a_split_that_cannot_be_made(tmp_path, split, cells, message):
    with pytest.raises(InputError, match=message):
        split_of(tmp_path, {"a.csv": log(2).assign(click=[0, 1], at=cells)}, split)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"train": "a"}, "data.eval: this key is required"),
        ({"train": "a", "eval": "b", "path": "c"}, "not both"),
        ({"train": "a", "eval": "b", "split": {"eval": 0.1}}, "data.path"),
        ({"path": "a", "window": 1}, "leave a day to train on"),
    ],
)
def test_sources_that_contradict_each_other(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        ingested(tmp_path, data)


def test_parts_are_copied_where_links_do_not_work(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError("no links here")

    monkeypatch.setattr(splits.os, "link", refuse)
    write(tmp_path / "a.csv", log(50))
    assert ingested(tmp_path, {"train": "a.csv", "eval": "a.csv"}).column("eval", "x") == log(50).x.tolist()


def test_a_baseline_reads_a_native_list_with_its_own_separator(tmp_path):
    log(2).assign(click=[0, 1], apps=[["a", "b"], ["c"]]).to_parquet(tmp_path / "a.parquet")
    examples = ingested(tmp_path, {"train": "a.parquet", "eval": "a.parquet"})
    read = shards(examples.folder, "eval")[0].read_typed({"apps": ColumnType("text", ";")}, examples.spec.data)
    assert read["apps"].to_pylist() == ["a;b", "c"]


def test_a_baseline_reads_any_column_with_its_own_type(tmp_path):
    write(tmp_path / "a.csv", "click,zip,size,Unused\n1,007,1.5,3\n0,9007199254740993,,four\n")
    features = {"zip": "numeric", "size": "categorical"}
    examples = ingested(tmp_path, {"train": "a.csv", "eval": "a.csv"}, features=features)
    wanted = {"zip": TEXT, "size": NUMBER, "unused": NUMBER, "gone": TEXT, "lost": NUMBER}
    assert shards(examples.folder, "eval")[0].read_typed(wanted, examples.spec.data).to_pydict() == {
        "zip": ["007", "9007199254740993"],
        "size": [1.5, None],
        "unused": [3, None],
        "gone": ["", ""],
        "lost": [None, None],
    }
