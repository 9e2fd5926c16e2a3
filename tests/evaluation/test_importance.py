"""Permutation importance of a scoring function whose effects are known."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score
from upath import UPath

from tests.support import make_spec
from widedeep.data.columns import feature_columns
from widedeep.data.examples import LABEL, WEIGHT, part_file, shards
from widedeep.evaluation.importance import QUICK, permutation_importance


class Linear:
    """Scores like an exported model, and counts the values that it is given."""

    def __init__(self, effects, bias=0.0):
        self.effects, self.bias, self.values = effects, bias, []
        self.spec = make_spec(features=dict.fromkeys(effects, "numeric"), crosses=[], evaluate={})
        self.columns = feature_columns(self.spec)

    def __call__(self, table):
        self.values.append(len(table) * len(self.effects))
        return 1 / (1 + np.exp(-self.bias - sum(size * np.asarray(table[name]) for name, size in self.effects.items())))

    in_bulk = __call__


def log_of(model, rows):
    rng = np.random.default_rng(1)
    table = pa.table({name: rng.normal(size=rows).astype(np.float32) for name in model.effects})
    return table.append_column(LABEL, [(rng.random(rows) < model(table)).astype(np.int32)])


def measure(model, table, folder, seen=None):
    file = part_file(UPath(folder), "eval", 0)
    file.parent.mkdir()
    pq.write_table(table, str(file), 1 << 17)
    model.values.clear()
    return permutation_importance(model.spec, model, shards(UPath(folder), "eval"), QUICK, seen)


def true_drop(model, table, name, weights=None):
    shuffled = table.drop([name]).append_column(name, [np.random.default_rng(2).permutation(table[name].to_numpy())])
    intact, broken = (roc_auc_score(table[LABEL], model(rows), sample_weight=weights) for rows in (table, shuffled))
    return intact - broken


@pytest.mark.parametrize(("bias", "rows"), [(0, 20_000), (-7, 700_000)])
def test_agrees_with_shuffling_all_rows_even_if_clicks_are_rare_and_sorted_last(tmp_path, bias, rows):
    model = Linear({"weak": 0.6, "unused": 0.0, "strong": 1.2}, bias)
    table = log_of(model, rows).sort_by(LABEL)
    found = measure(model, table, tmp_path)
    assert [part.feature for part in found.features] == ["strong", "weak", "unused"]
    assert found.rows < 4200 and found.features[2].auc_drop == 0
    for part in found.features[:2]:
        assert part.auc_drop == pytest.approx(true_drop(model, table, part.feature), abs=0.025)
        assert 0 < part.auc_drop_low < part.auc_drop < part.auc_drop_high


def test_counts_rows_by_their_weight(tmp_path):
    model = Linear({"a": 1.5, "b": 1.5})
    table = log_of(model, 40_000)
    weights = np.where(np.abs(table["a"].to_numpy()) < 0.5, 50, 1).astype(np.float32)
    found = {
        part.feature: part.auc_drop
        for part in measure(model, table.append_column(WEIGHT, [weights]), tmp_path).features
    }
    assert found["a"] < 0.05 < 0.2 < found["b"]


def test_of_many_features_only_those_that_matter_most_are_measured(tmp_path):
    model = Linear({f"f{n}": 1.0 if n % 100 == 99 else 0.01 for n in range(300)})
    found = measure(model, log_of(model, 5000), tmp_path)
    assert {part.feature for part in found.features[:3]} == {"f99", "f199", "f299"}
    assert (len(found.features), len(found.unmeasured)) == (20, 280)
    assert sum(model.values) < 8_000_000


@pytest.mark.parametrize("unseen", [0, 1])
def test_rows_that_were_trained_on_are_left_out(tmp_path, unseen):
    model = Linear({"a": 1.0})
    found = measure(model, log_of(model, 500), tmp_path, seen=lambda shard: np.arange(500) >= unseen)
    assert found.features == []


def test_scores_that_are_not_finite_have_no_importance(tmp_path):
    model = Linear({"a": 1.0})
    table, model.bias = log_of(model, 500), np.nan
    assert measure(model, table, tmp_path).features == []
