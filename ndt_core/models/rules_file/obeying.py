"""Holds the points that are fitted for a rules file to the analyst's directions.

The card comes as two lists of like blocks. In `fixed`, `points[answer, output]` are those that the analyst typed. In
`marked`, `points[answer, line]` is 1 where that open line holds. A *lead* is how far the event's points are above
another output's, and a direction holds if no lead ever moves against it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.directions import Directions, leads
from ndt_core.models.forms.card import Block, Card
from ndt_core.models.rules_file.lines import among, joint_bands
from ndt_core.tables.encoding.columns import Columns


@dataclass(frozen=True)
class OpenCard:
    """A card of which some points are still to be fitted."""

    fixed: Sequence[Block]
    marked: Sequence[Block]
    columns: Columns
    directions: Directions

    def _leads(self, column: str) -> Floats:
        """Return `[lead, output]`, with the sign that makes a move along the column's direction positive."""
        outputs = self.fixed[0].points.shape[1]
        return self.directions.sign(column) * leads(np.eye(outputs), self.directions.event).T

    def _terms(self, place: int, lead: Floats) -> Floats:
        """Return `[answer, term]`: one block's lead is the first term, plus the others times the flat open points."""
        typed = self.fixed[place].points @ lead
        return np.column_stack([typed, np.kron(self.marked[place].points, lead)])

    def _rising_answers(self, bands: Bands) -> Ints:
        if bands.role != "set":
            return np.arange(len(bands) - 1)
        source = self.columns.inputs[bands.column]
        return bands.answers(Columns({source.name: source}, {source.name: np.arange(len(source.levels))}, 0))

    def steps_within_questions(self) -> Floats:
        """Return the terms of each step to the next answer on a column with a direction. None may be negative."""
        steps = []
        for place, block in enumerate(self.fixed):
            if not self.directions.sign(block.bands.column):
                continue
            terms_by_lead = [self._terms(place, lead) for lead in self._leads(block.bands.column)]
            for low, high in pairwise(self._rising_answers(block.bands)):
                steps += [terms[high] - terms[low] for terms in terms_by_lead if (terms[high] != terms[low])[1:].any()]
        return np.array(steps)

    def _block_changes(self, place: int, bands: Bands, low: int, high: int, lead: Floats) -> Floats:
        """Return the terms of each change that a block may make as a column goes from one of its bands to the next."""
        block = self.fixed[place]
        gates = Card(tuple(self.fixed), (0,), 1, 0, False).tests_above(block)
        own_gates = [gate for gate in gates if _asks_about(gate.bands, bands)]
        terms = self._terms(place, lead)

        def given_at(answer: int) -> Floats:
            is_asked = all(answer in among(gate, bands) for gate in own_gates)
            if not _asks_about(block.bands, bands):
                return is_asked * terms
            own = next(
                n for n in range(len(block.bands)) if answer in among(ColumnTest(block.bands, frozenset([n])), bands)
            )
            return is_asked * terms[[own]]

        changes = given_at(high) - given_at(low)
        if len(own_gates) < len(gates):  # Another column may keep the block from being asked at all.
            changes = np.vstack([changes, np.zeros(changes.shape[1])])
        return np.unique(changes, axis=0)

    def _steps(self) -> Iterator[list[Floats]]:
        """For each step up a column with a direction, and each lead, yield the changes that each block may make."""
        directed = (block.bands for block in self.fixed if self.directions.sign(block.bands.column))
        for asked in {(bands.column, bands.role): bands for bands in directed}.values():
            alike = [block.bands for block in self.fixed if _asks_about(block.bands, asked)]
            bands = joint_bands([ColumnTest(each, frozenset([n])) for each in alike for n in range(len(each))])
            for low, high in pairwise(self._rising_answers(bands).tolist()):
                for lead in self._leads(bands.column):
                    changes = (self._block_changes(place, bands, low, high, lead) for place in range(len(self.fixed)))
                    yield [block_changes for block_changes in changes if block_changes.any()]

    def nearest_obeying(self, points: Ints) -> Ints:
        """Return the whole `points[line, output]` nearest to these that obey, or these if the typed ones rule that out.

        Rounding and rescaling can undo an order that the fit kept, and the fit does not see what an "only if" adds.
        This is an integer program. Its unknowns are the points, how far each moves, and for each step and block the
        least change that the block may make. At each step, those least changes must add up to 0 or more.
        """
        steps = [step for step in self._steps() if any(changes[:, 1:].any() for changes in step)]
        flat = np.append(1, points.ravel())
        if all(sum((changes @ flat).min() for changes in step) >= 0 for step in steps):
            return points

        count = points.size
        unknowns = 2 * count + sum(map(len, steps))
        rows = []  # Each is a constant and then a factor for each unknown, and its sum may not be negative.

        def add_row(constant: float, factors: dict[int, float]) -> None:
            row = np.zeros(1 + unknowns)
            row[0] = constant
            row[1:][list(factors)] = list(factors.values())
            rows.append(row)

        for line, fitted in enumerate(points.ravel().tolist()):
            add_row(fitted, {line: -1, count + line: 1})
            add_row(-fitted, {line: 1, count + line: 1})
        least = 2 * count
        for step in steps:
            add_row(0, dict.fromkeys(range(least, least + len(step)), 1))
            for changes in step:
                for change in changes:
                    add_row(change[0], dict(enumerate(change[1:])) | {least: -1})
                least += 1

        matrix = np.array(rows)
        place = np.arange(unknowns)
        solution = scipy.optimize.milp(
            (count <= place) & (place < 2 * count),
            integrality=place < count,
            bounds=scipy.optimize.Bounds(-np.inf, np.inf),
            constraints=scipy.optimize.LinearConstraint(matrix[:, 1:], -matrix[:, 0]),
        )
        if not solution.success:
            return points
        return np.rint(solution.x[:count]).astype(np.intp).reshape(points.shape)


def _asks_about(bands: Bands, other: Bands) -> bool:
    return (bands.column, bands.role) == (other.column, other.role)
