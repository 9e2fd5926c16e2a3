"""`widedeep explain`."""

from pathlib import Path
from typing import Annotated

import typer

from widedeep.chatter import chatter_to
from widedeep.cli.findings import print_explanation
from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.cli.run_options import DayOption
from widedeep.cli.terminal import showing_progress
from widedeep.errors import InputError
from widedeep.options import RunOptions
from widedeep.runtime import heavy_imports
from widedeep.spec import load_spec
from widedeep.workdir import Workdir


def explain(
    spec: SpecFile,
    rows: Annotated[
        str | None, typer.Option(metavar="DATA", help="Also explain the scores of these files' rows.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="The most rows to explain.")] = 1000,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The CSV file of wide weights. By default in the work folder.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", min=0, help="How many of the strongest weights to print.")] = 20,
    importance: Annotated[bool, typer.Option(help="Measure each feature's importance, on the eval files.")] = True,
    version: Annotated[int | None, typer.Option(metavar="N", help="By default, the served version.")] = None,
    day: DayOption = None,
    workdir: WorkdirOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Show a pushed version's feature importance and wide weights, and what made the scores of given rows."""
    settings = load_spec(spec)
    from upath import UPath

    from widedeep.evaluation.wide_weights import is_weights_file
    from widedeep.pipeline.local import run_until
    from widedeep.serving_config.opened import versions_of

    folder = Workdir.of(settings, workdir)
    versions = versions_of(settings, folder)
    version = int(versions.folder(version).name)
    out = (out or folder.root / "explain" / f"{settings.name}-{version}-weights.csv").absolute()
    if out.exists() and not is_weights_file(out):
        raise InputError(f"{out} exists, and is no file of weights to replace. Name another with --out.")
    folder.create()
    with chatter_to(folder.log):
        with heavy_imports():
            from widedeep.evaluation.explain import Explainer

        explainer = Explainer(settings, versions, version, out, top)
        if rows is not None:
            explainer.add_rows(rows, limit)
    if importance:
        with showing_progress(), run_until(settings, workdir, "ExampleGen", RunOptions(day=day)) as steps:
            explainer.add_importance(UPath(steps["ExampleGen"].outputs["examples"].uri))
    if as_json:
        print(explainer.explanation.model_dump_json())
    else:
        print_explanation(explainer.explanation)
