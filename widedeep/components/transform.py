"""Transform: fits the graph to the train split's statistics, and applies it to both splits."""

from dataclasses import replace

import apache_beam as beam
from tfx.dsl.component.experimental.annotations import BeamComponentParameter, InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from upath import UPath

from widedeep.components.beam_engine import BeamEngine
from widedeep.components.example_gen import describe_examples
from widedeep.components.validation import PROFILE
from widedeep.components.wiring import Wiring, attach_warnings
from widedeep.data.statistics.profile import Profile
from widedeep.preprocessing.analysis import Analysis
from widedeep.preprocessing.artifact import write_transform
from widedeep.preprocessing.tables import describe_tables
from widedeep.preprocessing.transformed import transform_examples
from widedeep.preprocessing.weights import slice_warnings
from widedeep.spec import Spec
from widedeep.spec.features import without_model_keys


@component(use_beam=True)
def Transform(
    examples: InputArtifact[standard_artifacts.Examples],
    statistics: InputArtifact[standard_artifacts.ExampleStatistics],
    transform_graph: OutputArtifact[standard_artifacts.TransformGraph],
    transformed_examples: OutputArtifact[standard_artifacts.Examples],
    spec: Parameter[str],
    package: Parameter[str],
    beam_pipeline: BeamComponentParameter[beam.Pipeline] = None,
) -> None:
    settings, raw, graph = Spec.model_validate_json(spec), UPath(examples.uri), UPath(transform_graph.uri)
    engine = BeamEngine(beam_pipeline, graph)
    analysis = Analysis(settings, Profile.load(UPath(statistics.uri) / PROFILE))
    write_transform(settings, analysis, graph)
    seen = transform_examples(settings, raw, graph, UPath(transformed_examples.uri), engine)
    warnings = describe_tables(analysis, seen["tables"], graph)
    attach_warnings(
        transform_graph, warnings + (slice_warnings(settings.weight, seen["slices"]) if settings.weight else [])
    )
    describe_examples(transformed_examples)


def wire(run: Wiring) -> None:
    run.add(
        Transform(
            examples=run.output("ExampleGen", "examples"),
            statistics=run.output("StatisticsGen", "statistics"),
            **replace(run, spec=without_model_keys(run.spec)).settings("weight", "crosses"),
        )
    )
