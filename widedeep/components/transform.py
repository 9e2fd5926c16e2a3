"""Transform: analyses the train split, writes the graph, and applies it to both splits."""

import apache_beam as beam
from tfx.dsl.component.experimental.annotations import BeamComponentParameter, InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from upath import UPath

from widedeep.components.beam_engine import BeamEngine
from widedeep.components.example_gen import describe_examples
from widedeep.components.wiring import Wiring
from widedeep.preprocessing.analysis import analyze
from widedeep.preprocessing.artifact import write_transform
from widedeep.preprocessing.transformed import transform_examples
from widedeep.spec import Spec


@component(use_beam=True)
def Transform(
    examples: InputArtifact[standard_artifacts.Examples],
    transform_graph: OutputArtifact[standard_artifacts.TransformGraph],
    transformed_examples: OutputArtifact[standard_artifacts.Examples],
    spec: Parameter[str],
    package: Parameter[str],
    beam_pipeline: BeamComponentParameter[beam.Pipeline] = None,
) -> None:
    settings, raw, graph = Spec.model_validate_json(spec), UPath(examples.uri), UPath(transform_graph.uri)
    engine = BeamEngine(beam_pipeline, graph)
    write_transform(settings, analyze(settings, raw, engine), graph)
    transform_examples(settings, raw, graph, UPath(transformed_examples.uri), engine)
    describe_examples(transformed_examples)


def wire(run: Wiring) -> None:
    run.add(Transform(examples=run.output("ExampleGen", "examples"), **run.settings("weight", "crosses")))
