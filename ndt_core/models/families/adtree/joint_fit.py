"""Compiled code that refits all of a tree's values together, and adds them up for every step of a path.

Rows that reach the same nodes form a *cell*. The fit works on cells, of which there are far fewer than rows.
"""

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.kernels import compiled

_MOST_ITERATIONS = 40


@compiled
def split_cells(cell_of: Ints, nodes: Ints, depths: Ints, count: int, no: Ints, yes: Ints, no_node: int) -> int:
    """Part the `count` cells by a decision that sends these rows to `no_node` and the next. Returns the new count.

    `cell_of` holds each row's cell. A cell reaches the first `depths[cell]` of `nodes[cell]`.
    """
    sent_to = np.full(count, -1)
    for row in no:
        cell = cell_of[row]
        if sent_to[cell] < 0:
            sent_to[cell], nodes[cell, depths[cell]] = cell, no_node
            depths[cell] += 1
    moved_to = np.full(count, -1)
    for row in yes:
        cell = cell_of[row]
        if moved_to[cell] < 0:
            if sent_to[cell] < 0:
                moved_to[cell] = cell
                depths[cell] += 1
            else:
                moved_to[cell], depths[count] = count, depths[cell]
                for place in range(depths[cell]):
                    nodes[count, place] = nodes[cell, place]
                count += 1
            nodes[moved_to[cell], depths[cell] - 1] = no_node + 1
        cell_of[row] = moved_to[cell]
    return count


@compiled
def _solve_in_place(system: Floats, right: Floats) -> None:
    """Solve a positive definite system, of which only the upper triangle is read. `right` becomes the solution."""
    size = len(right)
    for pivot in range(size):
        for i in range(pivot + 1, size):
            factor = system[pivot, i] / system[pivot, pivot]
            right[i] -= factor * right[pivot]
            for j in range(np.uintp(i), np.uintp(size)):
                system[i, j] -= factor * system[pivot, j]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            right[i] -= system[i, j] * right[j]
        right[i] /= system[i, i]


@compiled
def refit_values(values: Floats, nodes: Ints, depths: Ints, cells: Floats, ridge: float, logistic: bool) -> Floats:
    """Move `values` to the least penalised loss by Newton's method, and return each cell's prediction.

    `cells[cell]` holds a weight and a weighted target. Under the logistic loss, values are log-odds and predictions
    are probabilities. The root is all but free of the ridge.
    """
    size, predictions, settled = len(values), np.empty(len(cells)), False
    for iteration in range(_MOST_ITERATIONS + 1):
        for cell in range(len(cells)):
            total = 0.0
            for place in range(depths[cell]):
                total += values[nodes[cell, place]]
            predictions[cell] = 1 / (1 + np.exp(-total)) if logistic else total
        if settled or iteration == _MOST_ITERATIONS:
            break
        curvature, step = np.zeros((size, size)), np.empty(size)
        for each in range(size):
            curvature[each, each] = ridge if each else 1e-3
            step[each] = -curvature[each, each] * values[each]
        for cell in range(len(cells)):
            weight, predicted, depth = cells[cell, 0], predictions[cell], np.uintp(depths[cell])
            slope = cells[cell, 1] - weight * predicted
            bend = weight * predicted * (1 - predicted) if logistic else weight
            for place in range(depth):
                node = nodes[cell, place]
                step[node] += slope
                for later in range(place, depth):
                    curvature[node, nodes[cell, later]] += bend
        _solve_in_place(curvature, step)
        longest = 0.0
        for each in range(size):
            longest = max(longest, abs(step[each]))
        for each in range(size):  # a long step could overshoot where the loss is nearly flat
            values[each] += step[each] / (max(longest, 1.0) if logistic else 1.0)
        settled = longest < 0.25 or not logistic  # what remains is about the square of the step
    return predictions


@compiled
def newton_step(targets: Floats, predictions: Floats, weights: Floats) -> tuple[Floats, Floats, float]:
    """Each row's weight and response for a Newton step on the logistic loss, and the weighted squared error."""
    curvatures, responses, squared_error = np.empty(len(targets)), np.empty(len(targets)), 0.0
    for row, predicted in enumerate(predictions):
        error = targets[row] - predicted
        # The floor keeps a row that is confidently wrong from having a huge response.
        curvature = max(predicted * (1 - predicted), abs(error) / 4 + 1e-9)
        curvatures[row], responses[row] = weights[row] * curvature, error / curvature
        squared_error += weights[row] * error**2
    return curvatures, responses, squared_error


@compiled
def sums_by_step(values: Floats, reach: Mask) -> Floats:
    """`[row, step]`, from `values[node, step]` and `reach[node, row]`. Values are added in the order of the nodes."""
    sums = np.zeros((reach.shape[1], values.shape[1]))
    for row in range(len(sums)):
        for node in range(len(values)):
            if reach[node, row]:
                for step in range(values.shape[1]):
                    sums[row, step] += values[node, step]
    return sums
