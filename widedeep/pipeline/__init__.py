"""The graph of components, and its runners."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from widedeep.pipeline.graph import assemble, build, wiring

__all__ = ["assemble", "build", "wiring"]


def __getattr__(name: str) -> Any:
    # Imported on first use: TFX takes seconds to load, and a mistake in the spec must not wait for it.
    if name in __all__:
        return getattr(importlib.import_module("widedeep.pipeline.graph"), name)
    raise AttributeError(f"module 'widedeep.pipeline' has no attribute {name!r}")
