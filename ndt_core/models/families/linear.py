"""Logistic regression, at three strengths of its penalty."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from ndt_core.models.design import design_for
from ndt_core.models.family import Family, Path
from ndt_core.models.training_data import TrainingData
from ndt_core.models.weighted import LinearModel
from ndt_core.tasks.classification import UNSEEN_CLASS_SCORE

STRENGTHS = (0.03, 1, 100)  # scikit-learn's C, simplest first


class LinearFamily(Family):
    def fit_path(self, data: TrainingData) -> Path:
        design, models = design_for(data), []
        rows = design.rows(data.train)
        # The best coefficients lie in the span of the rows, which is smaller where the table is wide.
        span = np.linalg.svd(rows.values, full_matrices=False).Vh if rows.values.shape[1] > len(rows) else None
        values = rows.values if span is None else rows.values @ span.T
        for strength in STRENGTHS:
            fitted = LogisticRegression(C=strength, tol=3e-4, max_iter=5000)
            fitted.fit(values, rows.labels, sample_weight=rows.weights)
            coefficients = np.zeros((data.task.outputs, len(design.features)))
            intercepts = np.full(data.task.outputs, UNSEEN_CLASS_SCORE)
            intercepts[fitted.classes_] = 0  # of two classes, the first stays so
            learnt = fitted.classes_[-len(fitted.coef_) :]
            coefficients[learnt] = (fitted.coef_ if span is None else fitted.coef_ @ span) / design.scaling.scale
            intercepts[learnt] = fitted.intercept_
            models.append(LinearModel(design.features, design.scaling.centre, coefficients, intercepts))
        return Path.of(models, [f"C = {strength}" for strength in STRENGTHS], data)
