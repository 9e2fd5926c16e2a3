"""Holds a work folder and its metadata store while a command runs steps in it."""

import os
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from widedeep.chatter import chatter_to
from widedeep.options import RunOptions
from widedeep.pipeline.full_disk import full_disk_explained
from widedeep.pipeline.lineage import Lineage, Step
from widedeep.pipeline.result import Result, gather_result
from widedeep.pipeline.store import open_store, store_location
from widedeep.runtime import heavy_imports
from widedeep.spec import Spec
from widedeep.workdir import Workdir

if TYPE_CHECKING:
    from widedeep.pipeline.launching import Launch


@dataclass(frozen=True)
class Workspace:
    spec: Spec
    workdir: Workdir
    lineage: Lineage

    def launch(self, run_id: str, fingerprint: str, options: RunOptions) -> tuple["Launch", list[str]]:
        """A run that is ready for its steps, and their names in order. This is what loads TensorFlow."""
        with heavy_imports():
            from widedeep.pipeline import graph
            from widedeep.pipeline.launching import Launch

        run = graph.wire(self.spec, self.workdir, options, fingerprint)
        return Launch(graph.assemble(run), run_id, self.lineage), list(run.nodes)

    def result(self, steps: Mapping[str, Step], started: float) -> Result:
        return gather_result(steps, store_location(self.spec, self.workdir), time.perf_counter() - started)


@contextmanager
def hold_workspace(spec: Spec, workdir: str | os.PathLike[str] | None, wait: bool = False) -> Iterator[Workspace]:
    """Inside the block the folder is locked, and standard output and error go to its log."""
    folder = Workdir.of(spec, workdir)
    with (
        folder.locked(wait),
        full_disk_explained(folder.root),
        chatter_to(folder.log),
        open_store(spec, folder) as store,
    ):
        yield Workspace(spec, folder, Lineage(store, spec.name, folder.artifacts))


def new_run_id() -> str:
    return f"{datetime.now().isoformat(timespec='seconds')}-{uuid.uuid4().hex[:8]}"
