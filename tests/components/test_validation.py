import pytest

import widedeep
from tests.support import click_log, write_project
from widedeep.errors import InputError


def test_a_run_warns_of_drift_since_the_served_version_and_a_push_leaves_the_cache_valid(tmp_path):
    first = widedeep.run(write_project(tmp_path), tmp_path / "work")
    assert first.version == 1 and not [warning for warning in first.warnings if "drift" in warning]

    train, eval = (log.assign(price=log["price"] * 100) for log in (click_log(6000, 2), click_log(2000, 3)))
    spec = write_project(tmp_path, train, eval)
    second = widedeep.run(spec, tmp_path / "work", force=True)
    [warning] = [warning for warning in second.warnings if "drift" in warning]
    assert warning.startswith("'price' has drifted since the served version 1: distance 0.9")

    spec.write_text(spec.read_text().replace("user: categorical", "user: {type: categorical, dim: 2, towers: deep}"))
    third = widedeep.run(spec, tmp_path / "work")
    assert {"ExampleGen", "StatisticsGen", "SchemaGen", "Transform"} <= set(third.cached)
    assert "Trainer" not in third.cached and not [warning for warning in third.warnings if "drift" in warning]


def test_a_mistyped_slice_is_refused_before_training(tmp_path):
    with pytest.raises(InputError, match=r"no column 'usr'\. Did you mean 'user'"):
        widedeep.run(write_project(tmp_path, evaluate={"slices": ["usr"]}), tmp_path / "work")
    assert list(tmp_path.rglob("StatisticsGen")) and not list(tmp_path.rglob("Trainer"))
