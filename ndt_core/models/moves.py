"""Which ways a model can move as one column rises, over every possible row. It is proved, and not sampled.

Cards and trees are sums of rules. Their tests part each column into a few *cells*, within which no test changes its
answer. So the sum moves only where a column passes from one cell to the next, and a search over the other columns'
cells tells whether it can rise there. A set of cells is held as the bits of a whole number.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ndt_core.models.condition import Condition
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest, column_test_of
from ndt_core.models.description.description import Description
from ndt_core.models.description.rate_lines import RateLine, effect_of
from ndt_core.models.directions import leads
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import GAP, OTHER, Feature, Input, Role

Ways = frozenset[int]  # of 1, if it may rise, and -1, if it may fall
BOTH_WAYS: Ways = frozenset({1, -1})
_PATIENCE = 200_000  # rules looked at in one search, after which it gives up and answers "it may"

# A variable is a column, one part of a date, or a decision on a sum. Such a decision is taken to be free of the other
# variables, so more ways may be found than there are, but never fewer. Its two cells are no and yes.
_Variable = tuple[str, Role] | Condition
_NO_CELL = 0
_YES_CELL = 1

# The tests of a rule, each with the answer that it must get, and the value that is added if all do.
_RuleTerm = tuple[Sequence[tuple[ColumnTest | Condition, bool]], float]
# The same, with the cells that pass for each variable.
_Box = tuple[dict[_Variable, int], float]


@dataclass(frozen=True)
class Moves:
    """The ways in which a model may move with each column. Unless it `is_exact`, it may not really go all of them."""

    ways: dict[str, Ways]
    is_exact: bool


def moves_of(description: Description, words: Vocabulary, event: int, columns: Sequence[str]) -> Moves:
    """Return how the probability of `event`, or the number, may move as each of some columns rises.

    The model must read all of these columns.
    """
    inputs = words.encoder.by_name
    if not description.is_readable:
        return Moves(dict.fromkeys(columns, BOTH_WAYS), is_exact=False)
    if description.layout == "formula":
        return _formula_moves(description, inputs, event, columns)

    if description.layout == "card":
        sums = _card_sums(description, inputs, event)
    elif description.layout == "rate_sheet":
        sums = [_rate_sheet_sum(description.rate_lines, inputs)]
    else:
        sums = _tree_sums(description, words, event)
    # The prediction rises wherever all of the sums do.
    ways = {name: frozenset[int]().union(*(rule_sum.ways(name) for rule_sum in sums)) for name in columns}
    return Moves(ways, is_exact=len(sums) == 1 and sums[0].is_exact)


def _formula_moves(description: Description, inputs: Mapping[str, Input], event: int, columns: Sequence[str]) -> Moves:
    lead_weights = leads(description.weights.T, event)  # [term, other output]
    places_by_column: dict[str, list[int]] = {}
    for place, term in enumerate(description.linear_terms):
        places_by_column.setdefault(term.feature.column, []).append(place)

    ways = dict.fromkeys(columns, frozenset[int]())
    for name in columns:
        for weights in lead_weights.T:
            terms = [(description.linear_terms[place].feature, weights[place]) for place in places_by_column[name]]
            ways[name] |= _weighted_sum_ways(terms, inputs[name])
    return Moves(ways, is_exact=lead_weights.shape[1] == 1)


def _weighted_sum_ways(terms: Sequence[tuple[Feature, float]], source: Input) -> Ways:
    """Return the ways of a weighted sum of features of one column."""
    terms = [(feature, weight) for feature, weight in terms if weight and feature.role != "gap"]
    if terms and source.kind == "categorical":
        steps = np.diff(sum(weight * feature.level_values(source)[:OTHER] for feature, weight in terms))
        return frozenset(np.sign(steps[steps != 0]).astype(int).tolist())
    if any(feature.role not in ("value", "date") for feature, _ in terms):  # a month, say, comes round again
        return BOTH_WAYS
    return frozenset(1 if weight > 0 else -1 for _, weight in terms)


def _card_sums(description: Description, inputs: Mapping[str, Input], event: int) -> list["_RuleSum"]:
    """Return the event's lead over each other total of a card, or the one total, as a sum of rules."""
    assert description.scale is not None
    terms_by_lead: list[list[_RuleTerm]] = [[] for _ in range(max(description.n_sums - 1, 1))]
    for table in description.tables:
        fitted_points = description.scale.sign * table.points
        for answer, answer_leads in enumerate(leads(fitted_points, event).tolist()):
            tests = [(test, True) for test in (*table.only_if, ColumnTest.for_answer(table.bands, answer))]
            for terms, lead in zip(terms_by_lead, answer_leads, strict=True):
                terms.append((tests, lead))
    return [_RuleSum(terms, inputs) for terms in terms_by_lead]


def _rate_sheet_sum(lines: Sequence[RateLine], inputs: Mapping[str, Input]) -> "_RuleSum":
    """Return a sum of rules that can go the same ways as a rate sheet.

    Between two neighbouring values at which anything on the sheet changes, every line is straight. So a stretch is
    taken as a staircase, with one step in the middle of each such piece.
    """
    changes: dict[str, set[float]] = {}
    for line in lines:
        for bands in (line.bands, *(test.bands for test in line.only_if)):
            changes.setdefault(bands.column, set()).update(bands.edges)
        changes[line.column].update(end for stretch in line.stretches for end in (stretch.low, stretch.high))

    terms: list[_RuleTerm] = []
    for line in lines:
        only_if = [(test, True) for test in line.only_if]
        for answer, effect in enumerate(line.answer_effects.tolist()):
            terms.append(([*only_if, (ColumnTest.for_answer(line.bands, answer), True)], effect))
        for stretch in line.stretches:
            ends = sorted(value for value in changes[line.column] if stretch.low <= value <= stretch.high)
            for low, high in pairwise(ends):
                is_past_middle = ColumnTest.for_answer(Bands(line.column, line.bands.role, (low / 2 + high / 2,)), 1)
                rise = effect_of(stretch.rate, line.multiplies) * (high - low) / stretch.unit
                terms.append(([*only_if, (is_past_middle, True)], rise))
    return _RuleSum(terms, inputs)


def _tree_sums(description: Description, words: Vocabulary, event: int) -> list["_RuleSum"]:
    """Return each tree as a sum of rules that speaks for the event."""
    inputs = words.encoder.by_name
    sums = []
    for place, tree in enumerate(description.trees):
        if description.layout == "leaf_tree":
            values = words.decision_rule.expected_targets(tree.values)[:, event]
        elif place == event or len(description.trees) == 1:
            values = tree.values[:, 0]
        else:  # the tree of any other class pulls the other way
            values = -tree.values[:, 0]

        tests = [_test_of(decision.condition, inputs) for decision in tree.decisions]
        terms: list[_RuleTerm] = []
        for node in tree.valued_nodes:
            path = [(tests[decision], answer) for decision, answer in tree.paths[node]]
            terms.append((path, float(values[node])))
        sums.append(_RuleSum(terms, inputs))
    return sums


def _test_of(condition: Condition, inputs: Mapping[str, Input]) -> ColumnTest | Condition:
    """Return a condition on one feature as a test on its column, and a sum as it is."""
    if condition.coefficients != (1.0,):
        return condition
    return column_test_of(condition, inputs) or condition


class _Probes(NamedTuple):
    """A row for each cell of one column. The first `n_rising` are in rising order; the rest are gaps or new levels."""

    columns: Columns
    n_rising: int


def _probe_cells(source: Input, tests: Sequence[ColumnTest]) -> _Probes:
    if source.kind == "categorical":
        n_rising = len(source.levels)
        values = np.array([*range(n_rising), OTHER, GAP])
    else:
        # Each edge and the floats on both sides of it leave no band out.
        near_edges: set[float] = set()
        for test in tests:
            for edge in test.bands.edges:
                near_edges |= {math.nextafter(edge, -math.inf), edge, math.nextafter(edge, math.inf)}
        rising = sorted(near_edges) or [0.0]
        n_rising = len(rising)
        values = np.array([*rising, math.nan])
    return _Probes(Columns({source.name: source}, {source.name: values}, len(values)), n_rising)


class _RuleSum:
    """A sum of rules. `is_exact` turns false once `ways` may have named a way that the sum cannot really go."""

    def __init__(self, terms: Sequence[_RuleTerm], inputs: Mapping[str, Input]) -> None:
        self._inputs = inputs
        self._slanted: list[Condition] = []
        self._n_rising: dict[tuple[str, Role], int] = {}
        self._all_cells: dict[_Variable, int] = {}
        self._passing_cells: dict[ColumnTest | Condition, tuple[_Variable, int]] = {}
        self._find_cells(terms)
        self.is_exact = not self._slanted

        # A rule that adds nothing, or that no row can pass, is left out.
        self._boxes: list[_Box] = []
        for tests, value in terms:
            passing = self._cells_that_pass(tests)
            if value and all(passing.values()):
                self._boxes.append((passing, value))

    def _find_cells(self, terms: Sequence[_RuleTerm]) -> None:
        """Part each variable into cells, and find those for which each test holds."""
        tests_by_variable: dict[tuple[str, Role], list[ColumnTest]] = {}
        for test in dict.fromkeys(test for tests, _ in terms for test, _ in tests):
            if isinstance(test, Condition):
                self._slanted.append(test)
                self._all_cells[test] = 1 << _NO_CELL | 1 << _YES_CELL
                self._passing_cells[test] = (test, 1 << _YES_CELL)
                continue
            role = test.role
            if role == "gap":  # which is one cell of the column itself
                role = "date" if self._inputs[test.column].kind == "date" else "value"
            tests_by_variable.setdefault((test.column, role), []).append(test)

        for variable, column_tests in tests_by_variable.items():
            probes = _probe_cells(self._inputs[variable[0]], column_tests)
            self._n_rising[variable] = probes.n_rising
            self._all_cells[variable] = 2 ** len(probes.columns) - 1
            for test in column_tests:
                packed = np.packbits(test.holds(probes.columns), bitorder="little")
                self._passing_cells[test] = (variable, int.from_bytes(packed, "little"))

    def _cells_that_pass(self, tests: Sequence[tuple[ColumnTest | Condition, bool]]) -> dict[_Variable, int]:
        passing: dict[_Variable, int] = {}
        for test, answer in tests:
            variable, cells = self._passing_cells[test]
            if not answer:
                cells = ~cells
            passing[variable] = passing.get(variable, self._all_cells[variable]) & cells
        return passing

    def ways(self, column: str) -> Ways:
        """Return the ways that the sum may go as a column rises."""
        ways: set[int] = set()
        for variable, before, after in self._steps(column):
            changes = self._changes(variable, before, after)
            if not changes:
                continue
            for way in BOTH_WAYS - ways:
                is_possible = _can_be_positive([(passing, way * value) for passing, value in changes], self._all_cells)
                if is_possible is None:
                    self.is_exact = False
                if is_possible is not False:
                    ways.add(way)
        return frozenset(ways)

    def _steps(self, column: str) -> Iterator[tuple[_Variable, int, int]]:
        """Yield each change of a variable, from one cell to another, that can come with a rise of the column."""
        for (name, role), n_rising in self._n_rising.items():
            if name != column:
                continue
            for low, high in pairwise(range(n_rising)):
                yield (name, role), low, high
                if role in ("month", "weekday", "hour"):  # which also fall as a date rises
                    yield (name, role), high, low
        for condition in self._slanted:
            for feature, weight in zip(condition.features, condition.coefficients, strict=True):
                if feature.column != column:
                    continue
                for way in _weighted_sum_ways([(feature, weight)], self._inputs[column]):
                    if way > 0:
                        yield condition, _NO_CELL, _YES_CELL
                    else:
                        yield condition, _YES_CELL, _NO_CELL

    def _changes(self, variable: _Variable, before: int, after: int) -> list[_Box]:
        """Return what one step of a variable adds to the sum, as rules on the other variables."""
        changes = []
        for passing, value in self._boxes:
            cells = passing.get(variable, 0)
            change = (cells >> after & 1) - (cells >> before & 1)
            if change:
                changes.append((_without(passing, variable), change * value))
        return changes


def _without(passing: dict[_Variable, int], variable: _Variable) -> dict[_Variable, int]:
    rest = passing.copy()
    del rest[variable]
    return rest


def _can_be_positive(boxes: list[_Box], all_cells: dict[_Variable, int]) -> bool | None:
    """Tell whether some row makes a sum positive, by branch and bound. Return None if the search takes too long."""
    waiting = [(boxes, 0.0, all_cells)]
    n_looked_at = 0
    while waiting:
        boxes, certain, open_cells = waiting.pop()
        n_looked_at += len(boxes)
        if n_looked_at > _PATIENCE:
            return None

        # A rule with no test left holds for every row of this branch.
        certain += sum(value for passing, value in boxes if not passing)
        boxes = [(passing, value) for passing, value in boxes if passing]
        if certain + sum(min(value, 0) for _, value in boxes) > 0:
            return True
        if certain + sum(max(value, 0) for _, value in boxes) <= 0:
            continue

        # Branch on the first test of the rule that adds most. The side that passes is searched first.
        best_passing, _ = max(boxes, key=lambda box: box[1])
        variable, cells = next(iter(best_passing.items()))
        for side in (open_cells[variable] & ~cells, open_cells[variable] & cells):
            if side:
                waiting.append((_narrow(boxes, variable, side), certain, open_cells | {variable: side}))
    return False


def _narrow(boxes: list[_Box], variable: _Variable, cells: int) -> list[_Box]:
    """Return the rules that can hold once a variable is in these cells, without the tests that then must pass."""
    narrowed = []
    for passing, value in boxes:
        if variable not in passing:
            narrowed.append((passing, value))
        elif cells & ~passing[variable] == 0:
            narrowed.append((_without(passing, variable), value))
        elif cells & passing[variable]:
            narrowed.append((passing, value))
    return narrowed
