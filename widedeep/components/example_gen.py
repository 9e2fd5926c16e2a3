"""ExampleGen: the spec's files to typed Parquet."""

import json
from dataclasses import replace
from datetime import date

import apache_beam as beam
from tfx.dsl.component.experimental.annotations import BeamComponentParameter, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from upath import UPath

from widedeep.components.beam_engine import BeamEngine
from widedeep.components.wiring import KEEP, Wiring, attach_warnings
from widedeep.data.day_store import DayStore
from widedeep.data.examples import SPLITS
from widedeep.data.ingest import ingest
from widedeep.data.provenance import record_training
from widedeep.spec import Spec
from widedeep.spec.features import without_model_keys


@component(use_beam=True)
def ExampleGen(
    examples: OutputArtifact[standard_artifacts.Examples],
    spec: Parameter[str],
    package: Parameter[str],
    fingerprint: Parameter[str],
    day: Parameter[str] = "",
    days_folder: Parameter[str] = "",
    beam_pipeline: BeamComponentParameter[beam.Pipeline] = None,
) -> None:
    """`fingerprint` stands for the files in the cache key. A window ends at `day`, and reuses `days_folder`."""
    settings, folder = Spec.model_validate_json(spec), UPath(examples.uri)
    end = date.fromisoformat(day) if day else None
    store = DayStore(UPath(days_folder), package) if days_folder else None
    made = ingest(settings, folder, BeamEngine(beam_pipeline, folder), end, store)
    record_training(settings, folder, made.rows["train"], folder / KEEP)
    describe_examples(examples)
    for split, count in made.rows.items():
        examples.set_int_custom_property(f"{split}_rows", count)
    examples.set_string_custom_property("days", json.dumps(made.entries))
    if made.last_day:
        examples.set_string_custom_property("last_day", made.last_day.isoformat())
        examples.set_int_custom_property("days_read", made.days_read)
        if end and (end - made.last_day).days > 1:
            attach_warnings(examples, [f"The latest data are of {made.last_day}, though the window ends on {end}."])


def describe_examples(examples: standard_artifacts.Examples) -> None:
    examples.split_names = json.dumps(SPLITS)
    examples.set_string_custom_property("payload_format", "FORMAT_PARQUET")
    examples.set_string_custom_property("file_format", "parquet")


def wire(run: Wiring) -> None:
    settings = replace(run, spec=without_model_keys(run.spec)).settings("weight")
    if run.spec.data.window:
        settings |= {"day": str(run.options.day or ""), "days_folder": str(run.workdir.days)}
    run.add(ExampleGen(fingerprint=run.fingerprint, **settings))
