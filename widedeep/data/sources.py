"""Which files the spec's `data` names."""

from dataclasses import dataclass
from datetime import date
from itertools import groupby

from upath import UPath

from widedeep.data.files import find_files, fingerprint
from widedeep.data.reader import Piece, plan
from widedeep.data.window import days_in_window
from widedeep.errors import InputError
from widedeep.spec import Spec
from widedeep.spec.data import Data


@dataclass(frozen=True)
class FileGroup:
    """Files that are read together."""

    files: list[UPath]
    split: str | None
    """None where `data.split` divides their rows."""
    day: date | None = None

    def pieces(self, data: Data) -> list[Piece]:
        return plan(self.files, data, getattr(data.skip_lines, self.split or "train"))


def sources_of(data: Data, day: date | None = None) -> list[FileGroup]:
    """The spec's files, in order. A window ends at `day`, or else at the latest day present."""
    if not data.path:
        return [FileGroup(find_files(getattr(data, split)), split) for split in ("train", "eval")]
    if not data.window:
        return [FileGroup(find_files(data.path), None)]
    days = days_in_window(find_files(data.path), data.path, data.window.days, day)
    if data.split:
        return [FileGroup(files, None, day) for day, files in days.items()]
    if len(days) <= data.window.eval_days:
        raise InputError(
            f"The window leaves no day to train on: in it {data.path} has files only for {', '.join(map(str, days))}, "
            "which is eval. Choose a later --date, raise data.window.days, or divide the rows with data.split."
        )
    first_eval = list(days)[-data.window.eval_days]
    return [FileGroup(files, "train" if day < first_eval else "eval", day) for day, files in days.items()]


def source_fingerprint(spec: Spec, day: date | None = None) -> str:
    """Changes when any file that the run reads does."""
    return fingerprint(file for source in sources_of(spec.data, day) for file in source.files)


def pieces_at(location: str, data: Data, label: str | None = None) -> list[Piece]:
    """The pieces of any files, in order, read as the spec reads its own. Files without a header may lack `label`."""
    files, skip = find_files(location), data.skip_lines
    if skip.train == skip.eval:
        return plan(files, data, skip.train, label)
    skips = {file: getattr(skip, split) for split in ("train", "eval") for file in _if_present(getattr(data, split))}
    runs = groupby(files, lambda file: skips.get(file, 0))
    return [piece for lines, run in runs for piece in plan(list(run), data, lines, label)]


def _if_present(location: str) -> list[UPath]:
    try:
        return find_files(location)
    except InputError:
        return []
