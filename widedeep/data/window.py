"""Chooses the latest days among files that have a date in their path."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from itertools import takewhile

from upath import UPath

from widedeep.errors import InputError

_DATES = re.compile(
    r"year=(\d{4})/month=(\d\d?)/day=(\d\d?)(?!\d)"
    r"|(?<!\d)((?:19|20)\d\d)[-_./](\d\d?)[-_./](\d\d?)(?!\d)"
    r"|(?<!\d)((?:19|20)\d\d)(\d\d)(\d\d)(?:\d\d){0,3}(?!\d)"
)


def day_of(file: UPath, location: str) -> date | None:
    """The first date in the part of the path below `location`: a folder's day outranks a stamp in a file's name."""
    path, location = str(file), str(UPath(location))
    shared = takewhile(lambda names: names[0] == names[1], zip(path.split("/"), location.split("/"), strict=False))
    below = min(sum(len(name) + 1 for name, _ in shared), len(path) - len(file.name))
    for match in _DATES.finditer(path):
        if match.end() > below:
            with suppress(ValueError):
                return date(*(int(number) for number in match.groups() if number))
    return None


def days_in_window(files: Sequence[UPath], location: str, days: int, end: date | None) -> dict[date, list[UPath]]:
    """The files of each of the `days` days up to `end` that has any, oldest first."""
    dated: dict[date, list[UPath]] = {}
    for file in files:
        day = day_of(file, location)
        if day is None:
            raise InputError(
                f"{file} has no date in its path, so data.window cannot place it. Name files or folders like "
                "2024-01-31, 20240131 or 2024/01/31, or narrow data.path with a glob."
            )
        dated.setdefault(day, []).append(file)
    last = end or max(dated)
    chosen = {day: dated[day] for day in sorted(dated) if 0 <= (last - day).days < days}
    if not chosen:
        raise InputError(
            f"The window is empty: {location} has no file in the {days} days up to {last}. Its files run from "
            f"{min(dated)} to {max(dated)}. Choose another --date, or raise data.window.days."
        )
    return chosen
