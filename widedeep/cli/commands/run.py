"""`widedeep run`."""

from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.cli.results import finish
from widedeep.cli.run_options import BeamArgsOption, DayOption, ForceFlag, WorkersOption
from widedeep.cli.terminal import showing_progress
from widedeep.spec import load_spec


def run(
    spec: SpecFile,
    workdir: WorkdirOption = None,
    force: ForceFlag = False,
    day: DayOption = None,
    workers: WorkersOption = 1,
    beam_args: BeamArgsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Train a model, check it on every slice, and push it if the gate agrees."""
    settings = load_spec(spec)
    from widedeep.pipeline import local

    with showing_progress():
        result = local.run(settings, workdir, force=force, workers=workers, beam_args=beam_args or (), day=day)
    finish(result, as_json)
