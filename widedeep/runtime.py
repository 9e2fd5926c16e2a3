"""Loads TensorFlow and its neighbours quickly, and sets them up for this work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from widedeep.engine import CORES


@contextmanager
def heavy_imports() -> Iterator[None]:
    """Put the first import of TensorFlow or TFX under this."""
    # The imports make millions of objects that never die, which the collector would walk again and again.
    collecting = gc.isenabled()
    gc.disable()
    try:
        import tensorflow as tf

        # A step runs two halves of its batch at once. A program that has already used TensorFlow keeps its threads.
        with suppress(RuntimeError):
            tf.config.threading.set_intra_op_parallelism_threads(max(1, CORES // 2))
        yield
    finally:
        gc.freeze()
        if collecting:
            gc.enable()
