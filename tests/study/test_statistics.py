import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn import metrics

from ndt_core.study.evidence.statistics import corrected_interval, paired_test
from ndt_core.study.metrics import kappa, measure


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("seed", range(4))
def test_metrics_match_scikit_learn(seed, classes):
    random = np.random.default_rng(seed)
    truth = random.choice(classes, 200, p=random.dirichlet(np.full(classes, 9)))
    distinct = random.normal(size=(3, 12, classes))  # few distinct rows, so that scores tie
    for scores, *found in zip(
        stack := distinct[:, (truth + random.integers(0, 5, 200)) % 12],
        *(measure(name, truth, stack) for name in ("accuracy", "balanced_accuracy", "macro_f1", "roc_auc")),
        strict=True,
    ):
        guess, chances = scores.argmax(axis=1), softmax(scores, axis=1)
        assert found == pytest.approx(
            [
                metrics.accuracy_score(truth, guess),
                metrics.balanced_accuracy_score(truth, guess),
                metrics.f1_score(truth, guess, average="macro"),
                metrics.roc_auc_score(truth, chances[:, 1] if classes == 2 else chances, multi_class="ovr"),
            ]
        )
        assert kappa(truth, guess, classes) == pytest.approx(metrics.cohen_kappa_score(truth, guess))


def test_kappa_is_undefined_only_where_both_give_one_and_the_same_class():
    zeros, ones = np.zeros(5, int), np.ones(5, int)
    assert (kappa(zeros, zeros, 2), kappa(zeros, ones, 2)) == (None, 0)


@pytest.mark.parametrize("seed", range(5))
def test_the_papers_tests_match_scipy_on_whole_counts(seed):
    first, second = np.random.default_rng(seed).integers(80, 95, (2, 30))
    found = paired_test("a", "b", first / 107 - second / 107)
    assert found.p_value == pytest.approx(stats.wilcoxon(first, second).pvalue)
    assert found.shapiro_p == pytest.approx(stats.shapiro(first - second).pvalue)
    assert found.reject == (found.p_value < 0.05)


def test_no_differences_mean_no_difference():
    found = paired_test("a", "b", np.zeros(30))
    assert (found.p_value, found.reject, found.shapiro_p) == (1, False, None)


def test_the_interval_is_nadeau_and_bengios():
    differences = np.random.default_rng(0).normal(0.03, 0.02, 30)
    spread = np.sqrt(differences.var(ddof=1) * (1 / 30 + 0.5))
    found = corrected_interval(differences, 0.5, rows=2000)
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.9, 29, differences.mean(), spread))


def test_a_small_table_never_gives_certainty():
    assert corrected_interval(np.zeros(30), 0.5, rows=40).high == pytest.approx(3 / 40)
