"""When a study has enough repetitions. docs/method.md has the rule, and docs/benchmarks.md what it costs.

A study is looked at after a few fixed numbers of repetitions, and each look reads only the repetitions before it. So
where it ends does not depend on how many cores have worked on it.
"""

import math
from collections.abc import Sequence

from ndt_core.arrays import Floats
from ndt_core.models.family import BLACK_BOX_KINDS
from ndt_core.study.answer import Judge
from ndt_core.study.plan import Plan
from ndt_core.study.record import Record
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.study.settings import MARGIN, Settings

_LOOKS = (8, 12, 16, 20, 24)  # Every four repetitions test each row once.

# Each look is another chance for luck to pass as an answer, so to end the study an answer needs wider intervals.
_WIDENING = 1.3
_ERRORS_PAST_THE_MARGIN = 2  # standard errors, for the price of a no

# Two models to take are about as long if they differ by no more than so many questions, or by this factor.
_SPARE_QUESTIONS = 2
_SPARE_FACTOR = 1.5
_LONGEST_THAT_IS_READ = 30  # questions


def possible_lengths(settings: Settings) -> tuple[int, ...]:
    """Return the numbers of repetitions after which a study may end, the fewest first."""
    if settings.stops_when_settled:
        return (*_LOOKS, settings.most_repeats)
    return (settings.most_repeats,)


def repeats_needed(plan: Plan, records: Sequence[Record]) -> int:
    """Return the number of repetitions with which the study ends, or else the number at which to look again.

    `records` are the first repetitions, in order. The study is finished if the number is no more than theirs.
    """
    *looks, most_repeats = possible_lengths(plan.settings)
    for n_repeats in looks:
        if n_repeats > len(records) or is_settled(Scoreboard(plan, records[:n_repeats])):
            return n_repeats
    return most_repeats


def is_settled(board: Scoreboard) -> bool:
    """Return whether further repetitions would most likely give the same answer, and much the same model to take.

    A study serves every margin, and cannot know which will be chosen. So it is settled for the usual one.
    """
    judge = Judge(board, MARGIN)
    return judge.stays_firm(_WIDENING) and _is_clear_of_the_margin(judge) and _is_length_settled(judge)


def _standard_error(differences: Floats) -> float:
    """Return how far the mean of some repetitions' differences usually lies from that of many more on the same rows."""
    return float(differences.std(ddof=1)) / len(differences) ** 0.5


def _is_clear_of_the_margin(judge: Judge) -> bool:
    """Return whether the price of a no would stay past the margin. A yes has its whole intervals below that."""
    if judge.answer == "yes":
        return True
    differences = judge.board.scores(judge.price.rival) - judge.board.scores(judge.price.rules)
    return judge.price.gain.mean - _ERRORS_PAST_THE_MARGIN * _standard_error(differences) >= judge.margin


def _is_length_settled(judge: Judge) -> bool:
    """Return whether the model to take would be about as long, if every score moved by its standard error.

    That model is the shortest within the margin. It has not been fitted yet, so the repetitions' models stand in.
    """
    board = judge.board
    shortest_if_lucky = math.inf
    shortest_if_unlucky = math.inf
    for name in board.takeable:
        contender = board.contenders[name]
        if contender.kind in BLACK_BOX_KINDS or contender.directed != board.plan.settings.has_directions:
            continue
        if judge.answer == "yes" and contender.kind != "rules":
            continue
        for step, length in enumerate(board.lengths(name)):
            shortfalls = board.scores(judge.best) - board.step_scores(name, step)
            if shortfalls.mean() - _standard_error(shortfalls) < judge.margin:
                shortest_if_lucky = min(shortest_if_lucky, length)
            if shortfalls.mean() + _standard_error(shortfalls) < judge.margin:
                shortest_if_unlucky = min(shortest_if_unlucky, length)

    if shortest_if_unlucky == math.inf:
        # A black box may be taken. That matters only if the other choice is short enough for anyone to read.
        return shortest_if_lucky > _LONGEST_THAT_IS_READ
    return shortest_if_unlucky <= max(shortest_if_lucky + _SPARE_QUESTIONS, shortest_if_lucky * _SPARE_FACTOR)
