"""Compiled code that refits all of a tree's values together, and adds them up for every step of a path.

Rows that reach the same nodes form a *cell*. The fit works on cells, of which there are far fewer than rows. A cell
reaches the first `n_reached[cell]` nodes of `reached_nodes[cell]`, which are in rising order.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled, lean

_ROOT_RIDGE = 1e-3  # so small that the root's value is all but free
_LARGEST_RESPONSE = 4


@compiled
def split_cells(
    cell_of_row: Ints, reached_nodes: Ints, n_reached: Ints, n_cells: int, no_rows: Ints, yes_rows: Ints, no_node: int
) -> int:
    """Part the cells, in place, by a decision that leads to `no_node` and the next node. Return the new `n_cells`."""
    yes_node = no_node + 1

    # A cell with rows on the no side keeps its number, and reaches the no node.
    has_no_rows = np.zeros(n_cells, np.bool_)
    for row in no_rows:
        cell = cell_of_row[row]
        if not has_no_rows[cell]:
            has_no_rows[cell] = True
            reached_nodes[cell, n_reached[cell]] = no_node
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
                    reached_nodes[yes_cell, index] = reached_nodes[cell, index]
            else:
                yes_cell = cell
                n_reached[yes_cell] += 1
            reached_nodes[yes_cell, n_reached[yes_cell] - 1] = yes_node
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
def score_cells(values: Floats, reached_nodes: Ints, n_reached: Ints, n_cells: int) -> Floats:
    """Return each cell's score, which is the sum of the values of the nodes that it reaches."""
    scores = np.empty(n_cells)
    for cell in range(n_cells):
        score = 0.0
        for index in range(n_reached[cell]):
            score += values[reached_nodes[cell, index]]
        scores[cell] = score
    return scores


@compiled
def take_newton_step(
    values: Floats,
    reached_nodes: Ints,
    n_reached: Ints,
    cell_gradients: Floats,
    cell_hessians: Floats,
    ridge: float,
    longest_allowed: float,
) -> tuple[Floats, float]:
    """Move `values`, in place, by one Newton step on the loss plus the ridge.

    The step is shortened so that no value moves by more than `longest_allowed`. Return the cells' new scores, and the
    longest move of any value in the step as it was before that.
    """
    n_nodes = len(values)
    n_cells = len(cell_gradients)
    hessian = np.zeros((n_nodes, n_nodes))
    step = np.empty(n_nodes)  # holds the negative gradient until the system is solved
    for node in range(n_nodes):
        hessian[node, node] = ridge if node > 0 else _ROOT_RIDGE
        step[node] = -hessian[node, node] * values[node]

    # A cell adds to the gradient of each node that it reaches, and to the Hessian of each pair of them.
    for cell in range(n_cells):
        gradient = cell_gradients[cell]
        cell_hessian = cell_hessians[cell]
        n_own_nodes = np.uintp(n_reached[cell])
        for index in range(n_own_nodes):
            node = reached_nodes[cell, index]
            step[node] -= gradient
            for later in range(index, n_own_nodes):
                hessian[node, reached_nodes[cell, later]] += cell_hessian
    _solve_in_place(hessian, step)

    longest_move = 0.0
    for node in range(n_nodes):
        longest_move = max(longest_move, abs(step[node]))
    shortening = max(longest_move / longest_allowed, 1.0)
    for node in range(n_nodes):
        values[node] += step[node] / shortening
    return score_cells(values, reached_nodes, n_reached, n_cells), longest_move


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
