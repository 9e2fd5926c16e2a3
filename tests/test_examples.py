"""Each example runs, and its model finds the effect that its data was made with. The tutorial's commands work."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import widedeep
from tests.server.support import eventually, serving, versions_in

ROOT = Path(__file__).parent.parent


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    def run(name):
        """The result, the served model, and the variables of the script that made the data."""
        monkeypatch.chdir(tmp_path)
        made = runpy.run_path(str(ROOT / "examples" / name / "make_log.py"))
        spec = shutil.copy(ROOT / "examples" / name / "spec.yaml", tmp_path)
        result = widedeep.run(spec)
        assert (result.blessed, result.version, result.warnings) == (True, 1, [])
        return result, widedeep.load(spec), made

    return run


def test_app_store_memorises_each_apps_companion(run_example):
    _, model, made = run_example("app_store")
    names = made["names"]
    pairs = pd.DataFrame({"installed": names.repeat(len(names)), "shown": np.tile(names, len(names))})
    scores = model.predict(pairs.assign(device="phone")).reshape(len(names), len(names))
    assert (scores.argmax(1) == made["companion"]).mean() > 0.9


def test_movie_ratings_learns_each_users_taste(run_example):
    result, model, made = run_example("movie_ratings")
    assert result.metrics.gauc > 0.75
    asked = pd.DataFrame({"user_id": range(made["USERS"]), "movie_id": "new", "year": 2000})
    action, comedy = (model.predict(asked.assign(genres=genre)) for genre in ("Action", "Comedy"))
    assert np.corrcoef(action - comedy, made["taste"][:, 0] - made["taste"][:, 1])[0, 1] > 0.6


def test_ad_position_prefers_the_better_ads_to_those_that_were_shown_higher(run_example):
    _, model, made = run_example("ad_position")
    is_brand, names = made["is_brand"], made["names"]
    clicks = pd.read_csv("log.csv").groupby("ad_id").click.mean()[names].to_numpy()
    scores = model.predict(pd.DataFrame({"ad_id": names, "device": "phone"}))
    assert clicks[is_brand].mean() > clicks[~is_brand].mean() + 0.05
    at_the_top = 1 / (1 + np.exp(0.8 - made["quality"]))
    true_gap = at_the_top[~is_brand].mean() - at_the_top[is_brand].mean()
    assert scores[~is_brand].mean() - scores[is_brand].mean() == pytest.approx(true_gap, abs=0.025)


def test_purchase_intent_tells_the_three_kinds_of_visit_apart(run_example):
    _, model, _ = run_example("purchase_intent")
    visits = pd.DataFrame(
        [("social", "phone", 1, 0.5, None), ("search", "phone", 20, 12, None), ("email", "desktop", 3, 2, 5)],
        columns=["source", "device", "pages", "minutes", "days_since_order"],
    )
    assert model.predict(visits).argmax(1).tolist() == [0, 1, 2]


def test_the_tutorial(tmp_path):
    shutil.copy(ROOT / "examples/tutorial/make_log.py", tmp_path)
    python, spec = shlex.quote(sys.executable), tmp_path / "clicks.yaml"
    prelude = f'export no_proxy="*"; python() {{ {python} "$@"; }}; widedeep() {{ python -m widedeep "$@"; }}\n'
    server, answers = None, []
    with ExitStack() as stack:
        for block in re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL):
            if block == "widedeep serve clicks.yaml\n":
                server = stack.enter_context(serving(spec, tmp_path / "widedeep-work/clicks"))
                continue
            if "curl" in block:
                eventually(lambda at=server: at.served() == versions_in(spec, None).listed())
                block = block.replace("127.0.0.1:8501", server.address)
            done = subprocess.run(["bash", "-ec", prelude + block], cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, f"{block}\n{done.stdout}\n{done.stderr}"
            if "curl" in block:
                answers += map(json.loads, done.stdout.splitlines())

    ranked, served, canary, promoted, rolled_back = answers
    assert ranked["predictions"][0] > ranked["predictions"][1]
    assert served["predictions"] != canary["predictions"]
    assert (promoted["versions"], rolled_back["versions"]) == ({"clicks": 2}, {"clicks": 1})
    assert list(pd.read_csv(tmp_path / "scores.csv")) == ["user_id", "item_id", "score"]
    assert (tmp_path / "report.html").exists()
