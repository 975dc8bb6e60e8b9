"""Compiled code that refits all of a tree's parameters together, and adds up its values for every step of a path.

`ValueFitter` says how parameters differ from nodes. Rows that reach the same parameters form a *cell*. The fit works on
cells, of which there are far fewer than rows. A cell reaches the first `n_reached[cell]` parameters that are listed in
`reached[cell]`, in rising order.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, lean

_ROOT_RIDGE = 1e-3  # so small that the root's value is all but free
_LARGEST_RESPONSE = 4


@compiled
def split_cells(
    cell_of_row: Ints, reached: Ints, n_reached: Ints, n_cells: int, no_rows: Ints, yes_rows: Ints, no_parameter: int
) -> int:
    """Part the cells, in place, by a decision whose sides get `no_parameter` and the next. Return the new `n_cells`."""
    yes_parameter = no_parameter + 1

    # A cell with rows on the no side keeps its number, and reaches that side's parameter.
    has_no_rows = np.zeros(n_cells, np.bool_)
    for row in no_rows:
        cell = cell_of_row[row]
        if not has_no_rows[cell]:
            has_no_rows[cell] = True
            reached[cell, n_reached[cell]] = no_parameter
            n_reached[cell] += 1

    # The rows on the yes side keep their cell if they have it to themselves, and else move to a copy of it.
    yes_cells = np.full(n_cells, -1)
    for row in yes_rows:
        cell = cell_of_row[row]
        if yes_cells[cell] < 0:
            if has_no_rows[cell]:
                yes_cell = n_cells
                n_cells += 1
                n_reached[yes_cell] = n_reached[cell]
                for index in range(n_reached[cell]):
                    reached[yes_cell, index] = reached[cell, index]
            else:
                yes_cell = cell
                n_reached[yes_cell] += 1
            reached[yes_cell, n_reached[yes_cell] - 1] = yes_parameter
            yes_cells[cell] = yes_cell
        cell_of_row[row] = yes_cells[cell]
    return n_cells


@lean
def _solve_in_place(system: Floats, right_side: Floats) -> None:
    """Solve a positive definite system, of which only the upper triangle is read. `right_side` becomes the solution."""
    size = len(right_side)
    # Gaussian elimination.
    for pivot in range(size):
        for i in range(pivot + 1, size):
            factor = system[pivot, i] / system[pivot, pivot]
            right_side[i] -= factor * right_side[pivot]
            for j in range(np.uintp(i), np.uintp(size)):
                system[i, j] -= factor * system[pivot, j]
    # Back substitution.
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            right_side[i] -= system[i, j] * right_side[j]
        right_side[i] /= system[i, i]


@compiled
def score_cells(parameters: Floats, reached: Ints, n_reached: Ints, n_cells: int) -> Floats:
    """Return each cell's score, which is the sum of the parameters that it reaches."""
    scores = np.empty(n_cells)
    for cell in range(n_cells):
        score = 0.0
        for index in range(n_reached[cell]):
            score += parameters[reached[cell, index]]
        scores[cell] = score
    return scores


@compiled
def take_newton_step(
    parameters: Floats,
    reached: Ints,
    n_reached: Ints,
    cell_gradients: Floats,
    cell_hessians: Floats,
    ridge: float,
    longest_allowed: float,
) -> tuple[Floats, float]:
    """Move `parameters`, in place, by one Newton step on the loss plus the ridge.

    The step is shortened so that no parameter moves by more than `longest_allowed`. Return the cells' new scores, and
    the longest move of any parameter in the step as it was before that.
    """
    n_parameters = len(parameters)
    n_cells = len(cell_gradients)
    hessian = np.zeros((n_parameters, n_parameters))
    step = np.empty(n_parameters)  # holds the negative gradient until the system is solved
    for parameter in range(n_parameters):
        hessian[parameter, parameter] = ridge if parameter > 0 else _ROOT_RIDGE
        step[parameter] = -hessian[parameter, parameter] * parameters[parameter]

    # A cell adds to the gradient of each parameter that it reaches, and to the Hessian of each pair of them.
    for cell in range(n_cells):
        gradient = cell_gradients[cell]
        cell_hessian = cell_hessians[cell]
        n_in_cell = np.uintp(n_reached[cell])
        for index in range(n_in_cell):
            parameter = reached[cell, index]
            step[parameter] -= gradient
            for later in range(index, n_in_cell):
                hessian[parameter, reached[cell, later]] += cell_hessian
    _solve_in_place(hessian, step)

    longest_move = 0.0
    for parameter in range(n_parameters):
        longest_move = max(longest_move, abs(step[parameter]))
    shortening = max(longest_move / longest_allowed, 1.0)
    for parameter in range(n_parameters):
        parameters[parameter] += step[parameter] / shortening
    return score_cells(parameters, reached, n_reached, n_cells), longest_move


@compiled
def working_responses(
    y: Floats, sample_weight: Floats, cell_of_row: Ints, cell_predictions: Floats, cell_hessians: Floats
) -> tuple[Floats, Floats, float]:
    """Return each row's weight and response, and the weighted squared error of the predictions.

    A least-squares fit of those responses under those weights is a Newton step on the loss, as in LogitBoost.
    `cell_hessians` holds the Hessian of one unweighted row of each cell.
    """
    weights = np.empty(len(y))
    responses = np.empty(len(y))
    squared_error = 0.0
    for row, cell in enumerate(cell_of_row):
        residual = y[row] - cell_predictions[cell]
        # The floor keeps a row that is confidently wrong from having a huge response.
        hessian = max(cell_hessians[cell], abs(residual) / _LARGEST_RESPONSE + 1e-9)
        weights[row] = sample_weight[row] * hessian
        responses[row] = residual / hessian
        squared_error += sample_weight[row] * residual**2
    return weights, responses, squared_error


@compiled
def sum_values_by_step(values: Floats, reaches: Mask) -> Floats:
    """Return `sums[row, step]`, from `values[node, step]` and `reaches[node, row]`, added in the order of the nodes."""
    n_nodes, n_steps = values.shape
    sums = np.zeros((reaches.shape[1], n_steps))
    for row in range(len(sums)):
        for node in range(n_nodes):
            if reaches[node, row]:
                for step in range(n_steps):
                    sums[row, step] += values[node, step]
    return sums
