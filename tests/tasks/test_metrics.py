import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax
from sklearn import metrics

from ndt_core.tasks.class_metrics import CLASS_METRICS, kappa
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.number_rule import NumberRule
from ndt_core.tasks.regression import NUMBER_METRICS, Regression, concordance


@pytest.mark.parametrize("classes", [2, 3, 6])
@pytest.mark.parametrize("seed", range(4))
def test_metrics_match_scikit_learn(seed, classes):
    random = np.random.default_rng(seed)
    truth = random.choice(classes, 200, p=random.dirichlet(np.full(classes, 9)))
    distinct = random.normal(size=(3, 12, classes))  # few distinct rows, so that scores tie
    for scores, *found in zip(
        stack := distinct[:, (truth + random.integers(0, 5, 200)) % 12],
        *(
            CLASS_METRICS[name].measure(truth, stack)
            for name in ("accuracy", "balanced_accuracy", "macro_f1", "roc_auc")
        ),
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


@pytest.mark.parametrize("unit", [1, 1e200])
def test_regression_metrics_match_scikit_learn(unit):
    random = np.random.default_rng(0)
    truth = random.lognormal(size=200)
    guess = truth + random.normal(size=200)
    found = Regression(200).grade(truth * unit, guess[:, None] * unit)
    assert found["r2"] == pytest.approx(metrics.r2_score(truth, guess))
    assert found["d2_absolute_error"] == pytest.approx(metrics.d2_absolute_error_score(truth, guess))
    assert found["mean_absolute_error"] == pytest.approx(unit * metrics.mean_absolute_error(truth, guess))


def test_concordance_is_pearsons_correlation_less_a_shift_and_a_stretch():
    values = stats.zscore(np.random.default_rng(0).normal(size=(2, 300)).cumsum(axis=0), axis=1)
    pearson = stats.pearsonr(*values).statistic
    assert concordance(values[0], 2 * values[1] + 3) == pytest.approx(pearson * 2 * 2 / (1 + 2**2 + 3**2))
    assert (concordance(np.ones(4), np.ones(4)), concordance(np.ones(4), np.zeros(4))) == (None, 0)


@pytest.mark.parametrize(
    ("name", "outputs"),
    [*((name, classes) for name in CLASS_METRICS for classes in (2, 3)), *((n, 1) for n in NUMBER_METRICS)],
)
def test_a_rows_influence_matches_the_jackknife(name, outputs):
    random, metric = np.random.default_rng(0), (CLASS_METRICS | NUMBER_METRICS)[name]
    if outputs == 1:
        truth = random.normal(size=400)
        scores = truth[:, None] + random.normal(size=(400, 1))
    else:
        truth = random.choice(outputs, 400, p=[0.2, 0.8] if outputs == 2 else [0.2, 0.3, 0.5])
        scores = np.eye(outputs)[truth] + random.normal(size=(400, outputs))
    left_out = [metric.measure(np.delete(truth, row), np.delete(scores, row, axis=0)) for row in range(400)]
    influence = metric.by_row(truth, scores)
    strata = truth if metric.within_classes else np.zeros(400, int)
    centred = influence - (np.bincount(strata, influence) / np.bincount(strata))[strata]
    np.testing.assert_allclose(centred, 399 * (np.mean(left_out) - left_out), atol=0.1 * centred.std(), rtol=0.05)


def test_ranges_hold_four_in_five_fresh_rows_where_errors_grow_with_the_prediction():
    random = np.random.default_rng(0)
    predictions = random.uniform(1, 10, (2, 6000))
    truth = predictions * random.lognormal(0, 0.3, (2, 6000))
    low, high = NumberRule().with_ranges(truth[0], predictions[0][:, None], 6000).ranges(predictions[1][:, None])
    inside = (low <= truth[1]) & (truth[1] <= high)
    for part in (predictions[1] < 4, predictions[1] > 7):
        assert inside[part].mean() == pytest.approx(0.8, abs=0.04)


def test_a_cutoff_is_on_the_true_probability_and_the_other_classes_compete_below_it():
    chances, weights = np.array([[0.25, 0.3, 0.45], [0.15, 0.5, 0.35], [0.19, 0.3, 0.51]]), (5.0, 1.0, 1.0)
    scores = np.log(chances * weights)
    assert ClassRule(("a", "b", "c"), weights).predict(scores).tolist() == ["a", "a", "a"]
    assert ClassRule(("a", "b", "c"), weights, 0, 0.2).predict(scores).tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("value", [0.3, 0.1 + 0.2, -7e9, 1e-200])
def test_predictions_that_differ_only_by_rounding_share_a_band(value):
    predictions = np.repeat([value, np.nextafter(value, np.inf)], 500)
    truth = np.random.default_rng(0).normal(size=1000)
    assert NumberRule().with_ranges(truth, predictions[:, None], 1000).edges == ()
    assert [band[0] for band in Regression(1000).diagnostics(truth, predictions[:, None])] == [1000]
