import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.preprocessing import StandardScaler

from ndt_core.models.families.linear import FEW_TERMS, PENALTIES
from ndt_core.models.registry import FAMILIES
from tests.models.samples import prepare


def random_table(columns):
    random = np.random.default_rng(0)
    values = random.normal(5, 3, (80, columns))
    return values, StandardScaler().fit(values[:40]).transform(values), random.uniform(0.5, 2, 80)


@pytest.mark.parametrize("columns", [4, 90])
@pytest.mark.parametrize("present", [[0, 1], [0, 1, 2], [1, 3], [0, 2, 3]])
def test_it_gives_scikit_learns_probabilities_on_tall_and_wide_tables(columns, present):
    (values, scaled, weights), labels = random_table(columns), np.resize(present, 80)
    data, rows = prepare(values, labels, train=40, weights=weights)
    path = FAMILIES["logistic"].fit_path(data)
    expected = LogisticRegression(tol=1e-8).fit(scaled[:40], labels[:40], weights[:40]).predict_proba(scaled)
    found = softmax(path.scores(rows)[path.settings.index("C = 1")], axis=1)
    np.testing.assert_allclose(found[:, present], expected, atol=0.01)


@pytest.mark.parametrize("columns", [4, 90])
def test_it_gives_scikit_learns_ridge_regression(columns):
    values, scaled, weights = random_table(columns)
    targets = 1e4 + 30 * values[:, :3].prod(axis=1)
    data, rows = prepare(values, targets, train=40, weights=weights)
    path = FAMILIES["linear"].fit_path(data)
    for setting, scores in list(zip(path.settings, path.scores(rows), strict=True))[-len(PENALTIES) :]:
        theirs = Ridge(alpha=float(setting.split()[-1])).fit(scaled[:40], targets[:40], weights[:40])
        np.testing.assert_allclose(scores[:, 0], theirs.predict(scaled), atol=1e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_sparse_steps_find_the_few_columns_that_matter_among_many(classes):
    labels = np.arange(400) % classes
    values = np.random.default_rng(0).normal(size=(400, 500))
    values[:, :classes] += 3 * np.eye(classes)[labels]
    data, rows = prepare(values, labels, train=60)
    path = FAMILIES["logistic"].fit_path(data)
    first = len(FEW_TERMS)  # the sparse steps follow those of forward selection
    losses = [log_loss(labels[60:], softmax(scores[60:], axis=1)) for scores in path.scores(rows)[first:]]
    assert losses[0] < min(losses[2:]) / 2
    assert list(path.sizes[first:]) == sorted(path.sizes[first:])
    assert set("012"[:classes]) <= {feature.column for feature in path.model(first).features}
    assert len(path.model(first).features) <= 5 * classes


def test_each_small_size_adds_the_terms_that_forward_selection_would():
    random = np.random.default_rng(0)
    values = random.normal(size=(500, 9)) @ random.normal(size=(9, 9))
    targets = values @ random.normal(size=9) + random.normal(size=500)
    data, rows = prepare(values, targets)
    path, chosen = FAMILIES["linear"].fit_path(data), []

    def fit(columns):
        return LinearRegression().fit(values[:, columns], targets).predict(values[:, columns])

    for step, terms in enumerate((1, 2, 3, 5)):
        while len(chosen) < terms:
            chosen.append(min(set(range(9)) - set(chosen), key=lambda each: (fit([*chosen, each]) - targets).var()))
        assert (path.questions[step], {int(each.column) for each in path.model(step).features}) == (terms, set(chosen))
        np.testing.assert_allclose(path.scores(rows)[step, :, 0], fit(chosen), atol=0.02 * targets.std())
