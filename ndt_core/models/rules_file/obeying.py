"""Holds the points that are fitted for a rules file to the analyst's directions.

A *lead* is how far the event's points are above another output's, and a direction holds if no lead ever moves against
it. A lead is linear in the open points, and is held as its *terms*: a constant, and then a factor for each flat point.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.description.terms import PointsTable
from ndt_core.models.directions import Directions, leads
from ndt_core.models.rules_file.lines import joint_bands, passing_among
from ndt_core.tables.encoding.columns import Columns

# For one step up a column and one lead: `[change, term]` of the changes that each question may make.
_StepChanges = list[Floats]


@dataclass(frozen=True)
class OpenCard:
    """A card of which some points are still to be fitted, as two lists of like questions.

    In `typed`, `points[answer, output]` are those that the analyst typed. In `marked`, `points[answer, line]` is 1
    where that open line holds.
    """

    typed: Sequence[PointsTable]
    marked: Sequence[PointsTable]
    columns: Columns
    directions: Directions

    def steps_within_questions(self) -> Floats:
        """Return the terms of each step to the next answer on a column with a direction. None may be negative."""
        steps = []
        for place, table in enumerate(self.typed):
            if not self.directions.sign(table.bands.column):
                continue
            terms_by_lead = [self._terms(place, lead) for lead in self._leads(table.bands.column)]
            for low, high in pairwise(self._rising_answers(table.bands)):
                for terms in terms_by_lead:
                    step = terms[high] - terms[low]
                    if step[1:].any():  # or else no open point has a say in it
                        steps.append(step)
        return np.array(steps)

    def nearest_obeying(self, points: Ints) -> Ints:
        """Return the whole `points[line, output]` nearest to these that obey, or these if the typed ones rule that out.

        Rounding and rescaling can undo an order that the fit kept, and the fit does not see what an "only if" adds.
        """
        steps = [step for step in self._steps() if any(changes[:, 1:].any() for changes in step)]
        if all(_least_change(step, points) >= 0 for step in steps):
            return points
        return _solve_nearest(points, steps)

    def _leads(self, column: str) -> Floats:
        """Return `[lead, output]`, with the sign that makes a move along the column's direction positive."""
        n_outputs = self.typed[0].points.shape[1]
        return self.directions.sign(column) * leads(np.eye(n_outputs), self.directions.event).T

    def _terms(self, place: int, lead: Floats) -> Floats:
        """Return `[answer, term]` of one question's lead."""
        return np.column_stack([self.typed[place].points @ lead, np.kron(self.marked[place].points, lead)])

    def _rising_answers(self, bands: Bands) -> list[int]:
        """Return the answers that a column's known values get, from its lowest value to its highest."""
        if bands.role == "set":
            return bands.answers_of_levels(self.columns.inputs[bands.column].levels)
        return list(range(bands.gap_answer))

    def _steps(self) -> Iterator[_StepChanges]:
        """Yield the changes for each step up a column with a direction, and for each lead."""
        directed = [table.bands for table in self.typed if self.directions.sign(table.bands.column)]
        for asked in {(bands.column, bands.role): bands for bands in directed}.values():
            finest = self._finest_bands(asked)
            for low, high in pairwise(self._rising_answers(finest)):
                for lead in self._leads(finest.column):
                    step = [self._changes(place, finest, low, high, lead) for place in range(len(self.typed))]
                    yield [changes for changes in step if changes.any()]

    def _finest_bands(self, asked: Bands) -> Bands:
        """Return bands that tell apart all that any question on the same column does."""
        tests = []
        for table in self.typed:
            if _ask_the_same(table.bands, asked):
                tests += [ColumnTest.for_answer(table.bands, answer) for answer in range(len(table.bands))]
        return joint_bands(tests)

    def _changes(self, place: int, finest: Bands, low: int, high: int, lead: Floats) -> Floats:
        """Return the terms of each change that a question may make as a column goes from one band to the next."""
        table = self.typed[place]
        tests_on_column = [test for test in table.only_if if _ask_the_same(test.bands, finest)]
        terms = self._terms(place, lead)

        def possible_terms(band: int) -> Floats:
            is_asked = all(band in passing_among(test, finest) for test in tests_on_column)
            if not _ask_the_same(table.bands, finest):  # so its answer may be any
                return is_asked * terms
            return is_asked * terms[[_answer_within(table.bands, finest, band)]]

        changes = possible_terms(high) - possible_terms(low)
        if len(tests_on_column) < len(table.only_if):  # Another column may keep the question from being asked at all.
            changes = np.vstack([changes, np.zeros(changes.shape[1])])
        return np.unique(changes, axis=0)


def _ask_the_same(bands: Bands, other: Bands) -> bool:
    return (bands.column, bands.role) == (other.column, other.role)


def _answer_within(bands: Bands, finer: Bands, finer_answer: int) -> int:
    """Return the answer among some bands that holds one answer of finer ones."""
    return next(
        answer
        for answer in range(len(bands))
        if finer_answer in passing_among(ColumnTest.for_answer(bands, answer), finer)
    )


def _least_change(step: _StepChanges, points: Ints) -> float:
    """Return the least that a lead may change by at one step, with these open points."""
    one_and_points = np.append(1, points.ravel())
    return sum((changes @ one_and_points).min() for changes in step)


def _solve_nearest(points: Ints, steps: Sequence[_StepChanges]) -> Ints:
    """Return the whole points nearest to these with which no step goes down, or these if there are none.

    This is an integer program. Its unknowns are the points, how far each moves, and for each step and question the
    least change that the question may make. At each step, those least changes must add up to 0 or more.
    """
    n_points = points.size
    n_unknowns = 2 * n_points + sum(len(step) for step in steps)
    rows = []  # Each is a constant and then a factor for each unknown, and its sum may not be negative.

    def add_row(constant: float, factors: dict[int, float]) -> None:
        row = np.zeros(1 + n_unknowns)
        row[0] = constant
        row[1:][list(factors)] = list(factors.values())
        rows.append(row)

    # A point's move is at least its distance from the fitted one, either way.
    for point, fitted in enumerate(points.ravel().tolist()):
        move = n_points + point
        add_row(fitted, {point: -1, move: 1})
        add_row(-fitted, {point: 1, move: 1})

    # A question's least change is at most each of its changes.
    least_change = 2 * n_points
    for step in steps:
        add_row(0, dict.fromkeys(range(least_change, least_change + len(step)), 1))
        for changes in step:
            for change in changes:
                add_row(change[0], dict(enumerate(change[1:])) | {least_change: -1})
            least_change += 1

    matrix = np.array(rows)
    unknown = np.arange(n_unknowns)
    is_move = (n_points <= unknown) & (unknown < 2 * n_points)
    solution = scipy.optimize.milp(
        is_move,  # whose sum is made least
        integrality=unknown < n_points,
        bounds=scipy.optimize.Bounds(-np.inf, np.inf),
        constraints=scipy.optimize.LinearConstraint(matrix[:, 1:], -matrix[:, 0]),
    )
    if not solution.success:
        return points
    return np.rint(solution.x[:n_points]).astype(np.intp).reshape(points.shape)
