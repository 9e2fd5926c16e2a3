import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from tests.evaluation.ingested import ingested
from widedeep.data.examples import LABEL, shards
from widedeep.engine import Engine
from widedeep.evaluation.leaks import check_leaks, sample_rows

LEAKS = {
    "copy": "categorical",
    "order_id": "categorical",
    "dwell": "numeric",
    "falling": "numeric",
    "middle": "numeric",
    "paid": "numeric",
    "spend": "numeric",
    "events": "list",
}
HONEST = {"row_id": "categorical", "strong": "numeric", "constant": "numeric", "empty": "numeric", "apps": "list"}


def log(rows, seed, rate=0.05):
    rng = np.random.default_rng(seed)
    click, noise = np.arange(rows) < rows * rate, rng.normal(size=rows)
    ids = pd.Series(np.arange(rows)).map(f"{seed}-{{}}".format)
    apps = pd.Series(rng.integers(0, 30, rows)).map("a{}|".format) + ids
    return pd.DataFrame(
        {
            "click": click.astype(int),
            "copy": np.where(click ^ (rng.random(rows) < 0.003), "done", "open"),
            "order_id": ids.where(click, ""),
            "dwell": np.exp(4 * click + noise),
            "falling": noise - 4 * click,
            "middle": np.where(click, noise / 10, np.sign(noise) + noise),
            "paid": np.where(click, noise, np.nan),
            "spend": np.where(click, rng.lognormal(size=rows), 0),
            "events": apps + np.where(click, "", "|bounce"),
            "row_id": ids,
            "strong": 2.3 * click + noise,
            "constant": 1,
            "empty": np.nan,
            "apps": apps,
        }
    )


def findings(folder, train, eval, features, model_auc=0.7, **settings):
    spec, examples = ingested(folder, train, eval, features=features, **settings)
    table = pa.concat_tables(shard.read([*features, LABEL]) for shard in shards(examples, "eval"))
    sample = table.take(sample_rows(table[LABEL].to_numpy(), 2, len(table)))
    checks = check_leaks(spec, sample, model_auc, examples, Engine())
    return {re.search("'(.*?)'", check.message)[1]: check.passed for check in checks if not check.passed}


@pytest.mark.parametrize(("rows", "rate", "model_auc"), [(20_000, 0.05, 0.7), (20_000, 0.002, 1), (400, 0.3, 1)])
def test_each_kind_of_leak_is_named_and_no_honest_feature(tmp_path, rows, rate, model_auc):
    found = findings(tmp_path, log(rows, 0, rate), log(rows, 1, rate), LEAKS | HONEST, model_auc)
    assert found == dict.fromkeys(LEAKS, False)


def test_the_spec_can_vouch_for_a_feature(tmp_path):
    features, gate = {"copy": "categorical", "dwell": "numeric"}, {"gate": {"not_leaks": "dwell"}}
    assert findings(tmp_path, log(2000, 0), log(2000, 1), features, evaluate=gate) == {"copy": False}


def test_an_id_that_fixes_the_label_only_within_a_split_is_no_leak(tmp_path):
    train, eval = (pd.concat([log(500, seed, 0.3)] * 10) for seed in (0, 1))
    assert findings(tmp_path, train, eval, {"row_id": "categorical"}, model_auc=1) == {}


def test_an_id_that_carries_the_label_from_train_to_eval_is_one(tmp_path):
    rows = log(5000, 0)
    assert findings(tmp_path, pd.concat([rows] * 2), rows, {"row_id": "categorical"}, 0.99) == {"row_id": False}


def test_a_few_rows_ordered_perfectly_give_a_warning_only(tmp_path):
    assert findings(tmp_path, log(500, 0), log(100, 1), {"spend": "numeric"}) == {"spend": None}


def test_with_several_classes_a_leak_gives_them_all_away(tmp_path):
    rows = pd.DataFrame({"kind": list("abc") * 100, "code": [5, 1, 9] * 100, "is_a": [1, 0, 0] * 100})
    label = {"column": "kind", "classes": list("abc")}
    assert findings(tmp_path, rows, rows, {"code": "numeric", "is_a": "numeric"}, label=label) == {"code": False}
