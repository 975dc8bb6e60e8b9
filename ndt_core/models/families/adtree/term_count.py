"""Chooses how many terms a sum may have on a wide table, such as spectra, where a few are often too few."""

import numpy as np

from ndt_core.models.families.adtree.candidates import terms_for
from ndt_core.models.families.adtree.sparse_lda import sparse_direction
from ndt_core.models.families.adtree.split_search import NodeOptions
from ndt_core.models.training_data import TrainingData

_WIDE = 100  # numeric columns, at least; and at least one for every ten rows
_FOLDS = 4
_WORTHWHILE = 0.95  # twice the terms must bring the error down to this share


def choose_max_terms(data: TrainingData, options: NodeOptions) -> int:
    """One, two or four times `options.max_terms`, by cross-validation of a single sum within the training rows."""
    rows, numeric = data.train, sum(source.kind == "numeric" for source in data.train.columns.inputs.values())
    if numeric < max(_WIDE, len(rows) / 10) or len(rows) < 5 * _FOLDS:
        return options.max_terms
    terms = terms_for(data)
    matrix = np.ascontiguousarray(terms.matrix[:, : len(terms.features)])
    if data.task.name == "regression":
        responses = [rows.targets / (np.abs(rows.targets).max() or 1.0)]
    else:
        responses = [1.0 * (rows.targets == each) for each in range(data.task.outputs == 2, data.task.outputs)]
    weights, folds = rows.weights.astype(np.float64), np.empty(len(rows), np.intp)
    folds[np.argsort(rows.targets, kind="stable")] = np.arange(len(rows)) % _FOLDS

    def error(most: int) -> float:
        total = 0.0
        for fold in range(_FOLDS):
            fitted, held = np.flatnonzero(folds != fold), folds == fold
            for response in responses:
                chosen, beta, _ = sparse_direction(
                    matrix, fitted, response, weights, most, float(options.ridge), bool(options.refit), True
                )
                misses = response - matrix[:, chosen] @ beta
                total += weights[held] @ (misses[held] - np.average(misses[fitted], weights=weights[fitted])) ** 2
        return total

    return min(
        (int(options.max_terms) * 2**doublings for doublings in range(3)),
        key=lambda most: error(most) / _WORTHWHILE ** np.log2(most),
    )
