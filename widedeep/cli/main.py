"""The entry point: finds the commands, and turns their outcome into an exit status."""

import importlib
import os
import pkgutil
import sys
import traceback

import typer

from widedeep.cli import commands
from widedeep.cli.options import BAD_INPUT, FAILED
from widedeep.errors import InputError
from widedeep.runtime import tune_own_process


def make_app() -> typer.Typer:
    app = typer.Typer(
        help="From a click log to a checked, servable Wide & Deep model.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for module in pkgutil.iter_modules(commands.__path__):
        app.command()(getattr(importlib.import_module(f"{commands.__name__}.{module.name}"), module.name))
    return app


def main() -> None:
    status = 0
    tune_own_process()
    try:
        make_app()()
    except SystemExit as finished:
        status = int(finished.code or 0)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        status = BAD_INPUT
    except Exception:
        traceback.print_exc()
        status = FAILED
    sys.stdout.flush()
    sys.stderr.flush()
    # Every file is closed by now, and tearing TensorFlow down would add a second to each command.
    os._exit(status)
