"""What the benchmarks share: the generated log, and timing a whole process."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
WORK = HERE / "work"


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_mb: float
    output: Any
    """The last line that it printed, read as JSON."""


def click_log(rows: int, seed: int = 0) -> Path:
    """A folder with the generated log, made once, and `clicks.yaml`."""
    folder = WORK / f"clicks-{rows}-{seed}"
    if not (folder / "truth.csv").exists():
        maker = HERE / "baselines/make_clicklog.py"
        subprocess.run([sys.executable, maker, folder, f"--rows={rows}", f"--seed={seed}"], check=True)
    shutil.copy(HERE / "clicks.yaml", folder)
    return folder


def measure(*command: object) -> Measured:
    """Run a command to its end, imports and all."""
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, stderr=errors, text=True)
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            errors.seek(0)
            sys.exit(f"{command} failed:\n{errors.read().decode()[-3000:]}\n{printed[-1000:]}")
    peak_mb = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Measured(seconds, peak_mb, json.loads(printed.splitlines()[-1]) if printed.strip() else None)


def widedeep(*arguments: object) -> Measured:
    return measure(sys.executable, "-m", "widedeep", *arguments)


def cold_run(spec: Path) -> Measured:
    """`widedeep run` in an empty work folder."""
    with tempfile.TemporaryDirectory(dir=WORK) as workdir:
        return widedeep("run", spec, "--workdir", workdir, "--json")
