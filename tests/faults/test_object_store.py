"""Data, artifacts and the push folder on an object store, as on Vertex AI or Dataflow."""

import pytest
from tfx.dsl.io.filesystem import Filesystem
from tfx.dsl.io.filesystem_registry import DEFAULT_FILESYSTEM_REGISTRY
from tfx.orchestration.local.local_dag_runner import LocalDagRunner
from tfx.orchestration.metadata import sqlite_metadata_connection_config
from upath import UPath

import widedeep
from tests.faults.project import EVAL_ROWS, TRAIN, TRAIN_ROWS
from tests.s3 import bucket, s3_server  # noqa: F401
from tests.support import click_log, make_spec
from widedeep.evaluation.summary import Summary
from widedeep.folders import files_under, remove_folder
from widedeep.options import RunOptions


class S3ForTheLauncher(Filesystem):
    """TFX's launcher reaches a store through TensorFlow, which has no S3. Our components must do without it."""

    SUPPORTED_SCHEMES = ("s3://",)
    open = staticmethod(lambda name, mode="r": UPath(name).open(mode))
    exists = staticmethod(lambda path: UPath(path).exists())
    isdir = staticmethod(lambda path: UPath(path).is_dir())
    listdir = staticmethod(lambda path: [child.name for child in UPath(path).iterdir()])
    makedirs = staticmethod(lambda path: None)
    remove = staticmethod(lambda path: UPath(path).unlink())
    rmtree = staticmethod(lambda path: remove_folder(UPath(path)))


@pytest.fixture
def run_on_store(bucket, tmp_path, monkeypatch):  # noqa: F811
    """Runs a spec under TFX's own runner, and returns the gate's summary."""
    monkeypatch.setitem(DEFAULT_FILESYSTEM_REGISTRY._preferred_filesystem_by_scheme, "s3://", S3ForTheLauncher)
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)

    def run(spec, **options):
        pipeline = widedeep.pipeline.build(spec, str(bucket / "work"), RunOptions(**options))
        pipeline.metadata_connection_config = sqlite_metadata_connection_config(str(tmp_path / "metadata.db"))
        LocalDagRunner().run(pipeline)
        assert not list(here.iterdir()), "a URL was taken for a relative path"
        return Summary.load(newest(bucket, "Evaluator/evaluation"))

    return run


def newest(store, output):
    store.fs.invalidate_cache()
    return max((store / "work/artifacts" / output).iterdir(), key=lambda folder: int(folder.name))


def upload(table, file):
    file.write_bytes(table.to_csv(index=False).encode())
    return str(file)


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_run_on_a_store_gives_the_model_of_a_run_on_a_disk(bucket, run_on_store, undisturbed, workers):  # noqa: F811
    data = {
        "train": upload(click_log(TRAIN_ROWS), bucket / "train.csv"),
        "eval": upload(click_log(EVAL_ROWS, seed=1), bucket / "eval.csv"),
    }
    spec = make_spec(data=data, train=TRAIN)
    summary = run_on_store(spec, workers=workers)
    assert summary.metrics.rows == EVAL_ROWS
    assert summary.metrics.auc == pytest.approx(undisturbed.result["metrics"]["auc"], abs=1e-6)
    assert widedeep.load(spec, str(bucket / "work")).folder == bucket / "work/serving/clicks/1"
    assert "report.html" in files_under(newest(bucket, "Reporter/report"))
    assert any("tfevents" in name for name in files_under(newest(bucket, "Trainer/model_run")))


@pytest.mark.slow
@pytest.mark.parametrize("split", [{"split": {"eval": 0.3}}, {"window": 3}], ids=["rows", "days"])
def test_the_next_run_starts_from_the_version_on_the_store_and_is_judged_against_it(bucket, run_on_store, split):  # noqa: F811
    spec = make_spec(data={"path": str(bucket / "log"), **split}, train=TRAIN | {"warm_start": True})
    for day in (1, 2, 3):
        upload(click_log(2000, seed=day), bucket / f"log/2024-05-0{day}/part.csv")
    assert run_on_store(spec).baseline_version is None
    upload(click_log(2000, seed=4), bucket / "log/2024-05-04/part.csv")
    assert run_on_store(spec, force=True).baseline_version == 1
    assert widedeep.load(spec, str(bucket / "work")).folder.name == "2"
