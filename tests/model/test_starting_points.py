"""Pretrained vectors and warm starts."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from upath import UPath

from tests.support import SETTINGS, click_log
from widedeep import InputError
from widedeep.model.building import build_model
from widedeep.model.stored import load_model
from widedeep.model.warm_start import warm_start
from widedeep.preprocessing.names import row_names
from widedeep.serving_config.record import Record


def by_token(values, transform, table):
    return dict(zip(row_names(transform, table)["name"].to_pylist(), values.tolist(), strict=True))


def with_vectors(file, **options):
    user = {"type": "categorical", "pretrained": {"file": str(file), "frozen": options.pop("frozen", True)}} | options
    return {"features": SETTINGS["features"] | {"user": user}, "model": {"hidden": [8]}, "train": {"epochs": 1}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", "u1 1 2\nu2 3 -4.5\n"),
        ("word2vec.vec", "2 2\nu1 1 2 \nu2 3 -4.5 \n"),
        ("excel.csv", "\ufefftoken,x,y\r\nu1,1,2\r\nu2,3,-4.5\r\n"),
        ("lists.parquet", None),
    ],
)
def test_frozen_vectors_stay_as_the_file_has_them(clicks, tmp_path, name, content):
    if content:
        (tmp_path / name).write_bytes(content.encode())
    else:
        pd.DataFrame({"token": ["u1", "u2"], "vector": [[1, 2], [3, -4.5]]}).to_parquet(tmp_path / name)
    vectors = by_token(clicks.fit(**with_vectors(tmp_path / name)).model.embedding("user"), clicks.graph, "user")
    assert (vectors["u1"], vectors["u2"], vectors["u3"]) == ([1, 2], [3, -4.5], [2, -1.25])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("u1 1 2\n", {"dim": 4}, "vectors are 2 wide, but the embedding is 4 wide"),
        ("u1 1 2\nu2 1 2\nu3 1\n", {}, "the same count of numbers"),
        ("u1 1 2\nu2 nan 2\n", {}, "vector of 'u2' has an empty or infinite number"),
        ("stranger 1 2\n", {}, "no token of the file occurs in the data"),
    ],
)
def test_a_bad_file_of_vectors_is_refused(clicks, tmp_path, content, options, message):
    (tmp_path / "vectors.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        clicks.fit(**with_vectors(tmp_path / "vectors.txt", **options))


def test_later_epochs_do_not_decay_pretrained_vectors(clicks, tmp_path):
    (tmp_path / "vectors.txt").write_text("u1 1 2\nu2 3 -4.5\n")
    settings = with_vectors(tmp_path / "vectors.txt", frozen=False)
    trained = clicks.fit(**settings | {"model": "deepfm", "train": {"epochs": 3}})
    place = trained.model.embedding_places["user"]
    ungated = by_token(place.layer.table[place.rows].numpy(), clicks.graph, "user")
    assert trained.history.best_epoch > 1
    assert ungated["u2"] == pytest.approx([3, -4.5], abs=0.6)


@pytest.fixture(scope="module")
def served(pushed):
    folder = UPath(pushed.result.paths.model)
    return load_model(folder, Record.load(folder).spec)


@pytest.fixture(scope="module")
def next_day(transformed):
    rows = click_log(600, seed=7)
    return transformed(rows.assign(user=rows["user"].replace("u3", "newcomer")))


def test_a_warm_start_matches_rows_by_token(served, next_day):
    model = build_model(next_day.spec, next_day.layout)
    model.make_weights()
    notes = warm_start(model, next_day.spec, next_day.layout, next_day.graph, served)
    before = by_token(served.model.wide_weights("user"), served.transform, "user")
    after = by_token(model.wide_weights("user"), next_day.graph, "user")
    assert list(before) != list(after)
    assert after == {token: before.get(token, 0) for token in after}
    assert "the deep tower's layers" in notes[0]


def test_a_warm_start_survives_training_and_says_what_changed_shape(served, next_day):
    settings = {"model": {"dim": 8, "hidden": [16]}, "train": {"epochs": 1}}
    warm, cold = next_day.fit(previous=served, **settings), next_day.fit(**settings)
    assert roc_auc_score(next_day.labels, warm.scores) > roc_auc_score(next_day.labels, cold.scores) + 0.01
    assert "could not carry over the embeddings of user (its shape changed)" in warm.history.notes[1]
    assert np.isfinite(warm.scores).all()
