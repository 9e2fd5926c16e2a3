import pytest
from upath import UPath

from tests.support import write_project
from widedeep.data.ingest import ingest
from widedeep.data.statistics.collecting import profile_splits
from widedeep.engine import Engine
from widedeep.spec import load_spec


@pytest.fixture(scope="session")
def profile(tmp_path_factory):
    """The spec and both profiles of these rows."""

    def profile(train, eval, features, **settings):
        folder = UPath(tmp_path_factory.mktemp("statistics"))
        settings = {"features": features, "crosses": [], "evaluate": {}} | settings
        spec = load_spec(write_project(folder, train, eval, **settings))
        ingest(spec, folder / "examples", Engine())
        profiles = profile_splits(spec, folder / "examples", Engine(), folder / "scratch")
        assert not list(folder.glob("scratch/*"))
        return spec, profiles

    return profile
