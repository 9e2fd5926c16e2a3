from types import SimpleNamespace

import pytest
from hypothesis import settings

import widedeep
from tests.support import write_project

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def pushed(tmp_path_factory):
    """One finished run, shared by every test that only reads it."""
    folder = tmp_path_factory.mktemp("pushed")
    spec = write_project(folder)
    return SimpleNamespace(
        spec=spec, folder=folder, workdir=folder / "work", result=widedeep.run(spec, folder / "work")
    )
