import time
from types import SimpleNamespace

import pytest

from tests.faults.project import Project
from tests.pipeline.support import STEPS


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    """A run that met no fault: its result, its model's scores, and how long each step took as seen from outside."""
    project, seconds = Project(tmp_path_factory.mktemp("undisturbed")), {}
    with project.start() as run:
        for count, step in enumerate(STEPS, 1):
            started = time.perf_counter()
            run.wait_for_steps(count)
            seconds[step] = time.perf_counter() - started
        return SimpleNamespace(result=run.result(), scores=project.scores(1), seconds=seconds)
