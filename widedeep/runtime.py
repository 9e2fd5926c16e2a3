"""Loads TensorFlow and its neighbours quickly, and sets them up for this work."""

import ctypes
import gc
import importlib.util
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType
from typing import Any

from widedeep.engine import CORES

# TFX and Beam import these for a constant, a proto or a connector that we never call. Their `__init__` files pull in
# Keras 3, NLTK, IPython and the Kubernetes client, which is a third of all the time spent importing.
_MOSTLY_UNUSED = ("tensorflow_model_analysis", "tfx.components", "google.cloud.bigquery", "google.cloud.pubsub")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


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


class _Deferred(ModuleType):
    """A package whose `__init__` runs when one of its own names is first asked for. Its submodules import as usual."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") and name not in ("__all__", "__version__"):
            raise AttributeError(name)
        self.__class__ = ModuleType  # type: ignore[assignment]
        self.__loader__.exec_module(self)  # type: ignore[union-attr]
        return getattr(self, name)


def tune_own_process() -> None:
    """For the command line only: these settings would reach into a user's own program."""
    _defer_unused_packages()
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each batch's buffers go back to the system when freed, and are faulted in again page by page.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 16 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 64 << 20)


def _defer_unused_packages() -> None:
    for name in _MOSTLY_UNUSED:
        if name not in sys.modules and (found := importlib.util.find_spec(name)):
            package = sys.modules[name] = importlib.util.module_from_spec(found)
            package.__class__ = _Deferred
            parent, _, child = name.rpartition(".")
            if parent:
                setattr(sys.modules[parent], child, package)
