"""Shows progress on standard error."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.markup import escape
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

from widedeep import progress


class _Terminal(progress.Listener):
    def __init__(self, bar: Progress) -> None:
        self._bar, self._task = bar, bar.add_task("Starting", total=None, note="")

    def step_started(self, step: str) -> None:
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(step, total=None, note="")

    def advanced(self, done: float, total: float, note: str) -> None:
        self._bar.update(self._task, completed=done, total=total, note=note)

    def step_finished(self, step: str, seconds: float, cached: bool) -> None:
        self._bar.console.print(f"[green]✓[/] {escape(step):<18}{'cached' if cached else f'{seconds:.1f} s':>8}")


@contextmanager
def showing_progress() -> Iterator[None]:
    """A line per finished step and, on a terminal, a bar for the current one."""
    # A descriptor of its own, because standard error itself goes to the log while the work runs.
    with open(os.dup(2), "w", encoding=sys.stderr.encoding, errors="replace") as stream:
        console = Console(file=stream, highlight=False)
        bar = Progress(
            SpinnerColumn(),
            TextColumn("{task.description:<17}", markup=False),
            BarColumn(),
            TextColumn("{task.fields[note]}", markup=False),
            TimeElapsedColumn(),
            console=console,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
            disable=not console.is_terminal,
        )
        with bar, progress.listening(_Terminal(bar)):
            yield
