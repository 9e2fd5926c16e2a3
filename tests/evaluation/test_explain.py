import csv
import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import widedeep
from tests.support import cli, click_log, write_project
from widedeep.errors import InputError
from widedeep.evaluation.explain import Explainer
from widedeep.serving_config.opened import versions_of
from widedeep.spec import load_spec
from widedeep.workdir import Workdir


def explainer_of(run, out):
    spec = load_spec(run.spec)
    return Explainer(spec, versions_of(spec, Workdir(run.workdir)), 1, out, top=20)


def test_the_command_finds_the_effects_that_the_log_was_made_with(pushed, tmp_path):
    pd.DataFrame({"user": ["u3", "nobody"], "city": "Lyon", "genre": ["games", ""], "price": [5.5, None]}).to_csv(
        tmp_path / "rows.csv", index=False
    )
    arguments = ["--workdir", pushed.workdir, "--rows", tmp_path / "rows.csv", "--out", tmp_path / "weights.csv"]
    done = cli("explain", pushed.spec, *arguments, "--json")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)

    assert {part["feature"] for part in found["importance"]["features"] if part["auc_drop_low"] > 0} == {
        *("user", "city", "genre", "price")
    }
    crossed = [entry["key"] for entry in found["weights"] if entry["field"] == "city × genre"]
    liked = {"Lyon": "games", "Oslo": "news", "東京": "music", "Windhoek": "maps"}
    assert set(crossed[:4]) == {f"city={city} × genre={genre}" for city, genre in liked.items()}

    train, weights = pd.read_csv(pushed.folder / "train.csv"), pd.read_csv(tmp_path / "weights.csv", index_col="key")
    assert len(weights) == found["weights_written"]
    assert weights["count"]["city=Lyon × genre=games"] == ((train.city == "Lyon") & (train.genre == "games")).sum()
    known, strange = ({key["key"]: key for key in row["keys"]} for row in found["rows"])
    assert [key["weight"] for key in known.values()] == pytest.approx(weights.weight[list(known)].tolist())
    assert strange["user=nobody"]["unknown"] and not known["user=u3"]["unknown"]
    assert strange["user=nobody"]["weight"] == pytest.approx(weights.weight["user=(unknown)"])
    assert "genre=(missing) × price=(missing)" in strange
    for row in found["rows"]:
        assert row["wide"] == pytest.approx(sum(key["weight"] for key in row["keys"]), abs=1e-5)
        assert row["score"] == pytest.approx(expit(row["bias"] + row["wide"] + row["deep"]), abs=1e-5)


def test_the_command_will_not_write_over_other_files(pushed):
    before = (pushed.folder / "eval.csv").read_bytes()
    done = cli("explain", pushed.spec, "--workdir", pushed.workdir, "--out", pushed.folder / "eval.csv")
    assert done.returncode == 2 and "--out" in done.stderr
    assert (pushed.folder / "eval.csv").read_bytes() == before


def test_says_when_rows_are_left_out_or_there_are_none(pushed, tmp_path):
    explainer = explainer_of(pushed, tmp_path / "weights.csv")
    explainer.add_rows(str(pushed.folder / "eval.csv"), 3)
    assert len(explainer.explanation.rows) == 3 and "first 3 rows" in explainer.explanation.notes[0]
    (tmp_path / "empty.csv").write_text("user,city,genre,price\n")
    with pytest.raises(InputError, match="no rows"):
        explainer.add_rows(str(tmp_path / "empty.csv"), 3)


@pytest.fixture(scope="module")
def varied(tmp_path_factory):
    """Three classes and every type of feature, under names and values that look like formulas."""

    def log(rows, seed):
        frame, rng = click_log(rows, seed), np.random.default_rng(seed)
        return frame.assign(
            **{"=city": frame.city.replace({"Lyon": "=1+1", "Oslo": "a;@SUM(A1)", "東京": "b\t-2"})},
            intent=np.where(frame.click, np.where(frame.genre == "games", "=high", "mid"), "low"),
            liked=["|".join(rng.choice(["games", "news", "maps", ""], rng.integers(0, 5))) for _ in range(rows)],
            tags=["|".join(rng.choice(["x", "y", "z"], rng.integers(0, 3))) for _ in range(rows)],
            time=1_700_000_000 + rng.integers(0, 10**6, rows),
            slot=rng.integers(1, 4, rows),
        )

    folder = tmp_path_factory.mktemp("varied")
    features = {
        "user": {"type": "categorical", "hash_buckets": 16},
        "=city": "categorical",
        "genre": "categorical",
        "liked": {"type": "list", "share": "genre", "max_length": 2},
        "tags": "list",
        "price": "numeric",
        "time": "timestamp",
        "slot": "position",
    }
    label = {"column": "intent", "classes": ["low", "mid", "=high"]}
    crosses = [["=city", "genre"], ["liked", "genre", "tags"]]
    spec = write_project(folder, log(4000, 0), log(1000, 1), features=features, crosses=crosses, label=label)
    result = widedeep.run(spec, folder / "work", force=True)
    return SimpleNamespace(spec=spec, folder=folder, workdir=folder / "work", result=result)


def test_every_key_of_every_type_has_the_weight_that_the_file_gives_it(varied, tmp_path):
    explainer = explainer_of(varied, tmp_path / "weights.csv")
    explainer.add_rows(str(varied.folder / "train.csv"), 40)
    weights = pd.read_csv(tmp_path / "weights.csv")
    weights = weights.set_index(weights.key.str.replace("'", ""))[["weight_low", "weight_mid", "weight_=high"]]
    fields = set()
    for row in explainer.explanation.rows:
        bias, wide, deep, score = (np.array(list(part.values())) for part in (row.bias, row.wide, row.deep, row.score))
        named = weights.loc[[key.key for key in row.keys]].to_numpy()
        assert named == pytest.approx(np.array([list(key.weight.values()) for key in row.keys]))
        assert named.sum(0) == pytest.approx(wide, abs=1e-5)
        assert softmax(bias + wide + deep) == pytest.approx(score, abs=1e-5)
        assert "slot=1" in [key.key for key in row.keys]
        fields |= {key.field for key in row.keys}
    assert {"user", "liked", "time.hour", "liked × genre × tags"} <= fields


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_cell_of_the_weights_file_is_a_formula(varied, tmp_path, separator):
    explainer_of(varied, tmp_path / "weights.csv")
    with open(tmp_path / "weights.csv", encoding="utf-8", newline="") as file:
        cells = pd.Series([cell for row in csv.reader(file, delimiter=separator) for cell in row])
    assert cells.str.contains("1+1", regex=False).any()
    assert pd.to_numeric(cells[cells.str.match(r"\s*[=+\-@]")], errors="coerce").notna().all()


def test_the_file_marks_keys_that_share_a_hashed_row(varied, tmp_path):
    explainer_of(varied, tmp_path / "weights.csv")
    users = pd.read_csv(tmp_path / "weights.csv").query("field == 'user'")
    assert len(users) == 50 and users.collides.any()
    assert users.collides.tolist() == users.weight_low.duplicated(keep=False).tolist()
