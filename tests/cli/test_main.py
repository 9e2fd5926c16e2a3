import json
import subprocess
import sys

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from tests.support import cli, write_project


def test_the_demo_prints_one_object_and_no_chatter(tmp_path):
    demo = cli("demo", "--workdir", tmp_path, "--json")
    assert demo.returncode == 0, demo.stderr
    result = json.loads(demo.stdout)
    assert result["rows"] == {"train": 32561, "eval": 16281}
    assert result["metrics"]["auc"] >= 0.927
    assert all(line.startswith(("✓", "The demo")) for line in demo.stderr.splitlines())


def test_reported_aucs_are_those_of_predicts_scores(pushed, tmp_path):
    rows = pd.read_csv(pushed.folder / "eval.csv").fillna({"device": "missing"})
    rows.drop(columns="click").to_csv(tmp_path / "unlabelled.csv", index=False)
    arguments = [tmp_path / "unlabelled.csv", "--out", tmp_path / "scores.csv", "--workdir", pushed.workdir]
    assert cli("predict", pushed.spec, *arguments).returncode == 0
    rows["score"] = pd.read_csv(tmp_path / "scores.csv")["score"]
    assert pushed.result.metrics.auc == pytest.approx(roc_auc_score(rows["click"], rows["score"]), abs=1e-6)
    assert len(pushed.result.slices) == 7
    for part in pushed.result.slices:
        [(column, value)] = part.slice.items()
        group = rows[rows[column] == value]
        assert part.auc == pytest.approx(roc_auc_score(group["click"], group["score"]), abs=1e-6)


def test_a_refusal_exits_3_with_the_result(tmp_path):
    refused = cli("run", write_project(tmp_path, evaluate={"gate": {"min_auc": 0.99}}), "--json")
    assert (refused.returncode, json.loads(refused.stdout)["blessed"]) == (3, False)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({"modle": {}}, "Did you mean 'model'?"), ({"data": {"train": "gone", "eval": "eval.csv"}}, "No data file at")],
)
def test_bad_input_exits_2_without_a_traceback(tmp_path, settings, message):
    failed = cli("run", write_project(tmp_path, **settings))
    assert (failed.returncode, failed.stdout) == (2, "")
    assert message in failed.stderr
    assert "Traceback" not in failed.stderr


def test_building_the_commands_imports_nothing_heavy():
    code = "import sys, widedeep.cli.main as m; m.make_app(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"tensorflow", "apache_beam", "tfx", "pandas"} & set(modules)
