"""What the commands that use a pushed version share."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer
from upath import UPath

from widedeep.chatter import chatter_to
from widedeep.cli.terminal import showing_progress
from widedeep.printable import printable
from widedeep.progress import listener
from widedeep.spec import Spec, load_spec
from widedeep.workdir import Workdir

VersionOption = Annotated[int | None, typer.Option("--version", metavar="N", help="By default, the served version.")]
FeatureArgument = Annotated[str, typer.Argument(metavar="FEATURE", help="A categorical or list feature.")]


def find_version(spec: Path, workdir: Path | None, version: int | None) -> tuple[Spec, Workdir, UPath]:
    from widedeep.serving_config.opened import versions_of

    settings = load_spec(spec)
    folder = Workdir.of(settings, workdir)
    return settings, folder, versions_of(settings, folder).folder(version)


@contextmanager
def working(step: str, workdir: Workdir) -> Iterator[None]:
    workdir.create()
    with showing_progress(), chatter_to(workdir.log):
        listener().step_started(step)
        yield


def show(outcome: dict[str, Any], message: str, warnings: Sequence[str], as_json: bool) -> None:
    for warning in [] if as_json else warnings:
        print(f"Warning: {printable(warning)}", file=sys.stderr)
    print(json.dumps(outcome | {"warnings": list(warnings)}) if as_json else message)
