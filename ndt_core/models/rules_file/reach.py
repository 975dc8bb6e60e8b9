"""Refuses a line of a rules file that parts none of the table's rows, since its author had another scale in mind.

This is checked when the analyst hands the rules over. Rules that are stored with a run are not checked again.

A file that gives its version began as an export. That has a line for every answer, whether or not a row gives it, and
may come from another table. So only its numbers are checked, and a column at a time.
"""

import re
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.migrations.rules_files import settled_readings
from ndt_core.models.description.bands import just_below
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.rules_file.lines import RuleLine
from ndt_core.models.rules_file.reading import RulesFile
from ndt_core.models.rules_file.syntax import gives_version, on_line, parsed_lines
from ndt_core.models.rules_file.values import DATE_PART_RANGES
from ndt_core.models.rules_file.writing import value_text
from ndt_core.models.words.values import with_unit
from ndt_core.tables.encoding.columns import Columns
from ndt_core.wording import number_label, quote

# A table often holds only those whom today's policy let through, so a knock-out rule such as "age < 18" may lie just
# outside it. That is within this share of the column's range, and for an amount also of the nearest value's size.
_NEAR = 0.2
# With fewer of its values between 0 and 1, a column of per cents is hardly meant to be cut there.
_FEW_FRACTIONS = 0.05

_PER_CENT = re.compile(r"\d\s*%")
_OR_REMOVE = "If it is meant as it stands, remove it: it tells no rows apart."


def _typed_edges(test: ColumnTest) -> list[float]:
    """Return a test's edges as they were written. That of "balance <= 0" is kept as the float after 0."""
    edges = []
    for edge in test.bands.edges:
        below = just_below(edge)
        edges.append(edge if below is None else below)
    return edges


def _is_near(edge: float, values: Floats, is_amount: bool) -> bool:
    """Return whether an edge lies among a column's values, or so close to them that it is on their scale."""
    lowest = float(values.min())
    highest = float(values.max())
    nearest = min(max(edge, lowest), highest)
    distance = abs(edge - nearest)
    is_next_whole_number = distance == 1 and not (values % 1).any()
    if is_next_whole_number:
        return True
    if distance > _NEAR * (highest - lowest):
        return False
    # An amount may be in another unit, but 0 is the same in all of them.
    return not is_amount or edge == 0 or distance <= _NEAR * abs(nearest)


@dataclass(frozen=True)
class _ReachChecker:
    """Checks single lines against the rows of one table."""

    columns: Columns
    rules: RulesFile

    def check_typed(self, line: RuleLine, text: str) -> None:
        """Refuse a line with a test that misses its column's values, or one that holds for all rows or for none."""
        for test in line.tests:
            if not _PER_CENT.search(text):
                self._refuse_fraction_for_per_cent(test)
            if self._misses_its_column(test):
                raise self._out_of_range(test)

        holds = line.holds(self.columns)
        if holds.all():
            raise InputError(f"It holds for every row. {self._ranges(line)}Check its values. {_OR_REMOVE}")
        if not holds.any() and not any(self._provides_for_later_rows(test) for test in line.tests):
            raise InputError(f"It holds for no row. {self._ranges(line)}Check its values. {_OR_REMOVE}")

    def check_exported(self, line: RuleLine, text: str) -> None:
        """Refuse a line on a number if no line of the file comes near that column's values."""
        for test in line.tests:
            if test.role != "value" or not self._misses_its_column(test):
                continue
            edges_of_others = self._edges_of_tests_in_reach(test.column)
            is_outermost_band = not edges_of_others.isdisjoint(test.bands.edges)
            if not is_outermost_band and not _PER_CENT.search(text):
                self._refuse_fraction_for_per_cent(test)
            if not edges_of_others:
                raise self._out_of_range(test)

    def _edges_of_tests_in_reach(self, column: str) -> set[float]:
        """Return the edges of all the file's tests on a column that do not miss its values."""
        edges: set[float] = set()
        for line in self.rules.lines:
            for test in line.tests:
                if test.column == column and not self._misses_its_column(test):
                    edges.update(test.bands.edges)
        return edges

    def _known_values(self, test: ColumnTest) -> Floats:
        """Return the values that a test on a number or a date compares, without the gaps. Levels have none."""
        if test.role == "set":
            return np.empty(0)
        values = self.columns.measured(test.column, test.role)
        return values[np.isfinite(values)]

    def _misses_its_column(self, test: ColumnTest) -> bool:
        """Return whether a test has edges, and all lie far outside its column's values."""
        values = self._known_values(test)
        if not test.bands.edges or not len(values):
            return False
        return not any(_is_near(edge, values, is_amount=test.role == "value") for edge in _typed_edges(test))

    def _provides_for_later_rows(self, test: ColumnTest) -> bool:
        """Return whether no row passes a test, though one well may: with a gap, a new level or a value just outside."""
        if test.holds(self.columns).any():
            return False
        if test.passes_gap or test.passes_other_levels:
            return True
        # A value that lies among the column's own, and that no row has, is no knock-out rule.
        outermost_answers = {0, len(test.bands.edges)}
        return test.role != "set" and not outermost_answers.isdisjoint(test.passing)

    def _refuse_fraction_for_per_cent(self, test: ColumnTest) -> None:
        """Refuse an edge such as 0.4 on a column of per cents that has next to no values so small."""
        column_format = self.columns.inputs[test.column].format
        if test.role != "value" or column_format is None or column_format.unit != "%":
            return
        sizes = np.abs(self._known_values(test))
        if np.count_nonzero((sizes > 0) & (sizes < 1)) >= _FEW_FRACTIONS * np.count_nonzero(sizes):
            return
        for edge in _typed_edges(test):
            if 0 < abs(edge) < 1:
                raise InputError(
                    f"{self._range(test)} It holds per cents, so {edge:g} is read as {edge:g}%. If you mean "
                    f"{100 * edge:g}%, write it so, with the sign."
                )

    def _out_of_range(self, test: ColumnTest) -> InputError:
        rows = "every row that has a value" if test.holds(self.columns).any() else "no row"
        return InputError(
            f"Its test on {quote(test.column)} holds for {rows}. {self._range(test)} Check the unit and the scale. "
            f"{_OR_REMOVE}"
        )

    def _ranges(self, line: RuleLine) -> str:
        """Return a sentence, and a space, for each number or date that a line asks about."""
        return "".join(f"{self._range(test)} " for test in line.tests if len(self._known_values(test)))

    def _range(self, test: ColumnTest) -> str:
        values = self._known_values(test)
        subject = quote(test.column)
        if test.role in DATE_PART_RANGES:
            subject = f"The {test.role} of {subject}"
        return f"{subject} runs from {self._value_text(values.min(), test)} to {self._value_text(values.max(), test)}."

    def _value_text(self, value: float, test: ColumnTest) -> str:
        source = self.columns.inputs[test.column]
        if test.role != "value" or (source.format and source.format.display != "number"):
            return value_text(float(value), source, test.role)
        text = number_label(float(value))
        return with_unit(text, source.format.unit if source.format else "")


def refuse_idle_lines(text: str, rules: RulesFile, columns: Columns) -> None:
    """Raise `InputError` for the first line of the `rules`, as read from `text`, that misses the rows in `columns`."""
    if settled_readings(text).takes_idle_lines:
        return
    checker = _ReachChecker(columns, rules)
    check = checker.check_exported if gives_version(text) else checker.check_typed
    rule_texts = [(number, line_text) for number, line_text, tree in parsed_lines(text) if tree.data == "rule"]
    for (number, line_text), line in zip(rule_texts, rules.lines, strict=True):
        if line.points is None or any(line.points):
            with on_line(number):
                check(line, line_text)
