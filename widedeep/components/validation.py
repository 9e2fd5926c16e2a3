"""StatisticsGen, SchemaGen and ExampleValidator."""

import json
from dataclasses import replace

import apache_beam as beam
from tfx.dsl.component.experimental.annotations import BeamComponentParameter, InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from upath import UPath

from widedeep.components.beam_engine import BeamEngine
from widedeep.components.wiring import KEEP, Served, Wiring, attach_warnings
from widedeep.data.examples import SPLITS
from widedeep.data.statistics.collecting import profile_splits
from widedeep.data.statistics.drift import Drift
from widedeep.data.statistics.figures import FILE, Statistics
from widedeep.data.statistics.tfdv_format import write_anomalies, write_schema, write_statistics
from widedeep.evaluation.columns import require_columns
from widedeep.spec import Spec
from widedeep.spec.features import without_model_keys

PROFILE = "profile"
"""The folder, in the statistics artifact, with the train split's counts and sketches. Transform is fitted to them."""


@component(use_beam=True)
def StatisticsGen(
    examples: InputArtifact[standard_artifacts.Examples],
    statistics: OutputArtifact[standard_artifacts.ExampleStatistics],
    spec: Parameter[str],
    package: Parameter[str],
    beam_pipeline: BeamComponentParameter[beam.Pipeline] = None,
) -> None:
    settings, folder = Spec.model_validate_json(spec), UPath(statistics.uri)
    profiles = profile_splits(settings, UPath(examples.uri), BeamEngine(beam_pipeline, folder), folder)
    profiles["train"].save(folder / PROFILE)
    figures = Statistics.of(settings, profiles)
    figures.save(folder / KEEP)
    write_statistics(figures, folder)
    statistics.split_names = json.dumps(SPLITS)


@component
def SchemaGen(
    statistics: InputArtifact[standard_artifacts.ExampleStatistics],
    schema: OutputArtifact[standard_artifacts.Schema],
    package: Parameter[str],
) -> None:
    write_schema(Statistics.load(UPath(statistics.uri) / KEEP), UPath(schema.uri))


@component
def ExampleValidator(
    examples: InputArtifact[standard_artifacts.Examples],
    statistics: InputArtifact[standard_artifacts.ExampleStatistics],
    schema: InputArtifact[standard_artifacts.Schema],
    anomalies: OutputArtifact[standard_artifacts.ExampleAnomalies],
    spec: Parameter[str],
    package: Parameter[str],
    served: Parameter[str],
) -> None:
    """Only this step of the three depends on the served version, and no step before the Pusher depends on it."""
    settings = Spec.model_validate_json(spec)
    require_columns(settings.evaluate, UPath(examples.uri))  # Here, so that a typing mistake costs no training.
    baseline, earlier = Served.parse(served), None
    if baseline and (UPath(baseline.kept) / FILE).exists():
        earlier = Statistics.load(UPath(baseline.kept))
    figures = Statistics.load(UPath(statistics.uri) / KEEP)
    drift = Drift.of(settings, figures, earlier, baseline.version if baseline else None)
    drift.save(UPath(anomalies.uri))
    write_anomalies(drift, UPath(schema.uri), UPath(anomalies.uri))
    anomalies.split_names = json.dumps(SPLITS)
    attach_warnings(anomalies, drift.warnings)


def wire(run: Wiring) -> None:
    data_settings = replace(run, spec=without_model_keys(run.spec)).settings()
    examples = run.output("ExampleGen", "examples")
    run.add(StatisticsGen(examples=examples, **data_settings))
    statistics = run.output("StatisticsGen", "statistics")
    run.add(SchemaGen(statistics=statistics, package=run.package))
    schema = run.output("SchemaGen", "schema")
    settings = run.settings("evaluate")
    run.add(ExampleValidator(examples=examples, statistics=statistics, schema=schema, served=run.served, **settings))
