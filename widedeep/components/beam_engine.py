"""Runs a data step as a Beam pipeline, on whichever runner the TFX pipeline names."""

import pickle
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import apache_beam as beam
from upath import UPath

from widedeep.engine import THREADS, Engine, Piece, Summary, merge, merge_all
from widedeep.errors import InputError

PIECES_PER_ELEMENT = 8 * THREADS


class BeamEngine(Engine):
    """Beam's elements are small groups of pieces. Only the merged summary comes back, through a file in `scratch`."""

    def __init__(self, pipeline: beam.Pipeline, scratch: UPath) -> None:
        self._options, self._scratch = pipeline.options, scratch

    def map_reduce(self, name: str, work: Callable[[Piece], Summary], pieces: Sequence[Piece]) -> Summary:
        outcome = self._scratch / f".{name}-{uuid.uuid4().hex}"
        groups = [
            pickle.dumps(pieces[at : at + PIECES_PER_ELEMENT]) for at in range(0, len(pieces), PIECES_PER_ELEMENT)
        ]
        try:
            with beam.Pipeline(options=self._options) as pipeline:
                _ = (
                    pipeline
                    | beam.Create(groups)
                    | name >> beam.Map(_work_on, name, pickle.dumps(work), str(outcome))
                    | beam.CombineGlobally(_Merge()).without_defaults()
                    | beam.Map(_store, str(outcome))
                )
        except Exception:
            # Runners wrap a worker's exception or reduce it to text, so the user's error comes by file too.
            if not outcome.exists():
                raise
        result = pickle.loads(outcome.read_bytes())
        outcome.unlink()
        if isinstance(result, InputError):
            raise result
        return result


def _work_on(pieces: bytes, name: str, work: bytes, outcome: str) -> Any:
    try:
        return Engine().map_reduce(name, pickle.loads(work), pickle.loads(pieces))
    except InputError as error:
        _store(error, outcome)
        raise


def _store(result: Any, outcome: str) -> None:
    UPath(outcome).write_bytes(pickle.dumps(result))


class _Merge(beam.CombineFn):
    def create_accumulator(self) -> None:
        return None

    def add_input(self, accumulator: Any, summary: Any) -> Any:
        return merge(accumulator, summary)

    def merge_accumulators(self, accumulators: Any) -> Any:
        return merge_all(accumulators)

    def extract_output(self, accumulator: Any) -> Any:
        return accumulator
