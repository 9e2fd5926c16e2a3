"""`widedeep predict`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from widedeep.chatter import chatter_to
from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.runtime import heavy_imports
from widedeep.serving_config.opened import versions_of
from widedeep.spec import load_spec
from widedeep.workdir import Workdir


def predict(
    spec: SpecFile,
    data: Annotated[str, typer.Argument(metavar="DATA", help="A file, folder or glob. It needs no label.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file to write.")],
    version: Annotated[int | None, typer.Option(metavar="N", help="By default, the served version.")] = None,
    workdir: WorkdirOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Score files with a pushed version: a `score` column, in input order."""
    settings = load_spec(spec)
    folder = Workdir.of(settings, workdir)
    folder.create()
    with chatter_to(folder.log):
        with heavy_imports():
            from widedeep.serving_config.predict import predict_files
            from widedeep.serving_config.scorer import Scorer

        model = versions_of(settings, folder).folder(version)
        rows = predict_files(settings, Scorer(model), data, out)
    outcome = {"rows": rows, "version": int(model.name), "out": str(out)}
    print(json.dumps(outcome) if as_json else f"Version {model.name} scored {rows:,} rows into {out}")
