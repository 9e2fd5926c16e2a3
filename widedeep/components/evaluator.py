"""Evaluator: metrics per slice in TFMA's formats, and the gate's verdict."""

import apache_beam as beam
from tfx.dsl.component.experimental.annotations import BeamComponentParameter, InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from tfx.utils import path_utils
from upath import UPath

from widedeep.components.beam_engine import BeamEngine
from widedeep.components.wiring import KEEP, Served, Wiring, attach_warnings
from widedeep.evaluation.baseline import Baseline
from widedeep.evaluation.evaluate import Candidate, evaluate
from widedeep.evaluation.tfma_format import write_tfma
from widedeep.model.history import History
from widedeep.preprocessing.layout import Layout
from widedeep.spec import Spec


@component(use_beam=True)
def Evaluator(
    examples: InputArtifact[standard_artifacts.Examples],
    model: InputArtifact[standard_artifacts.Model],
    model_run: InputArtifact[standard_artifacts.ModelRun],
    transform_graph: InputArtifact[standard_artifacts.TransformGraph],
    evaluation: OutputArtifact[standard_artifacts.ModelEvaluation],
    blessing: OutputArtifact[standard_artifacts.ModelBlessing],
    spec: Parameter[str],
    package: Parameter[str],
    served: Parameter[str] = "",
    beam_pipeline: BeamComponentParameter[beam.Pipeline] = None,
) -> None:
    settings, raw, output = Spec.model_validate_json(spec), UPath(examples.uri), UPath(evaluation.uri)
    candidate = Candidate(
        UPath(path_utils.serving_model_dir(model.uri)),
        Layout.load(UPath(transform_graph.uri)),
        History.load(UPath(model_run.uri)).reference_scores,
    )
    listed = Served.parse(served)
    baseline = Baseline(listed.version, UPath(listed.model), UPath(listed.kept)) if listed else None
    summary, rows = evaluate(settings, raw, candidate, baseline, BeamEngine(beam_pipeline, output))

    summary.save(output)
    summary.save(output / KEEP)
    write_tfma(settings, rows.columns, summary, raw, candidate.model, output)
    attach_warnings(evaluation, summary.notes)
    UPath(blessing.uri, "NOT_BLESSED" if summary.reasons else "BLESSED").write_bytes(b"")
    blessing.set_int_custom_property("blessed", int(not summary.reasons))
    blessing.set_string_custom_property("current_model", model.uri)
    blessing.set_int_custom_property("current_model_id", model.id)
    blessing.set_int_custom_property("baseline_version", listed.version if listed else 0)
    if listed:
        blessing.set_string_custom_property("baseline_model", listed.model)


def wire(run: Wiring) -> None:
    run.add(
        Evaluator(
            examples=run.output("ExampleGen", "examples"),
            model=run.output("Trainer", "model"),
            model_run=run.output("Trainer", "model_run"),
            transform_graph=run.output("Transform", "transform_graph"),
            served=run.served,
            **run.settings("weight", "evaluate"),
        )
    )
