from pathlib import Path

import ml_metadata
import pytest
from tfx.orchestration.metadata import sqlite_metadata_connection_config

import widedeep
from tests.support import click_log, write_project


def test_the_model_learns_and_is_pushed(pushed):
    result = pushed.result
    assert (result.blessed, result.version, result.rows.train, result.rows.eval) == (True, 1, 6000, 2000)
    assert result.metrics.auc > 0.77
    assert Path(result.paths.model) == pushed.workdir / "serving/clicks/1"
    assert {"device": "missing"} in [part.slice for part in result.slices]


def test_lineage_leads_from_the_pushed_model_to_the_examples(pushed):
    store = ml_metadata.MetadataStore(sqlite_metadata_connection_config(pushed.result.paths.metadata))
    event, types = ml_metadata.proto.Event, {kind.id: kind.name for kind in store.get_artifact_types()}
    frontier, ancestors = [store.get_artifacts_by_type("PushedModel")[0].id], set()
    while frontier:
        makers = [e.execution_id for e in store.get_events_by_artifact_ids(frontier) if e.type == event.OUTPUT]
        frontier = [e.artifact_id for e in store.get_events_by_execution_ids(makers) if e.type == event.INPUT]
        ancestors |= {types[artifact.type_id] for artifact in store.get_artifacts_by_id(frontier)}
    assert ancestors >= {"Examples", "TransformGraph", "Model", "ModelBlessing"}


def test_reruns_reuse_what_has_not_changed_and_failures_push_nothing(tmp_path):
    spec, work = write_project(tmp_path), tmp_path / "work"
    first, again = widedeep.run(spec, work), widedeep.run(spec, work)
    assert (first.cached, again.version, again.metrics) == ([], 1, first.metrics)
    assert {"ExampleGen", "Transform", "Trainer", "Evaluator"} <= set(again.cached)
    config = (work / "serving/models.config").read_text()

    spec.write_text(spec.read_text() + "  gate: {min_auc: 0.99}\n")
    refused = widedeep.run(spec, work)
    assert (refused.blessed, refused.version) == (False, None)
    assert "min_auc" in refused.reasons[0]
    assert "Trainer" in refused.cached

    broken = click_log(6000).astype({"price": object})
    broken.loc[4000, "price"] = "cheap"
    with pytest.raises(widedeep.InputError, match=r"train\.csv, line 4002, column 'price'"):
        widedeep.run(write_project(tmp_path, broken), work)
    assert (work / "serving/models.config").read_text() == config
    assert [folder.name for folder in (work / "serving/clicks").iterdir()] == ["1"]
