"""Which files the spec's `data` names."""

from upath import UPath

from widedeep.data.files import find_files
from widedeep.data.reader import Piece, plan
from widedeep.errors import InputError
from widedeep.spec.data import Data


def split_pieces(data: Data, split: str) -> list[Piece]:
    """The pieces of the train or eval split, in order."""
    return plan(find_files(getattr(data, split)), data, getattr(data.skip_lines, split))


def pieces_at(location: str, data: Data) -> list[Piece]:
    """The pieces of any files, in order, read as the spec reads its own."""
    skips = {file: getattr(data.skip_lines, split) for split in ("train", "eval") for file in _if_present(data, split)}
    return [piece for file in find_files(location) for piece in plan([file], data, skips.get(file, 0))]


def _if_present(data: Data, split: str) -> list[UPath]:
    try:
        return find_files(getattr(data, split))
    except InputError:
        return []
