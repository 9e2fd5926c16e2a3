import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

from widedeep.data.statistics.drift import Drift
from widedeep.data.statistics.figures import Statistics

FEATURES = dict.fromkeys(["device", "country", "visitor", "campaign_id", "creative", "coupon"], "categorical")
FEATURES |= {"price": "numeric", "apps": "list", "at": "timestamp"}


def day(number, rows=4000, **changes):
    """Visitors, campaigns, creatives and times are all new each day."""
    rng = np.random.default_rng(number)
    columns = {
        "click": (np.arange(rows) % 10 == 0).astype(int),
        "device": rng.choice(["ios", "android", "web"], rows, p=[0.5, 0.3, 0.2]),
        "country": (200 ** rng.random(rows)).astype(int),
        "visitor": 10**6 * number + (10**5) ** rng.random(rows) // 1,
        "campaign_id": 100 * number + rng.integers(0, 20, rows),
        "creative": 1000 * number + rng.integers(0, 300, rows),
        "coupon": np.where(rng.random(rows) < 0.04, "yes", ""),
        "price": rng.lognormal(2, 1, rows),
        "apps": rng.choice(["a|b", "b", "c|a|d", ""], rows),
        "at": 1.7e9 + 86_400 * (number + rng.random(rows)),
    }
    return pd.DataFrame(columns).assign(**changes)


@pytest.fixture(scope="module")
def compare(profile):
    def statistics(train, eval, features=FEATURES):
        spec, profiles = profile(train, eval, features)
        return spec, Statistics.of(spec, profiles)

    _, served = statistics(day(1), day(2))
    return lambda *arguments: Drift.of(*statistics(*arguments), served, 7)


@pytest.mark.parametrize("rows", [12, 60, 400, 4000])
def test_chance_new_ids_and_later_times_raise_no_alarm(compare, rows):
    for number in range(3, 8):
        assert compare(day(number), day(number + 10, rows)).warnings == []


@pytest.mark.parametrize(
    ("column", "values", "words"),
    [
        ("device", "", ["has gone empty", "100.0% of rows against 0.0%"]),
        ("price", np.nan, ["has gone empty"]),
        ("at", np.nan, ["has gone empty"]),
        ("apps", "", ["has gone empty"]),
        ("visitor", "", ["has gone empty"]),
        ("coupon", "", ["has gone empty"]),
        ("price", lambda log: log["price"].where(log.index % 4 > 0), ["missing in 25.0% of rows"]),
        ("price", lambda log: log["price"] * 100, ["has drifted", "distance 0.98", "median"]),
        ("device", lambda log: log["device"].replace("ios", "iOS"), ["distance 0.5", "'i"]),
        ("country", lambda log: 200 - log["country"], ["has drifted"]),
        ("visitor", "anonymous", ["'anonymous', is 100.0% of values"]),
        ("apps", lambda log: log["apps"].str.replace("|", ",", regex=False), ["has drifted"]),
        ("click", lambda log: (log.index % 40 == 0).astype(int), ["2.50% of rows are positive against 10.00%"]),
    ],
)
def test_a_fault_is_named_once_with_its_figure(compare, column, values, words):
    [skew] = compare(day(3), day(4, **{column: values})).warnings
    [drift] = compare(day(3, **{column: values}), day(4, **{column: values})).warnings
    assert "in eval" in skew and "since the served version 7" in drift
    assert all(word in warning for word in [repr(column), *words] for warning in (skew, drift)), (skew, drift)


def test_the_distance_between_numbers_is_that_of_scipy(compare):
    train, eval = day(3), day(4, price=lambda log: log["price"] * 1.5)
    [shift] = [shift for shift in compare(train, eval).skew if shift.column == "price"]
    assert shift.distance == pytest.approx(ks_2samp(train["price"], eval["price"]).statistic, abs=0.006)


def test_a_new_retyped_or_unwatched_feature_is_not_compared(compare):
    features = {"country": "numeric", "new": "numeric", "price": {"type": "numeric", "drift": False}}
    assert compare(day(3, new=1, price=0), day(4, new=1), features).warnings == []


def test_a_feature_that_was_never_filled_is_named(compare):
    [warning] = compare(day(3, new=""), day(4, new=""), {"new": "categorical"}).warnings
    assert "'new' is empty in 100% of train rows" in warning
