"""Scores files with a pushed version. Workers leave a part per piece in a shared folder; the driver joins them."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
from upath import UPath

from widedeep.data.reader import Piece
from widedeep.engine import THREADS, Engine
from widedeep.errors import InputError
from widedeep.progress import Listener, listener, listening
from widedeep.runtime import heavy_imports
from widedeep.serving_config.inputs import SCORE
from widedeep.serving_config.record import Record
from widedeep.serving_config.table_files import write_tables


@dataclass(frozen=True)
class Prediction:
    """A job, checked when it is made and so before TensorFlow loads."""

    model: UPath
    pieces: Sequence[Piece]
    out: UPath
    keep: Sequence[str] = ()
    """Columns to copy beside the score, as text."""

    def __post_init__(self) -> None:
        inputs = {str(file.resolve()) for piece in self.pieces for file in piece.files}
        if str(self.out.resolve()) in inputs:
            raise InputError(f"{self.out} is one of the input files. Name another with --out.")
        names = self.schema.names
        if len(set(names)) < len(names):
            raise InputError(f"The output would have two columns {max(names, key=names.count)!r}. Drop that --keep.")

    @property
    def schema(self) -> pa.Schema:
        classes = Record.load(self.model).spec.label.classes
        scores = [f"{SCORE}_{name}" for name in classes] if classes else [SCORE]
        return pa.schema([*((name, pa.string()) for name in self.keep), *((name, pa.float32()) for name in scores)])

    def run(self, engine: Engine, scratch: UPath) -> tuple[int, list[str]]:
        """Write a row per input row, in order. Returns their number, and warnings."""
        with heavy_imports():
            from widedeep.serving_config.predict_piece import score_piece

        parts = [scratch / f"{index}.arrows" for index in range(len(self.pieces))]
        # With fewer pieces than threads, such as one gzip file, the batches of a piece fill the cores.
        threads = -(-THREADS // max(len(parts), 1))
        work = partial(score_piece, self.model, self.schema, list(self.keep), threads)
        with _showing_progress(
            scratch, {part.name: piece.size for part, piece in zip(parts, self.pieces, strict=True)}
        ):
            rows = engine.map_reduce("Predict", work, list(zip(self.pieces, parts, strict=True))) or 0
        return rows, write_tables(self.out, self.schema, _tables_in(parts))


def _tables_in(parts: Sequence[UPath]) -> Iterator[pa.Table]:
    for part in parts:
        with part.open("rb") as stream:
            yield from (pa.Table.from_batches([batch]) for batch in pa.ipc.open_stream(stream))
        part.unlink()


@contextmanager
def _showing_progress(scratch: UPath, sizes: dict[str, int]) -> Iterator[None]:
    """Finished parts tell how far the work is, on whichever runner it runs."""
    told, done, total = listener(), threading.Event(), sum(sizes.values())

    def watch() -> None:
        while not done.wait(0.5):
            with suppress(OSError):
                read = sum(sizes.get(part.name, 0) for part in scratch.iterdir())
                told.advanced(read, total, f"{read / 1e6:,.0f} of {total / 1e6:,.0f} MB")

    threading.Thread(target=watch, daemon=True).start()
    try:
        with listening(Listener()):  # An engine in this process would count the same work in pieces.
            yield
    finally:
        done.set()
