"""Prints a run's result."""

from typing import TYPE_CHECKING

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table

from widedeep.cli.options import REFUSED

if TYPE_CHECKING:
    from widedeep.pipeline.result import Result

MAX_TABLE_ROWS = 40


def finish(result: "Result", as_json: bool) -> None:
    """Print the result, and exit with the status of its verdict."""
    if as_json:
        print(result.model_dump_json())
    else:
        _print_for_people(result)
    raise typer.Exit(0 if result.version is not None else REFUSED)


def printable(text: str) -> str:
    """Text from the data, with what a terminal would act on spelled out."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def _print_for_people(result: "Result") -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    figures = (Column(name, justify="right") for name in ("rows", "AUC", "log loss"))
    table = Table("slice", *figures, box=box.SIMPLE_HEAD)
    named = [(", ".join(map("=".join, part.slice.items())), part) for part in result.slices[:MAX_TABLE_ROWS]]
    for name, metrics in [("overall", result.metrics), *named]:
        auc = "–" if metrics.auc is None else f"{metrics.auc:.4f}"
        table.add_row(printable(name), f"{metrics.rows:,}", auc, f"{metrics.log_loss:.4f}")
    if hidden := len(result.slices) - len(named):
        table.caption = f"{hidden:,} more slices with --json"
    console.print(table)
    for warning in result.warnings:
        console.print(f"Warning: {printable(warning)}", style="yellow", soft_wrap=True)
    for reason in result.reasons:
        console.print(f"Refused: {printable(reason)}", style="red", soft_wrap=True)
    if result.version is not None:
        console.print(f"Version {result.version} is in {result.paths.model}", style="green", soft_wrap=True)
