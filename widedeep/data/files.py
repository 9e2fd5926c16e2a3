"""Finding the files that a location names."""

import hashlib
import os
from collections.abc import Iterable

from upath import UPath

from widedeep.errors import InputError


def find_files(location: str) -> list[UPath]:
    """The data files of a file, folder or glob, in name order."""
    path = UPath(location)
    if path.is_file():
        return [path]
    # Only the part that does not exist is a pattern, so brackets in a real folder's name are plain text.
    root = next(folder for folder in (path, *path.parents) if folder.exists())
    matches = [root] if root == path else list(root.glob(path.relative_to(root).as_posix()))
    found = {file for match in matches for file in (match.rglob("*") if match.is_dir() else [match])}
    files = [file for file in found if file.is_file() and not _is_bookkeeping(file.parts[len(root.parts) :])]
    if not files:
        raise InputError(f"No data file at {location}. Give a file, folder or glob; in a spec, relative to the spec.")
    return sorted(files, key=str)


def _is_bookkeeping(parts: Iterable[str]) -> bool:
    return any(part.startswith((".", "_")) or part.endswith(".crc") for part in parts)


def fingerprint(files: Iterable[UPath]) -> str:
    """Changes when any file does, without reading it: an edit moves the change time, which no tool sets back."""
    digest = hashlib.sha256()
    for file in files:
        status = os.stat(file.path)
        digest.update(repr((str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)).encode())
    return digest.hexdigest()
