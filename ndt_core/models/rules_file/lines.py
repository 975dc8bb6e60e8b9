"""A card as lines of tests and points, and back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, product

import numpy as np

from ndt_core.arrays import Mask
from ndt_core.models.forms.bands import Bands, Test
from ndt_core.models.forms.card import Block, Card
from ndt_core.tables.encoding.columns import Columns


@dataclass(frozen=True)
class Line:
    """A row that passes all the tests adds the points: one number, or one for each of more than two classes."""

    tests: tuple[Test, ...]
    points: tuple[int, ...] | None  # None if they are to be fitted

    def holds(self, columns: Columns) -> Mask:
        return np.all([test.holds(columns) for test in self.tests], axis=0)


def _joint(tests: Sequence[Test]) -> Bands:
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


def among(test: Test, finer: Bands) -> frozenset[int]:
    """The answers of these finer bands that pass the test."""
    own = test.bands
    if own.role == "set":
        places = {level: place for place, group in enumerate(own.groups) for level in group}
        answers = [*(places.get(group[0], len(own.groups)) for group in finer.groups), len(own.groups)]
    else:
        answers = np.searchsorted(own.edges, [-np.inf, *finer.edges], "right").tolist()
    return frozenset(place for place, answer in enumerate([*answers, len(own) - 1]) if answer in test.passing)


def plainest(test: Test) -> Test:
    """The same test on as few bands as it needs, so that two which mean the same are equal."""
    bands, numbers = test.bands.merged([answer in test.passing for answer in range(len(test.bands))])
    if bands.role == "set":
        bands = _joint([test])
        bands = replace(bands, groups=tuple(tuple(sorted(group)) for group in bands.groups))
        return Test(bands, among(test, bands))
    return Test(replace(bands, manner="measure"), frozenset(numbers[answer] for answer in test.passing))


def joined(tests: Iterable[Test]) -> tuple[Test, ...]:
    """With all the tests on one column made one."""
    by_column = dict[object, list[Test]]()
    for test in tests:
        by_column.setdefault((test.bands.column, test.bands.role), []).append(test)
    both = ((_joint(own), own) for own in by_column.values())
    return tuple(plainest(Test(bands, frozenset.intersection(*(among(t, bands) for t in own)))) for bands, own in both)


def blocks_of(lines: Sequence[Line], width: int) -> tuple[Block, ...]:
    """Lines that differ only in their last test on one column make one question, under an "only if" for the others."""
    asked = dict[tuple[tuple[Test, ...], str, str], list[tuple[Test, tuple[int, ...] | None]]]()
    for line in lines:
        for place, test in enumerate(line.tests):
            points = line.points if place == len(line.tests) - 1 else None
            asked.setdefault((line.tests[:place], test.bands.column, test.bands.role), []).append((test, points))
    places, blocks = {key: place for place, key in enumerate(asked)}, list[Block]()
    for (above, _, _), own in asked.items():
        bands = _joint([test for test, _ in own])
        block = Block(bands, np.zeros((len(bands), width), np.intp), np.zeros(width))
        for test, points in own:
            block.points[list(among(test, bands))] += points or 0
        if above:
            parent = places[above[:-1], above[-1].bands.column, above[-1].bands.role]
            block = replace(block, parent=parent, when=tuple(sorted(among(above[-1], blocks[parent].bands))))
        blocks.append(block)
    return tuple(blocks)


def _sayable(test: Test) -> list[Test]:
    """Tests that one phrase each can say. A row passes one of them if it passes this one, and never two."""
    gap, known = len(test.bands) - 1, sorted(test.passing - {len(test.bands) - 1})
    runs = (
        [known]
        if test.bands.role == "set"
        else [[n for _, n in run] for _, run in groupby(enumerate(known), lambda pair: pair[1] - pair[0])]
    )
    return [plainest(Test(test.bands, frozenset(each))) for each in (*runs, test.passing & {gap}) if each]


def block_lines(above: Sequence[Test], bands: Bands, points: Sequence[tuple[int, ...] | None]) -> list[Line]:
    """A line for each answer of one question, even where it has no points."""
    return [
        Line((*gates, plainest(Test(bands, frozenset([answer])))), own)
        for gates in product(*map(_sayable, above))
        for answer, own in enumerate(points)
    ]


def lines_of(card: Card) -> list[list[Line]]:
    """Those of each of its questions."""
    return [
        block_lines(card.tests_above(each), each.bands, list(map(tuple, each.points.tolist()))) for each in card.blocks
    ]
