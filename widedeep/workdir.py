"""The layout of a work folder."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from filelock import FileLock, Timeout
from upath import UPath

from widedeep.errors import InputError
from widedeep.spec import Spec

MAX_LOG_BYTES = 10 << 20


@dataclass(frozen=True)
class Workdir:
    root: Path

    @classmethod
    def of(cls, spec: Spec, given: str | os.PathLike[str] | None = None) -> "Workdir":
        """The given folder, or `widedeep-work/NAME` beside the spec. Only `pipeline.build` can use a URL."""
        if url := re.fullmatch(r"(\w{2,}):/+(.+)", str(given)):  # A `Path` has lost one of the slashes.
            return cls(cast(Path, UPath("://".join(url.groups()))))
        return cls(Path(os.path.abspath(Path(given or spec.folder / "widedeep-work" / spec.name).expanduser())))

    @property
    def is_local(self) -> bool:
        return "://" not in str(self.root)

    @property
    def artifacts(self) -> Path:
        return self.root / "artifacts"

    @property
    def days(self) -> Path:
        """The days of a window that have been read."""
        return self.root / "days"

    @property
    def metadata(self) -> Path:
        return self.root / "metadata.db"

    @property
    def runs(self) -> Path:
        """What the first step of an orchestrator's run fixed for the later ones."""
        return self.root / "runs"

    @property
    def serving(self) -> Path:
        return self.root / "serving"

    @property
    def log(self) -> Path:
        return self.root / "widedeep.log"

    def require_local(self) -> None:
        if not self.is_local:
            raise InputError(
                f"The work folder must be on a disk, but got {self.root}. To push to an object store, set serve.folder."
            )

    def create(self) -> None:
        self.require_local()
        with self._writing():
            self.root.mkdir(parents=True, exist_ok=True)
            self.log.touch()

    @contextmanager
    def locked(self, wait: bool = False) -> Iterator[None]:
        """Hold the folder for one run. The system frees the lock when the process dies."""
        self.create()
        with self._writing():
            try:
                lock = FileLock(self.root / ".lock").acquire(blocking=wait)
            except Timeout:
                raise InputError(
                    f"Another run is using the work folder {self.root}. Wait for it, or name another with --workdir."
                ) from None
        with lock:
            if self.log.stat().st_size > MAX_LOG_BYTES:
                self.log.replace(f"{self.log}.1")
            yield

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(
                f"Cannot write to the work folder {self.root}: {error.strerror}. Name another with --workdir."
            ) from error
