"""What a run returns, and what `--json` prints."""

from collections.abc import Mapping

from pydantic import BaseModel
from upath import UPath

from widedeep.evaluation.summary import Metrics, SliceMetrics, Summary
from widedeep.model.history import History
from widedeep.pipeline.lineage import Output, Step

_READ = ("model_run", "evaluation", "report")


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


def gather_result(steps: Mapping[str, Step], metadata: str, total_seconds: float) -> Result:
    examples, pushed = steps["ExampleGen"].outputs["examples"], steps["Pusher"].outputs["pushed_model"]
    evaluation = steps["Evaluator"].outputs["evaluation"].uri
    summary = Summary.load(UPath(evaluation))
    return Result(
        blessed=not summary.reasons,
        reasons=summary.reasons,
        warnings=[text for step in steps.values() for output in step.outputs.values() for text in output.warnings],
        version=pushed.properties.get("pushed_version"),
        paths=Paths(
            model=pushed.properties.get("pushed_destination"),
            evaluation=evaluation,
            metadata=metadata,
            report=f"{steps['Reporter'].outputs['report'].uri}/report.html" if "Reporter" in steps else None,
        ),
        rows=Rows(**{split: examples.properties[f"{split}_rows"] for split in Rows.model_fields}),
        metrics=summary.metrics,
        slices=summary.slices,
        train_rows_per_second=History.load(UPath(steps["Trainer"].outputs["model_run"].uri)).rows_per_second,
        seconds={name: round(step.seconds, 2) for name, step in steps.items()} | {"total": round(total_seconds, 2)},
        cached=[name for name, step in steps.items() if step.cached],
    )


def readable_outputs(steps: Mapping[str, Step]) -> list[Output]:
    """The few small artifacts whose files a result reads or points to."""
    return [output for step in steps.values() for key, output in step.outputs.items() if key in _READ]
