"""Reporter: the HTML report of a run, whether its model was pushed or refused."""

import json

from tfx.dsl.component.experimental.annotations import InputArtifact, OutputArtifact, Parameter
from tfx.dsl.component.experimental.decorators import component
from tfx.types import standard_artifacts
from tfx.types.experimental import simple_artifacts
from tfx.utils import path_utils
from upath import UPath

from widedeep.components.wiring import KEEP, Wiring
from widedeep.data.examples import SPLITS, shards
from widedeep.data.statistics.drift import Drift
from widedeep.data.statistics.figures import Statistics
from widedeep.evaluation.importance import QUICK, permutation_importance
from widedeep.evaluation.summary import Summary
from widedeep.evaluation.wide_weights import strongest_weights
from widedeep.model.history import History
from widedeep.model.stored import load_model
from widedeep.report.data import column_facts
from widedeep.report.facts import Facts, spec_text
from widedeep.report.rendering import PAGE, render
from widedeep.serving_config.opened import versions_of
from widedeep.serving_config.scorer import Scorer
from widedeep.serving_config.versions import Versions
from widedeep.spec import Spec

WEIGHTS_SHOWN = 25


@component
def Reporter(
    examples: InputArtifact[standard_artifacts.Examples],
    statistics: InputArtifact[standard_artifacts.ExampleStatistics],
    anomalies: InputArtifact[standard_artifacts.ExampleAnomalies],
    transform_graph: InputArtifact[standard_artifacts.TransformGraph],
    model: InputArtifact[standard_artifacts.Model],
    model_run: InputArtifact[standard_artifacts.ModelRun],
    evaluation: InputArtifact[standard_artifacts.ModelEvaluation],
    pushed_model: InputArtifact[standard_artifacts.PushedModel],
    report: OutputArtifact[simple_artifacts.File],
    spec: Parameter[str],
    destination: Parameter[str],
) -> None:
    settings, exported = Spec.model_validate_json(spec), UPath(path_utils.serving_model_dir(model.uri))
    scorer = Scorer(exported, as_shown=True)
    stored = load_model(exported, scorer.spec)
    facts = Facts(
        name=settings.name,
        spec=spec_text(settings),
        rows={split: examples.get_int_custom_property(f"{split}_rows") for split in SPLITS},
        version=pushed_model.get_string_custom_property("pushed_version") or None,
        warnings=[
            warning
            for artifact in (pushed_model, evaluation, anomalies, model, model_run, transform_graph, examples)
            for warning in json.loads(artifact.get_string_custom_property("warnings") or "[]")
        ],
        summary=Summary.load(UPath(evaluation.uri)),
        history=History.load(UPath(model_run.uri)),
        importances=permutation_importance(settings, scorer, shards(UPath(examples.uri), "eval"), QUICK),
        weights=strongest_weights(stored, WEIGHTS_SHOWN),
        tables=stored.layout.tables,
        columns=column_facts(Statistics.load(UPath(statistics.uri) / KEEP)),
        drift=Drift.load(UPath(anomalies.uri)),
    )
    folder = UPath(report.uri)
    (folder / PAGE).write_bytes(render(facts, Versions(UPath(destination), settings.name).history()))
    facts.save(folder)


def wire(run: Wiring) -> None:
    run.add(
        Reporter(
            examples=run.output("ExampleGen", "examples"),
            statistics=run.output("StatisticsGen", "statistics"),
            anomalies=run.output("ExampleValidator", "anomalies"),
            transform_graph=run.output("Transform", "transform_graph"),
            model=run.output("Trainer", "model"),
            model_run=run.output("Trainer", "model_run"),
            evaluation=run.output("Evaluator", "evaluation"),
            pushed_model=run.output("Pusher", "pushed_model"),
            spec=run.spec.to_json(*Spec.model_fields.keys() - {"metadata"}),
            destination=str(versions_of(run.spec, run.workdir).root),
        )
    )
