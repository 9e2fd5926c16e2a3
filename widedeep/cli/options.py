"""The arguments and exit statuses that commands share."""

from pathlib import Path
from typing import Annotated

import typer

FAILED, BAD_INPUT, REFUSED = 1, 2, 3

SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="The spec's YAML file.", show_default=False)]
WorkdirOption = Annotated[
    Path | None, typer.Option("--workdir", metavar="DIR", help="By default widedeep-work/NAME, beside the spec.")
]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print the result as one JSON object.")]
