"""Runs a spec's pipeline on this machine."""

import os
import time
from collections.abc import Sequence
from datetime import datetime

from widedeep.chatter import chatter_to
from widedeep.data.ingest import source_fingerprint
from widedeep.options import RunOptions
from widedeep.pipeline.result import Result, gather_result
from widedeep.runtime import heavy_imports
from widedeep.spec import SpecSource, load_spec
from widedeep.workdir import Workdir


def run(
    spec: SpecSource,
    workdir: str | os.PathLike[str] | None = None,
    *,
    force: bool = False,
    beam_args: Sequence[str] = (),
) -> Result:
    """Run the pipeline of a spec: a YAML file's path, a mapping or a `Spec`.

    A refusal by the gate is a `Result` with `blessed` false. A fault in the spec or the data raises `InputError`.
    """
    started = time.perf_counter()
    spec = load_spec(spec)
    source_fingerprint(spec)  # A missing file is reported before TensorFlow loads.
    folder = Workdir.of(spec, workdir)
    with folder.locked(), chatter_to(folder.log):
        with heavy_imports():
            from widedeep.pipeline.graph import build
            from widedeep.pipeline.launching import launch

        steps = launch(build(spec, folder.root, RunOptions(force, beam_args)), run_id=datetime.now().isoformat())
        return gather_result({step.name: step for step in steps}, folder, time.perf_counter() - started)
