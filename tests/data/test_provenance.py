import numpy as np
import pandas as pd
import pytest

from tests.data.ingesting import ingested, write
from widedeep.data import key_counts
from widedeep.data.examples import shards
from widedeep.data.provenance import lost_columns, record_training, trained_on

SPLIT_FILES = {"train": "train", "eval": "eval"}
FEW, SOME, MANY = 3, 6000, 10**9


def log(rows, values, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame({"click": rng.integers(0, 2, rows), "x": rng.integers(0, values, rows), "y": 0.5})


def run(folder, files, data=SPLIT_FILES, **settings):
    for name, frame in files.items():
        write(folder / name, frame)
    return ingested(folder, data, **settings)


def marks(baseline, candidate):
    kept = baseline.folder / "keep"
    record_training(baseline.spec, baseline.folder, baseline.made.rows["train"], kept)
    return np.concatenate([trained_on(shard, kept) for shard in shards(candidate.folder, "eval")])


def baseline_of(folder, rows):
    return run(folder / "old", {"train/a.csv": rows, "eval/a.csv": rows[:50]})


def candidate_of(folder, rows, **settings):
    return run(folder / "new", {"train/a.csv": rows[:50], "eval/renamed.csv": rows}, **settings)


@pytest.mark.parametrize("values", [1, FEW, 2000, SOME, MANY])
@pytest.mark.parametrize("order", [[], ["x"], ["x", "click"]])
def test_independent_rows_are_not_marked_however_alike(tmp_path, values, order):
    old, new = (log(4000, values, seed).sort_values(order, kind="stable") for seed in (0, 1))
    if "click" in order and values <= FEW:
        old, new = (pd.concat([pd.DataFrame({"click": [0, 1], "x": 0, "y": 0.5}), rows]) for rows in (old, new))
    assert not marks(baseline_of(tmp_path, old), candidate_of(tmp_path, new)).any()


@pytest.mark.parametrize("values", [FEW, SOME, MANY])
def test_a_train_file_that_was_renamed_and_appended_to(tmp_path, values, monkeypatch):
    monkeypatch.setattr(key_counts, "KEYS_AT_ONCE", 1000)
    rows = log(5000, values)
    marked = marks(baseline_of(tmp_path, rows[:3000]), candidate_of(tmp_path, rows))
    assert marked.tolist() == [True] * 3000 + [False] * 2000


@pytest.mark.parametrize("values", [FEW, MANY])
def test_a_larger_eval_share(tmp_path, values):
    files = {"log.csv": log(5000, values)}
    old, new = (run(tmp_path, files, {"path": "log.csv", "split": {"eval": share}}) for share in (0.1, 0.3))
    assert not marks(old, old).any()
    assert (~marks(old, new)).sum() == old.made.rows["eval"]


def test_rows_that_the_user_shuffled_with_a_new_column_label_and_types(tmp_path):
    rows = log(5000, MANY)
    shuffled = rows.sample(frac=0.5, random_state=0).assign(extra="new", click=lambda frame: 5 - 4 * frame.click)
    settings = {"label": {"column": "click", "at_least": 4}, "features": {"x": "numeric", "y": "numeric"}}
    marked = marks(baseline_of(tmp_path, rows[:4000]), candidate_of(tmp_path, shuffled, **settings))
    assert marked.tolist() == (shuffled.index < 4000).tolist()


def test_a_large_eval_split_may_match_a_small_train_split_by_chance(tmp_path):
    old, new = log(300, 200_000).drop_duplicates("x"), log(20_000, 200_000, seed=1)
    assert new.x.isin(old.x).any()
    assert not marks(baseline_of(tmp_path, old), candidate_of(tmp_path, new)).any()


def test_a_lost_column_is_named(tmp_path):
    rows = log(200, MANY)
    old, new = baseline_of(tmp_path, rows), candidate_of(tmp_path, rows.drop(columns="y"))
    assert not marks(old, new).any()
    assert [lost_columns(run.folder, old.folder / "keep") for run in (old, new)] == [[], ["y"]]


def test_shuffled_rows_of_which_many_are_alike(tmp_path):
    rows = log(4000, SOME)
    assert (
        marks(baseline_of(tmp_path, rows), candidate_of(tmp_path, rows.sample(frac=0.5, random_state=0))).mean() > 0.98
    )
