import json
import os
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest
import yaml
from kfp.components import load_component_from_file

import widedeep
from tests.pipeline.support import STEPS, version_folders
from tests.support import cli, write_project
from widedeep.options import RunOptions
from widedeep.pipeline.exports.job import Job
from widedeep.pipeline.exports.kubeflow import Kubeflow
from widedeep.spec import load_spec
from widedeep.workdir import Workdir


def steps_in(text):
    """Each step's task, container and Kubernetes settings, by name and in order."""
    pipeline, platform = yaml.safe_load_all(text)
    tasks = pipeline["root"]["dag"]["tasks"]
    steps = {}
    for key in TopologicalSorter({key: task.get("dependentTasks", []) for key, task in tasks.items()}).static_order():
        label = pipeline["components"][tasks[key]["componentRef"]["name"]]["executorLabel"]
        container = pipeline["deploymentSpec"]["executors"][label]["container"]
        pod = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"][label]
        steps[tasks[key]["taskInfo"]["name"]] = (tasks[key], container, pod)
    return steps


def test_each_steps_own_command_line_leads_to_a_pushed_model(tmp_path, pushed):
    spec, out = write_project(tmp_path / "it's {{$}} $(HOME) 100%25 é"), tmp_path / "pipeline.yaml"
    assert cli("export", "kubeflow", spec, "--image", "registry/widedeep:1", "--out", out).returncode == 0
    assert load_component_from_file(str(out)).name == "clicks"
    steps = steps_in(out.read_text())
    assert list(steps) == [*STEPS, "Verdict"]
    # What the launcher fills in.
    filled = {
        "{{$.inputs.parameters['run_id']}}": "5a1c",
        "{{$.inputs.parameters['date']}}": "",
        "{{$.outputs.artifacts['metrics'].path}}": tmp_path / "outputs/metrics",
        "{{$.outputs.artifacts['report'].path}}": tmp_path / "outputs/report",
        "{{$}}": json.dumps({"outputs": {"outputFile": str(tmp_path / "executor_output.json")}}),
    }
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for task, container, _ in steps.values():
        assert (container["image"], task["cachingOptions"]) == ("registry/widedeep:1", {})
        words = [*container["command"], *container["args"]]
        assert not [word for word in words if word not in filled and ("{{" in word or "$" in word)]
        subprocess.run([filled.get(word, word) for word in words], check=True, env=os.environ | path)

    local = widedeep.run(spec)
    assert (local.cached, version_folders(spec.parent / "widedeep-work/clicks")) == (STEPS, [1])
    [shown] = json.loads((tmp_path / "executor_output.json").read_text())["artifacts"]["metrics"]["artifacts"]
    assert shown["metadata"]["auc"] == local.metrics.auc == pytest.approx(pushed.result.metrics.auc, abs=1e-4)
    assert (tmp_path / "outputs/report").read_bytes() == Path(local.paths.report).read_bytes()


def test_the_volume_and_the_secret_reach_every_step(tmp_path, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "s3cret")
    server = {"kind": "postgresql", "host": "db", "database": "lineage", "user": "ml"}
    file = write_project(tmp_path / "specs", name="My_Clicks.v2", metadata=server)
    job = Job(load_spec(file), file, Workdir(tmp_path / "work"), RunOptions())
    text = Kubeflow("image", "shared", "/mnt/project").render(job, STEPS)
    assert "s3cret" not in text
    assert next(yaml.safe_load_all(text))["pipelineInfo"] == {"name": "my-clicks-v2", "displayName": "My_Clicks.v2"}
    for name, (task, container, pod) in steps_in(text).items():
        assert container["args"][:3] == ["/mnt/project/specs/spec.yaml", name, "--workdir=/mnt/project/work"]
        assert (pod["pvcMount"][0]["constant"], pod["pvcMount"][0]["mountPath"]) == ("shared", "/mnt/project")
        assert pod["secretAsEnv"][0]["keyToEnv"] == [{"envVar": "PGPASSWORD", "secretKey": "password"}]
        assert ("retryPolicy" in task) == (name != "Verdict")


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [((None, None, None), "image"), (("a", "My Disk", None), "volume"), (("a", None, "mnt"), "mount")],
)
def test_wrong_options_are_refused(arguments, flag):
    with pytest.raises(widedeep.InputError, match=f"--{flag}"):
        Kubeflow(*arguments)
