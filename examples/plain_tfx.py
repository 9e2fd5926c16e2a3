"""widedeep's components beside your own and TFX's stock ones.

python examples/plain_tfx.py SPEC WORKDIR
"""

import sys
from pathlib import Path

import widedeep  # isort: skip  (before TensorFlow, which it sets to Keras 2)

import pyarrow.dataset
from tfx.components import Pusher
from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact
from tfx.dsl.component.experimental.decorators import component
from tfx.orchestration import metadata
from tfx.orchestration.local.local_dag_runner import LocalDagRunner
from tfx.orchestration.pipeline import Pipeline
from tfx.proto.pusher_pb2 import PushDestination
from tfx.types import standard_artifacts


@component
def RowCounter(
    examples: InputArtifact[standard_artifacts.Examples], rows: OutputArtifact[standard_artifacts.Integer]
) -> None:
    """A component of your own. Each split is a folder of Parquet files, not of TFRecords."""
    rows.value = pyarrow.dataset.dataset(f"{examples.uri}/Split-train", format="parquet").count_rows()


def ours_with_your_component(spec: Path, workdir: Path) -> Pipeline:
    run = widedeep.pipeline.wiring(spec, workdir)
    run.add(RowCounter(examples=run.output("ExampleGen", "examples")))
    return widedeep.pipeline.assemble(run)


def yours_with_our_components(spec: Path, workdir: Path) -> Pipeline:
    """Ours up to the gate, then the stock Pusher."""
    run = widedeep.pipeline.wiring(spec, workdir)
    pusher = Pusher(
        model=run.output("Trainer", "model"),
        model_blessing=run.output("Evaluator", "blessing"),
        push_destination=PushDestination(filesystem={"base_directory": str(workdir / "my-models")}),
    ).with_id("MyPusher")
    return Pipeline(
        pipeline_name="my-pipeline",
        pipeline_root=str(workdir / "my-artifacts"),
        metadata_connection_config=metadata.sqlite_metadata_connection_config(str(workdir / "my-metadata.db")),
        components=[*(node for name, node in run.nodes.items() if name not in ("Pusher", "Reporter")), pusher],
        beam_pipeline_args=run.options.beam_flags,
    )


if __name__ == "__main__":
    spec_file, folder = (Path(argument).absolute() for argument in sys.argv[1:])
    LocalDagRunner().run(ours_with_your_component(spec_file, folder / "ours"))
    LocalDagRunner().run(yours_with_our_components(spec_file, folder / "yours"))
