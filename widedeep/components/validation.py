"""StatisticsGen, SchemaGen and ExampleValidator."""

from widedeep.components.wiring import Wiring


def wire(run: Wiring) -> None:
    """Adds no node yet."""
