"""Where a draft says that the rows are."""

import os
import re
from pathlib import Path

from upath import UPath

from widedeep.data.files import find_files
from widedeep.data.window import day_of
from widedeep.errors import InputError

_EVAL_NAMES = ("eval", "valid", "validation", "val", "test")


def given_splits(location: str) -> tuple[str, str] | None:
    """The train and eval files or folders, where a folder has them under such names."""
    folder = UPath(location)
    named: dict[str, list[str]] = {}
    for child in folder.iterdir() if folder.is_dir() else []:
        named.setdefault(child.name.lower().split(".")[0], []).append(str(child))
    for name in _EVAL_NAMES:
        if len(pair := named.get("train", []) + named.get(name, [])) == 2 and {"train", name} <= named.keys():
            return pair[0], pair[1]
    return None


def apart_from(out: Path, location: str) -> str:
    """`location`, narrowed if the spec will lie in it, so that the spec and its work folder are not read as data."""
    if "://" in location or not Path(os.path.abspath(out)).is_relative_to(os.path.abspath(location)):
        return location
    if not Path(location).is_dir():
        raise InputError(f"{out} is the data itself. Name another file with --out.")
    found = (Path(os.path.relpath(str(file), location)) for file in find_files(location))
    specs = (".yaml", ".yml", out.suffix)
    files = [file for file in found if file.suffix not in specs and "widedeep-work" not in file.parts]
    patterns = {"*/" * (len(file.parts) - 1) + f"*{file.suffix}" for file in files}
    if len(patterns) != 1 or not files[0].suffix:
        raise InputError(f"{out} would lie among the data files and be read as one. Name a file outside {location}.")
    return os.path.join(location, *patterns)


def days_of(files: list[UPath], location: str) -> list[int]:
    """The files' days, rising and as ordinals, if every file has one."""
    days = {day_of(file, location) for file in files}
    return [] if None in days else sorted(day.toordinal() for day in days if day)


def seen_from(out: Path, location: str) -> str:
    """`location` as the spec at `out` must write it: relative, unless the two have only the root in common."""
    if "://" in location:
        return location
    target, folder = os.path.abspath(location), os.path.dirname(os.path.abspath(out))
    if os.path.commonpath([target, folder]) == os.sep:
        return target
    relative = os.path.relpath(target, folder)
    return f"./{relative}" if relative.startswith("~") else relative


def model_name(location: str) -> str:
    """After the last part of the location that is no pattern."""
    parts = UPath(location if "://" in location else os.path.abspath(location)).parts
    plain = [part for part in parts if "*" not in part][-1].split(".")[0]
    return re.sub(r"[^A-Za-z0-9_-]+", "_", plain).strip("_-")[:63] or "model"
