"""The rate sheet's learner, through its estimator."""

import doctest
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, PoissonRegressor
from sklearn.utils.estimator_checks import parametrize_with_checks

from ndt_core import RateSheetRegressor
from ndt_core.estimators import rate_sheets
from tests.homes import homes


def split(frame):
    return frame.drop(columns="price"), frame["price"]


def expected_failures(_):
    reason = "Lines need ten rows, and the link is chosen on rows, so repeating a row is not the same as weighting it."
    return {"check_sample_weight_equivalence_on_dense_data": reason}


@parametrize_with_checks([RateSheetRegressor(4)], expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_example_runs():
    failed, tried = doctest.testmod(rate_sheets)
    assert tried
    assert not failed


@pytest.mark.parametrize(("multiplies", "link"), [(True, "log"), (False, "identity")])
def test_it_finds_the_link_the_bend_and_the_only_if_and_leaves_out_noise(multiplies, link):
    sheet = RateSheetRegressor().fit(*split(homes(3000, multiplies=multiplies)))
    text = sheet.rules()
    assert sheet.link_ == link
    assert "from 40 to 100:" in text
    assert "rooms, only if lift is yes" in text
    assert "noise" not in text
    assert not re.search(r"\d\. (rooms|lift)\n", text)  # The line with the "only if" has made these idle.
    assert sheet.score(*split(homes(seed=1, multiplies=multiplies))) > 0.94


def test_no_small_change_in_a_measure_makes_the_prediction_jump():
    X, y = split(homes())
    sheet = RateSheetRegressor().fit(X, y)
    areas = np.arange(0, 300, 0.1)
    predictions = sheet.predict(X.iloc[np.zeros(len(areas), int)].assign(area=areas))
    assert np.abs(np.diff(np.log(predictions))).max() < 0.003
    assert predictions[-1] > 2 * predictions[0]


def test_straight_lines_agree_with_least_squares():
    random = np.random.default_rng(0)
    X = random.uniform(0, 10, (3000, 3))
    y = X @ [3.0, -2.0, 0.7] + random.normal(size=len(X))
    expected = LinearRegression().fit(X, y).predict(X)
    assert np.abs(RateSheetRegressor().fit(X, y).predict(X) - expected).max() < 0.25


def test_rates_with_an_exposure_agree_with_a_poisson_regression():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"age": random.uniform(20, 70, 20_000), "town": random.choice(["a", "b", "c"], 20_000)})
    exposure = random.uniform(0.1, 3, len(X))
    rate = 0.5 * np.exp(-0.02 * X["age"]) * X["town"].map({"a": 1, "b": 1.5, "c": 2.4})
    y = random.poisson(rate * exposure) / exposure
    dense = pd.get_dummies(X, drop_first=True)
    expected = PoissonRegressor(alpha=0, solver="newton-cholesky").fit(dense, y, sample_weight=exposure).predict(dense)
    sheet = RateSheetRegressor(link="log").fit(X, y, sample_weight=exposure)
    assert sheet.predict(X) == pytest.approx(expected, rel=0.03)


def test_weights_decide_whose_rate_it_is():
    random = np.random.default_rng(0)
    x = random.uniform(0, 10, 1000)
    counts_more = np.arange(len(x)) % 2 == 0
    y = np.where(counts_more, 5 * x, -5 * x) + random.normal(size=len(x))
    sheet = RateSheetRegressor().fit(x[:, None], y, sample_weight=np.where(counts_more, 9, 1))
    low, high = sheet.predict([[2.0], [8.0]])
    assert (high - low) / 6 == pytest.approx(0.9 * 5 - 0.1 * 5, abs=0.3)


@pytest.mark.parametrize("seed", range(12))
def test_directions_hold_for_any_row_even_against_the_data(seed):
    random = np.random.default_rng(seed)
    n_rows = int(random.choice([150, 1500]))
    grades = ["a", "b", "c", "d", "e"]
    X = pd.DataFrame(
        {
            "measure": random.normal(size=n_rows),
            "count": random.integers(0, 8, n_rows).astype(float),
            "grade": pd.Categorical(random.choice(grades, n_rows), grades, ordered=True),
            "side": random.choice(["left", "right"], n_rows),
        }
    )
    waves = np.sin(2 * X["measure"]) + np.cos(X["count"]) + random.normal(size=5)[X["grade"].cat.codes]
    y = np.exp(0.4 * waves + 0.5 * X["measure"] * (X["side"] == "left")) + random.uniform(size=n_rows)
    signs = {name: int(random.choice([-1, 1])) for name in ("measure", "count", "grade")}
    sheet = RateSheetRegressor(link=["log", "identity"][seed % 2], monotonic_cst=signs).fit(X, y)

    rising = {"measure": np.linspace(-5, 5, 60), "count": np.arange(-1, 10, 0.5), "grade": grades}
    for name, values in rising.items():
        rows = X.head(40)
        predictions = np.array([sheet.predict(rows.assign(**{name: value})) for value in values])
        assert (signs[name] * np.diff(predictions, axis=0) >= 0).all()


def test_values_are_held_within_round_ends_that_are_no_rows_cell():
    X, y = split(homes())
    X.loc[0, "area"] = 98_765.4
    X.loc[1, "area"] = -4_321.9
    sheet = RateSheetRegressor().fit(X, y)
    ends = re.findall(r"from (\S+) to (\S+):", sheet.rules().split(". area")[1].split("\n\n")[0])
    assert (ends[0][0], ends[-1][1]) == ("40", "200")
    rows = X.iloc[[5, 5, 5, 5]].assign(area=[200, 1e300, 40, -1e300])
    at_high, far_above, at_low, far_below = sheet.predict(rows)
    assert (at_high, at_low) == (far_above, far_below)


def test_a_level_or_a_gap_of_under_ten_rows_gets_what_an_average_row_does():
    X, y = split(homes(multiplies=False))
    X.loc[:8, "zone"] = "palace"
    X.loc[20:28, "area"] = np.nan
    y = y + 60_000 * (X["zone"] == "palace") + 60_000 * X["area"].isna()
    sheet = RateSheetRegressor().fit(X, y)
    assert "palace" not in sheet.rules()
    usual = sheet.predict(X).mean()
    assert sheet.predict(X.assign(zone="palace")).mean() == pytest.approx(usual, rel=0.01)
    assert sheet.predict(X.assign(area=np.nan)).mean() == pytest.approx(usual, rel=0.01)


def test_a_date_gives_a_trend_and_amounts_for_its_parts():
    random = np.random.default_rng(0)
    days = random.integers(0, 1500, 2000)
    X = pd.DataFrame({"sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")})
    y = 100 + days / 30 + 20 * (X["sold"].dt.day_of_week > 4) + random.normal(0, 3, len(X))
    sheet = RateSheetRegressor(link="identity").fit(X, y)
    assert "Saturday or Sunday: +20" in sheet.rules()
    assert re.search(r"for each 365 days from 2020-01-01 to 2024-0\d-01: \+12", sheet.rules())


@pytest.mark.parametrize("scale", [1e-40, 1e40])
@pytest.mark.parametrize("link", ["identity", "log"])
def test_the_units_of_the_target_and_of_a_column_change_nothing(scale, link):
    X, y = split(homes(400))
    expected = RateSheetRegressor(link=link).fit(X, y).score(X, y)
    X["area"] /= scale
    assert RateSheetRegressor(link=link).fit(X, y * scale).score(X, y * scale) == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize(("constant", "link"), [(0.0, "auto"), (1234.5678, "auto"), (1234.5678, "log")])
def test_a_constant_target_gets_no_line(constant, link):
    X, _ = split(homes(100))
    sheet = RateSheetRegressor(link=link).fit(X, np.full(len(X), constant))
    assert sheet.n_lines_ == 0
    assert sheet.predict(X) == pytest.approx(constant)


def test_a_bad_link_is_refused():
    X, y = split(homes(100))
    with pytest.raises(ValueError, match="no negative value"):
        RateSheetRegressor(link="log").fit(X, y - y.mean())
    with pytest.raises(ValueError, match='Give "auto"'):
        RateSheetRegressor(link="logit").fit(X, y)


def test_a_notebook_shows_the_sheet():
    sheet = RateSheetRegressor().fit(*split(homes(300)))
    assert "Rate sheet for price" in sheet._repr_mimebundle_()["text/html"]
