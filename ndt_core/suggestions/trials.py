"""Fits scorecards on several splits, and scores them on rows that have had no say in the choice of formulas."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.families.scorecard.family import ScorecardFamily
from ndt_core.models.forms.card import Card
from ndt_core.models.registry import SCORECARD
from ndt_core.parallel.threads import side_by_side
from ndt_core.study.fold import Fold, make_fold
from ndt_core.study.problem import Problem
from ndt_core.study.splits import RowSplit, draw_split, weights_of_drawn, without_sampling
from ndt_core.study.stretches import blocks_of_time
from ndt_core.tasks.estimate import Estimate, mean_of, of_rows
from ndt_core.tasks.metric import Metric
from ndt_core.tasks.scores import half_width

# An index seeds a split and its fold, and no repetition or tuning has one this high. Every fourth is a fresh deal.
_FIRST_INDEX = 2_000_000
_INDICES_PER_DEAL = 4
_ANY_DEPTH = 1  # of the seed tree, which a card does not use
# The rows are halved several times, which evens out the luck in each card's choice of questions.
_ROWS_TO_HALVE = 30_000
_FEWEST_HALVINGS = 2
_MOST_HALVINGS = 4
_FEWEST_STRETCHES = 3  # of time, from which a spread can be measured


def card_family(problem: Problem) -> ScorecardFamily:
    """Return the family of the problem's cards, which obey its directions."""
    return replace(SCORECARD, directed=bool(problem.directions))


def fold_of(problem: Problem, split: RowSplit, place: int = 0) -> Fold:
    """Return the encoded rows of a split. Its `place` among the others seeds its random streams."""
    return make_fold(problem, _FIRST_INDEX + place, split, _ANY_DEPTH)


def metric_name(problem: Problem) -> str:
    """Return the metric of the gains. For classes it is ROC AUC, as a count of hits is too coarse for a small gain."""
    return problem.task.ranking_metric or problem.metric


def metric_of(problem: Problem) -> Metric:
    """Return the metric that `metric_name` names."""
    return problem.task.metrics[metric_name(problem)]


def has_several_targets(problem: Problem, *parts: Ints) -> bool:
    """Return whether each of these sets of rows has something to tell apart."""
    return all(len(np.unique(problem.targets[rows])) > 1 for rows in parts)


def confirming_splits(problem: Problem, first: RowSplit) -> list[RowSplit]:
    """Return splits whose test rows are never among the training rows of `first`, which have chosen the formulas."""
    other_rows = np.union1d(first.validation, first.test)
    if problem.times is not None:
        splits = _splits_by_time(problem, problem.times, first.train, other_rows)
    else:
        splits = _halvings(problem, first.train, other_rows)
    return [split for split in splits if has_several_targets(problem, split.train, split.test)]


def _halvings(problem: Problem, search_rows: Ints, other_rows: Ints) -> list[RowSplit]:
    """Return splits in the shares of a repetition's. One half learns, and the search rows of the other validate."""
    rows = np.union1d(search_rows, other_rows)
    n_halvings = int(np.clip(_ROWS_TO_HALVE // len(rows), _FEWEST_HALVINGS, _MOST_HALVINGS))
    splits = []
    for halving in range(n_halvings):
        # The study's own way of drawing a half keeps each group whole.
        drawn = draw_split(without_sampling(problem), _FIRST_INDEX + _INDICES_PER_DEAL * halving).train
        is_drawn = np.isin(rows, drawn)
        for train in (rows[is_drawn], rows[~is_drawn]):
            splits.append(RowSplit(train, np.setdiff1d(search_rows, train), np.setdiff1d(other_rows, train)))
    return splits


def _splits_by_time(problem: Problem, times: Ints, search_rows: Ints, other_rows: Ints) -> list[RowSplit]:
    """Return a split for each block of the later rows, whose cards learn from the rows before that block."""
    blocks = blocks_of_time(times[other_rows])
    if blocks is None:
        _, blocks = np.unique(times[other_rows], return_inverse=True)
    splits = []
    for block in np.unique(blocks):
        test = other_rows[blocks == block]
        earlier = other_rows[blocks < block]
        if problem.groups is not None:
            earlier = earlier[~np.isin(problem.groups[earlier], problem.groups[test])]
        splits.append(RowSplit(np.union1d(search_rows, earlier), validation=test[:0], test=test))
    return splits


@dataclass(frozen=True, eq=False)
class Trial:
    """How the cards of one problem did on the test rows of some splits."""

    problem: Problem
    rows: Ints  # that were tested, as rising places in the problem
    scores: Floats  # [split, questions - 1]
    # These two are kept only for the lengths that are compared.
    cards: dict[int, list[Card]]  # one for each split
    influence: dict[int, Floats]  # of each row on the score, averaged over the splits that tested it

    def scores_at(self, questions: int) -> Floats:
        """Return the score on each split of the card of this length."""
        return self.scores[:, questions - 1]

    def gain_over(self, other: "Trial", questions: int) -> Estimate:
        """Return what these cards gain over those of another trial on the same splits, at one length.

        The interval allows for the chance in the tested rows, and for the luck of the cards, which shows between the
        splits. Under a split by time each split tests other rows, so their scores show both kinds of chance at once.
        """
        problem = self.problem
        by_splits = mean_of(self.scores_at(questions) - other.scores_at(questions))
        by_rows = half_width(
            metric_of(problem),
            problem.targets[self.rows],
            self.influence[questions] - other.influence[questions],
            of_rows(problem.groups, self.rows),
            weights_of_drawn(problem, self.rows),
        )
        if problem.times is None:
            return Estimate.around(by_splits.mean, float(np.hypot(by_rows, by_splits.half_width)))
        if len(self.scores) < _FEWEST_STRETCHES:
            return Estimate.around(by_splits.mean, by_rows)
        return Estimate.around(by_splits.mean, max(by_rows, by_splits.half_width))

    def questions_to_reach(self, score: float) -> int | None:
        """Return the fewest questions with which these cards reach a mean score, or None if they never do."""
        is_as_good = self.scores.mean(axis=0) >= score
        if not is_as_good.any():
            return None
        return int(is_as_good.argmax()) + 1


class _TestedPath(NamedTuple):
    """The cards of every length on one split. The last two fields are as in `Trial`."""

    scores: Floats
    cards: dict[int, Card]
    influence: dict[int, Floats]


def _test_path(fold: Fold, lengths: Sequence[int]) -> _TestedPath:
    metric = metric_of(fold.problem)
    test = fold.test
    path = card_family(fold.problem).fit_path(fold.data)
    row_scores = fold.test_scores(path)  # [step, row, output]
    cards = {}
    influence = {}
    for length in lengths:
        cards[length] = path.model(length - 1)
        influence[length] = metric.by_row(test.targets, row_scores[length - 1], test.sample_weight)
    return _TestedPath(metric.measure(test.targets, row_scores, test.sample_weight), cards, influence)


def run_trial(problem: Problem, splits: Sequence[RowSplit], lengths: Sequence[int]) -> Trial:
    """Fit the cards of every length on each split, and score them on its test rows."""

    def test_on_split(place: int) -> _TestedPath:
        return _test_path(fold_of(problem, splits[place], place), lengths)

    paths = side_by_side(test_on_split, range(len(splits)))
    rows, row_of_test = np.unique(np.concatenate([split.test for split in splits]), return_inverse=True)
    cards = {}
    influence: dict[int, Floats] = {}
    for length in lengths:
        cards[length] = [path.cards[length] for path in paths]
        influence_of_tests = np.concatenate([path.influence[length] for path in paths])
        influence[length] = np.bincount(row_of_test, influence_of_tests) / np.bincount(row_of_test)
    return Trial(problem, rows, np.array([path.scores for path in paths]), cards, influence)
