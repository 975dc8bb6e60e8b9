"""An ADTree as whole points: a few questions, each with points for every answer."""

import math
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from scipy.special import logit

from ndt_core.arrays import Floats, Ints
from ndt_core.models.forms.form import Form
from ndt_core.models.forms.rule_list import shown_values
from ndt_core.models.rule_tree import RuleTree, sides
from ndt_core.models.words.phrases import path_phrases, phrase
from ndt_core.models.words.regions import Region, range_words, region_of
from ndt_core.models.words.sums import sum_notes
from ndt_core.models.words.values import either, subject
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tasks.decision_rule import DecisionRule

_DOUBLINGS = (10, 20, 50)  # the numbers of points that may double the odds
_TOLERATED = 0.25  # doublings by which rounding may move a total, before a finer scale is taken
MISSING = "missing"

_Steps = tuple[tuple[int, bool], ...]


@dataclass(frozen=True)
class Question:
    """A row for which all of `only_if` hold gets the points of the one answer that fits it."""

    only_if: tuple[str, ...]
    title: str
    note: str
    answers: tuple[tuple[str, int], ...]
    nodes: tuple[int, ...]  # those whose values it holds
    floor: float  # what was taken off every answer, so that the lowest is 0

    @property
    def most(self) -> int:
        return max(points for _, points in self.answers)


@dataclass(frozen=True, eq=False)
class Points:
    """`at_zero` plus a row's total is the model's log-odds as trained, in points, give or take `error`."""

    tree: RuleTree
    doubling: int  # this many points double the odds
    exact: Floats  # each node's points before rounding
    questions: tuple[Question, ...]
    at_zero: float
    error: float

    @property
    def per_log_odds(self) -> float:
        return self.doubling / math.log(2)

    @property
    def possible(self) -> Ints:
        return np.arange(sum(question.most for question in self.questions) + 1)

    def plain_mark(self, decision: DecisionRule) -> int:
        """For two classes, the lowest total that would reach the cut-off if nothing had been rounded."""
        log_odds = (self.at_zero + self.possible) / self.per_log_odds
        if decision.cutoff is None:
            return int((log_odds <= 0).sum())
        return int((log_odds - decision.weight_shift(decision.favoured(0), [1, 1]) < logit(decision.cutoff)).sum())

    def totals(self, columns: Columns) -> Ints:
        """What a reader of the questions adds up for each row."""
        reached, total = self.tree.rows_at(columns), np.zeros(len(columns), np.intp)
        for question in self.questions:
            own = np.zeros(len(columns))
            for node in question.nodes:
                own[reached[node]] += self.exact[node]
            total += np.rint(own - question.floor).astype(np.intp)
        return total


def _never_negative(tree: RuleTree, values: Floats) -> Floats:
    """The same sums, with each decision's lower value moved up to the node that it hangs from."""
    values = values.copy()
    for place in reversed(range(len(tree.decisions))):
        lower = values[list(sides(place))].min()
        values[list(sides(place))] -= lower
        values[tree.decisions[place].parent] += lower
    return values


def _level_answers(regions: list[Region], values: list[float], encoder: Encoder) -> list[tuple[str, float]]:
    source, by_points = encoder.by_name[regions[0].column], dict[int, list[tuple[str, float]]]()
    for place, level in enumerate(source.levels):
        value = sum(value for region, value in zip(regions, values, strict=True) if place in region.places)
        by_points.setdefault(round(value * 1e6), []).append((level, value))
    new = sum(value for region, value in zip(regions, values, strict=True) if region.new)
    has_others = source.kind == "categorical" and not source.is_yes_or_no
    unlisted = round(new * 1e6) if has_others and len(by_points.get(round(new * 1e6), ())) > 3 else None
    groups = [group for key, group in by_points.items() if key != unlisted]
    answers = [(either([level for level, _ in group]), group[0][1]) for group in groups]
    return [*answers, ("any other level", new)] if has_others else answers


def _range_answers(regions: list[Region], values: list[float], encoder: Encoder) -> list[tuple[str, float]]:
    edges = sorted({-math.inf, math.inf, *(end for region in regions for end in (region.low, region.high))})
    pairs = list(zip(regions, values, strict=True))
    bins = [
        (low, high, sum(value for region, value in pairs if region.low <= low and high <= region.high))
        for low, high in pairwise(edges)
    ]
    answers = []
    for value, run in groupby(bins, lambda each: each[2]):
        alike = list(run)
        if words := range_words(Region(regions[0].column, regions[0].role, False, alike[0][0], alike[-1][1]), encoder):
            answers.append((words.removeprefix("is ").removeprefix("falls "), value))
    return answers


def _column_answers(regions: list[Region], values: list[float], encoder: Encoder) -> list[tuple[str, float]]:
    """The answers to a question on one column, where `values` are for the cells in `regions`. The last is for gaps."""
    known = (_level_answers if regions[0].role == "set" else _range_answers)(regions, values, encoder)
    return [*known, (MISSING, sum(value for region, value in zip(regions, values, strict=True) if region.gap))]


def _group_nodes(tree: RuleTree, encoder: Encoder) -> dict[tuple[_Steps, object], dict[int, Region | None]]:
    """The nodes of each question, by the answers that lead to it and by what it asks.

    Decisions on one column make one question if the same answers on other columns lead to them.
    """
    regions = {
        (place, answer): region_of(decision.condition, encoder, answer)
        for place, decision in enumerate(tree.decisions)
        for answer in (False, True)
    }
    groups: dict[tuple[_Steps, object], dict[int, Region | None]] = {}
    for node, path in enumerate(tree.paths[1:], 1):
        if (own := regions[path[-1]]) is None:
            groups.setdefault((path[:-1], path[-1][0]), {})[node] = None
            continue
        others = []
        for step in path[:-1]:
            if (region := regions[step]) and (region.column, region.role) == (own.column, own.role):
                own = own.overlap(region)
            else:
                others.append(step)
        groups.setdefault((tuple(others), (own.column, own.role)), {})[node] = own
    return groups


def _only_if(tree: RuleTree, steps: _Steps, numbers: dict[int, int], encoder: Encoder) -> tuple[str, ...]:
    """The answers that lead to a question. A sum is too long to repeat, so it goes by its entry in `numbers`."""
    last = max((index for index, (place, _) in enumerate(steps) if place in numbers), default=-1)
    earlier = (
        [f"question {numbers[steps[last][0]]} was answered {'yes' if steps[last][1] else 'no'}"] if last >= 0 else []
    )
    later = [(tree.decisions[place].condition, answer) for place, answer in steps[last + 1 :]]
    return (*earlier, *path_phrases(later, encoder))


def _depth(tree: RuleTree, steps: _Steps) -> int:
    """Count the decisions down to the last of these steps, so that a question comes after any that it refers to.

    The steps themselves may be fewer, as those on a question's own column are folded into its answers.
    """
    if not steps:
        return 0
    last_place, _ = steps[-1]
    return len(tree.paths[tree.decisions[last_place].parent]) + 1


def _at_scale(form: Form, words: Vocabulary, which: int, doubling: int) -> Points:
    tree, encoder = form.trees[which], words.encoder
    exact = _never_negative(tree, 2 * doubling / math.log(2) * shown_values(tree, words.decision))
    groups = _group_nodes(tree, encoder)
    sums = {asked for (_, asked), nodes in groups.items() if None in nodes.values()}
    referred_to = sums & {place for steps, _ in groups for place, _ in steps}
    questions, numbers, at_zero, error = list[Question](), dict[object, int](), float(exact[0]), 0.0
    for (steps, asked), nodes in sorted(groups.items(), key=lambda group: _depth(tree, group[0][0])):
        values = exact[list(nodes)].tolist()
        if regions := [region for region in nodes.values() if region]:
            title, note, answers = subject(regions[0].column, encoder), "", _column_answers(regions, values, encoder)
        else:
            condition = tree.decisions[tree.paths[min(nodes)][-1][0]].condition
            title, note = phrase(condition, encoder, gaps=False), sum_notes(condition, encoder)
            answers = [("yes", values[1]), ("no", values[0])]
        floor = 0.0 if steps else min(value for _, value in answers)
        whole = tuple((answer, round(value - floor)) for answer, value in answers)
        moved = max(abs(value - floor - round(value - floor)) for _, value in answers)
        at_zero, error = at_zero + floor, error + moved
        if asked in referred_to or any(points for _, points in whole):
            only_if = _only_if(tree, steps, {place: numbers[place] for place, _ in steps if place in sums}, encoder)
            questions.append(Question(only_if, title, note, whole, tuple(nodes), floor))
            numbers[asked] = len(questions)
    return Points(tree, doubling, exact, tuple(questions), at_zero, error)


def whole_points(form: Form, words: Vocabulary, which: int = 0) -> Points:
    """The tree at place `which`, as points towards the class that its values are shown for.

    The points are as small as rounding allows. The trees of several classes share one scale, to be compared.
    """
    for doubling in _DOUBLINGS if len(words.decision.classes) == 2 else _DOUBLINGS[1:2]:
        points = _at_scale(form, words, which, doubling)
        if points.error <= _TOLERATED * doubling:
            break
    return points


@dataclass(frozen=True)
class Printed:
    """How an ADTree's printed cards decide, and for how many of the `rows` that were checked they differ from it.

    The cards of more than two classes are compared with each other, so they have no pass mark.
    """

    pass_mark: int | None
    differing: int
    rows: int


def printed(form: Form, words: Vocabulary, columns: Columns) -> Printed | None:
    """With the pass mark that best reproduces the model on these rows. None if its cards cannot decide alone."""
    decision = words.decision
    if not form.has_points or (form.trees[1:] and decision.cutoff is not None):
        return None
    cards = [whole_points(form, words, which) for which in range(len(form.trees))]
    chosen = decision.choose(form.scores(columns))
    if cards[1:]:
        highest = np.argmax([round(card.at_zero) + card.totals(columns) for card in cards], axis=0)
        return Printed(None, int((highest != chosen).sum()), len(columns))
    (card,), passes = cards, chosen == decision.favoured(0)
    totals, marks = card.totals(columns), np.arange(len(card.possible) + 1)
    below = [np.searchsorted(np.sort(totals[side]), marks) for side in (passes, ~passes)]
    differing = below[0] + (~passes).sum() - below[1]
    best = np.lexsort((np.abs(marks - card.plain_mark(decision)), differing))[0]
    return Printed(int(best), int(differing[best]), len(columns))
