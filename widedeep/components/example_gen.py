"""ExampleGen: the spec's files to typed Parquet."""

import json

import apache_beam as beam
from tfx.dsl.component.experimental.annotations import BeamComponentParameter, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from upath import UPath

from widedeep.components.beam_engine import BeamEngine
from widedeep.components.wiring import Wiring
from widedeep.data.examples import SPLITS
from widedeep.data.ingest import ingest, source_fingerprint
from widedeep.spec import Spec


@component(use_beam=True)
def ExampleGen(
    examples: OutputArtifact[standard_artifacts.Examples],
    spec: Parameter[str],
    package: Parameter[str],
    fingerprint: Parameter[str],
    beam_pipeline: BeamComponentParameter[beam.Pipeline] = None,
) -> None:
    """`fingerprint` stands for the files in the cache key."""
    folder = UPath(examples.uri)
    rows = ingest(Spec.model_validate_json(spec), folder, BeamEngine(beam_pipeline, folder))
    describe_examples(examples)
    for split, count in rows.items():
        examples.set_int_custom_property(f"{split}_rows", count)


def describe_examples(examples: standard_artifacts.Examples) -> None:
    examples.split_names = json.dumps(SPLITS)
    examples.set_string_custom_property("payload_format", "FORMAT_PARQUET")
    examples.set_string_custom_property("file_format", "parquet")


def wire(run: Wiring) -> None:
    run.add(ExampleGen(fingerprint=source_fingerprint(run.spec), **run.settings("weight")))
