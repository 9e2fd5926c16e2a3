"""Pusher: makes a blessed model the served version."""

import uuid
from pathlib import Path

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from tfx.utils import path_utils
from upath import UPath

from widedeep.components.wiring import Served, Wiring
from widedeep.serving_config.record import Record
from widedeep.serving_config.versions import Versions
from widedeep.spec import Spec
from widedeep.workdir import Workdir


@component
def Pusher(
    model: InputArtifact[standard_artifacts.Model],
    model_blessing: InputArtifact[standard_artifacts.ModelBlessing],
    pushed_model: OutputArtifact[standard_artifacts.PushedModel],
    spec: Parameter[str],
    destination: Parameter[str],
    attempt: Parameter[str],
) -> None:
    """`attempt` is new for each run: the serving folder is outside ML Metadata, so a cached push could be stale."""
    blessed = model_blessing.get_int_custom_property("blessed")
    pushed_model.set_int_custom_property("pushed", blessed)
    if not blessed:
        return
    exported = UPath(path_utils.serving_model_dir(model.uri))
    versions = Versions(Path(destination), Spec.model_validate_json(spec).name)
    version = versions.served()
    if version not in versions.numbers() or Record.load(versions.folder()).model_id != Record.load(exported).model_id:
        version = versions.push(exported)
    pushed_model.set_string_custom_property("pushed_version", str(version))
    pushed_model.set_string_custom_property("pushed_destination", str(versions.folder(version)))


def wire(run: Wiring) -> None:
    run.add(
        Pusher(
            model=run.output("Trainer", "model"),
            model_blessing=run.output("Evaluator", "blessing"),
            spec=run.spec.to_json(),
            destination=str(run.workdir.serving),
            attempt=uuid.uuid4().hex,
        )
    )


def served_property(spec: Spec, workdir: Workdir) -> str:
    """The value of `Wiring.served`."""
    versions = Versions(workdir.serving, spec.name)
    version = versions.served()
    if version is None or version not in versions.numbers():
        return ""
    model = versions.folder(version)
    kept = model / "assets.extra"
    return Served(
        version=version, model_id=Record.load(model).model_id, model=str(model), kept=str(kept)
    ).model_dump_json()
