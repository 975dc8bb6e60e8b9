"""Logistic regression, in the form in which networks are scored and exported."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from ndt_core.models.neural_tree import NeuralTree
from ndt_core.tables.encoding import Scaling
from ndt_core.training.network import Network, Rows

STRENGTHS = (0.03, 1, 100)  # scikit-learn's C, simplest first
NEVER = -1e9  # the score of a class that training did not see


def fit_logistic(rows: Rows, scaling: Scaling, classes: int, strength: float) -> NeuralTree:
    values = scaling(rows.values)
    # The best coefficients lie in the span of the rows, which is smaller where the table is wide.
    span = np.linalg.svd(values, full_matrices=False).Vh if values.shape[1] > len(values) else None
    fitted = LogisticRegression(C=strength, tol=3e-4, max_iter=5000)
    fitted.fit(values if span is None else values @ span.T, rows.labels, sample_weight=rows.weights)
    layer = np.zeros((classes, values.shape[1] + 1))
    layer[:, -1] = NEVER
    layer[fitted.classes_] = 0  # of two classes, the first stays so
    coefficients = fitted.coef_ if span is None else fitted.coef_ @ span
    layer[fitted.classes_[-len(coefficients) :]] = np.column_stack([coefficients, fitted.intercept_])
    return NeuralTree(Network((layer,), ()), scaling)
