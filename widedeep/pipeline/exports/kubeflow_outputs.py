"""Hands a run's metrics and report to Kubeflow's launcher, which shows them in the UI."""

import json
import shutil
from pathlib import Path

from widedeep.pipeline.result import Result

_UNFILLED = "{{$}}"


def write_outputs(result: Result, executor_input: str, metrics: Path, report: Path) -> None:
    """`executor_input` is the launcher's JSON. Outside a cluster it is still a placeholder."""
    figures = {name: value for name, value in result.metrics if isinstance(value, int | float)}
    figures |= {"blessed": int(result.blessed), "version": result.version or 0}
    _write(metrics, figures)
    if result.paths.report:
        report.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(result.paths.report, report)
    if executor_input != _UNFILLED:
        # The UI takes scalar metrics from the artifact's metadata, not from its file.
        outputs = json.loads(executor_input).get("outputs", {})
        if file := outputs.get("outputFile"):
            _write(Path(file), {"artifacts": {"metrics": {"artifacts": [{"metadata": figures}]}}})


def _write(file: Path, content: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(content), encoding="utf-8")
