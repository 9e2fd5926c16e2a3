"""Runs the peers of `baselines/peers.py`, which need an environment of their own."""

import subprocess
from pathlib import Path

from benchmarks.measuring import HERE, WORK, Measured, measure

ENVIRONMENT = WORK / "peers"


def run_peer(name: str, log: Path) -> Measured:
    python, ready = ENVIRONMENT / "bin/python", ENVIRONMENT / ".installed"
    if not ready.exists():
        subprocess.run(["python3", "-m", "venv", ENVIRONMENT], check=True)
        for packages in (["torch==2.13.0"], ["deepctr-torch", "lightgbm", "pandas", "scikit-learn"]):
            subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
        ready.touch()
    return measure(python, HERE / "baselines/peers.py", name, log)
