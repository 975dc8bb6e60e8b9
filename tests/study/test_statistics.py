from itertools import product

import numpy as np
import pytest
from scipy import stats

from ndt_core.study.differences import interval_from_repetitions, interval_from_rows, paired_test, row_variance
from ndt_core.study.record import RowScores


@pytest.mark.parametrize("seed", range(5))
def test_the_papers_tests_match_scipy_without_ties(seed):
    differences = np.random.default_rng(seed).normal(0.3, 1, 30)
    found = paired_test("a", "b", differences)
    assert found.p_value == pytest.approx(stats.wilcoxon(differences, method="exact").pvalue)
    assert found.shapiro_p == pytest.approx(stats.shapiro(differences).pvalue)
    assert found.reject == (found.p_value < 0.05)


@pytest.mark.parametrize("seed", range(8))
def test_wilcoxons_test_matches_trying_every_sign_with_ties_and_zeros(seed):
    first, second = np.random.default_rng(seed).integers(80, 85, (2, 12))
    differences = (first - second)[first != second]
    ranks = stats.rankdata(np.abs(differences))
    sums = np.array(list(product((-1, 1), repeat=len(ranks)))) @ ranks
    expected = np.mean(np.abs(sums) >= abs(np.sign(differences) @ ranks))
    assert paired_test("a", "b", first / 107 - second / 107).p_value == pytest.approx(expected)


def test_four_equal_wins_among_draws_prove_nothing():
    assert paired_test("a", "b", np.array([0.01] * 4 + [0] * 26)).p_value == 0.125


def test_no_differences_mean_no_difference():
    found = paired_test("a", "b", np.zeros(30))
    assert (found.p_value, found.reject, found.shapiro_p) == (1, False, None)


def test_the_interval_from_repetitions_is_nadeau_and_bengios():
    differences = np.random.default_rng(0).normal(0.03, 0.02, 30)
    spread = np.sqrt(differences.var(ddof=1) * (1 / 30 + 0.5))
    found = interval_from_repetitions(differences, 0.5, rows=2000)
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.9, 29, differences.mean(), spread))


def test_a_small_table_never_gives_certainty():
    assert interval_from_repetitions(np.zeros(30), 0.5, rows=40).high == pytest.approx(3 / 40)
    assert interval_from_rows(np.zeros(30), 0, 40, rows=40).high == pytest.approx(1.5 / 40)


def repetitions(values, groups, jitter=0.0, count=40):
    random = np.random.default_rng(0)
    for _ in range(count):
        for rows in np.split(random.permutation(len(values)), 4):
            noisy = values[rows] + random.normal(0, jitter, len(rows))
            yield RowScores(rows, groups[rows], 0 * rows, {"a": noisy, "b": np.zeros(len(rows))})


def test_the_variance_is_that_of_the_rows_mean_however_the_learners_jitter():
    values = np.random.default_rng(1).normal(size=400)
    steady, jittery = (row_variance(list(repetitions(values, np.arange(400), jitter))) for jitter in (0, 1))
    assert steady.of_difference("a", "b") == pytest.approx(stats.sem(values) ** 2)
    assert jittery.of_difference("a", "b") == pytest.approx(stats.sem(values) ** 2, rel=0.08)


def test_copies_within_a_group_count_once():
    values = np.random.default_rng(1).normal(size=40)
    found = row_variance(list(repetitions(values.repeat(10), np.arange(400) // 10, count=1)))
    assert (found.units, found.of_difference("a", "b")) == (40, pytest.approx(stats.sem(values) ** 2))
