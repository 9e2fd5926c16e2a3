"""The layout of a work folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from widedeep.errors import InputError
from widedeep.spec import Spec


@dataclass(frozen=True)
class Workdir:
    root: Path

    @classmethod
    def of(cls, spec: Spec, given: str | os.PathLike[str] | None = None) -> "Workdir":
        """The given folder, or `widedeep-work/NAME` beside the spec."""
        return cls(Path(given or spec.folder / "widedeep-work" / spec.name).expanduser().absolute())

    @property
    def artifacts(self) -> Path:
        return self.root / "artifacts"

    @property
    def metadata(self) -> Path:
        return self.root / "metadata.db"

    @property
    def serving(self) -> Path:
        return self.root / "serving"

    @property
    def log(self) -> Path:
        return self.root / "widedeep.log"

    def create(self) -> None:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            self.log.touch()
        except OSError as error:
            raise InputError(
                f"Cannot write to the work folder {self.root}: {error.strerror}. Name another with --workdir."
            ) from error

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder for one run. The system frees the lock when the process dies."""
        self.create()
        try:
            lock = FileLock(self.root / ".lock").acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Another run is using the work folder {self.root}. Wait for it, or name another with --workdir."
            ) from None
        with lock:
            yield
