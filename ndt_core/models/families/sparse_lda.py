"""Weighted sparse linear discriminant analysis for two classes, which is also a sparse regression.

Optimal scoring for two classes is a regression on the labels, so the direction comes from the LARS
lasso path on the weighted correlations. Only the Gram columns of the chosen terms are ever computed.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.kernels import compiled


@compiled
def _moments(matrix: Floats, rows: Ints, signs: Floats, shares: Floats) -> tuple[Floats, Floats, Floats, float]:
    """Each column's mean, one over its spread (0 if constant) and correlation with the labels; the labels' spread."""
    columns = matrix.shape[1]
    means, squares, products = np.zeros(columns), np.zeros(columns), np.zeros(columns)
    balance = label_variance = 0.0
    for place, row in enumerate(rows):
        balance += shares[place] * signs[row]
    for place, row in enumerate(rows):
        share, label = shares[place], signs[row] - balance
        label_variance += share * label * label
        for column in range(columns):
            value = matrix[row, column]
            means[column] += share * value
            squares[column] += share * value * value
            products[column] += share * label * value
    inverse = np.zeros(columns)
    for column in range(columns):
        variance = squares[column] - means[column] ** 2
        if variance > 1e-11 * squares[column] and label_variance > 1e-12 * balance**2:
            inverse[column] = 1 / np.sqrt(variance)
            products[column] *= inverse[column] / np.sqrt(label_variance)
    return means, inverse, products, np.sqrt(label_variance)


@compiled
def _correlations(
    out: Floats, matrix: Floats, rows: Ints, shares: Floats, means: Floats, inverse: Floats, term: int
) -> None:
    """Fill `out` with every column's correlation with the column `term`."""
    out[:] = 0
    for place, row in enumerate(rows):
        factor = shares[place] * (matrix[row, term] - means[term])
        for column in range(len(out)):
            out[column] += factor * matrix[row, column]
    for column in range(len(out)):
        out[column] *= inverse[column] * inverse[term]


@compiled
def _solve(gram: Floats, terms: Ints, ridge: float, right: Floats) -> Floats:
    """Solve on the chosen terms. For a handful, elimination is quicker than a call to LAPACK."""
    count = len(terms)
    system, result = np.empty((count, count)), right.copy()
    for i in range(count):
        for j in range(count):
            system[i, j] = gram[i, terms[j]] + (ridge + 1e-12) * (i == j)
    for pivot in range(count):
        for i in range(count):
            if i != pivot:
                factor = system[i, pivot] / system[pivot, pivot]
                result[i] -= factor * result[pivot]
                for j in range(pivot, count):
                    system[i, j] -= factor * system[pivot, j]
    for i in range(count):
        result[i] /= system[i, i]
    return result


@compiled
def _unexplained(gram: Floats, terms: Ints, beta: Floats, targets: Floats) -> float:
    """The share of the labels' variance that these coefficients leave."""
    total = 1.0
    for i in range(len(terms)):
        total -= 2 * beta[i] * targets[terms[i]]
        for j in range(len(terms)):
            total += beta[i] * beta[j] * gram[i, terms[j]]
    return max(total, 0.0)


@compiled
def _next_to_enter(residual: Floats, drift: Floats, free: Floats, level: float, barred: int) -> tuple[float, int]:
    """How far the path runs before another column's correlation ties with the chosen ones'."""
    step, entering = level, -1
    for column in range(len(residual)):
        if free[column]:
            for sign in (1.0, -1.0):
                closing = 1 - sign * drift[column]
                distance = max(level - sign * residual[column], 0.0) / closing
                if closing > 1e-12 and distance < step and (column != barred or distance > 1e-10):
                    step, entering = distance, column
    return step, entering


@compiled
def sparse_direction(
    matrix: Floats, rows: Ints, signs: Floats, weights: Floats, max_terms: int, ridge: float, refit: bool, gcv: bool
) -> tuple[Ints, Floats, float]:
    """The chosen columns, their coefficients in `matrix`'s units, and the labels' unexplained share.

    `signs` are +1 and -1 for two classes, or any numbers for a regression. Only `rows` count. With `gcv` the point on
    the path is picked by generalised cross-validation; without, it is the last with at most `max_terms` terms.
    """
    shares, columns = weights[rows], matrix.shape[1]
    shares /= shares.sum()
    effective_rows = 1 / (shares * shares).sum()
    means, inverse, targets, spread = _moments(matrix, rows, signs, shares)
    free, residual, drift = inverse.copy(), targets.copy(), np.zeros(columns)
    max_terms = min(max_terms, columns)
    terms, beta, gram = np.zeros(max_terms, np.intp), np.zeros(max_terms), np.zeros((max_terms, columns))
    best_terms, best_beta, best_score, best_rest = terms[:0].copy(), beta[:0].copy(), np.inf, 1.0

    count, level, entering, left = 0, 1e-9, -1, -1
    for column in range(columns):
        if free[column] and abs(targets[column]) > level * (1 + 1e-9):
            level, entering = abs(targets[column]), column
    for _ in range(8 * max_terms):
        if left < 0:
            if entering < 0 or count == max_terms:
                break
            terms[count], beta[count] = entering, 0.0
            _correlations(gram[count], matrix, rows, shares, means, inverse, entering)
            for column in range(columns):  # a copy of a chosen column would only waste a term
                if abs(gram[count, column]) > 1 - 1e-9:
                    free[column] = 0
            free[entering] = 0
            count += 1

        chosen = terms[:count]
        heading = _solve(gram, chosen, ridge, np.sign(residual[chosen]))
        drift[:] = 0
        for i in range(count):
            for column in range(columns):
                drift[column] += heading[i] * gram[i, column]
            drift[chosen[i]] += ridge * heading[i]
        step, entering = _next_to_enter(residual, drift, free, level, left)
        leaving = -1
        for i in range(count):
            if beta[i] * heading[i] < 0 and -beta[i] / heading[i] < step:
                step, leaving = -beta[i] / heading[i], i
        for i in range(count):
            beta[i] += step * heading[i]
        for column in range(columns):
            residual[column] -= step * drift[column]
        level -= step

        left = -1
        if leaving >= 0:  # the lasso drops a term whose coefficient crosses zero
            left, count = terms[leaving], count - 1
            free[left] = 1
            terms[leaving], beta[leaving] = terms[count], beta[count]
            for column in range(columns):
                gram[leaving, column] = gram[count, column]
            continue
        if gcv and count > 1 and count >= effective_rows:
            break
        point = _solve(gram, chosen, ridge, targets[chosen]) if refit else beta[:count].copy()
        rest = _unexplained(gram, chosen, point, targets)
        score = rest / max(1 - count / effective_rows, 1e-6) ** 2
        if not gcv or score < best_score:
            best_terms, best_beta, best_score, best_rest = chosen.copy(), point * inverse[chosen] * spread, score, rest
    return best_terms, best_beta, best_rest
