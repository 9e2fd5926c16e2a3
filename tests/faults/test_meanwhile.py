"""Someone changes the data or the served version while a run is under way."""

import itertools
import re

import pyarrow.parquet as pq
import pytest

from tests.faults.project import TRAIN_ROWS, Project, start_of
from tests.faults.runs import Run
from tests.pipeline.support import STEPS
from tests.support import click_log


def append_rows(file):
    click_log(500, seed=5).to_csv(file, mode="a", header=False, index=False)


@pytest.mark.parametrize("verb", ["changed", "vanished"])
def test_a_file_that_is_touched_while_it_is_read_stops_the_run(tmp_path, verb):
    """The fault comes at each opening of the file in turn. Only one that comes after its last row may pass."""
    for opening in itertools.count():
        project = Project(tmp_path / str(opening))
        file = project.folder / "train.csv"
        with project.start(hold_at=rf"open {re.escape(str(file))}|{start_of('StatisticsGen')}", skip=opening) as run:
            run.wait_until_held()
            append_rows(file) if verb == "changed" else file.unlink()
            run.release()
            run.wait_for_steps(1)
        if run.finished:
            break
        assert f"Error: {file} {verb} while it was being read" in run.text
        assert (run.wait(), project.versions()) == (2, [])
    assert opening > 0
    [examples] = project.workdir.glob("artifacts/ExampleGen/examples/*/Split-train")
    assert len(pq.read_table(examples)) == TRAIN_ROWS


@pytest.mark.slow
def test_files_that_change_once_they_are_read_are_left_to_the_next_run(tmp_path, undisturbed):
    project, eval_file = Project(tmp_path), tmp_path / "eval.csv"
    with project.start(hold_at=start_of("StatisticsGen")) as run:
        run.wait_until_held()
        append_rows(tmp_path / "train.csv")
        eval_file.rename(tmp_path / "away")
        run.release()
        assert run.result()["rows"] == undisturbed.result["rows"]
    project.assert_servable(undisturbed.scores)
    (tmp_path / "away").rename(eval_file)
    result = project.run()
    assert (result["rows"]["train"], result["cached"]) == (TRAIN_ROWS + 500, [])


@pytest.mark.slow
@pytest.mark.parametrize("step", ["Trainer", "Pusher"])
def test_a_rollback_during_a_run_stands(tmp_path, undisturbed, step):
    project = Project(tmp_path)
    for _ in range(2):
        project.run()
        project.renew_data()
    with project.start(hold_at=start_of(step)) as run:
        run.wait_until_held()
        with Run("rollback", project.spec, "--workdir", project.workdir) as rollback:
            assert rollback.wait() == 0, rollback.text
        run.release()
        run.wait()
    assert "the served version changed from 2 to 1" in run.text
    assert (project.served(), project.versions()) == (1, [1, 2])
    result = project.run()
    judged_again = [step for step in STEPS if step not in result["cached"]]
    assert (result["version"], judged_again) == (3, ["ExampleValidator", "Evaluator", "Pusher", "Reporter"])
    project.assert_servable(undisturbed.scores)
