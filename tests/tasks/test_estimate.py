import numpy as np
import pytest
from scipy import stats

from ndt_core.tasks.estimate import Estimate, mean_of, share_of
from ndt_core.tasks.scores import score_interval


def ends(estimate):
    return estimate.low, estimate.high


@pytest.mark.parametrize(("hits", "rows"), [(0, 7), (1, 1), (3, 10), (40, 40), (499, 1000)])
def test_a_share_has_wilsons_interval(hits, rows):
    found = share_of(np.arange(rows) < hits)
    assert ends(found) == pytest.approx(stats.binomtest(hits, rows).proportion_ci(0.9, "wilson"))
    assert found.low <= found.mean <= found.high


def test_a_mean_has_students_interval_and_copies_within_a_group_add_nothing():
    values = np.random.default_rng(0).normal(size=25)
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.9)
    assert ends(mean_of(values)) == pytest.approx(expected)
    assert ends(mean_of(values.repeat(4), np.arange(25).repeat(4) * 7)) == pytest.approx(expected)
    assert ends(mean_of(values, weights=np.full(25, 3.0))) == pytest.approx(expected)


def test_weighted_intervals_hold_the_truth_nine_times_in_ten():
    random, covered = np.random.default_rng(0), []
    for _ in range(1000):
        weights, hits = random.lognormal(0, 0.8, 300), random.random(300) < 0.3
        found = share_of(hits, weights=weights), mean_of(hits * 1.0, weights=weights), share_of(hits)
        assert found[0].mean == pytest.approx(weights[hits].sum() / weights.sum())
        assert found[0].half_width > found[2].half_width
        covered.append([each.low <= 0.3 <= each.high for each in found])
    assert np.mean(covered, axis=0) == pytest.approx([0.9] * 3, abs=0.03)


def test_a_single_row_gives_no_interval():
    assert mean_of(np.array([2.0])).as_json() == {"mean": 2, "low": None, "high": None}
    assert (Estimate(2).text(str), Estimate(2, 1, 4).text(str)) == ("2", "2 (1 to 4)")


def test_heavy_rows_leave_a_weighted_score_or_mean_the_degrees_of_freedom_that_their_kurtosis_gives():
    random = np.random.default_rng(0)
    truth, weights = random.integers(2, size=300), random.lognormal(0, 1.2, 300)
    right = random.random(300) < 0.8
    scores = np.eye(2)[np.where(right, truth, 1 - truth)]
    pulls = (right - np.average(right, weights=weights)) * weights / weights.mean()
    degrees = int(2 * 300 / (stats.kurtosis(pulls, fisher=False) - 1))
    assert degrees < 40
    found = score_interval("accuracy", truth, scores, weights=weights)
    assert found.half_width == pytest.approx(stats.t.ppf(0.95, degrees) * stats.sem(pulls))
    assert mean_of(right * 1.0, weights=weights).half_width == pytest.approx(found.half_width)
    assert score_interval("accuracy", truth, scores, weights=np.ones(300)) == score_interval("accuracy", truth, scores)
