"""Weighted sparse linear discriminant analysis for two classes, which is also a sparse regression.

Optimal scoring for two classes is a regression on the labels, so the direction comes from the lasso's path, found by
least angle regression (LARS) on the weighted correlations. Along that path the *active* columns, which are the terms,
all have the same absolute correlation with the residual. That correlation falls as their coefficients grow, and
another column enters when its own is as large.

Only the active columns' correlations with the others are ever computed: `gram[i]` holds those of the column `terms[i]`.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, lean

_NONE = -1  # in the place of a column or a term
_MOST_MOVES_PER_TERM = 8  # along the path, on which a column may enter and leave several times


@compiled
def sparse_direction(
    matrix: Floats, rows: Ints, y: Floats, sample_weight: Floats, max_terms: int, ridge: float, refit: bool, gcv: bool
) -> tuple[Ints, Floats, float]:
    """Return the chosen columns, their coefficients in `matrix`'s units, and the unexplained share of `y`'s variance.

    `y` holds +1 and -1 for two classes, or any numbers for a regression. Only `rows` count. With `refit`, the chosen
    columns are fitted again without the lasso's shrinkage. With `gcv` the point on the path is picked by generalised
    cross-validation; without, it is the last with at most `max_terms` terms.
    """
    n_columns = matrix.shape[1]
    max_terms = min(max_terms, n_columns)
    shares = sample_weight[rows]
    shares /= shares.sum()
    effective_rows = 1 / (shares * shares).sum()
    means, inverse_spreads, y_correlations, y_spread = _moments(matrix, rows, y, shares)

    # The state of the path, for standardised columns. The first `n_active` entries of the first three are in use.
    terms = np.zeros(max_terms, np.intp)
    coefficients = np.zeros(max_terms)
    gram = np.zeros((max_terms, n_columns))
    n_active = 0
    may_enter = np.empty(n_columns, np.bool_)
    for column in range(n_columns):
        may_enter[column] = inverse_spreads[column] != 0
    correlations = y_correlations.copy()  # of each column with the residual
    fall_rates = np.zeros(n_columns)
    active_correlation, entering = _first_to_enter(y_correlations, may_enter)
    just_left = _NONE

    best_terms = terms[:0].copy()
    best_coefficients = coefficients[:0].copy()
    best_gcv_error = np.inf
    best_unexplained = 1.0

    for _ in range(_MOST_MOVES_PER_TERM * max_terms):
        # A column enters, unless the last move ended with one leaving.
        if just_left == _NONE:
            if entering == _NONE or n_active == max_terms:
                break
            terms[n_active] = entering
            coefficients[n_active] = 0.0
            _fill_correlations(gram[n_active], matrix, rows, shares, means, inverse_spreads, entering)
            for column in range(n_columns):  # a copy of an active column would only waste a term
                if abs(gram[n_active, column]) > 1 - 1e-9:
                    may_enter[column] = False
            may_enter[entering] = False
            n_active += 1

        # Find the direction in which all the active correlations fall alike, and how fast the others then fall.
        active = terms[:n_active]
        direction = _solve_on_terms(gram, active, ridge, np.sign(correlations[active]))
        fall_rates[:] = 0
        for i in range(n_active):
            for column in range(n_columns):
                fall_rates[column] += direction[i] * gram[i, column]
            fall_rates[active[i]] += ridge * direction[i]

        # Move until another column catches up, or until a coefficient reaches zero.
        distance, entering = _next_to_enter(correlations, fall_rates, may_enter, active_correlation, just_left)
        leaving = _NONE
        for i in range(n_active):
            if coefficients[i] * direction[i] < 0 and -coefficients[i] / direction[i] < distance:
                distance = -coefficients[i] / direction[i]
                leaving = i
        for i in range(n_active):
            coefficients[i] += distance * direction[i]
        for column in range(n_columns):
            correlations[column] -= distance * fall_rates[column]
        active_correlation -= distance

        # The lasso drops a term whose coefficient reaches zero. The last term takes its place.
        just_left = _NONE
        if leaving != _NONE:
            just_left = terms[leaving]
            may_enter[just_left] = True
            n_active -= 1
            terms[leaving] = terms[n_active]
            coefficients[leaving] = coefficients[n_active]
            for column in range(n_columns):
                gram[leaving, column] = gram[n_active, column]
            continue

        # Judge this point of the path.
        if gcv and n_active > 1 and n_active >= effective_rows:
            break
        point = coefficients[:n_active].copy()
        if refit:
            point = _solve_on_terms(gram, active, ridge, y_correlations[active])
        unexplained = _unexplained_share(gram, active, point, y_correlations)
        gcv_error = unexplained / max(1 - n_active / effective_rows, 1e-6) ** 2
        if not gcv or gcv_error < best_gcv_error:
            best_terms = active.copy()
            best_coefficients = point * inverse_spreads[active] * y_spread
            best_gcv_error = gcv_error
            best_unexplained = unexplained
    return best_terms, best_coefficients, best_unexplained


@compiled
def _moments(matrix: Floats, rows: Ints, y: Floats, shares: Floats) -> tuple[Floats, Floats, Floats, float]:
    """Return each column's mean, one over its spread, and its correlation with `y`; and then the spread of `y`.

    `shares` are the rows' weights, which add up to 1. One over the spread is given as 0 for a constant column, and for
    every column if `y` is constant.
    """
    n_columns = matrix.shape[1]
    y_mean = 0.0
    for index, row in enumerate(rows):
        y_mean += shares[index] * y[row]

    y_variance = 0.0
    means = np.zeros(n_columns)
    mean_squares = np.zeros(n_columns)
    correlations = np.zeros(n_columns)  # covariances, until they are divided by the spreads
    for index, row in enumerate(rows):
        share = shares[index]
        centred_y = y[row] - y_mean
        y_variance += share * centred_y * centred_y
        for column in range(n_columns):
            value = matrix[row, column]
            means[column] += share * value
            mean_squares[column] += share * value * value
            correlations[column] += share * centred_y * value

    # A variance that is tiny beside the mean square is rounding error.
    y_spread = np.sqrt(y_variance)
    y_varies = y_variance > 1e-12 * y_mean**2
    inverse_spreads = np.zeros(n_columns)
    for column in range(n_columns):
        variance = mean_squares[column] - means[column] ** 2
        if y_varies and variance > 1e-11 * mean_squares[column]:
            inverse_spreads[column] = 1 / np.sqrt(variance)
            correlations[column] *= inverse_spreads[column] / y_spread
    return means, inverse_spreads, correlations, y_spread


@compiled
def _fill_correlations(
    out: Floats, matrix: Floats, rows: Ints, shares: Floats, means: Floats, inverse_spreads: Floats, term: int
) -> None:
    """Fill `out` with every column's correlation with the column `term`."""
    out[:] = 0
    for index, row in enumerate(rows):
        weighted_term = shares[index] * (matrix[row, term] - means[term])
        for column in range(len(out)):
            out[column] += weighted_term * matrix[row, column]
    for column in range(len(out)):
        out[column] *= inverse_spreads[column] * inverse_spreads[term]


@compiled
def _solve_on_terms(gram: Floats, terms: Ints, ridge: float, right_side: Floats) -> Floats:
    """Solve the system of the terms' correlations with each other, plus the ridge.

    For a handful of terms, Gauss-Jordan elimination is quicker than a call to LAPACK.
    """
    n_terms = len(terms)
    system = np.empty((n_terms, n_terms))
    for i in range(n_terms):
        for j in range(n_terms):
            system[i, j] = gram[i, terms[j]]
        system[i, i] += ridge + 1e-12

    solution = right_side.copy()
    for pivot in range(n_terms):
        for i in range(n_terms):
            if i != pivot:
                factor = system[i, pivot] / system[pivot, pivot]
                solution[i] -= factor * solution[pivot]
                for j in range(pivot, n_terms):
                    system[i, j] -= factor * system[pivot, j]
    for i in range(n_terms):
        solution[i] /= system[i, i]
    return solution


@lean
def _unexplained_share(gram: Floats, terms: Ints, coefficients: Floats, y_correlations: Floats) -> float:
    """Return the share of `y`'s variance that is left: `1 - 2 b'r + b'Gb`.

    Here `b` is the coefficients, `r` the terms' correlations with `y`, and `G` their correlations with each other.
    """
    share = 1.0
    for i in range(len(terms)):
        share -= 2 * coefficients[i] * y_correlations[terms[i]]
        for j in range(len(terms)):
            share += coefficients[i] * coefficients[j] * gram[i, terms[j]]
    return max(share, 0.0)


@lean
def _first_to_enter(correlations: Floats, may_enter: Mask) -> tuple[float, int]:
    """Return the largest absolute correlation, and its column. Of columns that all but tie, the first is taken."""
    largest = 1e-9
    entering = _NONE
    for column in range(len(correlations)):
        if may_enter[column] and abs(correlations[column]) > largest * (1 + 1e-9):
            largest = abs(correlations[column])
            entering = column
    return largest, entering


@lean
def _next_to_enter(
    correlations: Floats, fall_rates: Floats, may_enter: Mask, active_correlation: float, just_left: int
) -> tuple[float, int]:
    """Return how far the path runs before another column's correlation ties with the active ones', and that column.

    If none does, the path runs until the active correlation is 0. The column that `just_left` may not return at once.
    """
    shortest = active_correlation
    entering = _NONE
    for column in range(len(correlations)):
        if not may_enter[column]:
            continue
        for sign in (1.0, -1.0):
            closing_rate = 1 - sign * fall_rates[column]
            distance = max(active_correlation - sign * correlations[column], 0.0) / closing_rate
            if closing_rate > 1e-12 and distance < shortest and (column != just_left or distance > 1e-10):
                shortest = distance
                entering = column
    return shortest, entering
