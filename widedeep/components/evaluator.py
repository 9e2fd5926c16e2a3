"""Evaluator: metrics per slice in TFMA's formats, and the gate's verdict."""

import apache_beam as beam
from tfx.dsl.component.experimental.annotations import BeamComponentParameter, InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from tfx.utils import path_utils
from upath import UPath

from widedeep.components.beam_engine import BeamEngine
from widedeep.components.wiring import Wiring
from widedeep.evaluation.evaluate import evaluate
from widedeep.preprocessing.layout import Layout
from widedeep.spec import Spec


@component(use_beam=True)
def Evaluator(
    examples: InputArtifact[standard_artifacts.Examples],
    model: InputArtifact[standard_artifacts.Model],
    transform_graph: InputArtifact[standard_artifacts.TransformGraph],
    evaluation: OutputArtifact[standard_artifacts.ModelEvaluation],
    blessing: OutputArtifact[standard_artifacts.ModelBlessing],
    spec: Parameter[str],
    package: Parameter[str],
    beam_pipeline: BeamComponentParameter[beam.Pipeline] = None,
) -> None:
    output = UPath(evaluation.uri)
    summary = evaluate(
        Spec.model_validate_json(spec),
        UPath(examples.uri),
        UPath(path_utils.serving_model_dir(model.uri)),
        Layout.load(UPath(transform_graph.uri)),
        output,
        BeamEngine(beam_pipeline, output),
    )
    UPath(blessing.uri, "NOT_BLESSED" if summary.reasons else "BLESSED").touch()
    blessing.set_int_custom_property("blessed", int(not summary.reasons))
    blessing.set_string_custom_property("current_model", model.uri)
    blessing.set_int_custom_property("current_model_id", model.id)


def wire(run: Wiring) -> None:
    run.add(
        Evaluator(
            examples=run.output("ExampleGen", "examples"),
            model=run.output("Trainer", "model"),
            transform_graph=run.output("Transform", "transform_graph"),
            **run.settings("weight", "evaluate"),
        )
    )
