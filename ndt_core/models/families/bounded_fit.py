"""The best weights for given terms, where some must keep within bounds."""

import numpy as np
import scipy

from ndt_core.arrays import Floats
from ndt_core.models.families.scorecard.fit import Lesson


def bounded_weights(lesson: Lesson, values: Floats, ridge: float, low: Floats, high: Floats) -> Floats:
    """`[term, output]` for `values[term, row]`, of which the first is the intercept and bears no ridge."""
    ridges = np.array([1e-3, *[ridge] * (len(values) - 1)])[:, None]
    scale = 1 / np.sqrt(
        len(lesson.weights)
    )  # so that neither the tolerance nor the first step depends much on the rows

    def loss_and_slope(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(low.shape)
        predicted, losses = lesson.predicted(weights.T @ values)
        slope = values @ (lesson.weights * (predicted - lesson.wanted)).T + ridges * weights
        return scale * (lesson.weights @ losses + (ridges * weights**2).sum()) / 2, scale * slope.ravel()

    bounds = scipy.optimize.Bounds(low.ravel(), high.ravel())
    return scipy.optimize.minimize(loss_and_slope, np.zeros(low.size), jac=True, bounds=bounds, tol=1e-7).x.reshape(
        low.shape
    )
