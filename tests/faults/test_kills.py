"""SIGKILL at random moments of `widedeep run`, and at the moments where most could be lost."""

import os
import random
import signal
import time
from collections import Counter

import pytest

from tests.faults.project import TRAIN, Project
from tests.pipeline.support import STEPS

KILLS, SEED = int(os.environ.get("KILLS", 60)), int(os.environ.get("SEED", 0))
# By the clock, nearly every kill would hit the imports or the Trainer. So each is aimed at a step.
AIMS = sorted([*STEPS, "ExampleGen", "Trainer", "Pusher", "Pusher"], key=STEPS.index)


def kill_until_pushed(project, undisturbed, chance):
    """Each run resumes the last and is killed further on, until one ends. Returns the steps that were hit."""
    served, earlier = project.served(), project.versions()
    finished, hit, resumed_in = set(), [], None
    for aim in [*AIMS, None]:
        if aim in finished:
            continue
        with project.start() as run:
            run.wait_for_steps(STEPS.index(aim) if aim else len(STEPS))
            status = run.kill(chance.random() * undisturbed.seconds[aim]) if aim else run.wait()
        assert status in (0, -signal.SIGKILL), run.text
        assert not {step for step, cached in run.finished.items() if not cached} & finished, "a step ran again"
        project.assert_servable(undisturbed.scores)
        assert project.served() == served or project.served() > (served or 0)
        if status == 0:
            break
        finished |= set(run.finished)
        hit.append(next((step for step in STEPS if step not in finished), "after the last step"))
        resumed_in = project.checkpoint_epoch() or resumed_in
    result = run.result()
    assert (project.served(), project.versions()) == (result["version"], [*earlier, result["version"]])
    assert result["rows"] == undisturbed.result["rows"]
    assert result["metrics"]["auc"] == pytest.approx(undisturbed.result["metrics"]["auc"], abs=1e-6)
    assert not resumed_in or any("resumed from a checkpoint" in warning for warning in result["warnings"])
    return hit


def test_a_few_kills_lose_nothing(tmp_path, undisturbed):
    project = Project(tmp_path)
    project.run()
    project.renew_data()
    assert kill_until_pushed(project, undisturbed, random.Random(SEED))


@pytest.mark.slow
def test_many_kills_lose_nothing(tmp_path, undisturbed, capsys):
    chance, hit, pushes = random.Random(SEED), Counter(), 0
    while hit.total() < KILLS or set(STEPS) - set(hit):
        assert pushes < KILLS, f"some steps are never hit: {hit}"
        if pushes % 3 == 0:  # A first run also makes the store and the push folder.
            project = Project(tmp_path / str(pushes))
        project.renew_data()
        hit.update(kill_until_pushed(project, undisturbed, chance))
        pushes += 1
    with capsys.disabled():
        print(f"\n{hit.total()} kills on the way to {pushes} pushes, nothing lost: {dict(hit)}")


@pytest.mark.slow
@pytest.mark.parametrize("milliseconds", [0, 2, 5, 10, 20, 40])
def test_a_kill_while_the_metadata_store_is_made_leaves_one_that_opens(tmp_path, milliseconds):
    project = Project(tmp_path)
    with project.start() as run:
        while not (project.workdir / "metadata.db").exists():
            assert run.is_alive(), run.text
            time.sleep(0.001)
        run.kill(milliseconds / 1000)
    with project.start() as run:
        run.wait_for_steps(1)
    assert "ExampleGen" in run.finished, run.text


@pytest.mark.slow
def test_a_long_training_resumes_from_its_last_checkpoint(tmp_path):
    long = TRAIN | {"epochs": 6, "patience": 6}
    project, expected = Project(tmp_path / "killed", train=long), Project(tmp_path / "whole", train=long)
    auc = expected.run()["metrics"]["auc"]
    for epoch in (1, 2, 3):  # A resumed run saves next at the end of the following epoch.
        with project.start(hold_at=r"os.remove .*/checkpoints/.*partial") as run:
            run.wait_until_held()
        assert project.checkpoint_epoch() == epoch
    with project.start(hold_at=r"os.mkdir .*/Format-Serving") as run:
        run.wait_until_held()
    assert project.checkpoint_epoch() == 6, "a kill during the export costs the whole training"
    result = project.run()
    assert "Training resumed from a checkpoint in epoch 6." in result["warnings"]
    assert (result["cached"], result["metrics"]["auc"]) == (STEPS[:5], pytest.approx(auc, abs=1e-6))
    project.assert_servable(expected.scores(1))
    assert not list(project.workdir.glob("artifacts/Trainer/checkpoints/*"))


@pytest.mark.slow
@pytest.mark.parametrize("warm_start", [False, True])
def test_a_kill_between_the_push_and_its_record_repeats_no_step(tmp_path, warm_start):
    project = Project(tmp_path, train=TRAIN | {"warm_start": warm_start})
    with project.start(hold_at=r"os.remove .*/\.models\.config\..*partial") as run:
        run.wait_until_held()
    assert (project.served(), list(run.finished)) == (1, STEPS[:7])
    result = project.run()
    assert (result["version"], project.versions(), result["cached"][:7]) == (1, [1], STEPS[:7])
