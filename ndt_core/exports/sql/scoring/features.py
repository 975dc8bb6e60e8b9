"""A model's features, bands and tests, as expressions on the clean columns."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.levels import level_labels
from ndt_core.exports.sql.cleaning.numbers import LARGEST_NUMBER
from ndt_core.exports.sql.cleaning.table import CleanTable
from ndt_core.exports.sql.expressions import Operand, Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.models.condition import Condition
from ndt_core.models.description.bands import Bands, just_below
from ndt_core.models.description.column_tests import ColumnTest, column_test_of
from ndt_core.tables.encoding.columns import INFINITY_IN_SUMS
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input, Role
from ndt_core.wording import number_label

_LONGEST_PLAIN_EDGE = 11  # characters. Every database turns so short a decimal into the nearest double.


def _edge_literal(edge: float) -> Sql:
    """Return a threshold as a reader would write it, if that is short."""
    digits = number_label(edge)
    if len(digits) <= _LONGEST_PLAIN_EDGE:
        return sql.plain_number(digits)
    return sql.number(edge)


def _with_infinity_in_sums(value: Sql) -> Sql:
    """Return a number with no limits as `Columns.values` has it."""
    branches = [(value > LARGEST_NUMBER, INFINITY_IN_SUMS), (value < -LARGEST_NUMBER, -INFINITY_IN_SUMS)]
    return sql.case(branches, sql.double(value))


def _runs(answers: Iterable[int]) -> list[range]:
    """Return rising numbers as runs of neighbours."""
    runs: list[range] = []
    for answer in answers:
        if runs and runs[-1].stop == answer:
            runs[-1] = range(runs[-1].start, answer + 1)
        else:
            runs.append(range(answer, answer + 1))
    return runs


class FeatureSql:
    """Gives each feature and each test as an expression, and makes each only once.

    A test is true where a row passes, and false or NULL elsewhere. So it may follow WHEN, but must never follow NOT.
    """

    def __init__(self, steps: Steps, table: CleanTable, encoder: Encoder) -> None:
        self._steps = steps
        self._columns = table.columns
        self._sources = encoder.by_name
        self._values: dict[Feature, Sql] = {}
        self._condition_tests: dict[tuple[Condition, bool], Sql] = {}

    def value(self, feature: Feature) -> Sql:
        """Return a feature's number, as a double."""
        if feature not in self._values:
            self._values[feature] = sql.shared(self._work_out_value(feature))
        return self._values[feature]

    def gets_answer(self, condition: Condition, answer: bool) -> Sql:
        """Return the test that a tree's condition gets this answer."""
        key = (condition, answer)
        test = self._condition_tests.get(key)
        if test is None:
            test = sql.shared(self._work_out_condition(condition, answer))
            self._condition_tests[key] = test
        return test

    def passes(self, test: ColumnTest) -> Sql:
        """Return a test on the bands of a card."""
        if test.role == "set":
            return self._passes_levels(test)
        # Band n lies between edges n - 1 and n. Neighbouring bands that pass make one stretch.
        edges = test.bands.edges
        stretches = []
        for run in _runs(test.known_answers):
            limits = []
            if run.start > 0:
                limits.append(self._compare_with_edge(test.bands, edges[run.start - 1], wants_below=False))
            if run.stop <= len(edges):
                limits.append(self._compare_with_edge(test.bands, edges[run.stop - 1], wants_below=True))
            stretches.append(limits)
        return self._lies_within(test, stretches)

    def by_answer(self, bands: Bands, results: Sequence[Operand]) -> Sql:
        """Return the result of each row's answer to a card's question, with a line for each answer."""
        branches = [(self._is_gap(bands.column), results[bands.gap_answer])]
        for answer, group in enumerate(bands.groups):
            branches.append((self._columns[bands.column].value.is_in(group), results[answer]))
        for answer, edge in enumerate(bands.edges):
            branches.append((self._compare_with_edge(bands, edge, wants_below=True), results[answer]))
        highest_or_other = results[bands.gap_answer - 1]
        return sql.case(branches, highest_or_other)

    def _is_gap(self, name: str) -> Sql:
        if self._sources[name].kind == "categorical":
            return self._columns[name].value.equals("")
        return self._columns[name].value.is_null()

    def _measured(self, name: str, role: Role) -> Sql:
        """Return a number as it stands, or a part of a date."""
        column = self._columns[name]
        if column.calendar is None:
            return column.value
        return column.calendar.part(role)

    def _work_out_value(self, feature: Feature) -> Sql:
        source = self._sources[feature.column]
        if source.kind == "categorical":
            return self._value_of_level(feature, source)
        if feature.role == "gap":
            return sql.double(sql.flag(self._is_gap(source.name)))
        held = sql.held_between(self._measured(source.name, feature.role), feature.low, feature.high)
        if feature.role == "value" and (feature.low is None or feature.high is None):
            held = _with_infinity_in_sums(held)
        return sql.coalesce(sql.double(held), sql.number(feature.fill))

    def _value_of_level(self, feature: Feature, source: Input) -> Sql:
        """Return a table of a feature's numbers, in which the number that most levels share comes last."""
        labels_by_number = defaultdict(list)
        for label, number in zip(level_labels(source), feature.level_values(source).tolist(), strict=True):
            labels_by_number[number].append(label)
        *listed, commonest = sorted(labels_by_number, key=lambda number: len(labels_by_number[number]))

        level = self._columns[source.name].value
        branches = [(level.is_in(labels_by_number[number]), sql.number(number)) for number in listed]
        table = sql.double(sql.case(branches, sql.number(commonest)))
        if len(branches) <= 1:
            return table
        return self._steps.define(Purpose.FEATURES, source.name, table)

    def _work_out_condition(self, condition: Condition, answer: bool) -> Sql:
        test = column_test_of(condition, self._sources, answer)
        if test is None:
            return self._compare_sum(condition, answer)
        if test.role == "set":
            return self._passes_levels(test)
        if not test.known_answers:
            return self._lies_within(test, stretches=[])

        # A value passes if it is above `low` and at most `high`.
        low, high = test.interval
        limits = []
        if low > -math.inf:
            limits.append(self._compare(test.bands, low, is_edge_below=True, wants_below=False))
        if high < math.inf:
            limits.append(self._compare(test.bands, high, is_edge_below=True, wants_below=True))
        return self._lies_within(test, stretches=[limits])

    def _compare_sum(self, condition: Condition, answer: bool) -> Sql:
        """Return the test of a slanted decision. Its terms are added from the left, as in `Condition.project`."""
        terms = []
        for weight, feature in zip(condition.coefficients, condition.features, strict=True):
            terms.append(sql.number(weight) * self.value(feature))
        threshold = sql.number(condition.threshold)
        if answer:
            return sql.total(terms) > threshold
        return sql.total(terms) <= threshold

    def _passes_levels(self, test: ColumnTest) -> Sql:
        """Return a test on a category, by the shorter of the lists of levels that pass and that fail."""
        source = self._sources[test.column]
        answers = [*test.bands.answers_of_levels(source.levels), test.bands.other_answer, test.bands.gap_answer]
        passing = []
        failing = []
        for label, answer in zip(level_labels(source), answers, strict=True):
            if answer in test.passing:
                passing.append(label)
            else:
                failing.append(label)
        if not passing or not failing:
            return sql.constant_test(bool(passing))
        level = self._columns[source.name].value
        if len(passing) <= len(failing):
            return level.is_in(passing)
        return level.is_not_in(failing)

    def _lies_within(self, test: ColumnTest, stretches: list[list[Sql]]) -> Sql:
        """Return the test that a value keeps to all the limits of one of the `stretches`, or is a gap that passes."""
        ways_to_pass = []
        if test.passes_gap:
            ways_to_pass.append(self._is_gap(test.column))
        for limits in stretches:
            if limits:
                ways_to_pass.append(sql.all_of(*limits))
            else:
                ways_to_pass.append(self._columns[test.column].value.is_not_null())
        if not ways_to_pass:
            return sql.constant_test(False)
        return sql.any_of(*ways_to_pass)

    def _compare_with_edge(self, bands: Bands, edge: float, *, wants_below: bool) -> Sql:
        """Return the test that a value lies below the band that starts at `edge`, or that it does not."""
        highest_below = just_below(edge)
        if highest_below is None:
            return self._compare(bands, edge, is_edge_below=False, wants_below=wants_below)
        return self._compare(bands, highest_below, is_edge_below=True, wants_below=wants_below)

    def _compare(self, bands: Bands, edge: float, *, is_edge_below: bool, wants_below: bool) -> Sql:
        """Return the test that a value lies on one side of an edge. `is_edge_below` puts the edge itself below."""
        calendar = self._columns[bands.column].calendar
        if calendar is not None and bands.role == "date":
            # A date is compared with the first whole day of the upper side, which a reader can check.
            first_day = math.floor(edge) + 1 if is_edge_below else math.ceil(edge)
            date, start = calendar.beside_day(first_day)
            if wants_below:
                return date < start
            return date >= start

        value = self._measured(bands.column, bands.role)
        literal = _edge_literal(edge)
        if wants_below and is_edge_below:
            return value <= literal
        if wants_below:
            return value < literal
        if is_edge_below:
            return value > literal
        return value >= literal
