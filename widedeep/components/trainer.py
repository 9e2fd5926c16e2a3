"""Trainer: fits the model and exports it behind the transform graph."""

import hashlib

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from tfx.utils import path_utils
from upath import UPath

from widedeep.components.wiring import Served, Wiring, attach_warnings
from widedeep.data.examples import example_types
from widedeep.data.files import fingerprint
from widedeep.folders import remove_drafts, remove_file
from widedeep.model.monitoring import reference_scores, write_tensorboard
from widedeep.model.pretrained import pretrained_files
from widedeep.model.stored import describe_model, load_model
from widedeep.model.training import train
from widedeep.preprocessing.layout import Layout
from widedeep.serving_config.record import Record
from widedeep.serving_config.signatures import export
from widedeep.spec import Spec


@component
def Trainer(
    examples: InputArtifact[standard_artifacts.Examples],
    raw_examples: InputArtifact[standard_artifacts.Examples],
    transform_graph: InputArtifact[standard_artifacts.TransformGraph],
    model: OutputArtifact[standard_artifacts.Model],
    model_run: OutputArtifact[standard_artifacts.ModelRun],
    spec: Parameter[str],
    package: Parameter[str],
    served: Parameter[str] = "",
    pretrained: Parameter[str] = "",
) -> None:
    """`served` is the version to start from. `pretrained` stands for the files of vectors in the cache key."""
    settings, graph, rows = Spec.model_validate_json(spec), UPath(transform_graph.uri), UPath(examples.uri)
    layout, run_folder, start = Layout.load(graph), UPath(model_run.uri), Served.parse(served)
    previous = load_model(UPath(start.model), Record.load(UPath(start.model)).spec) if start else None
    # A retry gets new output folders, so its checkpoint is found by what the training was given.
    inputs = hashlib.sha256(repr((examples.uri, spec, package, start, pretrained)).encode()).hexdigest()[:32]
    checkpoint = run_folder.parent.parent / "checkpoints" / f"{inputs}.npz"
    trained, history = train(settings, rows, layout, transform=graph, previous=previous, checkpoint=checkpoint)
    history.reference_scores = reference_scores(trained, rows, layout)
    history.save(run_folder)
    write_tensorboard(history, run_folder)
    attach_warnings(model_run, history.warnings + history.notes)
    exported = UPath(path_utils.serving_model_dir(model.uri))
    export(settings, trained, graph, exported, example_types(UPath(raw_examples.uri)))
    describe_model(trained, graph, exported)
    remove_drafts(checkpoint)
    remove_file(checkpoint)


def wire(run: Wiring) -> None:
    run.add(
        Trainer(
            examples=run.output("Transform", "transformed_examples"),
            raw_examples=run.output("ExampleGen", "examples"),
            transform_graph=run.output("Transform", "transform_graph"),
            served=run.served if run.spec.train.warm_start else "",
            pretrained=fingerprint(pretrained_files(run.spec).values()),
            **run.settings("weight", "crosses", "model", "train"),
        )
    )
