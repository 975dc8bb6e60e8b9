"""A card as lines of tests and points, and back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from ndt_core.arrays import Mask
from ndt_core.limits import limit
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.forms.card import Block, Card
from ndt_core.models.rules_file.values import next_value
from ndt_core.tables.encoding.columns import Columns


@dataclass(frozen=True)
class Line:
    """A row that passes all the tests adds the points: one number, or one for each of more than two classes."""

    tests: tuple[ColumnTest, ...]
    points: tuple[int, ...] | None  # None if they are to be fitted

    def holds(self, columns: Columns) -> Mask:
        return np.all([test.holds(columns) for test in self.tests], axis=0)


def joint_bands(tests: Sequence[ColumnTest]) -> Bands:
    """The fewest bands that tell apart all that these tests on one column do."""
    first = tests[0].bands
    if first.role != "set":
        return replace(first, edges=tuple(sorted({edge for test in tests for edge in test.bands.edges})))
    passed = [
        {level for n in test.passing for group in test.bands.groups[n : n + 1] for level in group} for test in tests
    ]
    others = tuple(len(test.bands.groups) in test.passing for test in tests)
    named, groups = [set(test.bands.feature.levels) for test in tests], dict[tuple[bool, ...], tuple[str, ...]]()
    for level in dict.fromkeys(level for test in tests for level in test.bands.feature.levels):
        kind = tuple(
            level in own if level in known else other for own, known, other in zip(passed, named, others, strict=True)
        )
        groups[kind] = (*groups.get(kind, ()), level)
    return replace(first, groups=tuple(group for kind, group in groups.items() if kind != others))


def among(test: ColumnTest, finer: Bands) -> frozenset[int]:
    """The answers of these finer bands that pass the test."""
    own = test.bands
    if own.role == "set":
        places = {level: place for place, group in enumerate(own.groups) for level in group}
        answers = [*(places.get(group[0], len(own.groups)) for group in finer.groups), len(own.groups)]
    else:
        answers = np.searchsorted(own.edges, [-np.inf, *finer.edges], "right").tolist()
    return frozenset(place for place, answer in enumerate([*answers, len(own) - 1]) if answer in test.passing)


def plainest(test: ColumnTest) -> ColumnTest:
    """The same test on as few bands as it needs, so that two which mean the same are equal."""
    bands, numbers = test.bands.merged([answer in test.passing for answer in range(len(test.bands))])
    if bands.role == "set":
        bands = joint_bands([test])
        bands = replace(bands, groups=tuple(tuple(sorted(group)) for group in bands.groups))
        return ColumnTest(bands, among(test, bands))
    return ColumnTest(replace(bands, manner="measure"), frozenset(numbers[answer] for answer in test.passing))


def joined(tests: Iterable[ColumnTest]) -> tuple[ColumnTest, ...]:
    """With all the tests on one column made one."""
    by_column = dict[object, list[ColumnTest]]()
    for test in tests:
        by_column.setdefault((test.bands.column, test.bands.role), []).append(test)
    both = ((joint_bands(own), own) for own in by_column.values())
    return tuple(
        plainest(ColumnTest(bands, frozenset.intersection(*(among(t, bands) for t in own)))) for bands, own in both
    )


def blocks_of(lines: Sequence[Line], width: int) -> tuple[Block, ...]:
    """Lines that differ only in their last test on one column make one question, under an "only if" for the others."""
    asked = dict[tuple[tuple[ColumnTest, ...], str, str], list[tuple[ColumnTest, tuple[int, ...] | None]]]()
    for line in lines:
        for place, test in enumerate(line.tests):
            points = line.points if place == len(line.tests) - 1 else None
            asked.setdefault((line.tests[:place], test.bands.column, test.bands.role), []).append((test, points))
    places, blocks = {key: place for place, key in enumerate(asked)}, list[Block]()
    for (above, _, _), own in asked.items():
        bands = joint_bands([test for test, _ in own])
        block = Block(bands, np.zeros((len(bands), width), np.intp), np.zeros(width))
        for test, points in own:
            block.points[list(among(test, bands))] += points or 0
        if above:
            parent = places[above[:-1], above[-1].bands.column, above[-1].bands.role]
            block = replace(block, parent=parent, when=tuple(sorted(among(above[-1], blocks[parent].bands))))
        blocks.append(block)
    return tuple(blocks)


def _is_single_value(bands: Bands, answer: int) -> bool:
    """Tell whether just one value gets this answer."""
    if not 0 < answer < len(bands.edges):
        return False
    low, high = bands.edges[answer - 1 : answer + 1]
    return high == next_value(low, bands.role)


def _sayable(test: ColumnTest) -> list[ColumnTest]:
    """Split a test into some that one phrase each can say. A row that passes it passes exactly one of them."""
    test = plainest(test)
    gap = len(test.bands) - 1
    passing = sorted(test.passing - {gap})
    failing = set(range(gap)) - test.passing
    singles = {answer for answer in range(gap) if _is_single_value(test.bands, answer)}
    if test.bands.role == "set" or failing <= singles:  # "is one of", or "is not one of"
        parts = [passing]
    else:
        # Neighbouring bands that both pass have been merged, so each is a stretch of its own.
        parts = [[answer] for answer in passing if answer not in singles]
        parts.append([answer for answer in passing if answer in singles])
    parts.append([gap] if gap in test.passing else [])
    return [plainest(ColumnTest(test.bands, frozenset(part))) for part in parts if part]


def block_lines(above: Sequence[ColumnTest], bands: Bands, points: Sequence[tuple[int, ...] | None]) -> list[Line]:
    """A line for each answer of one question, even where it has no points."""
    return [
        Line((*gates, plainest(ColumnTest(bands, frozenset([answer])))), own)
        for gates in product(*map(_sayable, above))
        for answer, own in enumerate(points)
    ]


def _fewest_block_lines(above: Sequence[ColumnTest], block: Block) -> list[Line]:
    """Write one question with no line for an answer without points, and few for answers with the same points."""
    answers_by_points: dict[tuple[int, ...], set[int]] = {}
    for answer, points in enumerate(block.points.tolist()):
        if any(points):
            answers_by_points.setdefault(tuple(points), set()).add(answer)
    return [
        Line((*gates, test), points)
        for gates in product(*map(_sayable, above))
        for points, answers in answers_by_points.items()
        for test in _sayable(ColumnTest(block.bands, frozenset(answers)))
    ]


def lines_of(card: Card, fewest: bool = False) -> list[list[Line]]:
    """Return the lines of each of a card's questions.

    Each answer has its line, which suits editing, unless the `fewest` are asked for or they would pass the limit.
    """
    every_answer = [
        block_lines(card.tests_above(block), block.bands, list(map(tuple, block.points.tolist())))
        for block in card.blocks
    ]
    is_too_long = sum(map(len, every_answer)) > limit("MAX_RULES")
    if (fewest or is_too_long) and any(block.points.any() for block in card.blocks):
        return [_fewest_block_lines(card.tests_above(block), block) for block in card.blocks]
    return every_answer
