"""Divides the converted rows of one source into train and eval."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from upath import UPath

from widedeep.data.conversion import Part
from widedeep.data.examples import LABEL, ROW, SPLIT_KEY, SPLITS, part_file, part_writer, read_numbers
from widedeep.data.hashing import combine, mix
from widedeep.data.key_counts import FEW_COPIES, find, key_counts
from widedeep.engine import Engine
from widedeep.errors import InputError
from widedeep.folders import copy_file, is_local
from widedeep.spec.data import Split


def divide(parts: Sequence[Part], split: Split, examples: UPath, engine: Engine) -> None:
    masks = _by_time(parts, split) if split.time else _by_hash(parts, split)
    jobs = [(index, part, np.packbits(mask)) for index, (part, mask) in enumerate(zip(parts, masks, strict=True))]
    engine.map_reduce("Split", partial(_divide_part, examples), jobs)


def place(file: UPath, target: UPath) -> None:
    """Give a part a second name, and copy it only where links do not work."""
    target.unlink(missing_ok=True)
    if is_local(file) and is_local(target):
        with suppress(OSError):
            os.link(file.path, target.path)
            return
    if file.fs == target.fs:
        file.fs.cp_file(file.path, target.path)  # An object store copies by itself.
    else:
        copy_file(file, target)


def _divide_part(examples: UPath, job: tuple[int, Part, np.ndarray]) -> int:
    index, part, bits = job
    is_eval = np.unpackbits(bits, count=part.rows).view(bool)
    if is_eval.all() or not is_eval.any():
        place(part.file, part_file(examples, SPLITS[int(is_eval[0])], index))
        return part.rows
    with ExitStack() as files:
        parquet = pq.ParquetFile(files.enter_context(part.file.open("rb")))
        train, eval = (
            files.enter_context(part_writer(part_file(examples, split, index), parquet.schema_arrow))
            for split in SPLITS
        )
        for group in range(parquet.num_row_groups):
            table = parquet.read_row_group(group, use_threads=False)
            chosen, is_eval = np.split(is_eval, [len(table)])
            train.write_table(table.filter(pa.array(~chosen)))
            eval.write_table(table.filter(pa.array(chosen)))
    return part.rows


def _by_hash(parts: Sequence[Part], split: Split) -> Iterator[np.ndarray]:
    """A few copies of a row stay together, lest eval hold rows that were trained on. Further ones go one by one.

    Where few distinct rows occur over and over, eval would otherwise be a handful of them that train never saw.
    """

    def copy_keys(part: Part) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        groups = read_numbers(part.file, SPLIT_KEY) if split.by else np.zeros(part.rows, np.uint64)
        rows = read_numbers(part.file, ROW)[groups == 0]  # Rows without a user are not one user.
        return groups, rows, combine(rows, read_numbers(part.file, LABEL)[groups == 0])

    counted = key_counts((copy_keys(part)[2] for part in parts), sum(part.rows for part in parts))
    common = np.concatenate([keys[counts > FEW_COPIES] for keys, counts in counted])
    seen = np.zeros(len(common), np.int64)
    for part in parts:
        groups, rows, copies = copy_keys(part)
        is_common, which = find(copies, common)
        earlier = np.zeros(len(rows), np.int64)
        earlier[is_common] = seen[which[is_common]] + _earlier_equals(which[is_common])
        np.add.at(seen, which[is_common], 1)
        groups = groups.copy()
        groups[groups == 0] = np.where(earlier < FEW_COPIES, mix(~rows), combine(copies, earlier))
        yield groups < np.uint64(int(split.eval * 2**64))


def _earlier_equals(values: np.ndarray) -> np.ndarray:
    """For each value, how many before it are the same."""
    order = np.argsort(values, kind="stable")
    counts = np.empty(len(values), np.int64)
    counts[order] = np.arange(len(values)) - np.searchsorted(values[order], values[order])
    return counts


def _by_time(parts: Sequence[Part], split: Split) -> Iterator[np.ndarray]:
    """Rows of one moment stay together, on the side that comes nearer to the share asked for."""
    total = sum(part.rows for part in parts)
    wanted = min(int(total * (1 - split.eval)), total - 1)
    moment, before, at = _key_of_rank(parts, wanted)
    if at == total:
        raise InputError(f"Every row has the same time in column {split.time!r}. Split in another way.")
    moment_is_eval = before + at == total or (before > 0 and wanted - before <= before + at - wanted)
    for part in parts:
        yield _time_keys(part) >= np.uint64(moment + (not moment_is_eval))


def _key_of_rank(parts: Sequence[Part], rank: int) -> tuple[int, int, int]:
    """The time key at a rank, and how many rows lie before it and at it. Exact, 16 bits a pass, in flat memory."""
    key = before = 0
    for shift in (48, 32, 16, 0):
        counts = np.zeros(1 << 16, np.int64)
        for part in parts:
            digits = (_time_keys(part) >> np.uint64(shift)) - np.uint64(key << 16)
            counts += np.bincount(digits[digits < 1 << 16].astype(np.int64), minlength=1 << 16)
        digit = int(np.searchsorted(np.cumsum(counts), rank - before, side="right"))
        key, before = key << 16 | digit, before + int(counts[:digit].sum())
    return key, before, int(counts[digit])


def _time_keys(part: Part) -> np.ndarray:
    """Unsigned integers in the order of the times."""
    bits = read_numbers(part.file, SPLIT_KEY).view(np.uint64)
    return np.where(bits >> np.uint64(63), ~bits, bits | np.uint64(1 << 63))
