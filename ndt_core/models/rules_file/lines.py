"""A card as lines of tests and points, and back."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Mask
from ndt_core.limits import limit
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.description.terms import PointsTable
from ndt_core.models.forms.card import Block
from ndt_core.models.rules_file.values import next_value
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Role

# One number, or one for each of more than two classes. None stands for points that are to be fitted.
LinePoints = tuple[int, ...] | None


@dataclass(frozen=True)
class RuleLine:
    """One rule of a rules file: a row that passes all the tests adds the points."""

    tests: tuple[ColumnTest, ...]
    points: LinePoints

    def holds(self, columns: Columns) -> Mask:
        """Return whether each row passes all the tests."""
        return np.all([test.holds(columns) for test in self.tests], axis=0)


def joint_bands(tests: Sequence[ColumnTest]) -> Bands:
    """Return the fewest bands that tell apart all that some tests on one column do."""
    first = tests[0].bands
    if first.role != "set":
        edges = {edge for test in tests for edge in test.bands.edges}
        return replace(first, edges=tuple(sorted(edges)))

    # Levels that pass the same tests make a group, unless any other level passes those tests too.
    levels = list(dict.fromkeys(level for test in tests for level in test.bands.feature.levels))
    answers_by_test = [test.bands.answers_of_levels(levels) for test in tests]
    groups: dict[tuple[bool, ...], tuple[str, ...]] = {}
    for level, *answers in zip(levels, *answers_by_test, strict=True):
        passed = tuple(answer in test.passing for test, answer in zip(tests, answers, strict=True))
        groups[passed] = (*groups.get(passed, ()), level)
    groups.pop(tuple(test.passes_other_levels for test in tests), None)
    return replace(first, groups=tuple(groups.values()))


def passing_among(test: ColumnTest, finer: Bands) -> frozenset[int]:
    """Return the answers of some finer bands that pass a test."""
    # Each finer answer lies within one of the test's answers, so any one of its cells tells which.
    bands = test.bands
    if bands.role == "set":
        answers = [*bands.answers_of_levels([group[0] for group in finer.groups]), bands.other_answer]
    else:
        answers = np.searchsorted(bands.edges, [-np.inf, *finer.edges], "right").tolist()
    answers.append(bands.gap_answer)
    return frozenset(finer_answer for finer_answer, answer in enumerate(answers) if answer in test.passing)


def plainest(test: ColumnTest) -> ColumnTest:
    """Return the same test on as few bands as it needs, so that two tests which mean the same are equal."""
    if test.role == "set":
        bands = joint_bands([test])
        bands = replace(bands, groups=tuple(tuple(sorted(group)) for group in bands.groups))
        return ColumnTest(bands, passing_among(test, bands))
    bands, new_answers = test.bands.merged([answer in test.passing for answer in range(len(test.bands))])
    return ColumnTest(replace(bands, manner="measure"), frozenset(new_answers[answer] for answer in test.passing))


def plainest_answer(bands: Bands, answer: int) -> ColumnTest:
    """Return the plainest test that a cell gets one answer."""
    return plainest(ColumnTest.for_answer(bands, answer))


def join_by_column(tests: Iterable[ColumnTest]) -> tuple[ColumnTest, ...]:
    """Make one test of all those on each column, or on each part of a date."""
    by_column: dict[tuple[str, Role], list[ColumnTest]] = {}
    for test in tests:
        by_column.setdefault((test.column, test.role), []).append(test)
    joined = []
    for column_tests in by_column.values():
        bands = joint_bands(column_tests)
        passing = frozenset.intersection(*(passing_among(test, bands) for test in column_tests))
        joined.append(plainest(ColumnTest(bands, passing)))
    return tuple(joined)


class _QuestionKey(NamedTuple):
    """What the lines of one question share."""

    only_if: tuple[ColumnTest, ...]
    column: str
    role: Role

    @classmethod
    def of_last(cls, tests: tuple[ColumnTest, ...]) -> "_QuestionKey":
        """Return the key of the question that the last of some tests belongs to."""
        return cls(tests[:-1], tests[-1].column, tests[-1].role)


def blocks_of(lines: Sequence[RuleLine], width: int) -> tuple[Block, ...]:
    """Make a card's blocks, with `width` points for each answer, of some lines. Open points count as 0.

    Lines that differ only in their last test on one column make one question, under an "only if" for the others.
    """
    # Each earlier test of a line needs a question too, but gives no points there.
    tests_by_question: dict[_QuestionKey, list[tuple[ColumnTest, LinePoints]]] = {}
    for line in lines:
        for n_tests, test in enumerate(line.tests, 1):
            points = line.points if n_tests == len(line.tests) else None
            tests_by_question.setdefault(_QuestionKey.of_last(line.tests[:n_tests]), []).append((test, points))

    places = {key: place for place, key in enumerate(tests_by_question)}
    blocks: list[Block] = []
    for key, tests_and_points in tests_by_question.items():
        bands = joint_bands([test for test, _ in tests_and_points])
        block = Block(bands, points=np.zeros((len(bands), width), np.intp), usual=np.zeros(width))
        for test, points in tests_and_points:
            if points:
                block.points[list(passing_among(test, bands))] += points
        if key.only_if:
            parent = places[_QuestionKey.of_last(key.only_if)]
            when = passing_among(key.only_if[-1], blocks[parent].bands)
            block = replace(block, parent=parent, when=tuple(sorted(when)))
        blocks.append(block)
    return tuple(blocks)


def _is_single_value(bands: Bands, answer: int) -> bool:
    """Tell whether just one value gets this answer."""
    if not 0 < answer < len(bands.edges):
        return False
    low, high = bands.edges[answer - 1 : answer + 1]
    return high == next_value(low, bands.role)


def _split_into_sayable(test: ColumnTest) -> list[ColumnTest]:
    """Split a test into some that one phrase each can say. A row that passes it passes exactly one of them."""
    test = plainest(test)
    known = range(test.bands.gap_answer)
    passing = test.known_answers
    failing = set(known) - test.passing
    singles = {answer for answer in known if _is_single_value(test.bands, answer)}
    if test.role == "set" or failing <= singles:  # "is one of", or "is not one of"
        parts = [passing]
    else:
        # Neighbouring bands that both pass have been merged, so each is a stretch of its own.
        parts = [[answer] for answer in passing if answer not in singles]
        parts.append([answer for answer in passing if answer in singles])
    if test.passes_gap:
        parts.append([test.bands.gap_answer])
    return [plainest(ColumnTest(test.bands, frozenset(part))) for part in parts if part]


def sayable_openings(only_if: Sequence[ColumnTest]) -> list[tuple[ColumnTest, ...]]:
    """Return the ways to pass an "only if" that a line can open with. A row that passes it takes exactly one."""
    return list(product(*(_split_into_sayable(test) for test in only_if)))


def answer_lines(only_if: Sequence[ColumnTest], bands: Bands, points: Sequence[LinePoints]) -> list[RuleLine]:
    """Return a line for each answer of one question, even where it has no points."""
    tests = [plainest_answer(bands, answer) for answer in range(len(points))]
    lines = []
    for opening in sayable_openings(only_if):
        lines += [RuleLine((*opening, test), answer_points) for test, answer_points in zip(tests, points, strict=True)]
    return lines


def points_by_answer(table: PointsTable) -> list[tuple[int, ...]]:
    """Return the points of each answer as a line holds them."""
    return [tuple(points) for points in table.points.tolist()]


def _fewest_lines(table: PointsTable) -> list[RuleLine]:
    """Write one question with no line for an answer without points, and few for answers with the same points."""
    answers_by_points: dict[tuple[int, ...], set[int]] = {}
    for answer, points in enumerate(points_by_answer(table)):
        if any(points):
            answers_by_points.setdefault(points, set()).add(answer)
    lines = []
    for opening in sayable_openings(table.only_if):
        for points, answers in answers_by_points.items():
            tests = _split_into_sayable(ColumnTest(table.bands, frozenset(answers)))
            lines += [RuleLine((*opening, test), points) for test in tests]
    return lines


def _count_answer_lines(table: PointsTable) -> int:
    return len(table.bands) * math.prod(len(_split_into_sayable(test)) for test in table.only_if)


def lines_of(tables: Sequence[PointsTable], fewest: bool = False) -> list[list[RuleLine]]:
    """Return the lines of each of a card's questions.

    Each answer has its line, which suits editing, unless the `fewest` are asked for or they would pass the limit.
    """
    has_points = any(table.points.any() for table in tables)  # or the fewest lines would be none
    if has_points and (fewest or sum(_count_answer_lines(table) for table in tables) > limit("MAX_RULES")):
        return [_fewest_lines(table) for table in tables]
    return [answer_lines(table.only_if, table.bands, points_by_answer(table)) for table in tables]
