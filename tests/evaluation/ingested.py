"""Real Examples from data frames, without the rest of the pipeline."""

from upath import UPath

from tests.support import write_project
from widedeep.data.ingest import ingest
from widedeep.engine import Engine
from widedeep.spec import load_spec


def ingested(folder, train, eval, **settings):
    spec = load_spec(write_project(folder, train, eval, **{"crosses": [], "evaluate": {}} | settings))
    ingest(spec, UPath(folder / "examples"), Engine())
    return spec, UPath(folder / "examples")
