"""A pipeline for open-source Kubeflow Pipelines 2."""

import os
import re
import tempfile
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from widedeep.errors import InputError
from widedeep.pipeline.exports.job import Job
from widedeep.pipeline.stepping import VERDICT
from widedeep.spec.metadata import PASSWORD_VARIABLES

RETRIES = 2
# Kubeflow and Argo would fill in `{{…}}`, and Kubernetes `$(…)` and `$$`.
_PLACEHOLDER = re.compile(r"\{\{|\$[($]")


@dataclass(frozen=True)
class Kubeflow:
    image: str | None
    volume: str | None
    mount: str | None

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w[\w.:/@-]*", self.image or ""):
            raise InputError("Name the steps' image with --image, such as --image my-registry/widedeep:0.1.")
        if self.volume is not None and not re.fullmatch(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", self.volume):
            raise InputError(f"--volume takes the name of a PersistentVolumeClaim, but got {self.volume!r:.60}.")
        if self.mount is not None and not re.match(r"/[^/]", self.mount):
            raise InputError(f"--mount takes an absolute path, such as /mnt/project, but got {self.mount!r:.60}.")
        if not (find_spec("kfp") and find_spec("kfp.kubernetes")):
            raise InputError('This export needs the kfp SDK. Install it with: pip install ".[kubeflow]"')

    def render(self, job: Job, steps: list[str]) -> str:
        from kfp import compiler, dsl, kubernetes

        def pipeline(date: str = "") -> None:
            tasks: list[Any] = []
            for step in [*steps, VERDICT]:
                component = self._component(job, step, shows_result=step == steps[-1])
                task = component(run_id=dsl.PIPELINE_JOB_ID_PLACEHOLDER, date=date).after(*tasks[-1:])
                # Kubeflow's cache sees neither the data nor the served version. Ours does.
                tasks.append(task.set_display_name(step).set_caching_options(False))
                kubernetes.mount_pvc(task, self._claim(job), str(self._in_pod(job, _shared_folder(job))))
                if step != VERDICT:
                    task.set_retry(RETRIES, backoff_duration="60s")
                if variable := PASSWORD_VARIABLES.get(job.spec.metadata.kind):
                    kubernetes.use_secret_as_env(task, _secret(job), {"password": variable})

        graph = dsl.pipeline(pipeline, name=_kubernetes_name(job), display_name=job.spec.name)
        with tempfile.TemporaryDirectory() as folder:
            compiler.Compiler().compile(graph, f"{folder}/pipeline.yaml")
            return Path(folder, "pipeline.yaml").read_text(encoding="utf-8")

    def advice(self, job: Job) -> str:
        shared = _shared_folder(job)
        advice = f"Its steps mount the claim {self._claim(job)!r} at {self._in_pod(job, shared)}; put {shared} on it."
        if not job.spec_file.is_relative_to(shared):
            advice += f" The image must hold {job.spec_file}."
        if job.spec.metadata.kind in PASSWORD_VARIABLES:
            advice += f" They read the database's password from the key 'password' of the secret {_secret(job)!r}."
        return advice

    def _component(self, job: Job, step: str, shows_result: bool) -> Any:
        from kfp import dsl

        spec, workdir = self._in_pod(job, job.spec_file), self._in_pod(job, job.workdir.root)
        words = [str(spec), step, f"--workdir={workdir}", *job.flags]
        if any(map(_PLACEHOLDER.search, words)):
            words = [*(quote(word, safe="/=") for word in words), "--quoted"]

        def container(run_id: Any, date: Any, *more: Any) -> Any:
            arguments = [*words, "--run-id", run_id, "--date", date, *more]
            return dsl.ContainerSpec(image=self.image, command=["widedeep", "step"], args=arguments)

        def plain(run_id: str, date: str):  # type: ignore[no-untyped-def]  # kfp reads a return type as an output
            return container(run_id, date)

        def showing(run_id: str, date: str, metrics: dsl.Output[dsl.Metrics], report: dsl.Output[dsl.HTML]):  # type: ignore[no-untyped-def]
            outputs = [dsl.PIPELINE_TASK_EXECUTOR_INPUT_PLACEHOLDER, metrics.path, report.path]
            return container(run_id, date, "--kubeflow", *outputs)

        function = showing if shows_result else plain
        function.__name__ = step
        return dsl.container_component(function)

    def _claim(self, job: Job) -> str:
        return self.volume or _kubernetes_name(job)

    def _in_pod(self, job: Job, path: Path) -> PurePosixPath:
        shared = _shared_folder(job)
        if self.mount and path.is_relative_to(shared):
            return PurePosixPath(self.mount, path.relative_to(shared))
        return PurePosixPath(path)


def _shared_folder(job: Job) -> Path:
    """The folder that the volume stands for: the nearest that holds both the spec and the work folder."""
    both = Path(os.path.commonpath([job.spec_file.parent, job.workdir.root]))
    return both if both != both.parent else job.workdir.root


def _kubernetes_name(job: Job) -> str:
    return re.sub(r"[^a-z0-9]+", "-", job.spec.name.lower()).strip("-")


def _secret(job: Job) -> str:
    return f"{_kubernetes_name(job)}-metadata"
