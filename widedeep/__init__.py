"""From a click log to a checked, servable Wide & Deep model."""

import importlib
import os
from typing import Any

__version__ = "0.1.0"

# TensorFlow Transform works with Keras 2 only, and TensorFlow reads this when it is imported.
os.environ["TF_USE_LEGACY_KERAS"] = "1"

# Public names are imported on first use, so that `import widedeep` costs nothing.
_HOME_OF = {
    "InputError": "widedeep.errors",
    "Result": "widedeep.pipeline.result",
    "Spec": "widedeep.spec",
    "load": "widedeep.serving_config.loading",
    "run": "widedeep.pipeline.local",
}


def __getattr__(name: str) -> Any:
    if name == "pipeline":
        return importlib.import_module("widedeep.pipeline")
    if name in _HOME_OF:
        return getattr(importlib.import_module(_HOME_OF[name]), name)
    raise AttributeError(f"module 'widedeep' has no attribute {name!r}")
