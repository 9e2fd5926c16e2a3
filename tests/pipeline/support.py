"""What the tests of runs share."""

import socket
import time
from pathlib import Path

import yaml

STEPS = [
    "ExampleGen",
    "StatisticsGen",
    "SchemaGen",
    "ExampleValidator",
    "Transform",
    "Trainer",
    "Evaluator",
    "Pusher",
    "Reporter",
]
# The validator looks for drift from the served version, so it runs again after a push.
BEFORE_TRAINING = [name for name in STEPS[:5] if name != "ExampleValidator"]


def edit(spec, **sections):
    """Replace sections of a spec, and leave its data files alone."""
    spec.write_text(yaml.safe_dump(yaml.safe_load(spec.read_text()) | sections, sort_keys=False))
    return spec


def version_folders(workdir):
    return sorted(int(folder.name) for folder in Path(workdir, "serving/clicks").glob("*"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        return taken.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
