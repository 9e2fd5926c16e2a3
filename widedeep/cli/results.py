"""Prints a run's result."""

from typing import TYPE_CHECKING

import typer
from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from widedeep.cli.options import REFUSED
from widedeep.printable import printable

if TYPE_CHECKING:
    from widedeep.evaluation.summary import ClassMetrics, Metrics
    from widedeep.pipeline.result import Result

MAX_TABLE_ROWS = 40


def finish(result: "Result", as_json: bool) -> None:
    """Print the result, and exit with the status of its verdict."""
    if as_json:
        print(result.model_dump_json())
    else:
        _print_for_people(result)
    raise typer.Exit(0 if result.blessed or result.version is not None else REFUSED)


def _print_for_people(result: "Result") -> None:
    console = Console(markup=False, emoji=False, highlight=False)

    def say(line: str, style: str = "") -> None:
        console.print(printable(line), style=style, soft_wrap=True)

    console.print(_table(result))
    overall = result.metrics
    others = {"PR-AUC": overall.pr_auc, "GAUC": overall.gauc, "calibration": overall.calibration}
    if defined := [f"{name} {value:.4f}" for name, value in others.items() if value is not None]:
        say(f"Overall: {', '.join(defined)}")
    for warning in result.warnings:
        say(f"Warning: {warning}", "yellow")
    forced = result.version is not None and not result.blessed
    for reason in result.reasons:
        say(f"{'Overruled' if forced else 'Refused'}: {reason}", "red")
    if forced:
        say(
            f"Version {result.version} was forced past the gate, which is on record. It is in {result.paths.model}",
            "yellow",
        )
    elif result.version is not None:
        say(f"Version {result.version} is in {result.paths.model}", "green")
    else:
        say("Nothing was pushed, and what is served has not changed. To push anyway, run with --force.")
    if result.paths.report:
        say(f"Report: {result.paths.report}")


def _table(result: "Result") -> Table:
    from widedeep.evaluation.summary import slice_name

    compared = result.metrics.comparison is not None
    headers = ["rows", "AUC", "95% interval", "log loss", *(["vs served"] if compared else [])]
    figures = (Column(header, justify="right", no_wrap=True) for header in headers)
    table = Table(Column("slice", overflow="fold"), *figures, box=box.SIMPLE_HEAD, collapse_padding=True)

    def add(name: str, metrics: "Metrics") -> None:
        change = _number(metrics.comparison.difference if metrics.comparison else None, "+.4f")
        cells = [f"{metrics.rows:,}", *_auc_cells(metrics), _number(metrics.log_loss), *([change] if compared else [])]
        table.add_row(Text(printable(name)), *cells, style="red" if _is_worse(metrics) else None)

    add("overall", result.metrics)
    for name, part in list((result.metrics.classes or {}).items())[:MAX_TABLE_ROWS]:
        table.add_row(Text(printable(f"class {name}")), _number(part.positives, ","), *_auc_cells(part))
    shown = sorted(result.slices, key=lambda part: not _is_worse(part))[:MAX_TABLE_ROWS]
    for metrics in shown:
        add(slice_name(metrics.slice), metrics)
    if hidden := len(result.slices) - len(shown):
        table.caption = f"{hidden:,} more slices with --json"
    return table


def _is_worse(metrics: "Metrics") -> bool:
    return bool(metrics.comparison and metrics.comparison.worse)


def _auc_cells(metrics: "ClassMetrics") -> list[str]:
    interval = "–" if metrics.auc_low is None else f"{metrics.auc_low:.3f}–{metrics.auc_high:.3f}"
    return [_number(metrics.auc), interval]


def _number(value: float | None, form: str = ".4f") -> str:
    return "–" if value is None else format(value, form)
