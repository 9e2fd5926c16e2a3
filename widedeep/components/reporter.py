"""Reporter: the HTML report of a run."""

from widedeep.components.wiring import Wiring


def wire(run: Wiring) -> None:
    """Adds no node yet."""
