"""The graph of components, and its runners."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from widedeep.pipeline.graph import build

__all__ = ["build"]


def __getattr__(name: str) -> Any:
    # Imported on first use: TFX takes seconds to load, and a mistake in the spec must not wait for it.
    if name == "build":
        from widedeep.pipeline.graph import build

        return build
    raise AttributeError(f"module 'widedeep.pipeline' has no attribute {name!r}")
