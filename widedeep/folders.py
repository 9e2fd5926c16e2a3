"""Copying, replacing and removing files, on a disk or on an object store."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from upath import UPath

from widedeep.errors import InputError


def is_local(path: UPath) -> bool:
    return path.protocol in ("", "file", "local")


@contextmanager
def reaching(location: object) -> Iterator[None]:
    """For a first look at a path or URL that the user gave."""
    try:
        yield
    except ImportError as error:
        raise InputError(f"Cannot read {location}: its store needs a package. {error}") from None
    except Exception as error:  # Each store's client has errors of its own.
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {location}: {cause}. Check the path and your access to it.") from None


def files_under(folder: UPath) -> list[str]:
    """The files at any depth, relative to the folder."""
    folder.fs.invalidate_cache()
    prefix = folder.path.rstrip("/") + "/"
    return sorted(name.removeprefix(prefix) for name in folder.fs.find(folder.path))


def copy_file(source: UPath, target: UPath) -> None:
    make_parent(target)
    with source.open("rb") as reading, target.open("wb") as writing:
        shutil.copyfileobj(reading, writing, 8 << 20)


def copy_folder(source: UPath, target: UPath) -> None:
    for name in files_under(source):
        copy_file(source / name, target / name)


def remove_file(file: UPath) -> None:
    """Unlike `unlink` on a store, this takes no bracket or star in the path for a pattern."""
    with suppress(FileNotFoundError):
        file.fs.rm_file(file.path)


def remove_folder(folder: UPath) -> None:
    if is_local(folder):
        with suppress(FileNotFoundError):
            shutil.rmtree(folder.path)
    else:
        for name in files_under(folder):
            remove_file(folder / name)


def remove_drafts(file: UPath) -> None:
    """Delete what killed writers of a local file left. The caller knows that no other is at work."""
    for draft in file.parent.glob(f".{file.name}.*.partial") if is_local(file) else ():
        remove_file(draft)


def make_durable(*paths: UPath) -> None:
    """Flush local files, or folders' lists of names, to the disk."""
    for path in paths:
        descriptor = os.open(path.path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(file: UPath, durable: bool = True) -> Iterator[UPath]:
    """A draft to write, which becomes `file` if the block ends well. `file` is always whole: the old or the new."""
    make_parent(file)
    draft = file.with_name(f".{file.name[:100]}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield draft
        if is_local(file):
            if durable:
                make_durable(draft)
            os.replace(draft.path, file.path)
            if durable:
                make_durable(file.parent)
        else:
            file.fs.cp_file(draft.path, file.path)
    finally:
        remove_file(draft)


def write_whole(file: UPath, content: bytes) -> None:
    """Replace a small file in one step."""
    if is_local(file):
        with replacing(file) as draft:
            draft.write_bytes(content)
    else:
        file.fs.pipe_file(file.path, content)


def make_parent(file: UPath) -> None:
    if is_local(file):  # On an object store this would create a mistyped bucket.
        file.parent.mkdir(parents=True, exist_ok=True)


@contextmanager
def local_copy(folder: UPath) -> Iterator[UPath]:
    """The folder itself, or a passing copy of a remote one: TensorFlow reads few object stores."""
    if is_local(folder):
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="widedeep-") as scratch:
        copy_folder(folder, UPath(scratch))
        yield UPath(scratch)


@contextmanager
def written_locally(folder: UPath) -> Iterator[UPath]:
    """The folder itself, or a local one whose files are then copied to it."""
    if is_local(folder):
        yield folder
        return
    with tempfile.TemporaryDirectory(prefix="widedeep-") as scratch:
        yield UPath(scratch)
        copy_folder(UPath(scratch), folder)
