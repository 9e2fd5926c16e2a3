"""Turns the spec's files into the Examples artifact."""

from contextlib import ExitStack
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np
import pyarrow.compute as pc
from upath import UPath

from widedeep.data.conversion import Converted, Job, run_job
from widedeep.data.day_store import DayStore
from widedeep.data.examples import (
    LABEL,
    SPLITS,
    WEIGHT,
    part_file,
    part_files,
    read_numbers,
    save_example_types,
    shards,
    split_folder,
)
from widedeep.data.labels import class_problem, require_one_negative
from widedeep.data.sources import FileGroup, sources_of
from widedeep.data.splits import divide, place
from widedeep.engine import Engine, merge_all
from widedeep.errors import InputError, listed
from widedeep.folders import remove_folder
from widedeep.spec import Spec


@dataclass(frozen=True)
class Ingested:
    rows: dict[str, int]
    """By split."""
    last_day: date | None
    entries: list[str]
    """The day store's entries that hold these rows."""
    days_read: int
    """How many of them were not there before."""


def ingest(
    spec: Spec, examples: UPath, engine: Engine, day: date | None = None, store: DayStore | None = None
) -> Ingested:
    """Write both splits. With a store, the days of a window that it holds are not read again."""
    sources = sources_of(spec.data, day)
    store = store if spec.data.window else None
    keys = [store.key(spec, source.day, source.files) if store and source.day else "" for source in sources]
    stored = [store.load(key) if store else None for key in keys]
    folders = [
        found[0] if found else store.new_entry(key) if store else examples / f".source-{index}"
        for index, (key, found) in enumerate(zip(keys, stored, strict=True))
    ]
    unread = {folder: source for folder, source, found in zip(folders, sources, stored, strict=True) if not found}
    with ExitStack() as scratch:
        for folder in unread:
            folder.mkdir(parents=True, exist_ok=True)
            scratch.callback(remove_folder, folder)
        converted = {found[0]: found[1] for found in stored if found} | _convert(spec, unread, engine)
        if store:
            scratch.pop_all()
            for folder in unread:
                store.seal(folder, converted[folder])
        _distribute(spec, sources, [converted[folder] for folder in folders], examples, engine)
    rows = {split: _checked_rows(spec, examples, split) for split in SPLITS}
    entries = [folder.name for folder in folders] if store else []
    return Ingested(rows, sources[-1].day, entries, len(unread) if spec.data.window else 0)


def _convert(spec: Spec, sources: dict[UPath, FileGroup], engine: Engine) -> dict[UPath, Converted]:
    """Convert each source into its folder."""
    jobs = [
        Job(piece, folder, index, keep_text=bool(spec.data.path) or source.split == "eval")
        for folder, source in sources.items()
        for index, piece in enumerate(source.pieces(spec.data))
    ]
    made = engine.map_reduce("Read", partial(run_job, spec), jobs) if jobs else {}
    return {folder: made.get(folder.name, Converted()) for folder in sources}


def _distribute(
    spec: Spec, sources: list[FileGroup], converted: list[Converted], examples: UPath, engine: Engine
) -> None:
    whole = merge_all(converted)
    require_one_negative(whole.negatives, spec.label)
    save_example_types(examples, whole.example_types)
    for split in SPLITS:
        split_folder(examples, split).mkdir(parents=True, exist_ok=True)
    parts = [(source.split, part) for source, made in zip(sources, converted, strict=True) for part in made.parts]
    if not parts:
        raise InputError(f"The files at {spec.data.path or spec.data.train} have no rows.")
    if spec.data.row_split:
        divide([part for _, part in parts], spec.data.row_split, examples, engine)
    else:
        for index, (side, part) in enumerate(parts):
            place(part.file, part_file(examples, str(side), index))


def _checked_rows(spec: Spec, examples: UPath, split: str) -> int:
    """The split's number of rows, once it is sure that a model can be trained or judged on them."""
    classes, weight = len(spec.label.classes or "01"), spec.weight and spec.weight.column
    rows, weights = np.zeros(classes, np.int64), np.zeros(classes)
    for file in part_files(examples, split):
        labels = read_numbers(file, LABEL)
        rows += np.bincount(labels, minlength=classes)
        weights += np.bincount(labels, read_numbers(file, WEIGHT) if weight else None, minlength=classes)
    setting = "data.split" if spec.data.row_split else "data.window" if spec.data.window else f"data.{split}"
    if not rows.any():
        raise InputError(f"The {split} split has no rows. Give more data, or check {setting}.")
    if problem := class_problem(split, rows, spec.label):
        seen = pc.unique(shards(examples, split)[0].read_text([spec.label.column])[spec.label.column])
        raise InputError(
            f"{problem}: column {spec.label.column!r} holds {listed(seen.to_pylist())}. "
            f"Give rows of every class, or check label and {setting}."
        )
    if class_problem(split, weights, spec.label):
        raise InputError(f"In the {split} split, a whole class has weight 0. Check column {weight!r}.")
    return int(rows.sum())
