"""Trainer: fits the model and exports it behind the transform graph."""

import uuid

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from tfx.utils import path_utils
from upath import UPath

from widedeep.components.wiring import Wiring
from widedeep.model.training import train
from widedeep.preprocessing.layout import Layout
from widedeep.serving_config.record import Record
from widedeep.serving_config.signatures import export
from widedeep.spec import Spec


@component
def Trainer(
    examples: InputArtifact[standard_artifacts.Examples],
    transform_graph: InputArtifact[standard_artifacts.TransformGraph],
    model: OutputArtifact[standard_artifacts.Model],
    model_run: OutputArtifact[standard_artifacts.ModelRun],
    spec: Parameter[str],
    package: Parameter[str],
) -> None:
    settings, graph = Spec.model_validate_json(spec), UPath(transform_graph.uri)
    trained, history = train(settings, UPath(examples.uri), Layout.load(graph))
    history.save(UPath(model_run.uri))
    exported = UPath(path_utils.serving_model_dir(model.uri))
    export(settings, trained, graph, exported)
    Record(model_id=uuid.uuid4().hex, spec=settings).save(exported)


def wire(run: Wiring) -> None:
    run.add(
        Trainer(
            examples=run.output("Transform", "transformed_examples"),
            transform_graph=run.output("Transform", "transform_graph"),
            **run.settings("weight", "crosses", "model", "train"),
        )
    )
