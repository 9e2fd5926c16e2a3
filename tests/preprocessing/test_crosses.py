from collections import Counter

import numpy as np
import pandas as pd
import pytest

from widedeep.engine import merge_all
from widedeep.preprocessing.crosses import default_buckets
from widedeep.preprocessing.hashing import hashed_rows, place_factors, scramble
from widedeep.preprocessing.tally import CrossTally

ROWS = 2000
RNG = np.random.default_rng(0)
LOG = pd.DataFrame(
    {
        "a": RNG.choice(["x", "y", "z", ""], ROWS),
        "b": RNG.choice(["x", "y"], ROWS),
        "n": RNG.choice([1, 3], ROWS),
        "price": RNG.random(ROWS),
        "apps": RNG.choice(["", "x", "x|y", "y|z|w"], ROWS),
        "tags": RNG.choice(["", "s", "s|t"], ROWS),
        "at": RNG.choice([1_700_006_400, 1_700_010_000], ROWS),
        "id": [f"id{row}" for row in range(ROWS)],
        "coupon": ["c"] * 20 + [""] * (ROWS - 20),
    }
)
FEATURES = dict.fromkeys(LOG, "categorical")
FEATURES |= {"n": "numeric", "price": "numeric", "apps": "list", "tags": "list", "at": "timestamp"}
CROSSES = [
    ["a", "b"],
    ["b", "n", "at.hour"],
    ["b", "price"],
    ["apps", "b"],
    ["tags", "n", "apps"],
    ["at", "a"],
    ["coupon", "b"],
    {"of": ["id", "b"], "buckets": 100},
]


@pytest.fixture(scope="module")
def fitted(fit):
    return fit(LOG, FEATURES, CROSSES)


def counts(fitted, cross):
    return dict(fitted.names(cross)[["name", "count"]].values)


def test_a_cross_hashes_whole_tokens_in_their_places(fitted):
    rows = fitted(a=["a_b", "a", "c", "ab", "a", "7", "7.0"], b=["c", "b_c", "a_b", "c", "bc", "c", "c"])["a × b"]
    assert len(set(rows)) == 6 and rows[5] == rows[6]


def test_a_number_is_crossed_by_its_bucket_and_coarsely_by_default(fitted):
    low, also_low, high = fitted(n=[1, 2, 3])["b × n × at.hour"]
    assert low == also_low != high
    assert (fitted.health("price").distinct, fitted.health("b × price").distinct) == (256, 2 * 16)


def test_keys_are_named_and_counted_and_lead_to_their_rows(fitted):
    names = [f"a={a or '(missing)'} × b={b}" for a, b in zip(LOG["a"], LOG["b"], strict=True)]
    table = fitted.names("a × b")
    assert counts(fitted, "a × b") == Counter(names) and table["count"].is_monotonic_decreasing
    assert table.set_index("name")["row"][names].tolist() == fitted(a=LOG["a"], b=LOG["b"])["a × b"]
    assert "b=x × n=3 × at.hour=1" in counts(fitted, "b × n × at.hour")
    assert "at.hour=0 × at.weekday=Wednesday × a=x" in counts(fitted, "at × a")


def test_a_list_gives_one_key_per_element(fitted):
    x, y, both, none, other = fitted(apps=["x", "y", "x|y", "", "x"], b=["x", "x", "x", "x", "y"])["apps × b"]
    assert both == x + y and none == [] and len({*x, *y, *other}) == 3


def test_two_lists_give_one_key_per_pair(fitted):
    names = [
        [f"tags={tag} × n={row.n} × apps={app}" for tag in row.tags.split("|") for app in row.apps.split("|")]
        if row.tags and row.apps
        else []
        for row in LOG.itertuples()
    ]
    assert counts(fitted, "tags × n × apps") == Counter(name for row in names for name in row)
    row_of = dict(fitted.names("tags × n × apps")[["name", "row"]].values)
    assert fitted.rows("eval")["bag/tags × n × apps"].to_pylist() == [[row_of[name] for name in row] for row in names]


def test_keys_outlive_a_change_of_vocabulary(fit, fitted):
    later = fit(pd.concat([LOG, LOG.assign(a="new", b="new", n=2)], ignore_index=True), FEATURES, CROSSES[:2])
    for table in ("a", "n", "a × b", "b × n × at.hour"):
        before, after = (dict(run.names(table)[["name", "key"]].values) for run in (fitted, later))
        assert before.items() < after.items()


def test_only_the_faulty_crosses_are_warned_of(fitted):
    empty, unique, overfull = (warning for warning in fitted.warnings if "×" in warning)
    assert "'coupon × b' is nearly always empty" in empty and "99.0%" in empty
    assert "'id × b' hardly ever repeats" in unique
    assert "'id × b' is overfull: 2,000 distinct keys are hashed into 100 rows" in overfull
    assert fitted.health("apps × b").empty_share == (LOG["apps"] == "").mean()


def test_the_default_size_follows_the_data():
    sizes = [default_buckets(keys) for keys in (1, 5000, 100_000, 1_000_000, 10**12)]
    assert sizes == [2**14, 2**18, 2**20, 2**22, 2**24]


def test_small_keys_spread_as_evenly_as_random_ones():
    pairs = np.indices([300, 300]).reshape(2, -1)
    rows = hashed_rows(scramble((pairs * place_factors(2)[:, None]).sum(0)), 2**17).numpy()
    assert 0 <= rows.min() <= rows.max() < 2**17
    assert len(set(rows)) == pytest.approx(2**17 * -np.expm1(-90_000 / 2**17), rel=0.01)


def test_a_huge_cross_keeps_its_frequent_keys_and_estimates_the_rest():
    keys = np.random.default_rng(1).integers(0, 2**63, 400_000)
    keys[::4] = np.resize(keys[:10], 100_000)
    tally = merge_all(CrossTally.of(part, part[None], 0) for part in np.split(keys, 4))
    assert len(tally.keys) == 50_000 and (tally.members[0] == tally.keys).all()
    assert set(tally.keys[tally.counts >= 10_000]) == set(keys[::4])
    assert tally.distinct == pytest.approx(300_000, rel=0.03)
