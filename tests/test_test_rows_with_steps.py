"""A test file goes through the run's formulas, filter and exposure."""

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, d2_tweedie_score

from ndt_core import InputError, analyze
from tests.test_own_test_rows import QUICK, loans


def test_the_test_rows_get_the_derived_columns_the_derived_target_and_the_filter():
    settings = {
        "derive": ["load = debt / income", "high = y > 50"],
        "where": "region is one of north, south",
        "drop": "income",
    }
    train = loans(400, 0, is_number=True)
    later = loans(200, 1, is_number=True)
    result = analyze(train, "high", test=later, **settings, **QUICK)
    kept = later[later["region"] != "east"]
    tested = result.summary()["test"]
    assert tested["rows"] == len(kept)
    expected = accuracy_score(np.where(kept["y"] > 50, "yes", "no"), result.model("tree").predict(kept))
    assert tested["metrics"]["tree"]["accuracy"]["mean"] == pytest.approx(expected)
    with pytest.raises(InputError, match='"income", which this table lacks'):
        analyze(train, "high", test=later.drop(columns="income"), **settings)


@pytest.mark.parametrize("time", [None, "day"])
def test_the_test_rows_are_rates_that_count_by_their_exposure(time):
    def claims(n_rows, seed):
        random = np.random.default_rng(seed)
        frame = loans(n_rows, seed).assign(years=random.uniform(0.5, 4, n_rows).round(2))
        frame["y"] = random.poisson(frame["years"] * np.exp(2 * frame["debt"] - 1))
        if time:
            frame["day"] = 1000 * seed + np.arange(n_rows)
        return frame

    later = claims(200, 1)
    result = analyze(claims(400, 0), "y", exposure="years", time=time, test=later, **QUICK)
    rates = result.model("tree").predict(later)
    expected = d2_tweedie_score(later["y"] / later["years"], rates, sample_weight=later["years"], power=1)
    assert result.summary()["test"]["scores"]["tree"]["mean"] == pytest.approx(expected)
    with pytest.raises(InputError, match='"years", which this table lacks'):
        analyze(claims(400, 0), "y", exposure="years", time=time, test=later.drop(columns="years"))
