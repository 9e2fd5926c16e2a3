"""A week of daily runs, and cleaning up after it."""

import json
import shutil
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import pytest
from tfx.orchestration.local.local_dag_runner import LocalDagRunner

import widedeep
from tests.pipeline.support import STEPS, edit, version_folders
from tests.support import cli, click_log, write_project
from widedeep.pipeline.local import run_until
from widedeep.serving_config.opened import versions_of
from widedeep.spec import load_spec
from widedeep.workdir import Workdir

SCRAMBLED = 7


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    """Runs on January 4 to 10, each on the last four days, as the files arrive."""
    folder = tmp_path_factory.mktemp("week")
    spec = edit(write_project(folder), data={"path": "logs", "window": 4}, train={"epochs": 3, "warm_start": True})
    work, results = folder / "work", {}
    versions = versions_of(load_spec(spec), Workdir(work))
    (folder / "logs").mkdir()
    for day in range(1, 11):
        log, file = click_log(3000, seed=day), folder / f"logs/2025-01-{day:02}.csv"
        if day == SCRAMBLED:
            log.assign(click=log.click.sample(frac=1, random_state=0).to_numpy()).to_csv(file, index=False)
            refused, served_then = widedeep.run(spec, work, day=date(2025, 1, day)), versions.served()
        log.to_csv(file, index=False)
        if day >= 4:
            results[day] = widedeep.run(spec, work, day=date(2025, 1, day))
    return SimpleNamespace(
        spec=spec, work=work, versions=versions, results=results, refused=refused, served_then=served_then
    )


def test_each_day_pushes_but_the_scrambled_one_until_it_is_mended(week):
    assert (week.refused.blessed, week.refused.version, week.served_then) == (False, None, 3)
    assert [result.version for result in week.results.values()] == [1, 2, 3, 4, 5, 6, 7]
    assert all(result.metrics.auc > 0.76 for result in week.results.values())
    assert {(result.rows.train, result.rows.eval) for result in week.results.values()} == {(9000, 3000)}


def test_each_day_is_converted_once(week):
    days = sorted(int(folder.name[8:10]) for folder in (week.work / "days").iterdir())
    assert days == sorted([*range(1, 11), SCRAMBLED])


def test_a_backfill_has_the_result_of_its_own_day_and_leaves_the_served_version(week):
    repeated = widedeep.run(week.spec, week.work, day=date(2025, 1, 5))
    assert (repeated.version, repeated.cached, repeated.metrics) == (2, STEPS, week.results[5].metrics)
    assert "another is served now" in repeated.warnings[-1]
    older = widedeep.run(week.spec, week.work, day=date(2025, 1, 3))
    assert (older.rows.train, older.version, week.versions.served()) == (6000, None, 7)
    empty = cli("run", week.spec, "--workdir", week.work, "--date", "2024-06-01")
    assert (empty.returncode, "2024-06-01" in empty.stderr, "Traceback" in empty.stderr) == (2, True, False)


def test_clean_shows_first_and_spares_what_is_needed_and_what_is_not_ours(week):
    def clean(*flags):
        return json.loads(cli("clean", week.spec, "--workdir", week.work, "--keep=0", "--json", *flags).stdout)

    def files():
        return {file for file in week.work.rglob("*") if file.is_file()}

    with run_until(week.spec, week.work, "Transform"):
        pass
    theirs = [
        week.work / "artifacts/ExampleGen/examples/1/Split-train/notes.parquet",
        week.work / "artifacts/Trainer/notes.txt",
        week.work / "serving/clicks/1/notes.txt",
        min((week.work / "days").iterdir()) / "notes.parquet",
    ]
    for file in theirs:
        file.write_text("mine")
    before, shown = files(), clean()
    assert (shown["deleted"], files()) == (False, before)
    assert {item["kind"] for item in shown["items"]} == {"version", "artifact", "day"}

    assert [item["path"] for item in clean("--yes")["items"]] == [item["path"] for item in shown["items"]]
    assert all(
        any(file.is_relative_to(item["path"]) or "_widedeep" in file.parts for item in shown["items"])
        for file in before - files()
    )
    assert all(file.exists() for file in theirs)
    assert (week.versions.numbers(), clean()["items"]) == ([6, 7], [])
    assert len(list(week.work.glob("artifacts/Trainer/model/*"))) == 1
    assert len(list(week.work.glob("days/*/day.json"))) == 4
    again = widedeep.run(week.spec, week.work)
    assert (again.version, again.cached, Path(again.paths.report).exists()) == (7, STEPS, True)
    assert week.versions.rollback() == 6


def test_clean_frees_what_another_runner_and_a_killed_step_left(tmp_path):
    spec, work = write_project(tmp_path), tmp_path / "work"
    LocalDagRunner().run(widedeep.pipeline.build(spec, work))
    first = work / "artifacts/ExampleGen/examples/1"
    (first / "notes.txt").write_text("mine")
    (tmp_path / "train.csv").write_text((tmp_path / "train.csv").read_text() + "1,u1,Lyon,games,cheap,tv\n")
    with pytest.raises(widedeep.InputError):
        widedeep.run(spec, work)
    killed = shutil.copytree(first / "Split-train", first.with_name(str(len(STEPS) + 1)))
    with run_until(write_project(tmp_path), work, "ExampleGen"):
        pass
    assert "Freed" in cli("clean", spec, "--workdir", work, "--yes").stdout
    assert ([file.name for file in first.iterdir()], killed.exists(), version_folders(work)) == (
        ["notes.txt"],
        False,
        [1],
    )
