"""`widedeep export`."""

import os
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from widedeep.chatter import chatter_to
from widedeep.cli.options import SpecFile, WorkdirOption
from widedeep.cli.run_options import BeamArgsOption, WorkersOption
from widedeep.errors import InputError
from widedeep.options import RunOptions
from widedeep.runtime import heavy_imports
from widedeep.spec import load_spec
from widedeep.workdir import Workdir


class Orchestrator(str, Enum):
    airflow = "airflow"
    kubeflow = "kubeflow"


def export(
    orchestrator: Annotated[Orchestrator, typer.Argument(metavar="airflow|kubeflow", show_default=False)],
    spec: SpecFile,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The DAG or the pipeline to write.")],
    workdir: WorkdirOption = None,
    schedule: Annotated[
        str | None, typer.Option(metavar="CRON", help="Airflow: such as @daily or '30 4 * * *'. By default, none.")
    ] = None,
    image: Annotated[str | None, typer.Option("--image", metavar="IMAGE", help="Kubeflow: the steps' image.")] = None,
    volume: Annotated[
        str | None, typer.Option(metavar="CLAIM", help="Kubeflow: the shared volume's claim. By default, the name.")
    ] = None,
    mount: Annotated[
        str | None, typer.Option(metavar="DIR", help="Kubeflow: where to mount it. By default, the project's path.")
    ] = None,
    workers: WorkersOption = 1,
    beam_args: BeamArgsOption = None,
) -> None:
    """Write the pipeline for Airflow or Kubeflow Pipelines, with one task per component."""
    settings = load_spec(spec)
    from widedeep.pipeline.exports.airflow import Airflow
    from widedeep.pipeline.exports.job import Job, write_export
    from widedeep.pipeline.exports.kubeflow import Kubeflow

    target: Airflow | Kubeflow
    if orchestrator is Orchestrator.airflow:
        _refuse("kubeflow", image=image, volume=volume, mount=mount)
        target = Airflow(schedule)
    else:
        _refuse("airflow", schedule=schedule)
        target = Kubeflow(image, volume, mount)
    options = RunOptions(beam_args=beam_args or (), workers=workers)
    job = Job(settings, Path(os.path.abspath(spec.expanduser())), Workdir.of(settings, workdir), options)
    job.check(out)
    with chatter_to(Path(os.devnull)):
        with heavy_imports():
            from widedeep.pipeline.graph import step_names

        text = target.render(job, step_names(settings, job.workdir))
    write_export(text, out)
    print(f"Wrote {out}. {target.advice(job)}")


def _refuse(owner: str, **options: str | None) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} is for `widedeep export {owner}`.")
