"""Runs a spec's pipeline on this machine."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date

from widedeep.data.sources import source_fingerprint
from widedeep.options import RunOptions
from widedeep.pipeline.lineage import Step
from widedeep.pipeline.reruns import pushed_run
from widedeep.pipeline.result import Result
from widedeep.pipeline.run_key import run_key
from widedeep.pipeline.workspace import hold_workspace, new_run_id
from widedeep.spec import SpecSource, load_spec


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
    spec, options = load_spec(spec), RunOptions(force, beam_args, day, workers)
    fingerprint = source_fingerprint(spec, options.day)
    key = run_key(spec, fingerprint)
    with hold_workspace(spec, workdir) as held:
        earlier = pushed_run(held, key, force)
        if earlier and earlier.finished:
            return earlier.result(held, started)
        launch, names = held.launch(earlier.run_id if earlier else new_run_id(), fingerprint, options)
        done = earlier.reused_steps() if earlier else {}
        return held.result({name: done.get(name) or launch.step(name) for name in names}, started)


@contextmanager
def run_until(
    spec: SpecSource, workdir: str | os.PathLike[str] | None, step_name: str, options: RunOptions | None = None
) -> Iterator[dict[str, Step]]:
    """Run the steps up to and including `step_name`, and yield them by name.

    Inside the block the work folder stays locked, TensorFlow is loaded, and standard output and error go to the log.
    """
    spec, options = load_spec(spec), options or RunOptions()
    fingerprint = source_fingerprint(spec, options.day)
    with hold_workspace(spec, workdir) as held:
        launch, names = held.launch(new_run_id(), fingerprint, options)
        yield {name: launch.step(name) for name in names[: names.index(step_name) + 1]}
