from types import SimpleNamespace

import numpy as np
import pytest

import widedeep
from tests.support import SETTINGS, click_log, write_project

FEATURES = {
    "user": "categorical",
    "city": "categorical",
    "genre": "categorical",
    "zip": {"type": "categorical", "towers": ["wide"]},
    "liked": {"type": "list", "share": "genre"},
    "price": "numeric",
    "at": "timestamp",
    "slot": {"type": "position", "serve_as": 2},
}


def rich_log(rows, seed=0):
    rng, log = np.random.default_rng(seed), click_log(rows, seed)
    log["zip"] = rng.choice([7, 75001, 9007199254740993], rows)
    log["liked"] = rng.choice(["", "games", "news|maps", "music|a&b=c d|games"], rows)
    log["at"] = rng.integers(1_700_000_000, 1_701_000_000, rows)
    log["slot"] = np.where(log["click"], rng.integers(1, 4, rows), rng.integers(1, 6, rows))
    return log


@pytest.fixture(scope="session")
def rich(tmp_path_factory):
    """A pushed model with every type of feature, and rows with missing, unseen and awkward values."""
    folder = tmp_path_factory.mktemp("rich")
    data, crosses = SETTINGS["data"] | {"missing": ["?", "-1"]}, [["city", "genre"], ["liked", "genre"]]
    spec = write_project(folder, rich_log(6000), rich_log(2000, 1), features=FEATURES, data=data, crosses=crosses)
    result = widedeep.run(spec, folder / "work")
    rows = rich_log(40, seed=2).drop(columns="click").astype({"at": float})
    rows.loc[:5, "user"] = ["", "?", "unseen", "Ωμέγα 100%+", "a\nb", "=1+1"]
    rows.loc[3:5, "price"] = [np.nan, -1, 1e9]
    rows.loc[6, "at"] = np.nan
    rows.to_csv(folder / "rows.csv", index=False)
    scores = widedeep.load(result.paths.model).predict(rows)
    return SimpleNamespace(
        spec=spec, folder=folder, workdir=folder / "work", model=result.paths.model, rows=rows, scores=scores
    )
