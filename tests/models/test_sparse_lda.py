import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import lars_path

from ndt_core.models.families.sparse_lda import sparse_direction


def correlated(seed, count=120, columns=8):
    random = np.random.default_rng(seed)
    matrix = random.normal(size=(count, columns)) @ random.normal(size=(columns, columns))
    noisy = matrix @ random.normal(size=columns) + 2 * random.normal(size=count)
    return matrix, np.where(noisy > 0.5, 1.0, -1.0)


def direction(matrix, signs, weights, terms, ridge=0.0, refit=False, gcv=False):
    chosen, beta, _ = sparse_direction(matrix, np.arange(len(signs)), signs, weights, terms, ridge, refit, gcv)
    full = np.zeros(matrix.shape[1])
    full[chosen] = beta
    return full / np.linalg.norm(full)


@pytest.mark.parametrize("refit", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_with_no_penalty_it_is_fishers_direction(seed, refit):
    matrix, signs = correlated(seed)
    fisher = LinearDiscriminantAnalysis().fit(matrix, signs).coef_[0]
    found = direction(matrix, signs, np.ones(120), 8, refit=refit)
    np.testing.assert_allclose(found, fisher / np.linalg.norm(fisher), atol=1e-5)


@pytest.mark.parametrize("terms", [1, 3, 6])
@pytest.mark.parametrize("seed", range(6))
def test_whole_weights_act_as_repeated_rows(seed, terms):
    matrix, signs = correlated(seed)
    counts = np.random.default_rng(seed).integers(1, 5, 120)
    repeated = direction(matrix.repeat(counts, axis=0), signs.repeat(counts), np.ones(counts.sum()), terms, 1e-3)
    np.testing.assert_allclose(direction(matrix, signs, counts.astype(float), terms, 1e-3), repeated, atol=1e-9)
    assert np.count_nonzero(repeated) == terms


@pytest.mark.parametrize("seed", range(20))
def test_it_stops_on_a_knot_of_scikit_learns_lasso_path(seed):
    matrix, signs = correlated(seed)
    standard = (matrix - matrix.mean(axis=0)) / matrix.std(axis=0)
    knots = lars_path(standard, signs - signs.mean(), method="lasso")[2].T[1:]
    knots /= np.linalg.norm(knots, axis=1, keepdims=True)
    assert np.abs(knots - direction(standard, signs, np.ones(120), 6)).max(axis=1).min() < 1e-6


def test_copies_and_constants_take_no_term():
    matrix, signs = correlated(0, columns=3)
    padded = np.column_stack([matrix, -matrix, np.ones(120)])
    used = np.flatnonzero(direction(padded, signs, np.ones(120), 5, ridge=1e-3))
    assert sorted(used % 3) == [0, 1, 2]
    assert 6 not in used


def test_cross_validation_leaves_out_most_idle_columns():
    counts = []
    for seed in range(20):
        matrix = np.random.default_rng(seed).normal(size=(300, 10))
        found = direction(matrix, np.sign(matrix[:, 0] + matrix[:, 1]), np.ones(300), 10, refit=True, gcv=True)
        assert found[:2].min() > 0.5
        counts.append(np.count_nonzero(found))
    assert np.mean(counts) < 4.5
