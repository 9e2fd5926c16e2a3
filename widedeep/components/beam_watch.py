"""Runs a Beam pipeline to its end. Left alone, Beam's local and Dask runners wait for ever for a worker that died."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from typing import Any

import apache_beam as beam
import psutil

from widedeep.components.beam_ports import ports_on_loopback
from widedeep.errors import InputError

DASK_PATIENCE_SECONDS = 60.0
_POLL_SECONDS = 0.2


class WorkerDied(RuntimeError):
    """A process of `--workers` ended in the middle of a step."""


def run_watched(pipeline: beam.Pipeline) -> None:
    if type(pipeline.runner).__name__ == "DaskRunner":
        _run_on_dask(pipeline)
    else:
        with ports_on_loopback(pipeline.options), _local_workers() as check:
            _wait_for(lambda: pipeline.run().wait_until_finish(), check)


def _wait_for(task: Callable[[], Any], check: Callable[[], None]) -> None:
    """The task has a thread that can be left behind, so that `check` and Ctrl-C can end the wait."""
    outcome: Future[Any] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(task())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, name="beam", daemon=True).start()
    while not wait([outcome], _POLL_SECONDS).done:
        check()
    if outcome.exception():
        check()
    outcome.result()


@contextmanager
def _local_workers() -> Iterator[Callable[[], None]]:
    """Yields a check that raises once a worker process has died. None of them outlives the block."""
    deaths, usual_hook, others = [], threading.excepthook, set(psutil.Process().children(recursive=True))

    def note_death(failure: threading.ExceptHookArgs) -> None:
        # Beam's only sign of it is an exception in the thread that waits for the process.
        if failure.thread and failure.thread.name == "run_worker":
            deaths.append(failure.exc_value)
        usual_hook(failure)

    def check() -> None:
        if deaths:
            raise WorkerDied(
                f"A worker process died ({deaths[0]}). If memory ran out, use fewer --workers. "
                "Run again; finished steps are reused."
            )

    threading.excepthook = note_death
    try:
        yield check
    finally:
        threading.excepthook = usual_hook
        for child in set(psutil.Process().children(recursive=True)) - others:
            with suppress(psutil.Error):
                if "apache_beam.runners.worker.sdk_worker_main" in " ".join(child.cmdline()):
                    child.kill()


def _run_on_dask(pipeline: beam.Pipeline) -> None:
    from apache_beam.runners.dask.dask_runner import DaskOptions

    options = pipeline.options.view_as(DaskOptions)
    if not (options.npartitions or options.partition_size):
        options.partition_size = 1  # Beam's default gives one worker 128 elements at a time.
    try:
        running = pipeline.run()
    except OSError as error:
        raise InputError(f"Cannot reach the Dask scheduler: {error}. Check --dask_client_address.") from error
    last_seen = time.monotonic()

    def check() -> None:
        nonlocal last_seen
        if running.client.nthreads():
            last_seen = time.monotonic()
        elif time.monotonic() - last_seen > DASK_PATIENCE_SECONDS:
            raise WorkerDied(f"The Dask scheduler has had no worker for {DASK_PATIENCE_SECONDS:.0f} s. Start some.")

    with running.client:
        _wait_for(running.wait_until_finish, check)
