"""Turns a draft's weights into small whole points. Only the line from the total to the score is then fitted again."""

import math
from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.families.scorecard.fit import Fit
from ndt_core.models.families.scorecard.selection import Draft, asked
from ndt_core.models.families.scorecard.topics import Topic
from ndt_core.models.forms.card import Block, Card, from_zero
from ndt_core.tables.encoding.scaling import Scaling

_TOPS = range(5, 31)  # what the points of the strongest question may span
_TOP_FOR_A_NUMBER = 50
_TOLERATED = 0.005  # of the scores' variance, that rounding may add before a finer scale is taken


class _Exact:
    """One question's `values[answer, output]` before rounding, and the share of the real rows with each answer."""

    def __init__(self, draft: Draft, topic: Topic) -> None:
        width, lesson = len(topic.bands), draft.fit.lesson
        pairs = zip(draft.terms, draft.fit.weights[1:], strict=True)
        own = [np.outer(term.shape[:width], weights) for term, weights in pairs if term.topic is topic]
        self.topic, self.values = topic, sum(own, np.zeros((width, len(lesson.wanted))))
        self.shares = np.bincount(topic.bins[: lesson.real], minlength=topic.size)[:width] / lesson.real
        # Gaps and other levels that training did not see get the points of an average row.
        unseen = [each for each in range(width - 1 - (topic.bands.role == "set"), width) if not self.shares[each]]
        self.values[unseen] = self.shares @ self.values / (self.shares.sum() or 1)
        self.event = draft.directions.event if draft.directions.sign(topic.bands.column) else None

    def anchor(self) -> Floats:
        """Make the commonest answer 0, which is whole on any scale. Returns what was taken off.

        With more classes, what all of them get alike changes nothing, so the lowest of each line is made 0 instead.
        """
        several = self.values.shape[1] > 1
        taken = self.shares @ self.values / (self.shares.sum() or 1) if several else self.values[self.shares.argmax()]
        self.values = self.values - taken
        self.values -= self.values.min(axis=1, keepdims=True) * several
        return taken

    def points(self, unit: float) -> Ints:
        """Under a direction it is each class's distance from the event that is rounded, so that it goes one way."""
        if self.event is None or self.values.shape[1] == 1:
            return np.rint(self.values / unit).astype(np.intp)
        behind = np.rint((self.values - self.values[:, [self.event]]) / unit + 1e-9).astype(np.intp)
        return behind - behind.min(axis=1, keepdims=True)

    @property
    def strength(self) -> float:
        return float((self.shares @ (self.values - self.shares @ self.values) ** 2).sum())

    def rounding_errors(self, units: Floats) -> Floats:
        """The variance that rounding adds, for each worth of a point."""
        errors = np.rint(self.values / units[:, None, None]) * units[:, None, None] - self.values
        return (self.shares @ errors**2 - (self.shares @ errors) ** 2).sum(axis=1)


def _unit(questions: list[_Exact], scale: float | None) -> float:
    """What a point is worth: as much as rounding allows. In a number's own units, by its `scale`, it is round."""
    span = max((float(np.ptp(each.values)) for each in questions), default=0) or 1.0
    units = span / np.array(_TOPS)
    if scale:
        power = math.floor(math.log10(span * scale))
        units = np.array([each * 10.0**n / scale for n in range(power, power - 3, -1) for each in (5, 2.5, 2, 1)])
        units = units[(units <= span / _TOPS[0]) & (units >= span / _TOP_FOR_A_NUMBER)]
    errors = sum((each.rounding_errors(units) for each in questions), np.zeros(len(units)))
    enough = errors <= _TOLERATED * sum(each.strength for each in questions)
    return float(units[enough.argmax() if enough.any() else errors.argmin()])


def _in_order(questions: list[_Exact], points: dict[Topic, Ints]) -> list[_Exact]:
    """The strongest first, each followed by those that depend on it. One that changes nothing is left out."""
    ranked, found = sorted(questions, key=lambda each: -each.strength), list[_Exact]()
    for question in (each for each in ranked if not each.topic.gate):
        gated = (each for each in ranked if each.topic.gate and each.topic.gate.parent is question.topic)
        below = [each for each in gated if np.ptp(points[each.topic], axis=0).any()]
        found += [question, *below] if below or np.ptp(points[question.topic], axis=0).any() else []
    return found


def _merged(blocks: tuple[Block, ...]) -> tuple[Block, ...]:
    """With one line for all the answers that get the same points and lead to the same questions."""
    merged = list(blocks)
    for place in range(len(merged)):
        block, below = merged[place], [n for n, each in enumerate(merged) if each.parent == place]
        kinds = [(*own, *(answer in merged[n].when for n in below)) for answer, own in enumerate(block.points.tolist())]
        bands, numbers = block.bands.merged(list(kinds))
        points = block.points[[numbers.index(answer) for answer in range(len(bands))]]
        merged[place] = replace(block, bands=bands, points=points, usual=block.usual.round(2) + 0.0)
        for n in below:
            merged[n] = replace(merged[n], when=tuple(sorted({numbers[answer] for answer in merged[n].when})))
    return tuple(merged)


def whole_card(draft: Draft, target: Scaling | None) -> Card:
    """`target` is what standardised a number."""
    lesson, exact = draft.fit.lesson, {topic: _Exact(draft, topic) for topic in asked(draft.terms)}
    for question in reversed(questions := list(exact.values())):
        taken = question.anchor()
        if gate := question.topic.gate:
            exact[gate.parent].values[gate.passes] += taken
    unit = _unit(questions, float(target.scale[0]) if target else None)
    points = {each.topic: each.points(unit) for each in questions}
    questions, blocks = _in_order(questions, points), list[Block]()
    topics, totals = [each.topic for each in questions], np.zeros(lesson.wanted.shape[::-1], np.intp)
    for topic, question in zip(topics, questions, strict=True):
        block = Block(topic.bands, points[topic], question.shares @ points[topic])
        if gate := topic.gate:
            block = replace(block, parent=topics.index(gate.parent), when=tuple(np.flatnonzero(gate.passes).tolist()))
        blocks.append(block)
        totals += block.points_for(topic.bins)
    offsets = np.average(draft.fit.scores.T - unit * totals, axis=0, weights=draft.fit.curvature)
    if len(lesson.wanted) > 1:
        start = np.rint((offsets - offsets.min()) / unit).astype(int)
        return Card(_merged(tuple(blocks)), tuple(start.tolist()), float(f"{unit:.4g}"), 0.0, False)
    lowered, lowest = from_zero(blocks)
    if target:
        slope = float(f"{unit * target.scale[0]:.2g}")
        intercept = float(target.centre[0] + target.scale[0] * (offsets[0] + unit * lowest))
        return Card(_merged(lowered), (0,), slope, round(intercept, 1 - math.floor(math.log10(slope))) + 0.0, True)
    line = Fit(
        lesson, np.array([np.ones(len(totals)), unit * totals[:, 0]], np.float32), np.array([offsets, [1]])
    ).settled()
    intercept, slope = line.weights[0, 0], max(line.weights[1, 0], 0) * unit
    return Card(_merged(lowered), (0,), float(f"{slope:.6g}"), float(f"{intercept + slope * lowest:.6g}"), False)
