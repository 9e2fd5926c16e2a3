"""The TFX pipeline of a spec."""

import hashlib
import os
import uuid
from collections.abc import Sequence
from pathlib import Path

from tfx.orchestration import metadata
from tfx.orchestration.pipeline import Pipeline

import widedeep
from widedeep.components.evaluator import Evaluator
from widedeep.components.example_gen import ExampleGen
from widedeep.components.pusher import Pusher
from widedeep.components.trainer import Trainer
from widedeep.components.transform import Transform
from widedeep.data.ingest import source_fingerprint
from widedeep.spec import SpecSource, load_spec
from widedeep.workdir import Workdir

# Naming the runner stops Beam from downloading Prism; naming an image stops TFX from building an sdist per step.
BEAM_ARGS = ["--runner=FnApiRunner", "--sdk_container_image=unused"]


def build(spec: SpecSource, workdir: str | os.PathLike[str] | None = None, beam_args: Sequence[str] = ()) -> Pipeline:
    """A plain TFX pipeline, for any TFX runner. Build it anew for each run: it notes the state of the files."""
    spec = load_spec(spec)
    folder, package = Workdir.of(spec, workdir), package_digest()
    example_gen = ExampleGen(spec=spec.to_json(), package=package, fingerprint=source_fingerprint(spec))
    examples = example_gen.outputs["examples"]
    transform = Transform(examples=examples, spec=spec.to_json("crosses"), package=package)
    graph = transform.outputs["transform_graph"]
    trainer = Trainer(
        examples=transform.outputs["transformed_examples"],
        transform_graph=graph,
        spec=spec.to_json("crosses", "model", "train"),
        package=package,
    )
    model = trainer.outputs["model"]
    evaluator = Evaluator(
        examples=examples, model=model, transform_graph=graph, spec=spec.to_json("evaluate"), package=package
    )
    pusher = Pusher(
        model=model,
        model_blessing=evaluator.outputs["blessing"],
        spec=spec.to_json(),
        destination=str(folder.serving),
        attempt=uuid.uuid4().hex,
    )
    return Pipeline(
        pipeline_name=spec.name,
        pipeline_root=str(folder.artifacts),
        metadata_connection_config=metadata.sqlite_metadata_connection_config(str(folder.metadata)),
        components=[example_gen, transform, trainer, evaluator, pusher],
        enable_cache=True,
        beam_pipeline_args=[*BEAM_ARGS, *beam_args],
    )


def package_digest() -> str:
    """The version and a hash of the code, since installs from git share a version."""
    sources = sorted(Path(widedeep.__file__).parent.rglob("*.py"))
    return f"{widedeep.__version__}+{hashlib.sha256(b''.join(map(Path.read_bytes, sources))).hexdigest()[:12]}"
