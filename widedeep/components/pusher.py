"""Pusher: makes a blessed model the served version, or the canary."""

import uuid

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from tfx.utils import path_utils
from upath import UPath

from widedeep.components.wiring import KEEP, Served, Wiring, attach_warnings
from widedeep.data.examples import SPLITS
from widedeep.evaluation.summary import Summary
from widedeep.serving_config.opened import versions_of
from widedeep.serving_config.pushing import Candidate, push
from widedeep.serving_config.record import Origin, Record
from widedeep.serving_config.versions import Versions
from widedeep.spec import Spec
from widedeep.workdir import Workdir


@component
def Pusher(
    model: InputArtifact[standard_artifacts.Model],
    model_blessing: InputArtifact[standard_artifacts.ModelBlessing],
    examples: InputArtifact[standard_artifacts.Examples],
    evaluation: InputArtifact[standard_artifacts.ModelEvaluation],
    pushed_model: OutputArtifact[standard_artifacts.PushedModel],
    spec: Parameter[str],
    destination: Parameter[str],
    attempt: Parameter[str],
    served: Parameter[str] = "",
    run_key: Parameter[str] = "",
    force: Parameter[int] = 0,
    statistics: InputArtifact[standard_artifacts.ExampleStatistics] = None,
) -> None:
    """`attempt` is new for each run: the push folder is outside ML Metadata, so a cached push could be stale."""
    settings, summary = Spec.model_validate_json(spec), Summary.load(UPath(evaluation.uri))
    blessed = model_blessing.get_int_custom_property("blessed")
    origin = Origin(
        rows={split: examples.get_int_custom_property(f"{split}_rows") for split in SPLITS},
        last_day=examples.get_string_custom_property("last_day") or None,
        metrics=summary.metrics.model_dump(mode="json"),
        reasons=[] if blessed else summary.reasons or ["The model was not blessed."],
    )
    baseline = Served.parse(served)
    candidate = Candidate(
        spec=settings,
        model=UPath(path_utils.serving_model_dir(model.uri)),
        origin=origin,
        # Where each step is a process of its own, `served` can be later than what the Evaluator saw.
        baseline=(model_blessing.get_int_custom_property("baseline_version") or None)
        if model_blessing.has_custom_property("baseline_version")
        else (baseline.version if baseline else None),
        run_key=run_key,
        kept=[UPath(artifact.uri, KEEP) for artifact in (examples, statistics, evaluation) if artifact],
        force=bool(force),
    )
    versions = Versions(UPath(destination), settings.name, settings.serve.base_path)
    outcome = push(versions, candidate)
    attach_warnings(pushed_model, list(outcome.warnings))
    pushed_model.set_int_custom_property("pushed", int(outcome.version is not None))
    if outcome.version is not None:
        pushed_model.set_int_custom_property("forced", int(not blessed))
        pushed_model.set_string_custom_property("run_key", run_key)
        pushed_model.set_string_custom_property("model_id", Record.load(versions.folder(outcome.version)).model_id)
        pushed_model.set_string_custom_property("pushed_version", str(outcome.version))
        pushed_model.set_string_custom_property("pushed_destination", str(versions.folder(outcome.version)))


def wire(run: Wiring) -> None:
    run.add(
        Pusher(
            model=run.output("Trainer", "model"),
            model_blessing=run.output("Evaluator", "blessing"),
            examples=run.output("ExampleGen", "examples"),
            evaluation=run.output("Evaluator", "evaluation"),
            statistics=run.output("StatisticsGen", "statistics") if "StatisticsGen" in run.nodes else None,
            spec=run.spec.to_json(*Spec.model_fields.keys() - {"metadata"}),
            destination=str(versions_of(run.spec, run.workdir).root),
            attempt=uuid.uuid4().hex,
            served=run.served,
            run_key=run.key,
            force=int(run.options.force),
        )
    )


def served_property(spec: Spec, workdir: Workdir) -> str:
    """The value of `Wiring.served`."""
    versions = versions_of(spec, workdir)
    version = versions.served()
    if version is None or not versions.shelf.is_whole(version):
        return ""
    model, kept = versions.folder(version), versions.shelf.kept(version)
    return Served(
        version=version, model_id=Record.load(model).model_id, model=str(model), kept=str(kept)
    ).model_dump_json()
