"""`widedeep demo`."""

import shutil
import sys
from pathlib import Path
from typing import Annotated

import typer

import widedeep
from widedeep.cli.commands.run import run
from widedeep.cli.options import JsonFlag
from widedeep.spec import load_spec
from widedeep.workdir import Workdir

BUNDLE = Path(widedeep.__file__).parent / "demo"


def demo(
    workdir: Annotated[Path, typer.Option(metavar="DIR", help="The work folder.")] = Path("widedeep-work/census"),
    as_json: JsonFlag = False,
) -> None:
    """Run the bundled census example."""
    folder = Workdir.of(load_spec(BUNDLE / "census.yaml"), workdir)
    folder.create()
    # A copy to edit and to give to the other commands. One that is there already may hold the user's edits.
    for file in BUNDLE.iterdir():
        if not (folder.root / file.name).exists():
            shutil.copyfile(file, folder.root / file.name)
    print(f"The demo's spec is {workdir / 'census.yaml'}; use it with --workdir {workdir}", file=sys.stderr)
    run(folder.root / "census.yaml", folder.root, as_json=as_json)
