"""Locks on a disk or an object store, which a killed holder does not keep."""

import shutil
import tempfile
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock, Timeout
from upath import UPath

from widedeep.folders import is_local, make_parent, remove_file, remove_folder, write_whole

LEASE_SECONDS = 20.0


@contextmanager
def locked(file: UPath) -> Iterator[None]:
    """Wait for the lock and hold it."""
    make_parent(file)
    with FileLock(file.path) if is_local(file) else _leased(file):
        yield


@contextmanager
def _leased(file: UPath) -> Iterator[None]:
    """An object store has no locks, but it can create an object only if none exists. The holder keeps changing it."""
    _take_lease(file)
    done = threading.Event()

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 5):
            with suppress(OSError):
                write_whole(file, uuid.uuid4().bytes)

    renewing = threading.Thread(target=renew, daemon=True)
    renewing.start()
    try:
        yield
    finally:
        done.set()
        renewing.join()
        remove_file(file)


def _take_lease(file: UPath) -> None:
    seen, since = b"", time.monotonic()
    while True:
        with suppress(FileExistsError):
            file.fs.pipe_file(file.path, uuid.uuid4().bytes, mode="create")
            return
        with suppress(FileNotFoundError):
            if (content := file.fs.cat_file(file.path)) != seen:
                seen, since = content, time.monotonic()
            elif time.monotonic() - since > LEASE_SECONDS:
                file.fs.rm_file(file.path)
        time.sleep(LEASE_SECONDS / 100)


@contextmanager
def scratch_folder(parent: UPath) -> Iterator[UPath]:
    """A local folder for the block. Those that killed processes left in `parent` are deleted."""
    parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{parent.path}/.lock"):
        for old in parent.glob("scratch-*"):
            with suppress(Timeout), FileLock(f"{old.path}/.lock", timeout=0):
                remove_folder(old)
        scratch = UPath(tempfile.mkdtemp(prefix="scratch-", dir=parent.path))
        held = FileLock(f"{scratch.path}/.lock").acquire()
    with held:
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch.path, ignore_errors=True)  # After Ctrl-C a thread may still be writing.
