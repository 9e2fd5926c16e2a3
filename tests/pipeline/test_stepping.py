import threading
from pathlib import Path

import pytest

import widedeep
from tests.pipeline.support import STEPS, edit, version_folders
from tests.support import cli, click_log, write_project
from widedeep.options import RunOptions
from widedeep.pipeline import graph, launching
from widedeep.pipeline.reruns import FIRST_STEP, LAST_STEP
from widedeep.pipeline.stepping import VERDICT, run_step
from widedeep.spec import load_spec
from widedeep.workdir import Workdir


def step(spec, name, run_id="manual__2025-01-01T00:00:00+00:00/../x", **options):
    return run_step(load_spec(spec), spec.parent / "work", name, run_id, RunOptions(**options))


def test_the_order_of_the_steps_is_the_graphs(tmp_path):
    spec, workdir = load_spec(write_project(tmp_path)), Workdir(tmp_path / "work")
    (tmp_path / "train.csv").unlink()
    assert graph.step_names(spec, workdir) == STEPS == [FIRST_STEP, *STEPS[1:-1], LAST_STEP]
    assert not workdir.root.exists()


def test_steps_that_are_each_retried_give_the_result_of_a_local_run(tmp_path, pushed):
    spec = write_project(tmp_path)
    for name in STEPS:
        for repeated in (name, name, FIRST_STEP)[: 2 if name in ("Pusher", LAST_STEP) else 3]:
            step(spec, repeated)
    result = step(spec, VERDICT)
    assert (result.version, result.cached, result.rows) == (1, [], pushed.result.rows)
    assert result.metrics.auc == pytest.approx(pushed.result.metrics.auc, abs=1e-4)
    assert len(list((tmp_path / "work/artifacts/Trainer/model").iterdir())) == 1
    assert widedeep.run(spec, tmp_path / "work").cached == STEPS
    assert [step(spec, name, "tomorrow").cached for name in (*STEPS, VERDICT)] == [STEPS] * 10
    assert version_folders(tmp_path / "work") == [1]


def test_a_retry_clears_what_a_killed_step_wrote(tmp_path, monkeypatch):
    def killed(self, info, *_):
        folder = Path(info.output_dict["examples"][0].uri, "Split-train")
        folder.mkdir(parents=True)
        (folder / "half.parquet").write_text("PAR1")
        raise SystemExit

    spec = write_project(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(launching._NodeLauncher, "_execute", killed)
        step(spec, "ExampleGen")
    [half] = tmp_path.rglob("half.parquet")
    step(spec, "ExampleGen")
    assert not half.exists()
    assert list(half.parent.glob("*.parquet"))


def test_a_step_out_of_turn_is_refused_and_later_files_wait_for_the_next_run(tmp_path):
    spec = write_project(tmp_path)
    with pytest.raises(widedeep.InputError, match="has not begun"):
        step(spec, "Trainer")
    step(spec, "ExampleGen")
    with pytest.raises(widedeep.InputError, match="Did you mean 'Trainer'"):
        step(spec, "trainer")
    for name in ("Trainer", VERDICT):
        with pytest.raises(widedeep.InputError, match=f"{name} comes after StatisticsGen"):
            step(spec, name)
    click_log(100).to_csv(tmp_path / "train.csv", index=False)
    step(spec, "StatisticsGen")
    next((tmp_path / "work/artifacts/ExampleGen").rglob("*.parquet")).unlink()
    with pytest.raises(widedeep.InputError, match="Files that ExampleGen wrote"):
        step(spec, "SchemaGen")
    with pytest.raises(widedeep.InputError, match="spec or widedeep has changed"):
        step(edit(spec, crosses=[]), "SchemaGen")


def test_a_refusal_comes_after_the_report_and_the_same_run_can_be_mended(tmp_path):
    spec = write_project(tmp_path, evaluate={"gate": {"min_auc": 0.99}})
    for name in STEPS:
        refused = step(spec, name, "r")
    verdict = cli("step", spec, VERDICT, "--run-id=r", "--workdir", tmp_path / "work")
    assert verdict.returncode == 3
    assert refused.reasons[0] in verdict.stdout.splitlines()[-1]
    assert Path(refused.paths.report).exists()
    for name in STEPS:
        forced = step(spec, name, "r", force=True)
    assert (forced.version, forced.blessed, forced.cached[:7]) == (1, False, STEPS[:7])


def test_a_second_run_is_refused_and_a_step_waits(tmp_path):
    spec, work = write_project(tmp_path), tmp_path / "work"
    waiting = threading.Thread(target=step, args=(spec, "ExampleGen"))
    with Workdir(work).locked():
        second = cli("run", spec, "--workdir", work)
        waiting.start()
        waiting.join(0.5)
        assert not (work / "runs").exists()
    waiting.join()
    assert (second.returncode, second.stderr.startswith("Error: Another run is using")) == (2, True)
    assert list((work / "artifacts/ExampleGen").rglob("*.parquet"))
