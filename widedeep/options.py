"""What a caller may choose for one run, beside the spec."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class RunOptions:
    force: bool = False
    """Push despite the gate, on record."""
    beam_args: Sequence[str] = ()
    day: date | None = None
    """The last day of data that the run may see."""
