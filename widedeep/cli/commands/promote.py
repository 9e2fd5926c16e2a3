"""`widedeep promote`."""

import json
from typing import Annotated

import typer

from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.spec import load_spec
from widedeep.workdir import Workdir


def promote(
    spec: SpecFile,
    version: Annotated[int | None, typer.Option(metavar="N", help="By default, the canary.")] = None,
    workdir: WorkdirOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Make the canary the served version."""
    from widedeep.serving_config.opened import versions_of

    settings = load_spec(spec)
    served = versions_of(settings, Workdir.of(settings, workdir)).promote(version)
    print(json.dumps({"served": served}) if as_json else f"Version {served} is now served as {settings.name}.")
