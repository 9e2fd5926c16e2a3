import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import MinMaxScaler, QuantileTransformer, StandardScaler

ROWS = 4000
RNG = np.random.default_rng(0)
SKEWED = RNG.lognormal(0, 1, ROWS).astype(np.float32).astype(float)
TAIL = np.where(np.arange(ROWS) < 0.9 * ROWS, 0, RNG.lognormal(5, 3, ROWS))
WILD = [np.nan, np.inf, -np.inf, 3.4e38, -3.4e38, 0.0, 1e-44, 1e9]
SCALES = ["quantile", "z_score", "min_max", "log"]
AWKWARD = {
    "constant": [5.0] * ROWS,
    "empty": [np.nan] * ROWS,
    "huge": np.resize([-3e38, 3e38, 0], ROWS),
    "tiny": np.resize([0, 1e-44, 3e-44], ROWS),
    "offset": np.resize([1e9, 1e9 + 64], ROWS),
    "tail": TAIL,
}


@pytest.fixture(scope="module")
def fitted(fit):
    columns = dict.fromkeys([*SCALES, "ten", "given"], SKEWED) | {
        "few": np.resize([1, 1, 3, 3, 3, 3, 1, 1, np.nan, np.inf], ROWS),
        "slot": np.resize([1, 2, 3, 10], ROWS),
        "at": np.full(ROWS, 1.7e9),
    }
    features = {scale: {"type": "numeric", "scale": scale} for scale in SCALES} | {
        "slot": "position",
        "ten": {"type": "numeric", "buckets": 10},
        "given": {"type": "numeric", "boundaries": [0.1, 7]},
        "few": {"type": "numeric", "scale": "z_score"},
        "at": "timestamp",
    }
    for name, values in AWKWARD.items():
        columns |= {f"{name}_{scale}": values for scale in SCALES}
        features |= {f"{name}_{scale}": {"type": "numeric", "scale": scale} for scale in SCALES}
    return fit(columns, features)


@pytest.mark.parametrize(
    ("scale", "oracle", "tolerance"),
    [
        ("z_score", lambda column: StandardScaler().fit_transform(column).clip(-20, 20), 1e-4),
        ("min_max", MinMaxScaler().fit_transform, 1e-6),
        ("log", lambda column: StandardScaler().fit_transform(np.log1p(column)), 1e-4),
        ("quantile", lambda column: StandardScaler().fit_transform(QuantileTransformer().fit_transform(column)), 0.1),
    ],
)
def test_scales_agree_with_scikit_learn(fitted, scale, oracle, tolerance):
    assert fitted(**{scale: SKEWED})[f"{scale} scaled"] == pytest.approx(oracle(SKEWED[:, None])[:, 0], abs=tolerance)


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("column", AWKWARD)
def test_any_value_of_any_column_scales_to_a_modest_number(fitted, column, scale):
    name = f"{column}_{scale}"
    outputs = fitted(**{name: [*WILD, *AWKWARD[column][-3:]]})
    assert np.abs(outputs[f"{name} scaled"]).max() < 25
    assert max(outputs[name]) < fitted.health(name).size


def test_a_long_tail_behind_zeros_keeps_its_signal(fitted):
    values = [0, *np.quantile(TAIL[TAIL > 0], [0.1, 0.3, 0.5, 0.7, 0.9])]
    outputs = fitted(tail_quantile=values)
    assert np.diff(outputs["tail_quantile scaled"]).min() > 0.5
    assert np.diff(outputs["tail_quantile"]).min() > 10


def test_missing_numbers_have_their_own_bucket_and_stay_out_of_the_mean(fitted):
    outputs = fitted(few=[np.nan, np.inf, 0, 1, 3, 4], min_max=[np.nan] * 6)
    assert outputs["few"] == [0, 0, 1, 1, 2, 2]
    assert outputs["few scaled"] == pytest.approx([0, 0, -2, -1, 1, 2], abs=1e-5)
    assert outputs["min_max scaled"][0] == pytest.approx(fitted(min_max=SKEWED)["min_max scaled"].mean(), abs=1e-6)
    assert dict(fitted.names("few")[["name", "count"]].values) == {"(missing)": 800, "1": 1600, "3": 1600}


def test_buckets_are_cut_at_quantiles_or_where_given(fitted):
    assert fitted(ten=SKEWED)["ten"] == (pd.qcut(SKEWED, 10, labels=False) + 1).tolist()
    assert fitted(given=[-5, 0.09, 0.1, 6.9, 7, 1e9])["given"] == [1, 1, 2, 2, 3, 3]
    assert fitted.names("given")["name"].tolist() == ["(missing)", "(-∞, 0.1)", "[0.1, 7)", "[7, ∞)"]


def test_a_position_has_a_row_per_value_and_no_scaled_value(fitted):
    assert fitted(slot=[np.nan, 0, 1, 2, 3, 10, 99])["slot"] == [0, 1, 1, 2, 3, 4, 4]
    assert "slot" not in fitted.layout.numbers and fitted.health("slot").kind == "position"


@pytest.mark.parametrize("per_second", [1, 1e3, 1e6, 1e9])
def test_hours_and_weekdays_agree_with_pandas(fitted, per_second):
    midnight = 1_700_006_400
    seconds = np.array([midnight - 1, midnight, -5e8, *RNG.integers(2e8, 4e9, 300)])
    times, outputs = pd.to_datetime(seconds, unit="s"), fitted(at=[*seconds * per_second, np.nan, np.inf])
    assert outputs["at.hour"] == [*times.hour + 1, 0, 0]
    assert fitted.names("at.weekday")["name"][outputs["at.weekday"]].tolist() == [*times.day_name(), *["(missing)"] * 2]
