"""The pipeline under TFX's own runners."""

import json
from pathlib import Path

import pytest
from apache_beam.options.pipeline_options import StandardOptions
from tfx.orchestration.beam.beam_dag_runner import BeamDagRunner
from tfx.orchestration.kubeflow.v2.kubeflow_v2_dag_runner import KubeflowV2DagRunner, KubeflowV2DagRunnerConfig
from tfx.orchestration.local.local_dag_runner import LocalDagRunner

import widedeep
from examples import plain_tfx
from tests.pipeline.support import BEFORE_TRAINING, STEPS, edit, version_folders
from tests.support import click_log, write_project
from widedeep.components.wiring import Served
from widedeep.evaluation.summary import Summary


@pytest.mark.parametrize("runner", [LocalDagRunner, BeamDagRunner])
def test_a_stock_runner_pushes_and_a_local_run_finds_that_result(tmp_path, pushed, runner, monkeypatch):
    monkeypatch.setattr(StandardOptions, "DEFAULT_RUNNER", "FnApiRunner")  # Beam's own default downloads Prism.
    spec, work = write_project(tmp_path), tmp_path / "work"
    runner().run(widedeep.pipeline.build(spec, work))
    result = widedeep.run(spec, work)
    assert (sorted(result.cached), result.version, version_folders(work)) == (sorted(STEPS), 1, [1])
    assert result.metrics.auc == pytest.approx(pushed.result.metrics.auc, abs=1e-4)
    assert widedeep.run(edit(spec, evaluate={"slices": ["genre"]}), work).cached == [*BEFORE_TRAINING, "Trainer"]


def test_the_example_adds_a_component_to_our_pipeline(tmp_path):
    LocalDagRunner().run(plain_tfx.ours_with_your_component(write_project(tmp_path), tmp_path / "work"))
    [rows] = (tmp_path / "work/artifacts/RowCounter/rows").glob("*/value")
    assert (rows.read_text(), version_folders(tmp_path / "work")) == ("6000", [1])


def test_the_example_feeds_the_stock_pusher_from_our_components(tmp_path):
    LocalDagRunner().run(plain_tfx.yours_with_our_components(write_project(tmp_path), tmp_path / "work"))
    assert len(list((tmp_path / "work/my-models").glob("*/saved_model.pb"))) == 1


def test_it_compiles_for_vertex_with_no_cache_and_no_look_at_the_data(tmp_path):
    spec = write_project(tmp_path, data={"train": "gs://bucket/train", "eval": "gs://bucket/eval"})
    runner = KubeflowV2DagRunner(KubeflowV2DagRunnerConfig(default_image="image"), str(tmp_path), "vertex.json")
    runner.run(widedeep.pipeline.build(spec, "gs://bucket/work"))
    job = json.loads((tmp_path / "vertex.json").read_text())
    tasks = job["pipelineSpec"]["root"]["dag"]["tasks"]
    assert sorted(tasks) == sorted(STEPS)
    assert not any(task.get("cachingOptions", {}).get("enableCache") for task in tasks.values())
    assert job["runtimeConfig"]["gcsOutputDirectory"] == "gs://bucket/work/artifacts"


def test_a_pipeline_for_an_object_store_sees_new_data_and_the_new_baseline_each_time(tmp_path):
    spec = write_project(tmp_path, serve={"folder": f"memory://{tmp_path.name}"})
    pipeline = widedeep.pipeline.build(spec, tmp_path / "work")
    [served] = [node.exec_properties["served"] for node in pipeline.components if node.id == "Evaluator"]
    assert Served.parse(served) is None
    LocalDagRunner().run(pipeline)
    assert Served.parse(served).version == 1
    click_log(1500, seed=2).to_csv(tmp_path / "eval.csv", index=False)
    LocalDagRunner().run(pipeline)
    last = max(Path(tmp_path, "work/artifacts/Evaluator/evaluation").iterdir(), key=lambda folder: int(folder.name))
    summary = Summary.load(last)
    assert (summary.metrics.rows, summary.baseline_version) == (1500, 1)
