"""Picks the lengths at which cards with and without a formula are compared. It sees only the search rows."""

from dataclasses import replace

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.models.families.scorecard.family import MOST_QUESTIONS, ScorecardFamily
from ndt_core.models.training_data import random_stream
from ndt_core.study.problem import Problem
from ndt_core.study.splits import RowSplit, inner_splits
from ndt_core.suggestions.trials import card_family, fold_of, has_several_targets, metric_of

LONG_CARD = 10  # questions. It stands for all that a card can say
_USUAL_CARD = 5
_NEARLY_AS_GOOD = 0.02  # A shorter card that scores within this of the best would be taken in its place
_SHARE_TO_LEARN_FROM = 2 / 3


def quick_family(problem: Problem) -> ScorecardFamily:
    """Return the family of cards with no teacher, which are good enough to choose by."""
    return replace(card_family(problem), teachers=())


def _validating_splits(problem: Problem, rows: Ints) -> list[RowSplit]:
    """Return splits for cross-validation within these rows. Under a split by time, the last third validates."""
    is_late = np.arange(len(rows)) >= _SHARE_TO_LEARN_FROM * len(rows)
    if problem.times is not None:
        is_late = problem.times[rows] > np.quantile(problem.times[rows], _SHARE_TO_LEARN_FROM)
    outer = RowSplit(train=rows[~is_late], validation=rows[is_late], test=rows[:0])
    splits = inner_splits(problem, outer, n_deals=1, random=random_stream((problem.settings.seed,), "card's length"))
    return [split for split in splits if has_several_targets(problem, split.train, split.validation)]


def _shortest_good_length(problem: Problem, rows: Ints, longest: int) -> int:
    """Return the fewest questions with which a card is nearly as good as any of at most `longest`."""
    scores_by_split = []
    for split in _validating_splits(problem, rows):
        fold = fold_of(problem, split)
        validation = fold.validation
        row_scores = quick_family(problem).fit_path(fold.data).scores(validation.columns)[:longest]
        scores_by_split.append(metric_of(problem).measure(validation.targets, row_scores, validation.sample_weight))
    if not scores_by_split:
        return longest

    # The best of many lengths has had some luck, so a shorter one gets the benefit of one standard error.
    scores = np.array(scores_by_split)  # [split, questions - 1]
    shortfalls = scores[:, [scores.mean(axis=0).argmax()]] - scores
    standard_errors = shortfalls.std(axis=0) / np.sqrt(max(len(scores) - 1, 1))
    is_long_enough = shortfalls.mean(axis=0) - standard_errors <= _NEARLY_AS_GOOD
    return int(is_long_enough.argmax()) + 1


def lengths_to_compare(problem: Problem, rows: Ints, questions: int | None) -> tuple[int, int]:
    """Return the length at which a formula may make the card better, and that to which it may shorten the card.

    The `problem` holds the formulas, and `questions` is the analyst's limit.
    """
    if questions is not None:
        questions = min(questions, MOST_QUESTIONS)
    shortest = _shortest_good_length(problem, rows, questions or LONG_CARD)
    return questions or max(shortest, _USUAL_CARD), shortest
