"""What a caller may choose for one run, beside the spec."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from widedeep.errors import InputError

MAX_WORKERS = 256

# Naming the runner stops Beam from downloading Prism; naming an image stops TFX from building an sdist per step.
BEAM_DEFAULTS = ["--runner=FnApiRunner", "--sdk_container_image=unused"]
# Beam knows this runner by its full path only.
_DASK_RUNNER = "apache_beam.runners.dask.dask_runner.DaskRunner"


@dataclass(frozen=True)
class RunOptions:
    force: bool = False
    """Push despite the gate, on record."""
    beam_args: Sequence[str] = ()
    day: date | None = None
    """The last day of data that the run may see."""
    workers: int = 1
    """Processes for the data steps."""

    def __post_init__(self) -> None:
        if not 1 <= self.workers <= MAX_WORKERS:
            raise InputError(f"--workers takes 1 to {MAX_WORKERS}, but got {self.workers}. For more, use a cluster.")

    @property
    def beam_flags(self) -> list[str]:
        """All that Beam is given. Of a flag that is named twice, the last counts."""
        processes = [f"--direct_num_workers={self.workers}", "--direct_running_mode=multi_processing"]
        given = [re.sub(r"^(--runner=)?DaskRunner$", rf"\g<1>{_DASK_RUNNER}", flag) for flag in self.beam_args]
        return [*BEAM_DEFAULTS, *(processes if self.workers > 1 else []), *given]
