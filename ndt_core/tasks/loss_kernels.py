"""The compiled parts of the losses. They stand apart so that importing a task does not import numba.

Each does the work of `Loss.fill_derivatives` in one pass over the rows.
"""

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.kernels import lean


@lean
def fill_squared_derivatives(y: Floats, scores: Floats, sample_weight: Floats, out: Floats) -> float:
    """Write each gradient and Hessian side by side into `out[0, row]`, and return the weighted total loss."""
    total_loss = 0.0
    for row, weight in enumerate(sample_weight):
        error = scores[0, row] - y[0, row]
        out[0, row, 0] = weight * error
        out[0, row, 1] = weight
        total_loss += weight * error**2 / 2
    return total_loss


@lean
def fill_softmax_derivatives(y: Floats, scores: Floats, sample_weight: Floats, out: Floats) -> float:
    """Write each gradient and Hessian side by side into `out[class, row]`, and return the weighted total loss."""
    n_classes = len(scores)
    total_loss = 0.0
    for row, weight in enumerate(sample_weight):
        top_score = scores[0, row]
        for label in range(n_classes):
            top_score = max(top_score, scores[label, row])

        # The odds against the likeliest class wait in `out` until their sum is known.
        normaliser = 0.0
        for label in range(n_classes):
            odds = np.exp(scores[label, row] - top_score)
            out[label, row, 0] = odds
            normaliser += odds
            total_loss += weight * y[label, row] * (top_score - scores[label, row])
        total_loss += weight * np.log(normaliser)

        for label in range(n_classes):
            probability = out[label, row, 0] / normaliser
            out[label, row, 0] = weight * (probability - y[label, row])
            out[label, row, 1] = weight * probability * (1 - probability)
    return total_loss
