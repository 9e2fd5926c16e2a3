import ast
import os
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

import widedeep
from tests.pipeline.support import STEPS, edit, version_folders
from tests.support import cli, write_project
from widedeep.pipeline.exports.airflow import Airflow

AWKWARD = 'it\'s "a" {{ ds }} $(touch here) $name; é'


def test_the_dag_imports_only_airflow_and_keeps_paths_as_text(tmp_path):
    spec, out = write_project(tmp_path / AWKWARD), tmp_path / "dags/clicks.py"
    assert cli("export", "airflow", spec, "--out", out, "--schedule", "30 4 * * mon-fri", "--workers=2").returncode == 0
    nodes = list(ast.walk(ast.parse(out.read_text())))
    assert not any(isinstance(node, ast.Import) for node in nodes)
    assert {node.module.split(".")[0] for node in nodes if isinstance(node, ast.ImportFrom)} == {"airflow", "datetime"}
    values = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}
    command, flags, steps = (ast.literal_eval(values[name]) for name in ("COMMAND", "FLAGS", "STEPS"))
    assert (command[-1], steps) == (str(spec), [*STEPS, "Verdict"])
    assert flags == [f"--workdir={spec.parent}/widedeep-work/clicks", "--workers=2"]


@pytest.mark.parametrize("schedule", ["daily", "", "* * * *", "61 * * * *", "0 0 0 * *", "*/0 * * * *", "'); exit('"])
def test_a_wrong_schedule_is_refused(schedule):
    with pytest.raises(widedeep.InputError, match="five cron fields"):
        Airflow(schedule)


def test_the_spec_is_not_overwritten(tmp_path):
    spec = write_project(tmp_path)
    before, refused = spec.read_text(), cli("export", "airflow", spec, "--out", spec)
    assert (refused.returncode, spec.read_text()) == (2, before)


@pytest.mark.slow
@pytest.mark.parametrize("environment", ["airflow2", "airflow3"])
def test_a_real_run(environment, tmp_path, pushed):
    program = Path(__file__).parents[3] / f".venv-{environment}/bin/airflow"
    assert program.exists(), f"`make test-{environment}` installs it"
    home, spec, work = tmp_path / "airflow", write_project(tmp_path / AWKWARD), tmp_path / "work"
    settings = {
        "AIRFLOW_HOME": str(home),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
        "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "False",
        "SCARF_ANALYTICS": "false",
        "DO_NOT_TRACK": "1",
    }

    def airflow(*arguments):
        return subprocess.run([program, *arguments], env=os.environ | settings, capture_output=True, text=True)

    def run(day):
        """The output, and each task's state and number of tries."""
        ended = airflow("dags", "test", "clicks", day)
        with sqlite3.connect(home / "airflow.db") as database:
            query = "SELECT task_id, state, try_number FROM task_instance ORDER BY end_date DESC LIMIT 10"
            return ended.stdout + ended.stderr, database.execute(query).fetchall()[::-1]

    # The day after the run's date is one that a backfill must not see.
    (spec.parent / "logs").mkdir()
    shutil.move(spec.parent / "train.csv", spec.parent / "logs/2025-01-01.csv")
    shutil.move(spec.parent / "eval.csv", spec.parent / "logs/2025-01-02.csv")
    (spec.parent / "logs/2025-01-03.csv").write_text("not,a,log\n")
    edit(spec, data={"path": "logs", "window": 30})
    dag = home / "dags/clicks.py"
    assert cli("export", "airflow", spec, "--out", dag, "--workdir", work, "--schedule", "@daily").returncode == 0
    assert airflow("db", "migrate").returncode == 0

    output, tasks = run("2025-01-02")
    assert tasks == [(name, "success", 1) for name in (*STEPS, "Verdict")], output
    (spec.parent / "logs/2025-01-03.csv").unlink()
    local = widedeep.run(spec, work)
    assert (local.cached, local.version, local.rows, version_folders(work)) == (STEPS, 1, pushed.result.rows, [1])
    assert local.metrics.auc == pytest.approx(widedeep.run(spec, tmp_path / "other").metrics.auc, abs=1e-4)

    edit(spec, evaluate={"gate": {"min_auc": 0.99}})
    output, tasks = run("2025-01-03")
    assert tasks == [*((name, "success", 1) for name in STEPS), ("Verdict", "failed", 1)], output
    assert f"AirflowFailException: The model was refused. {widedeep.run(spec, work).reasons[0]}" in output
