"""How a model treats each column of its `ids` input."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Field:
    name: str
    size: int
    """Its ids run from 0 to `size - 1`."""
    wide: bool = True
    """Whether each id has a weight in the wide tower."""
    dim: int = 0
    """The width of its embedding in the deep tower; 0 for none."""
