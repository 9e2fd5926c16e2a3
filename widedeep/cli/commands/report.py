"""`widedeep report`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.errors import InputError
from widedeep.spec import load_spec
from widedeep.workdir import Workdir


def report(
    spec: SpecFile,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the page to this HTML file instead.")] = None,
    show: Annotated[
        bool | None, typer.Option("--open/--no-open", help="Open it in a browser. By default, only from a terminal.")
    ] = None,
    workdir: WorkdirOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Open the latest run's report, written anew with the versions as they stand."""
    settings = load_spec(spec)
    if out and out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out takes a file whose name ends in .html, but got {out}.")
    import webbrowser

    from widedeep.report.latest import rewrite_latest

    page = rewrite_latest(settings, Workdir.of(settings, workdir), out)
    print(json.dumps({"report": str(page)}) if as_json else page, flush=True)
    if sys.stdout.isatty() and not as_json if show is None else show:
        webbrowser.open(page.as_uri())
