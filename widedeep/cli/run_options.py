"""The options of the commands that run the pipeline."""

from datetime import date
from typing import Annotated

import typer

from widedeep.errors import InputError


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None  # A Kubeflow parameter that is not given is empty.
    except ValueError:
        raise InputError(f"--date takes a day such as 2025-01-31, but got {text!r:.60}.") from None


ForceFlag = Annotated[bool, typer.Option("--force", help="Push despite the gate, on record.")]
WorkersOption = Annotated[int, typer.Option("--workers", metavar="N", help="Processes for the data steps.")]
BeamArgsOption = Annotated[
    list[str] | None, typer.Option("--beam-arg", metavar="FLAG", help="A flag for Beam's runner. Repeat it for more.")
]
DayOption = Annotated[
    date | None,
    typer.Option("--date", metavar="YYYY-MM-DD", parser=_day, help="The last day of dated data that the run may see."),
]
