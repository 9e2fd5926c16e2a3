import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics.pairwise import cosine_similarity
from upath import UPath

from tests.serving_config.commands import command
from widedeep import InputError
from widedeep.model.stored import load_model
from widedeep.preprocessing.layout import IDS
from widedeep.serving_config.embeddings import Embeddings
from widedeep.serving_config.scorer import Scorer
from widedeep.serving_config.similar import Neighbours


def neighbours_of(vectors):
    return Neighbours(Embeddings("item", pa.array(map(str, range(len(vectors)))), np.array(vectors, np.float32)))


@pytest.fixture(scope="module")
def users(pushed):
    command("embeddings", pushed.spec, "user", "--out", pushed.folder / "users.csv", "--workdir", pushed.workdir)
    return pd.read_csv(pushed.folder / "users.csv", index_col="token")


def test_each_token_has_the_vector_that_the_served_graph_looks_up(pushed, users, tmp_path):
    assert sorted(users.index) == sorted(f"u{number}" for number in range(50))
    scorer = Scorer(UPath(pushed.result.paths.model))
    stored = load_model(UPath(pushed.result.paths.model), scorer.spec)
    rows = pa.table({"user": list(users.index), "city": [""] * 50, "genre": [""] * 50, "price": [1.0] * 50})
    ids = scorer.transformed(rows)[IDS].numpy()[:, [field.name for field in stored.layout.fields].index("user")]
    np.testing.assert_allclose(users, stored.model.embedding("user")[ids], rtol=1e-6)
    command("embeddings", pushed.spec, "user", "--out", tmp_path / "u.parquet", "--workdir", pushed.workdir)
    np.testing.assert_allclose(pq.read_table(tmp_path / "u.parquet")["vector"].to_pylist(), users, rtol=1e-6)


def test_one_item_and_the_whole_table_agree_with_scikit_learn(pushed, users, tmp_path):
    cosines = pd.DataFrame(cosine_similarity(users), users.index, users.index)
    found = command("similar", pushed.spec, "user", "u7", "--top", 3, "--workdir", pushed.workdir)["items"]
    expected = cosines["u7"].drop("u7").nlargest(3)
    assert [row["item"] for row in found] == list(expected.index)
    np.testing.assert_allclose([row["similarity"] for row in found], expected, atol=1e-5)
    command("similar", pushed.spec, "user", "--top", 3, "--out", tmp_path / "all.csv", "--workdir", pushed.workdir)
    table = pd.read_csv(tmp_path / "all.csv")
    assert table["rank"].tolist() == [1, 2, 3] * 50
    for item, rows in table.groupby("item"):
        np.testing.assert_allclose(rows["similarity"], cosines[item].drop(item).nlargest(3), atol=1e-5)
        np.testing.assert_allclose(rows["similarity"], cosines[item][rows["neighbour"]], atol=1e-5)


def test_a_history_sums_similarities_and_leaves_out_its_own_items():
    neighbours = neighbours_of([[1, 0], [0, 2], [3, 4], [5, 0], [-1, 0]])
    table, warnings = neighbours.candidates(["0", "1.0", "0", "new"], top=9)
    assert table["item"].to_pylist() == ["2", "3", "4"] and table["because"].to_pylist() == ["1", "0", "1"]
    np.testing.assert_allclose(table["similarity"], [0.6 + 0.8, 1, -1], atol=1e-6)
    assert "'new'" in warnings[0]
    with pytest.raises(InputError, match="No vector for 'new'"):
        neighbours.candidates(["new"], top=9)


@pytest.mark.parametrize("exact", [True, False])
def test_an_item_is_never_its_own_neighbour_even_among_equals(exact):
    table = pa.concat_tables(neighbours_of([[1, 1]] * 6 + [[0, 0]]).all_pairs(2, exact)).to_pandas()
    assert len(table) == 14 and (table["item"] != table["neighbour"]).all()


def test_the_index_finds_nearly_all_true_neighbours():
    neighbours = neighbours_of(np.random.default_rng(0).normal(size=(3000, 16)))
    exact, indexed = (pa.concat_tables(neighbours.all_pairs(10, flag)).to_pandas() for flag in (True, False))
    assert len(exact.merge(indexed, on=["item", "neighbour"])) > 0.98 * len(exact)


@pytest.mark.parametrize(
    ("feature", "message"), [("usr", "Did you mean 'user'"), ("price", "not a categorical"), ("zip", "no deep tower")]
)
def test_a_feature_without_vectors_is_refused(rich, tmp_path, feature, message):
    with pytest.raises(InputError, match=message):
        command("embeddings", rich.spec, feature, "--out", tmp_path / "out.csv", "--workdir", rich.workdir)


def test_a_list_gives_the_table_that_it_shares(rich, tmp_path):
    for feature in ("liked", "genre"):
        command("embeddings", rich.spec, feature, "--out", tmp_path / f"{feature}.csv", "--workdir", rich.workdir)
    assert (tmp_path / "liked.csv").read_text() == (tmp_path / "genre.csv").read_text()
    assert set(pd.read_csv(tmp_path / "liked.csv")["token"]) == {"games", "news", "music", "maps", "a&b=c d"}
