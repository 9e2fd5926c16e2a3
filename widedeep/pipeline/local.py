"""Runs a spec's pipeline on this machine."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from typing import TYPE_CHECKING

from widedeep.chatter import chatter_to
from widedeep.data.ingest import source_fingerprint
from widedeep.options import RunOptions
from widedeep.pipeline.result import Result, gather_result
from widedeep.runtime import heavy_imports
from widedeep.spec import SpecSource, load_spec
from widedeep.workdir import Workdir

if TYPE_CHECKING:
    from widedeep.pipeline.launching import Step


def run(
    spec: SpecSource,
    workdir: str | os.PathLike[str] | None = None,
    *,
    force: bool = False,
    workers: int = 1,
    beam_args: Sequence[str] = (),
    day: date | None = None,
) -> Result:
    """Run the pipeline of a spec: a YAML file's path, a mapping or a `Spec`.

    A refusal by the gate is a `Result` with `blessed` false. A fault in the spec or the data raises `InputError`.
    """
    started = time.perf_counter()
    spec = load_spec(spec)
    with run_until(spec, workdir, None, RunOptions(force, beam_args, day, workers)) as steps:
        return gather_result(steps, Workdir.of(spec, workdir), time.perf_counter() - started)


@contextmanager
def run_until(
    spec: SpecSource, workdir: str | os.PathLike[str] | None, step_name: str | None, options: RunOptions | None = None
) -> Iterator[dict[str, "Step"]]:
    """Run the steps up to and including `step_name`, or all, and yield them by name.

    Inside the block the work folder stays locked, TensorFlow is loaded, and standard output and error go to the log.
    """
    spec = load_spec(spec)
    source_fingerprint(spec)  # A missing file is reported before TensorFlow loads.
    folder = Workdir.of(spec, workdir)
    with folder.locked(), chatter_to(folder.log):
        with heavy_imports():
            from widedeep.pipeline.graph import build
            from widedeep.pipeline.launching import launch

        steps = {}
        for step in launch(build(spec, folder.root, options), run_id=datetime.now().isoformat()):
            steps[step.name] = step
            if step.name == step_name:
                break
        yield steps
