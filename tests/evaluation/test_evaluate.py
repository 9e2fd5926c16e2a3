"""The gate through the real pipeline."""

import json

import numpy as np
import pandas as pd
import pytest
import tensorflow as tf
import tensorflow_model_analysis as tfma
import typer
from sklearn import metrics as oracle
from upath import UPath

import widedeep
from tests.support import SETTINGS, click_log, write_project
from widedeep.cli.results import finish
from widedeep.evaluation.summary import Summary
from widedeep.model.history import History
from widedeep.serving_config.opened import versions_of
from widedeep.spec import load_spec
from widedeep.workdir import Workdir

WIDE = {"crosses": [], "model": {"kind": "wide"}, "evaluate": {}}


def groups_log(rows, seed):
    """New users click by `fresh`, and the others by `old` and `extra`."""
    rng = np.random.default_rng(seed)
    new, (fresh, old, extra) = rng.random(rows) < 0.2, rng.integers(0, 2, (3, rows))
    click = rng.random(rows) < 1 / (1 + np.exp(2 - np.where(new, 3 * fresh, old + 2.5 * extra)))
    signals = {"fresh": np.where(new, fresh, 2), "old": np.where(new, 2, old), "extra": np.where(new, 2, extra)}
    return pd.DataFrame({"click": click.astype(int), "group": np.where(new, "new", "regular"), **signals})


def features(*names):
    return dict.fromkeys(names, "categorical")


def run(folder, train=None, eval=None, force=False, **settings):
    return widedeep.run(write_project(folder, train, eval, **settings), folder / "work", force=force)


def versions(folder):
    spec = load_spec(folder / "spec.yaml")
    return versions_of(spec, Workdir.of(spec, folder / "work"))


def summary_of(result):
    return Summary.load(UPath(result.paths.evaluation))


def printed(result, capsys):
    with pytest.raises(typer.Exit) as stop:
        finish(result, as_json=False)
    return stop.value.exit_code, capsys.readouterr().out


def test_worse_for_one_group_and_a_leak_are_refused_and_a_better_model_is_pushed(tmp_path, capsys):
    train, eval = (groups_log(8000, seed).assign(bought=lambda rows: rows.click * 9.5) for seed in (0, 1))

    def attempt(chosen, **options):
        return run(tmp_path, train, eval, **WIDE | {"features": chosen} | options)

    first = attempt(features("group", "fresh", "old"))
    assert (first.version, first.metrics.comparison) == (1, None)

    lopsided = attempt(features("old", "extra"))  # The served version's groups stay protected.
    assert lopsided.metrics.auc > first.metrics.auc
    assert lopsided.metrics.comparison.baseline_auc == first.metrics.auc  # It still got `fresh`.
    assert (lopsided.blessed, lopsided.version, versions(tmp_path).served()) == (False, None, 1)
    assert any("group=new" in reason for reason in lopsided.reasons)
    validation = tfma.load_validation_result(lopsided.paths.evaluation)
    named = [key for part in validation.metric_validations_per_slice for key in part.slice_key.single_slice_keys]
    assert not validation.validation_ok
    assert ("group", b"new") in [(key.column, key.bytes_value) for key in named]
    status, text = printed(lopsided, capsys)
    assert (status, "Refused: Worse than version 1 for group=new" in text) == (3, True)

    leaky = attempt(features("group", "fresh", "old") | {"bought": "numeric"})
    assert (leaky.version, ["'bought' leaks the label" in reason for reason in leaky.reasons]) == (None, [True])

    better = attempt(features("group", "fresh", "old", "extra"))
    assert (better.version, better.metrics.comparison.baseline_auc) == (2, first.metrics.auc)
    assert Summary.load(versions(tmp_path).shelf.kept(2)).metrics == better.metrics

    versions(tmp_path).rollback()
    forced = attempt(features("old", "extra"), force=True)
    assert (forced.blessed, forced.version, summary_of(forced).baseline_version) == (False, 3, 1)
    status, text = printed(forced, capsys)
    assert (status, "Version 3 was forced" in text) == (0, True)


def test_what_limits_a_comparison_is_said(tmp_path):
    rows = groups_log(9000, 0).assign(id=range(9000), rating=lambda rows: 2 + 2 * rows.click + rows.old % 2)
    settings = WIDE | {"features": features("fresh", "old", "extra")}
    assert run(tmp_path, rows[:4000], rows[4000:5000], **settings).version == 1

    def said(result, words):
        return any(words in warning for warning in result.warnings)

    # Each of these is refused by min_auc alone, so that version 1 stays the baseline.
    settings["evaluate"] = {"gate": {"min_auc": 1}}
    overlapping = run(tmp_path, rows[6000:], rows[3000:6000], **settings)
    assert (overlapping.metrics.rows, overlapping.metrics.comparison.rows) == (3000, 2000)
    assert said(overlapping, "trained on 1,000 of the 3,000 eval rows. It is compared on the other rows")

    spent = run(tmp_path, rows[6000:], rows[:3000], **settings)
    assert (spent.metrics.comparison, said(spent, "only the absolute checks apply")) == (None, True)

    relabelled = run(tmp_path, rows[6000:], rows[4000:6000], label={"column": "rating", "at_least": 3}, **settings)
    assert (relabelled.metrics.comparison, said(relabelled, "another definition of the label")) == (None, True)

    # The same label in other words, in files that have lost a feature of the served version.
    rows, settings["features"] = rows.drop(columns="extra"), features("fresh", "old")
    lacking = run(tmp_path, rows[6000:], rows[4000:6000], label={"column": "rating", "at_least": 4}, **settings)
    assert said(lacking, "reads 'extra', which the eval files lack")
    assert said(lacking, "have lost 'extra', so eval rows that version 1 trained on cannot be recognised")
    assert 0.5 < lacking.metrics.comparison.baseline_auc < overlapping.metrics.comparison.baseline_auc


def test_metrics_are_weighted_and_scored_as_shown_and_evaluate_keeps_the_cache(tmp_path):
    def log(rows, seed):
        made, rng = click_log(rows, seed), np.random.default_rng(seed + 10)
        made = made.assign(slot=rng.integers(1, 4, rows), w=rng.integers(0, 5, rows), visitor=rng.integers(0, 99, rows))
        return made.assign(click=made.click * (rng.random(rows) < 1 / made.slot**2))

    eval = log(2000, 1)
    settings = {
        "features": SETTINGS["features"] | {"slot": "position"},
        "weight": {"column": "w", "slices": [{"where": {"city": "Oslo"}, "times": 3}]},
    }
    first = run(tmp_path, log(6000, 0), eval, **settings)
    inputs = {name: eval[name].to_numpy() for name in ("user", "city", "genre")}
    inputs |= {name: eval[name].to_numpy("float32") for name in ("price", "slot")}

    model = tf.saved_model.load(first.paths.model)
    eval["p"] = model.signatures["as_shown"](**{k: tf.constant(v) for k, v in inputs.items()})["score"].numpy()

    def auc(rows):
        return oracle.roc_auc_score(rows.click, rows.p, sample_weight=rows.w)

    assert first.metrics.auc == pytest.approx(auc(eval), abs=1e-6)
    assert first.metrics.log_loss == pytest.approx(oracle.log_loss(eval.click, eval.p, sample_weight=eval.w), abs=1e-6)
    by_city = {part.slice["city"]: part.auc for part in first.slices if "city" in part.slice}
    assert by_city == pytest.approx(eval.groupby("city").apply(auc).to_dict(), abs=1e-6)

    spec = tmp_path / "spec.yaml"
    spec.write_text(spec.read_text().replace("evaluate:", "evaluate:\n  user: visitor"))
    second = widedeep.run(spec, tmp_path / "work")
    assert {"ExampleGen", "Transform", "Trainer"} <= set(second.cached)
    assert (first.metrics.gauc, second.metrics.gauc > 0.6) == (None, True)
    assert {"auc", "auc_low", "auc_high", "gauc", "log_loss", "calibration"} <= set(
        json.loads(second.model_dump_json())["metrics"]
    )


def test_several_classes_are_compared_by_name_not_by_place(tmp_path):
    train, eval = (groups_log(4000, seed) for seed in (0, 1))
    train, eval = (rows.assign(intent=np.array(list("abc"))[rows.click * (1 + rows.old % 2)]) for rows in (train, eval))
    first, second = (
        run(tmp_path, train, eval, **WIDE, features=features("fresh", "old", "extra"), label=label)
        for label in ({"column": "intent", "classes": list(order)} for order in ("abc", "cab"))
    )
    assert first.metrics.auc == pytest.approx(np.mean([first.metrics.classes[name].auc for name in "abc"]))
    assert (second.blessed, second.metrics.comparison.baseline_auc) == (True, pytest.approx(first.metrics.auc))
    assert [curve.label for curve in summary_of(second).curves] == list("cabcab")
    assert tfma.load_eval_result(first.paths.evaluation).get_metrics_for_slice(class_id=1)["auc"] == {
        "doubleValue": first.metrics.classes["b"].auc
    }


def test_an_export_that_scores_unlike_the_trained_model_is_refused(tmp_path, monkeypatch, pushed):
    assert [check.passed for check in summary_of(pushed.result).checks if check.name == "skew"] == [True]
    save = History.save

    def save_other_scores(history, folder):
        save(history.model_copy(update={"reference_scores": history.reference_scores[::-1]}), folder)

    monkeypatch.setattr(History, "save", save_other_scores)
    [reason] = run(tmp_path).reasons
    assert reason.startswith("Training and serving disagree")
