"""The TFX pipeline of a spec."""

import os

from tfx.orchestration.pipeline import Pipeline

from widedeep.components import evaluator, example_gen, pusher, reporter, trainer, transform, validation
from widedeep.components.wiring import Served, Wiring
from widedeep.data.sources import source_fingerprint
from widedeep.errors import InputError
from widedeep.folders import is_local
from widedeep.options import RunOptions
from widedeep.pipeline.run_key import package_digest, run_key
from widedeep.pipeline.store import connection_config
from widedeep.serving_config.opened import versions_of
from widedeep.spec import Spec, SpecSource, load_spec
from widedeep.workdir import Workdir

STEPS = [example_gen, validation, transform, trainer, evaluator, pusher, reporter]


def build(
    spec: SpecSource, workdir: str | os.PathLike[str] | None = None, options: RunOptions | None = None
) -> Pipeline:
    """A plain TFX pipeline, for any TFX runner.

    Build it anew for each run: it notes the state of the files and the served version. But a pipeline that works or
    pushes on an object store may be compiled once and submitted often, so it looks as it runs, and has no cache.
    """
    return assemble(wiring(spec, workdir, options))


def wiring(
    spec: SpecSource, workdir: str | os.PathLike[str] | None = None, options: RunOptions | None = None
) -> Wiring:
    """The nodes of `build`: to put in a pipeline of your own, or to add to and `assemble`."""
    spec, options = load_spec(spec), options or RunOptions()
    folder = Workdir.of(spec, workdir)
    if folder.is_local and spec.metadata.kind == "postgresql":
        raise InputError(
            "TFX's own runners are not safe on PostgreSQL, whose driver misquotes text with a backslash. "
            "Set metadata.kind to mysql or sqlite, or use `widedeep run` or an export."
        )
    if folder.is_local:
        folder.create()
    on_disk = folder.is_local and is_local(versions_of(spec, folder).root)
    return wire(spec, folder, options, source_fingerprint(spec, options.day) if on_disk else "")


def wire(spec: Spec, workdir: Workdir, options: RunOptions, fingerprint: str) -> Wiring:
    """Our nodes. With an empty `fingerprint`, the data and the served version are left for them to look up."""
    if fingerprint:
        served, key = pusher.served_property(spec, workdir), run_key(spec, fingerprint)
    else:
        served, key = Served.deferred(spec, workdir), ""
    run = Wiring(spec, workdir, options, package_digest(), served, fingerprint, key)
    for step in STEPS:
        step.wire(run)
    return run


def assemble(run: Wiring) -> Pipeline:
    return Pipeline(
        pipeline_name=run.spec.name,
        pipeline_root=str(run.workdir.artifacts),
        metadata_connection_config=connection_config(run.spec, run.workdir),
        components=list(run.nodes.values()),
        enable_cache=bool(run.fingerprint),
        beam_pipeline_args=run.options.beam_flags,
    )


def step_names(spec: Spec, workdir: Workdir) -> list[str]:
    """In the order in which they run. The data need not exist yet."""
    return list(wire(spec, workdir, RunOptions(), "").nodes)
