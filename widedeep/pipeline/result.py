"""What a run returns, and what `--json` prints."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

from pydantic import BaseModel
from upath import UPath

from widedeep.evaluation.summary import Metrics, SliceMetrics, Summary
from widedeep.model.history import History
from widedeep.workdir import Workdir

if TYPE_CHECKING:
    from widedeep.pipeline.launching import Step


class Paths(BaseModel):
    model: str | None
    """The pushed version; None if the gate refused the model."""
    evaluation: str
    metadata: str
    report: str | None


class Rows(BaseModel):
    train: int
    """With the rows held out for early stopping."""
    eval: int


class Result(BaseModel):
    """`metrics` and `slices` describe the eval split as the exported model scores it from raw rows."""

    blessed: bool
    reasons: list[str]
    warnings: list[str]
    version: int | None
    paths: Paths
    rows: Rows
    metrics: Metrics
    slices: list[SliceMetrics]
    train_rows_per_second: int
    seconds: dict[str, float]
    cached: list[str]


def gather_result(steps: Mapping[str, "Step"], workdir: Workdir, total_seconds: float) -> Result:
    examples, pushed = steps["ExampleGen"].outputs["examples"], steps["Pusher"].outputs["pushed_model"]
    evaluation = steps["Evaluator"].outputs["evaluation"].uri
    summary = Summary.load(UPath(evaluation))
    version = pushed.get_string_custom_property("pushed_version")
    return Result(
        blessed=not summary.reasons,
        reasons=summary.reasons,
        warnings=[
            warning
            for step in steps.values()
            for artifact in step.outputs.values()
            for warning in json.loads(artifact.get_string_custom_property("warnings") or "[]")
        ],
        version=int(version) if version else None,
        paths=Paths(
            model=pushed.get_string_custom_property("pushed_destination") or None,
            evaluation=evaluation,
            metadata=str(workdir.metadata),
            report=f"{steps['Reporter'].outputs['report'].uri}/report.html" if "Reporter" in steps else None,
        ),
        rows=Rows(**{split: examples.get_int_custom_property(f"{split}_rows") for split in Rows.model_fields}),
        metrics=summary.metrics,
        slices=summary.slices,
        train_rows_per_second=History.load(UPath(steps["Trainer"].outputs["model_run"].uri)).rows_per_second,
        seconds={name: round(step.seconds, 2) for name, step in steps.items()} | {"total": round(total_seconds, 2)},
        cached=[name for name, step in steps.items() if step.cached],
    )
