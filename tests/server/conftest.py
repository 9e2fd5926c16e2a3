from types import SimpleNamespace

import numpy as np
import pytest

import widedeep
from tests.server.support import push_copy, serving, versions_in
from tests.support import click_log, write_project

FEATURES = {
    "user": "categorical",
    "city": "categorical",
    "liked": "list",
    "price": "numeric",
    "time": "timestamp",
    "slot": "position",
}


def rich_log(rows, seed):
    rng, log = np.random.default_rng(seed), click_log(rows, seed)
    return log.assign(
        liked=["|".join(rng.choice(["a", "b", "ж", "😀", "c&d=e"], size)) for size in rng.integers(0, 4, rows)],
        time=rng.integers(1_700_000_000, 1_701_000_000, rows),
        slot=rng.integers(1, 5, rows),
    )


@pytest.fixture(scope="session")
def rich(tmp_path_factory):
    """A model with every type of feature, which differ from those of `pushed`."""
    folder = tmp_path_factory.mktemp("rich")
    settings = {"features": FEATURES, "crosses": [["liked", "city"]]}
    spec = write_project(folder, rich_log(3000, 0), rich_log(500, 1), **settings)
    result = widedeep.run(spec, folder / "work", force=True)
    return SimpleNamespace(spec=spec, model=folder / "work/serving/clicks" / str(result.version))


@pytest.fixture(scope="session")
def plain(pushed):
    return SimpleNamespace(spec=pushed.spec, model=pushed.workdir / "serving/clicks/1")


@pytest.fixture(scope="session")
def server(tmp_path_factory, plain, rich):
    """`clicks` is the plain model, as version 1, and `clicks-canary` the rich one. For tests that change nothing."""
    workdir = tmp_path_factory.mktemp("served")
    versions = versions_in(plain.spec, workdir)
    push_copy(versions, plain.model)
    push_copy(versions, rich.model, canary=True)
    with serving(plain.spec, workdir, "--max-body-mb=4") as running:
        running.workdir = workdir
        yield running
