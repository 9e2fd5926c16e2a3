"""The TFX pipeline of a spec."""

import os

from tfx.orchestration import metadata
from tfx.orchestration.pipeline import Pipeline

from widedeep.components import evaluator, example_gen, pusher, reporter, trainer, transform, validation
from widedeep.components.wiring import Wiring
from widedeep.data.ingest import source_fingerprint
from widedeep.options import RunOptions
from widedeep.pipeline.run_key import package_digest, run_key
from widedeep.spec import SpecSource, load_spec
from widedeep.workdir import Workdir

STEPS = [example_gen, validation, transform, trainer, evaluator, pusher, reporter]


def build(
    spec: SpecSource, workdir: str | os.PathLike[str] | None = None, options: RunOptions | None = None
) -> Pipeline:
    """A plain TFX pipeline, for any TFX runner. Build it anew for each run: it notes the state of the files."""
    spec, options = load_spec(spec), options or RunOptions()
    folder = Workdir.of(spec, workdir)
    fingerprint, served = source_fingerprint(spec), pusher.served_property(spec, folder)
    run = Wiring(spec, folder, options, package_digest(), served, fingerprint, run_key(spec, fingerprint))
    for step in STEPS:
        step.wire(run)
    return Pipeline(
        pipeline_name=spec.name,
        pipeline_root=str(folder.artifacts),
        metadata_connection_config=metadata.sqlite_metadata_connection_config(str(folder.metadata)),
        components=list(run.nodes.values()),
        enable_cache=True,
        beam_pipeline_args=options.beam_flags,
    )
