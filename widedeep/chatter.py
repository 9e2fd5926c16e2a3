"""Keeps the output of TensorFlow, Beam and TFX off the terminal."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path


@contextmanager
def chatter_to(log: Path) -> Iterator[None]:
    """Append everything written to standard output and error to `log`, from C++ and child processes too."""
    sys.stdout.flush()
    sys.stderr.flush()
    terminal = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    try:
        with log.open("ab") as file:
            for descriptor in terminal:
                os.dup2(file.fileno(), descriptor)
        # A notebook's streams bypass the descriptors. Log handlers keep this one, so it is never closed.
        stream = open(2, "w", buffering=1, encoding="utf-8", errors="replace", closefd=False)  # noqa: SIM115
        with redirect_stdout(stream), redirect_stderr(stream):
            yield
    finally:
        sys.stdout.flush()
        for descriptor, saved in terminal.items():
            os.dup2(saved, descriptor)
            os.close(saved)
