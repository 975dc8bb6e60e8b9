"""Picks a checklist's boxes, one to a column.

A set of boxes is judged by its *cost*: the deviance of the best logistic line through its count of ticks, plus each
box's penalty. Boxes are added one by one, and then each in turn is replaced or dropped for as long as the cost falls.
"""

from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import expit

from ndt_core.arrays import Floats, Ints
from ndt_core.models.families.checklist.boxes import Box, ColumnBoxes, LabelledRows
from ndt_core.stopping import stop_if_asked

_MOST_ALIKE = 0.7  # the correlation between two boxes' ticks, above which they say nearly the same
_MOST_COLUMNS = 100  # that are searched. Of a wider table, they are those with the best single box
_MOST_ROUNDS = 4  # of replacing every box
_NEWTON_STEPS = 8
_SLOPE_RIDGE = 0.5  # It keeps the slope finite where the count parts the classes cleanly.
_LONGEST_STEP = 2.0  # of the slope or the intercept, in log-odds
_LEAST_GAIN = 1e-6  # in cost, so that rounding alone replaces no box


def deviance_of_counts(weights: Floats) -> Floats:
    """Return the deviance of the best logistic line for each table of `weights[table, count, (other rows, events)]`.

    The log-odds are `intercept + slope * x`, where x is the count less its mean. Both are found by Newton's method,
    for all the tables at once.
    """
    events = weights[..., 1]
    totals = weights.sum(axis=-1)
    counts = np.arange(weights.shape[1])
    x = counts - (totals @ counts / totals.sum(axis=1))[:, None]

    intercept = np.log(events.sum(axis=1) / weights[..., 0].sum(axis=1))
    slope = np.zeros(len(weights))
    for _ in range(_NEWTON_STEPS):
        probability = expit(intercept[:, None] + slope[:, None] * x)
        residuals = events - totals * probability
        variances = totals * probability * (1 - probability)

        # Solve the two equations `hessian @ step = gradient` by Cramer's rule.
        intercept_gradient = residuals.sum(axis=1)
        slope_gradient = (residuals * x).sum(axis=1) - _SLOPE_RIDGE * slope
        intercept_hessian = variances.sum(axis=1)
        mixed_hessian = (variances * x).sum(axis=1)
        slope_hessian = (variances * x**2).sum(axis=1) + _SLOPE_RIDGE
        determinant = intercept_hessian * slope_hessian - mixed_hessian**2
        intercept_step = (slope_hessian * intercept_gradient - mixed_hessian * slope_gradient) / determinant
        slope_step = (intercept_hessian * slope_gradient - mixed_hessian * intercept_gradient) / determinant

        # A long step can overshoot, as where a box ticks only a few rows of a rare class.
        shortening = np.maximum(np.maximum(abs(intercept_step), abs(slope_step)) / _LONGEST_STEP, 1)
        intercept += intercept_step / shortening
        slope += slope_step / shortening

    log_odds = intercept[:, None] + slope[:, None] * x
    log_likelihood = (events * log_odds - totals * np.logaddexp(0, log_odds)).sum(axis=1)
    return -2 * log_likelihood + _SLOPE_RIDGE * slope**2


class BoxSearch:
    """The search among the `possible` boxes. Each of the `required` columns gets a box, and must have some."""

    def __init__(self, rows: LabelledRows, possible: Sequence[ColumnBoxes], required: Collection[str] = ()) -> None:
        self._rows = rows
        self._required = required
        self._likeness: dict[tuple[Box, ColumnBoxes], Floats] = {}
        self._possible = list(possible)
        if len(possible) > _MOST_COLUMNS:
            self._possible = self._most_promising(possible)

    def run(self, most_boxes: int) -> list[Box]:
        """Return the best boxes, the strongest first. There are fewer than `most_boxes` if no more are worth having."""
        # A box may pay only once others have joined it, so the list is first filled whatever that costs.
        boxes: list[Box] = []
        for column in self._required:
            boxes += self._best_addition(boxes, only_on=column)
        for _ in range(most_boxes - len(boxes)):
            boxes += self._best_addition(boxes)

        for _ in range(_MOST_ROUNDS):
            cost_before = self._cost(boxes)
            for box in reversed(boxes):
                boxes = self._replace_or_drop(boxes, box)
            if len(boxes) < most_boxes:
                boxes = self._cheapest(boxes, [*boxes, *self._best_addition(boxes)])
            if self._cost(boxes) > cost_before - _LEAST_GAIN:
                break
        return sorted(boxes, key=lambda box: self._cost([box]))

    def _most_promising(self, possible: Sequence[ColumnBoxes]) -> list[ColumnBoxes]:
        def rank(column_boxes: ColumnBoxes) -> tuple[bool, float]:
            is_required = column_boxes.binning.column in self._required
            return not is_required, self._costs_with([], [column_boxes]).min()

        return sorted(possible, key=rank)[:_MOST_COLUMNS]

    def _replace_or_drop(self, boxes: list[Box], box: Box) -> list[Box]:
        """Return the boxes with the best one in place of `box`, or with none. The last box is never dropped."""
        others = [other for other in boxes if other is not box]
        is_required = box.column in self._required
        replacement = self._best_addition(others, only_on=box.column if is_required else None)
        options = [boxes]
        if replacement:
            options.append([*others, *replacement])
        if others and not is_required:
            options.append(others)
        return self._cheapest(*options)

    def _cheapest(self, *options: list[Box]) -> list[Box]:
        """Return the set of boxes that costs least. The first stays unless another is clearly better."""
        costs = np.array([self._cost(boxes) for boxes in options])
        costs[0] -= _LEAST_GAIN
        return options[costs.argmin()]

    def _best_addition(self, boxes: list[Box], only_on: str | None = None) -> list[Box]:
        """Return a list of the one box that would cost least beside these, or an empty list if none may join them."""
        stop_if_asked()
        taken = {box.column for box in boxes}
        free = [each for each in self._possible if each.binning.column not in taken]
        if only_on is not None:
            free = [each for each in free if each.binning.column == only_on]
        if not free:
            return []

        costs = self._costs_with(boxes, free)
        is_too_alike = np.concatenate([self._greatest_likeness(boxes, each) for each in free]) > _MOST_ALIKE
        if not is_too_alike.all():
            costs[is_too_alike] = np.inf
        elif only_on is None:  # A required column gets its box even so.
            return []

        # The costs are those of each column's boxes in turn.
        starts = np.cumsum([0, *(len(each.ticks) for each in free)])
        best = int(costs.argmin())
        best_column = int(starts.searchsorted(best, "right")) - 1
        return [Box(free[best_column], best - int(starts[best_column]))]

    def _cells(self, boxes: Sequence[Box]) -> Ints:
        """Return each row's place in a flat table of `[count, class]`."""
        counts = np.zeros(len(self._rows.is_event), np.intp)
        for box in boxes:
            counts += box.ticked_rows()
        return 2 * counts + self._rows.is_event

    def _cost(self, boxes: Sequence[Box]) -> float:
        weights = np.bincount(self._cells(boxes), self._rows.sample_weight, 2 * (len(boxes) + 1))
        (deviance,) = deviance_of_counts(weights.reshape(1, -1, 2))
        return deviance + sum(box.penalty for box in boxes)

    def _costs_with(self, boxes: Sequence[Box], free: Sequence[ColumnBoxes]) -> Floats:
        """Return the deviance of `boxes` together with each box on the `free` columns, plus that box's penalty."""
        cells = self._cells(boxes)
        n_cells = 2 * (len(boxes) + 2)  # with room for one more tick
        sample_weight = self._rows.sample_weight
        ticked_by_column = []
        for column_boxes in free:
            n_bins = len(column_boxes.binning)
            histogram = np.bincount(cells * n_bins + column_boxes.bins, sample_weight, n_cells * n_bins)
            ticked_by_column.append(column_boxes.ticks @ histogram.reshape(n_cells, n_bins).T)
        ticked = np.concatenate(ticked_by_column).reshape(-1, n_cells // 2, 2)  # [box, count, class]

        # The rows that a box ticks leave their count for the next.
        weights = np.bincount(cells, sample_weight, n_cells).reshape(-1, 2) - ticked
        weights[:, 1:] += ticked[:, :-1]
        return deviance_of_counts(weights) + np.concatenate([each.penalties for each in free])

    def _greatest_likeness(self, boxes: Sequence[Box], column_boxes: ColumnBoxes) -> Floats:
        """Return, for each of a column's boxes, its highest correlation with any of `boxes`."""
        greatest = np.zeros(len(column_boxes.ticks))
        for box in boxes:
            if (box, column_boxes) not in self._likeness:
                self._likeness[box, column_boxes] = _correlations(box, column_boxes)
            greatest = np.maximum(greatest, abs(self._likeness[box, column_boxes]))
        return greatest


def _correlations(box: Box, column_boxes: ColumnBoxes) -> Floats:
    """Return the correlation between the ticks of one box and those of each box on a column."""
    is_ticked = box.ticked_rows()
    n_bins = len(column_boxes.binning)
    share = is_ticked.mean()
    shares = column_boxes.ticks @ np.bincount(column_boxes.bins, minlength=n_bins) / len(is_ticked)
    shares_of_both = column_boxes.ticks @ np.bincount(column_boxes.bins[is_ticked], minlength=n_bins) / len(is_ticked)
    return (shares_of_both - share * shares) / np.sqrt(share * (1 - share) * shares * (1 - shares))
