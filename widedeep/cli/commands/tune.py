"""`widedeep tune`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.cli.terminal import showing_progress
from widedeep.errors import InputError
from widedeep.spec import load_spec
from widedeep.spec.writing import spec_text
from widedeep.workdir import Workdir

DEFAULT_TRIALS = 30


def tune(
    spec: SpecFile,
    trials: Annotated[
        int | None, typer.Option(min=1, help=f"Trials to add; {DEFAULT_TRIALS} without a budget.")
    ] = None,
    minutes: Annotated[float | None, typer.Option(min=0.001, help="Start no trial after this long.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="By default SPEC's name with .tuned.yaml.")] = None,
    workdir: WorkdirOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Search for better model settings, and write the best spec. Run it again to go on searching."""
    settings, out = load_spec(spec), out or spec.with_suffix(".tuned.yaml")
    if not out.absolute().parent.is_dir() or out.is_dir() or (out.exists() and out.samefile(spec)):
        raise InputError(f"--out {out} must be a file in an existing folder, and not the spec itself.")
    from upath import UPath

    from widedeep.pipeline.local import run_until

    with showing_progress(), run_until(settings, workdir, "Transform") as steps:
        from widedeep.model import tuning

        made = steps["Transform"].outputs
        found = tuning.tune(
            settings,
            UPath(made["transformed_examples"].uri),
            UPath(made["transform_graph"].uri),
            Workdir.of(settings, workdir).root / "tuning",
            trials or (None if minutes else DEFAULT_TRIALS),
            minutes and 60 * minutes,
        )
    out.write_text(spec_text(found.best, settings.folder, out.absolute().parent), encoding="utf-8")
    if as_json:
        print(json.dumps({"spec": str(out)} | {key: value for key, value in vars(found).items() if key != "best"}))
    else:
        print(
            f"After {found.trials} trials the held-out log loss is {found.held_out_loss:.4f}, "
            f"from {found.untuned_held_out_loss:.4f}. The best spec is {out}"
        )
