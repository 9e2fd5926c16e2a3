"""What both exports are made from."""

from dataclasses import dataclass
from pathlib import Path

from upath import UPath

from widedeep.errors import InputError
from widedeep.folders import write_whole
from widedeep.options import RunOptions
from widedeep.spec import Spec
from widedeep.workdir import Workdir


@dataclass(frozen=True)
class Job:
    spec: Spec
    spec_file: Path
    workdir: Workdir
    options: RunOptions

    @property
    def flags(self) -> list[str]:
        """For `widedeep step`."""
        workers = [f"--workers={self.options.workers}"] if self.options.workers > 1 else []
        return [*workers, *(f"--beam-arg={flag}" for flag in self.options.beam_args)]

    def check(self, out: Path) -> None:
        self.workdir.require_local()
        if out.exists() and out.samefile(self.spec_file):
            raise InputError(f"{out} is the spec. Name another file with --out.")


def write_export(text: str, out: Path) -> None:
    """In one step, since a scheduler may be reading it."""
    try:
        write_whole(UPath(out), text.encode())
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Name another file with --out.") from error
