"""The best coefficients for given terms, where some must keep within bounds."""

import numpy as np
import scipy

from ndt_core.arrays import Floats
from ndt_core.models.families.scorecard.fit import TrainingSet, ridge_by_term


def fit_within_bounds(
    training_set: TrainingSet, term_values: Floats, ridge: float, low: Floats, high: Floats
) -> Floats:
    """Return the `coefficients[term, output]` between `low` and `high` that have the least penalised loss.

    The first of `term_values[term, row]` is the intercept, which bears next to no ridge.
    """
    loss = training_set.loss
    y = training_set.y
    sample_weight = training_set.sample_weight
    ridges = ridge_by_term(len(term_values), ridge)[:, None]
    # The loss is scaled so that neither the tolerance nor the first step depends much on the number of rows.
    scale = 1 / np.sqrt(training_set.n_rows)

    def loss_and_gradient(flat_coefficients: Floats) -> tuple[float, Floats]:
        coefficients = flat_coefficients.reshape(low.shape)
        prediction, row_deviances = loss.predict_with_deviance(y, coefficients.T @ term_values)
        deviance = sample_weight @ row_deviances + (ridges * coefficients**2).sum()
        gradient = term_values @ loss.gradient(y, prediction, sample_weight).T + ridges * coefficients
        return scale * deviance / 2, scale * gradient.ravel()

    bounds = scipy.optimize.Bounds(low.ravel(), high.ravel())
    start = np.zeros(low.shape)
    start[0] = loss.starting_scores(y, sample_weight)
    result = scipy.optimize.minimize(loss_and_gradient, start.ravel(), jac=True, bounds=bounds, tol=1e-7)
    return result.x.reshape(low.shape)
