"""`widedeep clean`."""

import json
import sys
from typing import TYPE_CHECKING, Annotated

import typer
from rich.filesize import decimal

from widedeep.cli.options import JsonFlag, SpecFile, WorkdirOption
from widedeep.cli.results import printable
from widedeep.errors import InputError
from widedeep.spec import load_spec
from widedeep.workdir import Workdir

if TYPE_CHECKING:
    from widedeep.pipeline.cleaning import Leftover


def clean(
    spec: SpecFile,
    workdir: WorkdirOption = None,
    keep: Annotated[int, typer.Option(min=0, metavar="N", help="Keep the N newest versions too.")] = 3,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Delete without asking.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Show the old artifacts and versions that can go, and delete them once you agree."""
    settings = load_spec(spec)
    if not (folder := Workdir.of(settings, workdir)).root.is_dir():
        raise InputError(f"There is no work folder {folder.root}. Name it with --workdir.")
    from widedeep.pipeline.cleaning import leftovers
    from widedeep.pipeline.workspace import hold_workspace

    with hold_workspace(settings, workdir) as held:
        found = leftovers(held, keep)
    total = decimal(sum(item.bytes for item in found))
    if not as_json:
        for item in found:
            print(printable(f"{item.kind:<11}{decimal(item.bytes):>10}  {item.path}"))
        yes = yes or bool(found and sys.stdin.isatty() and typer.confirm(f"Delete these, {total} in all?"))
    if yes and found:
        # The folder was free for a run while the question stood, so only what is still left over goes.
        shown = {item.path for item in found}
        with hold_workspace(settings, workdir) as held:
            found = [item for item in leftovers(held, keep) if item.path in shown]
            for item in found:
                item.delete()
    print(_as_json(found, yes) if as_json else _in_words(found, yes))


def _as_json(found: list["Leftover"], deleted: bool) -> str:
    items = [{"kind": item.kind, "path": item.path, "bytes": item.bytes} for item in found]
    return json.dumps({"deleted": deleted, "bytes": sum(item.bytes for item in found), "items": items})


def _in_words(found: list["Leftover"], deleted: bool) -> str:
    total = decimal(sum(item.bytes for item in found))
    if not found:
        return "There is nothing to delete."
    return f"Freed {total}." if deleted else f"Nothing was deleted. Give --yes to free {total}."
