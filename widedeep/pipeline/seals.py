"""Notes which files a step wrote, so that damage shows and `clean` deletes no others."""

from pathlib import Path

SEAL = "files"
"""The artifact's custom property that holds its seal, as JSON."""


def seal_of(folder: Path) -> dict[str, list[int]]:
    """Each file's size and time. Hidden files are left out: no step reads them, and file managers add them."""
    found = {file.relative_to(folder): file.stat() for file in files_in(folder)}
    return {
        name.as_posix(): [status.st_size, status.st_mtime_ns]
        for name, status in found.items()
        if not any(part.startswith(".") for part in name.parts)
    }


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())
