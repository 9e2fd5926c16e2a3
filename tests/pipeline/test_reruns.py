"""What is reused, and what never is."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import widedeep
from tests.pipeline.support import BEFORE_TRAINING, STEPS, edit, version_folders
from tests.support import click_log, write_project
from widedeep.options import RunOptions
from widedeep.pipeline import graph, run_key
from widedeep.pipeline.local import run_until
from widedeep.serving_config.opened import versions_of
from widedeep.spec import load_spec
from widedeep.workdir import Workdir


def first_step(spec, work, options=None):
    with run_until(spec, work, "ExampleGen", options) as steps:
        return steps["ExampleGen"]


def test_an_unchanged_rerun_gives_the_result_without_loading_tensorflow(pushed):
    program = (
        "import sys, widedeep; result = widedeep.run(*sys.argv[1:]); "
        "assert not {'tensorflow', 'tfx', 'apache_beam'} & set(sys.modules); print(result.model_dump_json())"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, pushed.spec, pushed.workdir])
    again, first = json.loads(printed), pushed.result.model_dump(mode="json")
    assert again.pop("cached") == STEPS
    assert list(again.pop("seconds")) == [*STEPS, "total"]
    assert again == {key: first[key] for key in again}
    assert version_folders(pushed.workdir) == [1]


def test_a_file_that_changes_but_keeps_its_size_and_time_is_read_again(tmp_path):
    spec, file = write_project(tmp_path), tmp_path / "train.csv"
    assert [first_step(spec, tmp_path / "work").cached for _ in range(2)] == [False, True]
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b"Lyon", b"Nice"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (file.stat().st_size, file.stat().st_mtime_ns) == (before.st_size, before.st_mtime_ns)
    assert not first_step(spec, tmp_path / "work").cached


def test_an_added_file_is_read(tmp_path):
    spec = write_project(tmp_path, data={"train": "train*.csv", "eval": "eval.csv"})
    first_step(spec, tmp_path / "work")
    click_log(500, seed=5).to_csv(tmp_path / "train2.csv", index=False)
    assert first_step(spec, tmp_path / "work").outputs["examples"].properties["train_rows"] == 6500


def test_an_upgraded_package_reuses_nothing(tmp_path, monkeypatch):
    spec, work = write_project(tmp_path), tmp_path / "work"
    first_step(spec, work)
    key = run_key.run_key(load_spec(spec), "data")
    upgraded = shutil.copytree(Path(widedeep.__file__).parent, tmp_path / "widedeep")
    monkeypatch.setattr(widedeep, "__file__", str(upgraded / "__init__.py"))
    uncached = run_key.package_digest.__wrapped__
    for module in (run_key, graph):
        monkeypatch.setattr(module, "package_digest", uncached)
    assert first_step(spec, work).cached
    with (upgraded / "engine.py").open("a") as file:
        file.write("# upgraded\n")
    assert not first_step(spec, work).cached
    assert run_key.run_key(load_spec(spec), "data") != key


def test_changed_pretrained_vectors_make_another_run(tmp_path):
    spec = write_project(tmp_path, features={"city": {"type": "categorical", "pretrained": "cities.txt"}}, crosses=[])
    keys = set()
    for vectors in ("Lyon 1 2\n", "Lyon 1 30\n"):
        (tmp_path / "cities.txt").write_text(vectors)
        keys.add(run_key.run_key(load_spec(spec), "data"))
    assert len(keys) == 2


def test_beam_flags_do_not_spoil_the_cache(tmp_path):
    spec = write_project(tmp_path)
    first_step(spec, tmp_path / "work")
    assert first_step(spec, tmp_path / "work", RunOptions(workers=2, beam_args=["--job_name=other"])).cached


def test_a_change_reruns_only_later_steps_and_a_rolled_back_version_stays_back(tmp_path):
    spec, work = write_project(tmp_path), tmp_path / "work"
    versions = versions_of(load_spec(spec), Workdir(work))
    widedeep.run(spec, work)
    judged_again = widedeep.run(edit(spec, evaluate={"slices": ["genre"]}), work)
    assert (judged_again.cached, judged_again.version) == ([*BEFORE_TRAINING, "Trainer"], 1)
    assert widedeep.run(spec, work).slices == judged_again.slices

    second = widedeep.run(edit(spec, model={"dim": 4, "hidden": [8]}), work, force=True)
    assert (second.cached, second.version) == (STEPS[:5], 2)
    versions.rollback()
    again = widedeep.run(spec, work)
    assert (again.cached, again.version, again.metrics, versions.served()) == (STEPS, 2, second.metrics, 1)
    assert "was rolled back" in again.warnings[-1]
    assert (widedeep.run(spec, work, force=True).version, versions.served(), version_folders(work)) == (2, 2, [1, 2])


def test_a_run_that_stopped_after_its_push_is_finished_not_repeated(tmp_path):
    spec, work = edit(write_project(tmp_path), train={"epochs": 2, "warm_start": True}), tmp_path / "work"
    with run_until(spec, work, "Pusher"):
        pass
    result = widedeep.run(spec, work)
    assert (result.cached, result.version) == (STEPS[:-1], 1)
    assert Path(result.paths.report).exists()


def _flip_a_byte(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: shutil.rmtree(file.parent.parent),
        Path.unlink,
        lambda file: os.truncate(file, 10),
        _flip_a_byte,
        lambda file: shutil.copy(file, file.with_name("copy.parquet")),
    ],
    ids=["folder deleted", "file deleted", "cut off", "same size", "file added"],
)
def test_a_damaged_artifact_is_made_again(tmp_path, damage):
    spec, work = write_project(tmp_path), tmp_path / "work"
    damage(next(Path(first_step(spec, work).outputs["examples"].uri).glob("Split-train/*.parquet")))
    remade = first_step(spec, work)
    assert not remade.cached
    assert first_step(spec, work).outputs == remade.outputs


def test_a_lost_report_or_store_is_made_again_and_pushes_nothing_new(tmp_path):
    spec, work = write_project(tmp_path), tmp_path / "work"
    Path(widedeep.run(spec, work).paths.report).unlink()
    assert Path(widedeep.run(spec, work).paths.report).exists()
    (work / "metadata.db").unlink()
    assert (widedeep.run(spec, work).version, version_folders(work)) == (1, [1])


def test_the_calling_programs_arguments_are_its_own(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["train.py", "-v", "clicks.yaml"])
    assert first_step(write_project(tmp_path), tmp_path / "work").outputs["examples"].properties["eval_rows"] == 2000
    assert sys.argv == ["train.py", "-v", "clicks.yaml"]
