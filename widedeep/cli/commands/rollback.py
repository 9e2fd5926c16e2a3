"""`widedeep rollback`."""

import json
from typing import Annotated

import typer

from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.errors import InputError
from widedeep.spec import load_spec
from widedeep.workdir import Workdir


def rollback(
    spec: SpecFile,
    version: Annotated[
        int | None, typer.Option("--to", "--version", metavar="N", help="By default, the version served before.")
    ] = None,
    canary: Annotated[bool, typer.Option("--canary", help="Withdraw the canary, and leave the served one.")] = False,
    workdir: WorkdirOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Go back to the version that was served before, or to a named one."""
    from widedeep.serving_config.opened import versions_of

    if canary and version is not None:
        raise InputError("Give --canary or --to, not both.")
    settings = load_spec(spec)
    versions = versions_of(settings, Workdir.of(settings, workdir))
    if canary:
        message = f"Version {versions.withdraw_canary()} is no longer listed as {versions.canary_name}."
    else:
        message = f"Version {versions.rollback(version)} is now served as {settings.name}."
    print(json.dumps({"served": versions.served(), "canary": versions.canary()}) if as_json else message)
