"""`widedeep step`."""

from pathlib import Path
from typing import Annotated
from urllib.parse import unquote

import typer

from widedeep.cli.options import REFUSED, JsonFlag, SpecFile, WorkdirOption
from widedeep.cli.results import finish, printable
from widedeep.cli.run_options import BeamArgsOption, DayOption, ForceFlag, WorkersOption
from widedeep.cli.terminal import showing_progress
from widedeep.options import RunOptions
from widedeep.spec import load_spec


def step(
    spec: SpecFile,
    name: Annotated[str, typer.Argument(metavar="STEP", help="A component, such as Trainer, or Verdict at the end.")],
    run_id: Annotated[str, typer.Option(metavar="ID", help="Any text, the same for all steps of a run.")],
    workdir: WorkdirOption = None,
    force: ForceFlag = False,
    day: DayOption = None,
    workers: WorkersOption = 1,
    beam_args: BeamArgsOption = None,
    as_json: JsonFlag = False,
    quoted: Annotated[bool, typer.Option(hidden=True, help="The paths and Beam's flags are URL-encoded.")] = False,
    kubeflow: Annotated[
        tuple[str, Path, Path] | None, typer.Option(hidden=True, help="The executor input, the metrics and the report.")
    ] = None,
) -> None:
    """Run one step of one run, as an orchestrator's task does. It is safe to retry."""
    if quoted:
        spec, workdir = Path(unquote(str(spec))), workdir and Path(unquote(str(workdir)))
        beam_args = [unquote(flag) for flag in beam_args or ()]
    settings, options = load_spec(spec), RunOptions(force, beam_args or (), day, workers)
    from widedeep.pipeline.exports.kubeflow_outputs import write_outputs
    from widedeep.pipeline.stepping import VERDICT, run_step

    with showing_progress():
        result = run_step(settings, workdir, name, run_id, options)
    if result and kubeflow:
        write_outputs(result, *kubeflow)
    if not (result and name == VERDICT):
        return
    try:
        finish(result, as_json)
    except typer.Exit as verdict:
        if verdict.exit_code == REFUSED and not as_json:
            # An orchestrator shows a task's last line as its error.
            why = " ".join(result.reasons or result.warnings)
            print(printable(f"The model was refused. {why} The report is {result.paths.report}"))
        raise
