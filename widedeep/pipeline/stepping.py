"""Runs one step of one run, as a task of an orchestrator."""

import hashlib
import os
import time
from collections.abc import Collection
from dataclasses import replace
from datetime import date

from pydantic import BaseModel
from upath import UPath

from widedeep.data.sources import source_fingerprint
from widedeep.errors import InputError, did_you_mean
from widedeep.folders import write_whole
from widedeep.options import RunOptions
from widedeep.pipeline.lineage import Step
from widedeep.pipeline.reruns import FIRST_STEP, LAST_STEP, pushed_run
from widedeep.pipeline.result import Result
from widedeep.pipeline.run_key import run_key
from widedeep.pipeline.workspace import Workspace, hold_workspace, new_run_id
from widedeep.spec import Spec

VERDICT = "Verdict"
"""Follows the components and only reads the result. It can fail for a refused model without costing the report."""

_START_AGAIN = f"Run the steps in order from {FIRST_STEP}, with the same --run-id."


class _Attempt(BaseModel):
    """What the first step fixed, so that the later ones belong together even if files arrive meanwhile."""

    tfx_run_id: str
    fingerprint: str
    key: str
    day: date | None
    repeats_a_push: bool


def run_step(
    spec: Spec, workdir: str | os.PathLike[str] | None, name: str, run_id: str, options: RunOptions
) -> Result | None:
    """Run the step, unless this run has already. Once all have run, returns the result."""
    started = time.perf_counter()
    with hold_workspace(spec, workdir, wait=True) as held:
        file = UPath(held.workdir.runs, f"{hashlib.sha256(run_id.encode(errors='replace')).hexdigest()[:32]}.json")
        attempt = _Attempt.model_validate_json(file.read_bytes()) if file.exists() else None
        if name == FIRST_STEP:
            attempt = _begin(held, attempt, options)
            write_whole(file, attempt.model_dump_json().encode())
        elif attempt is None:
            raise InputError(f"The run {run_id!r} has not begun in {held.workdir.root}. {_START_AGAIN}")
        done = held.lineage.steps(attempt.tfx_run_id)
        if LAST_STEP in done:
            _check_known(name, done)
        elif name not in done:
            done[name] = _launch(held, attempt, name, done, options)
        if LAST_STEP not in done:
            return None
        earlier = pushed_run(held, attempt.key, force=False) if attempt.repeats_a_push else None
        return earlier.result(held, started) if earlier else held.result(done, started - _seconds(done))


def _begin(held: Workspace, last: _Attempt | None, options: RunOptions) -> _Attempt:
    """A retry goes on with the last attempt. One that ended, or whose inputs have changed, is followed by a new one."""
    fingerprint = source_fingerprint(held.spec, options.day)
    key = run_key(held.spec, fingerprint)
    earlier = pushed_run(held, key, options.force)
    if last and last.key == key and not earlier:
        done = held.lineage.steps(last.tfx_run_id)
        if "Pusher" not in done and all(step.is_intact() for step in done.values()):
            return last
    return _Attempt(
        tfx_run_id=earlier.run_id if earlier else new_run_id(),
        fingerprint=fingerprint,
        key=key,
        day=options.day,
        repeats_a_push=earlier is not None,
    )


def _launch(held: Workspace, attempt: _Attempt, name: str, done: dict[str, Step], options: RunOptions) -> Step:
    if run_key(held.spec, attempt.fingerprint) != attempt.key:
        raise InputError(f"The spec or widedeep has changed since this run began. {_START_AGAIN}")
    launch, names = held.launch(attempt.tfx_run_id, attempt.fingerprint, replace(options, day=attempt.day))
    _check_known(name, names)
    for before in names[: [*names, VERDICT].index(name)]:
        if before not in done:
            raise InputError(f"{name} comes after {before}, which has not finished in this run. Run that step first.")
        if not done[before].is_intact():
            raise InputError(f"Files that {before} wrote have been changed or deleted. {_START_AGAIN}")
    return launch.step(name)


def _check_known(name: str, names: Collection[str]) -> None:
    if name not in (known := [*names, VERDICT]):
        raise InputError(f"There is no step {name!r}. {did_you_mean(name, known)}")


def _seconds(steps: dict[str, Step]) -> float:
    return sum(step.seconds for step in steps.values())
