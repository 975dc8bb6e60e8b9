"""Picks a checklist's boxes.

A set of boxes is judged by its *cost*: the boxes' penalties, less the strength with which the count of ticks ranks the
rows. Boxes are added one by one, and then each in turn is replaced or dropped for as long as the cost falls.
"""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from scipy.special import ndtri

from ndt_core.arrays import Floats, Ints
from ndt_core.models.families.checklist.boxes import Box, ColumnBoxes, LabelledRows
from ndt_core.stopping import stop_if_asked

MOST_BOXES_ON_A_COLUMN = 3  # so that a column which matters most can count for more, in steps
_MOST_ALIKE = 0.7  # the correlation between two boxes' ticks, above which they say nearly the same
_MOST_COLUMNS = 100  # that are searched. Of a wider table, they are those with the best single box
_MOST_ROUNDS = 4  # of replacing every box
_HIGHEST_AUC = 1 - 1e-6  # The quantile of 1 is infinite.
_LEAST_GAIN = 1e-6  # in cost, so that rounding alone replaces no box


def strength_of_counts(weights: Floats | Ints) -> Floats:
    """Return how well the count ranks the rows, for each table of `weights[table, count, (other rows, events)]`.

    The strength rises with the count's ROC AUC, but is on the scale of a deviance, so that a penalty means the same on
    any table. Two normal classes with that AUC lie `d = sqrt(2) * quantile(AUC)` standard deviations apart. For n rows,
    of which the share p are events, their likelihood-ratio statistic is `n * log(1 + p * (1 - p) * d**2)`.
    """
    others = weights[..., 0]
    events = weights[..., 1]
    n_others = others.sum(axis=1)
    n_events = events.sum(axis=1)

    # An event outranks the other rows with fewer ticks, and half of those with as many.
    outranked = others.cumsum(axis=1) - others / 2
    auc = (events * outranked).sum(axis=1) / (n_events * n_others)

    squared_distance = 2 * ndtri(auc.clip(0.5, _HIGHEST_AUC)) ** 2
    n_rows = n_events + n_others
    return n_rows * np.log1p(squared_distance * n_events * n_others / n_rows**2)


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

        # Several idle boxes can prop each other up, so that none may go alone. So the best beginning is tried too.
        fewest_boxes = max(len(self._required), 1)
        beginning = self._cheapest(*(boxes[:n_boxes] for n_boxes in range(fewest_boxes, len(boxes) + 1)))
        starts = [boxes] if len(beginning) == len(boxes) else [beginning, boxes]
        boxes = self._cheapest(*(self._improve(start, most_boxes) for start in starts))

        # The boxes on one column stand together, in the place of the strongest of them.
        boxes.sort(key=lambda box: self._cost([box]))
        columns = [box.column for box in boxes]
        return sorted(boxes, key=lambda box: (columns.index(box.column), -box.ticked_rows().sum()))

    def _improve(self, boxes: list[Box], most_boxes: int) -> list[Box]:
        """Replace, drop and add boxes, one at a time, for as long as the cost falls."""
        for _ in range(_MOST_ROUNDS):
            cost_before = self._cost(boxes)
            for box in reversed(boxes):
                boxes = self._replace_or_drop(boxes, box)
            if len(boxes) < most_boxes:
                boxes = self._cheapest(boxes, [*boxes, *self._best_addition(boxes)])
            if self._cost(boxes) > cost_before - _LEAST_GAIN:
                break
        return boxes

    def _most_promising(self, possible: Sequence[ColumnBoxes]) -> list[ColumnBoxes]:
        def rank(column_boxes: ColumnBoxes) -> tuple[bool, float]:
            is_required = column_boxes.binning.column in self._required
            return not is_required, self._costs_with([], [column_boxes]).min()

        return sorted(possible, key=rank)[:_MOST_COLUMNS]

    def _replace_or_drop(self, boxes: list[Box], box: Box) -> list[Box]:
        """Return the boxes with the best one in place of `box`, or with none. The last box is never dropped."""
        others = [other for other in boxes if other is not box]
        is_required = box.column in self._required and all(other.column != box.column for other in others)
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
        n_boxes_on = Counter(box.column for box in boxes)
        free = [
            column_boxes
            for column_boxes in self._possible
            if n_boxes_on[column_boxes.binning.column] < MOST_BOXES_ON_A_COLUMN
        ]
        if only_on is not None:
            free = [column_boxes for column_boxes in free if column_boxes.binning.column == only_on]
        if not free:
            return []

        costs = self._costs_with(boxes, free)
        is_too_alike = (
            np.concatenate([self._greatest_likeness(boxes, column_boxes) for column_boxes in free]) > _MOST_ALIKE
        )
        if not is_too_alike.all():
            costs[is_too_alike] = np.inf
        elif only_on is None:  # A required column gets its box even so.
            return []

        # The costs are those of each column's boxes in turn.
        starts = np.cumsum([0, *(len(column_boxes.ticks) for column_boxes in free)])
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
        (strength,) = strength_of_counts(weights.reshape(1, -1, 2))
        return sum(box.penalty for box in boxes) - strength

    def _costs_with(self, boxes: Sequence[Box], free: Sequence[ColumnBoxes]) -> Floats:
        """Return the cost of `boxes` together with each box on the `free` columns, but for the penalties of `boxes`."""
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
        return np.concatenate([column_boxes.penalties for column_boxes in free]) - strength_of_counts(weights)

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
