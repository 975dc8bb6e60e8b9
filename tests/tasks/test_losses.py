"""The losses are held to scikit-learn's metrics, and their derivatives to finite differences."""

import subprocess
import sys

import numpy as np
import pytest
from scipy import optimize
from sklearn.metrics import log_loss, mean_squared_error

from ndt_core.tasks.classification import Classification
from ndt_core.tasks.links import link_scores
from ndt_core.tasks.losses import BinomialLoss, MultinomialLoss, SquaredLoss
from ndt_core.tasks.regression import Regression

N_ROWS = 40
STEP = 1e-4


@pytest.fixture(params=["number", "two classes", "three classes"])
def problem(request):
    """A loss, with `y[output, row]`, `scores[output, row]` and sample weights."""
    random = np.random.default_rng(0)
    if request.param == "number":
        loss = Regression(N_ROWS).loss.for_outputs(1)
        y = random.normal(size=(1, N_ROWS))
    elif request.param == "two classes":
        loss = Classification(("a", "b"), (20, 20)).loss.for_outputs(1)
        y = 1.0 * (random.random((1, N_ROWS)) < 0.3)
    else:
        loss = Classification(("a", "b", "c"), (10, 10, 20)).loss.for_outputs(3)
        y = np.ascontiguousarray(np.eye(3)[random.integers(3, size=N_ROWS)].T)
    return loss, y, 2 * random.normal(size=y.shape), random.uniform(0.2, 3, N_ROWS)


def row_losses(loss, y, scores):
    return loss.predict_with_deviance(y, scores)[1] / 2


def test_the_deviance_is_scikit_learns_error(problem):
    loss, y, scores, weights = problem
    prediction, deviance = loss.predict_with_deviance(y, scores)
    np.testing.assert_allclose(prediction, loss.inverse_link(scores))
    if isinstance(loss, SquaredLoss):
        expected = mean_squared_error(y[0], prediction[0], sample_weight=weights)
    elif isinstance(loss, BinomialLoss):
        expected = 2 * log_loss(y[0], prediction[0], sample_weight=weights)
    else:
        expected = 2 * log_loss(y.argmax(axis=0), prediction.T, sample_weight=weights)
    assert np.average(deviance, weights=weights) == pytest.approx(expected)


def test_the_link_undoes_its_inverse(problem):
    loss, _, scores, _ = problem
    prediction = loss.inverse_link(scores)
    np.testing.assert_allclose(loss.inverse_link(loss.link(prediction)), prediction)


def test_the_gradient_and_the_hessian_are_the_finite_differences(problem):
    loss, y, scores, weights = problem
    prediction = loss.inverse_link(scores)
    for output in range(len(y)):
        nudge = np.zeros_like(scores)
        nudge[output] = STEP
        below, middle, above = (weights * row_losses(loss, y, scores + n * nudge) for n in (-1, 0, 1))
        first = (above - below) / (2 * STEP)
        second = (above - 2 * middle + below) / STEP**2
        np.testing.assert_allclose(loss.gradient(y, prediction, weights)[output], first, atol=1e-6)
        np.testing.assert_allclose(loss.hessian(prediction, weights)[output], second, atol=1e-5)


def test_the_hessian_product_is_the_change_of_the_gradient(problem):
    loss, y, scores, _ = problem
    direction = np.random.default_rng(1).normal(size=scores.shape)
    below, above = (loss.gradient(y, loss.inverse_link(scores + n * STEP * direction)) for n in (-1, 1))
    product = loss.hessian_product(loss.inverse_link(scores), direction)
    np.testing.assert_allclose(product, (above - below) / (2 * STEP), atol=1e-6)


def test_no_constant_beats_the_best_one(problem):
    loss, y, _, weights = problem

    def total(constant):
        return weights @ row_losses(loss, y, np.repeat(constant[:, None], N_ROWS, axis=1))

    searched = optimize.minimize(total, np.zeros(len(y)))
    assert total(loss.best_constant(y, weights)) == pytest.approx(searched.fun)


def test_one_pass_gives_what_the_separate_methods_give(problem):
    loss, y, scores, weights = problem
    derivatives = np.empty((*y.shape, 2))
    total = loss.fill_derivatives(y, scores, weights, derivatives)
    prediction = loss.inverse_link(scores)
    assert total == pytest.approx(weights @ row_losses(loss, y, scores))
    np.testing.assert_allclose(derivatives[..., 0], loss.gradient(y, prediction, weights))
    np.testing.assert_allclose(derivatives[..., 1], loss.hessian(prediction, weights))


@pytest.mark.parametrize(("loss", "n_outputs"), [(BinomialLoss(), 1), (MultinomialLoss(), 3)])
def test_wild_scores_stay_finite_in_single_precision(loss, n_outputs):
    scores = np.array([[1e9, -1e9], [0, 0], [-1e9, 1e9]], np.float32)[:n_outputs]
    y = np.array([[0, 1], [0, 0], [1, 0]], np.float32)[:n_outputs]
    for result in loss.predict_with_deviance(y, scores):
        assert result.dtype == np.float32
        assert np.isfinite(result).all()


def test_the_shared_hessian_is_the_mean_over_the_free_scores(problem):
    loss, y, scores, weights = problem
    prediction = loss.inverse_link(scores)
    expected = loss.hessian(prediction, weights).sum(axis=0) / max(len(y) - 1, 1)
    np.testing.assert_allclose(loss.shared_hessian(prediction, weights), expected, atol=1e-8)


def test_only_a_step_that_could_overshoot_is_shortened():
    step = np.array([[8.0], [-2.0]])
    assert SquaredLoss().shortened_step(step, 4).tolist() == [[8], [-2]]
    assert BinomialLoss().shortened_step(step, 4).tolist() == [[4], [-1]]
    assert BinomialLoss().shortened_step(step, 10).tolist() == [[8], [-2]]


@pytest.mark.parametrize("n_outputs", [1, 2, 3])
def test_a_learners_scores_predict_the_same_once_they_are_linked_and_decoded(n_outputs):
    random = np.random.default_rng(0)
    if n_outputs == 1:
        task = Regression(N_ROWS)
        targets = 500 + 30 * random.normal(size=N_ROWS)
    else:
        task = Classification(tuple("abc"[:n_outputs]), (N_ROWS,) * n_outputs)
        targets = random.integers(n_outputs, size=N_ROWS)
    coding = task.loss.target_coding(targets, task.outputs)
    assert coding.matrix(targets).shape == (N_ROWS, n_outputs)

    n_fitted = 3 if n_outputs == 3 else 1
    loss = task.loss.for_outputs(n_fitted)
    scores = random.normal(size=(N_ROWS, n_fitted))
    expected = loss.inverse_link(scores.T).T
    for link, sums in ((loss.model_link, scores), (loss.tree_link, loss.tree_scale * scores)):
        predictions = coding.predictions(coding.decode(link_scores(link, sums)))
        np.testing.assert_allclose(predictions[:, -n_fitted:], expected)
    np.testing.assert_allclose(coding.decode(2 * scores), coding.decode(scores) + coding.decode_increments(scores))


def test_importing_a_task_does_not_import_numba():
    code = "import sys, ndt_core.tasks.classification, ndt_core.tasks.regression; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
