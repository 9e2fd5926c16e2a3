"""Runs a data step as a Beam pipeline, on whichever runner the TFX pipeline names."""

import gc
import pickle
import uuid
from collections.abc import Callable, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import DirectOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from upath import UPath

from widedeep.components.beam_watch import run_watched
from widedeep.engine import CORES, THREADS, Engine, Piece, Summary, merge, merge_all
from widedeep.errors import InputError
from widedeep.folders import remove_folder, replacing

# Some runners bring every element's summary to one worker, so their number must not grow with the data.
MAX_ELEMENTS = 256
_SUMMARY = "summary"


class BeamEngine(Engine):
    """Beam's elements are groups of pieces. Only the merged summary comes back, through a file in `scratch`."""

    def __init__(self, pipeline: beam.Pipeline, scratch: UPath) -> None:
        self._options, self._scratch = pipeline.options, scratch
        self._local_workers = 0
        if isinstance(pipeline.runner, FnApiRunner):
            self._local_workers = self._options.view_as(DirectOptions).direct_num_workers or CORES
        super().__init__(min(THREADS, max(1, CORES // max(1, self._local_workers))))

    def map_reduce(self, name: str, work: Callable[[Piece], Summary], pieces: Sequence[Piece]) -> Summary:
        if not pieces:
            return super().map_reduce(name, work, pieces)
        outcome = self._scratch / f".{name}-{uuid.uuid4().hex}"
        count = min(len(pieces), self._local_workers or MAX_ELEMENTS)
        threads = self._threads if self._local_workers else None
        pipeline = beam.Pipeline(options=self._options)
        summaries = (
            pipeline
            | beam.Create([pickle.dumps(pieces[first::count]) for first in range(count)], reshuffle=count > 1)
            | name >> beam.Map(_work_on, name, pickle.dumps(work), threads, str(outcome))
        )
        if count > 1:  # Beam holds several copies of what it combines.
            summaries |= beam.CombineGlobally(_Merge()).without_defaults()
        _ = summaries | beam.Map(_store, str(outcome), _SUMMARY)
        try:
            if self._local_workers == 1:  # This thread does the work, so progress and Ctrl-C reach it.
                pipeline.run().wait_until_finish()
            else:
                run_watched(pipeline)
            return _load(outcome / _SUMMARY)
        except Exception as failure:
            if isinstance(failure.__context__, KeyboardInterrupt):  # Beam wraps it in a RuntimeError.
                raise KeyboardInterrupt from None
            # Runners wrap a worker's exception or reduce it to text, so the user's error comes by file too.
            for file in outcome.glob("error-*"):
                raise _load(file) from None
            raise
        finally:
            remove_folder(outcome)


def _work_on(pieces: bytes, name: str, work: bytes, threads: int | None, outcome: str) -> Any:
    function = pickle.loads(work)
    gc.freeze()  # That may have imported TensorFlow, whose objects pyarrow would have the collector walk.
    try:
        return Engine(threads or THREADS).map_reduce(name, function, pickle.loads(pieces))
    except InputError as error:
        _store(error, outcome, f"error-{uuid.uuid4().hex}")
        raise


def _store(result: Any, outcome: str, name: str) -> None:
    with replacing(UPath(outcome, name), durable=False) as draft, draft.open("wb") as stream:
        pickle.dump(result, stream, pickle.HIGHEST_PROTOCOL)


def _load(file: UPath) -> Any:
    with file.open("rb") as stream:
        return pickle.load(stream)


class _Merge(beam.CombineFn):
    def create_accumulator(self) -> None:
        return None

    def add_input(self, accumulator: Any, summary: Any) -> Any:
        return merge(accumulator, summary)

    def merge_accumulators(self, accumulators: Any) -> Any:
        return merge_all(accumulators)

    def extract_output(self, accumulator: Any) -> Any:
        return accumulator
