"""Finding the files that a location names, on a disk or in an object store, and telling when they change."""

import glob
import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import unquote

from upath import UPath

from widedeep.errors import InputError
from widedeep.folders import is_local, reaching

_VERSION_KEYS = ("ETag", "etag", "generation", "mtime", "last_modified", "created")


class Stamp(NamedTuple):
    """Changes when a file does, and is known without reading it."""

    size: int
    version: str


def find_files(location: str) -> list[UPath]:
    """The data files of a file, folder or glob, in name order."""
    with reaching(location):
        path = UPath(location)
        path.fs.invalidate_cache()
        if path.is_file():
            return [path]
        # Only the part that does not exist is a pattern, so brackets in a real folder's name are plain text.
        root = next((folder for folder in (path, *path.parents) if folder.exists()), path)
        depth = len(root.parts)
        matches = _matching(root, "/".join(path.parts[depth:])) if root != path else [root]
        kept = (match for match in matches if not any(map(_is_bookkeeping, match.parts[depth:])))
        files = {str(file): file for match in kept for file in _files_under(match, frozenset())}
    if not files:
        raise InputError(f"No data file at {location}. Give a file, folder or glob; in a spec, relative to the spec.")
    return [files[name] for name in sorted(files)]


def _matching(root: UPath, pattern: str) -> Iterable[UPath]:
    if is_local(root):
        return root.glob(pattern)
    folder = root.path.rstrip("/") + "/"  # A store's `glob` would take brackets in here for a pattern.
    return [root / name.removeprefix(folder) for name in root.fs.glob(glob.escape(folder) + pattern)]


def _files_under(path: UPath, above: frozenset[str]) -> Iterator[UPath]:
    """Follows links to folders, which `rglob` would pass over in silence, but not round in a circle."""
    if not path.is_dir():
        if path.is_file() or path.is_symlink():
            yield path
    elif (real := os.path.realpath(path.path) if is_local(path) else path.path.rstrip("/")) not in above:
        for child in path.iterdir():
            if not _is_bookkeeping(child.name):
                yield from _files_under(child, above | {real})


def _is_bookkeeping(name: str) -> bool:
    hidden = name.startswith((".", "~$")) or (name.startswith("_") and "=" not in name)
    return hidden or name.endswith((".crc", "_$folder$")) or name.lower() in ("thumbs.db", "desktop.ini")


def stamp_of(file: UPath) -> Stamp:
    """On a disk, an edit moves the change time, which no tool sets back. A store's ETag comes from its listing."""
    with reaching(file):
        if is_local(file):
            status = os.stat(file.path)
            return Stamp(status.st_size, repr((status.st_mtime_ns, status.st_ctime_ns, status.st_ino)))
        details = file.fs.info(file.path)
        return Stamp(details["size"], next((str(details[key]) for key in _VERSION_KEYS if details.get(key)), ""))


def require_unchanged(file: UPath, stamp: Stamp) -> None:
    remedy = "Let whatever writes it finish, or leave the file out, and run again."
    if not is_local(file):
        file.fs.invalidate_cache(file.path)
    try:
        now = stamp_of(file)
    except InputError:
        with reaching(file):
            if file.exists():
                raise
        raise InputError(f"{file} vanished while it was being read. {remedy}") from None
    if now != stamp:
        raise InputError(f"{file} changed while it was being read. {remedy}") from None


def fingerprint(files: Iterable[UPath]) -> str:
    """Changes when any file does, without reading it."""
    digest = hashlib.sha256()
    for file in files:
        digest.update(ascii((str(file), *stamp_of(file))).encode())
    return digest.hexdigest()


def partition_keys(file: UPath) -> dict[str, str]:
    """The columns that Hive-style `day=…` folders, directly above a file, give its rows."""
    folders: Sequence[str] = file.parts[-2::-1]
    pairs = [folder.split("=", 1) for folder in takewhile(lambda folder: "=" in folder[1:], folders)]
    return {_key_text(key): _key_text(value) for key, value in reversed(pairs)}


def _key_text(name: str) -> str:
    return "" if name == "__HIVE_DEFAULT_PARTITION__" else unquote(os.fsencode(name).decode(errors="replace"))
