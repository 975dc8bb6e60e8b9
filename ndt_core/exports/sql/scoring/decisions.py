"""From a model's sums to its prediction, probabilities and range, as its decision rule does in Python."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.expressions import Sql
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.number_rule import NumberRule

_TIE = 1e-9  # of log-odds: a row that is exactly at the cut-off reaches it, however the database rounds
_ROUNDING = 1e-12  # Two sums of an ADTree that are closer than this may become one score in Python.
_LARGEST_POWER = 300  # PostgreSQL refuses an EXP that overflows or underflows
_CERTAIN_LOG_ODDS = 36.7  # Beyond this, a probability rounds to 1.
_BEYOND_ANY_SCORE = 1e300

# Tests, each with the place of a class. The first that holds gives the class that `DecisionRule.choose` would.
ClassTests = list[tuple[Sql, int]]


def number_results(rule: NumberRule, score: Sql) -> dict[str, Sql]:
    """Return the prediction, and the low and the high end of its range."""
    floor = 0 if rule.never_negative else None
    prediction = sql.shared(sql.held_between(score, floor, None))

    def offset(by_band: Sequence[float]) -> Sql:
        branches = []
        for band, edge in enumerate(rule.edges):
            branches.append((prediction <= sql.number(edge), sql.number(by_band[band])))
        return sql.case(branches, sql.number(by_band[-1]))

    return {
        "low": sql.held_between(prediction + offset(rule.below), floor, None),
        "high": prediction + offset(rule.above),
        "prediction": prediction,
    }


def _exp(power: Sql) -> Sql:
    return sql.function("EXP", sql.held_between(sql.shared(power), -_LARGEST_POWER, _LARGEST_POWER))


class ClassSql(ABC):
    """The choice among classes. With `is_halved`, a score is half the log-odds of one class against the rest."""

    def __init__(self, rule: ClassRule, scores: Sequence[Sql], is_halved: bool) -> None:
        self._rule = rule
        self._scores = scores
        self._is_halved = is_halved

    @abstractmethod
    def tests(self) -> ClassTests:
        """Return the tests that choose a class. None of them holds where a score is NULL."""

    @abstractmethod
    def probability(self, place: int) -> Sql:
        """Return the probability of one class, at the classes' real shares."""


class TwoClassSql(ClassSql):
    """Two classes have a single score, which speaks for the second.

    The second's true log-odds are `scale * score - shift`, where the shift undoes the class weights.
    """

    @property
    def _scale(self) -> int:
        return 2 if self._is_halved else 1

    @property
    def _shift(self) -> float:
        return math.log(self._rule.class_weights[1] / self._rule.class_weights[0])

    def tests(self) -> ClassTests:
        (score,) = self._scores
        event = self._rule.event
        cutoff = self._rule.cutoff
        if event is None or cutoff is None:
            return [(score > 0, 1), (score <= 0, 0)]

        # The cut-off is moved onto the score, so that the prediction needs no EXP.
        if event == 1:
            reaches = score >= sql.number((self._shift + _lowest_log_odds(cutoff)) / self._scale)
        else:
            reaches = score <= sql.number((self._shift - _lowest_log_odds(cutoff)) / self._scale)
        return [(sql.remarked(f"the cut-off of {cutoff:.6g}", reaches), event), (score.is_not_null(), 1 - event)]

    def probability(self, place: int) -> Sql:
        (score,) = self._scores
        log_odds = score
        if self._scale != 1:
            log_odds = self._scale * log_odds
        if self._shift != 0:
            log_odds = log_odds - sql.number(self._shift)
        if place == 1:
            return 1 / (1 + _exp(-log_odds))
        return 1 / (1 + _exp(log_odds))


def _lowest_log_odds(cutoff: float) -> float:
    """Return the log-odds from which a probability reaches a cut-off."""
    if cutoff <= 0:
        return -_BEYOND_ANY_SCORE
    if cutoff < 1:
        return math.log(cutoff / (1 - cutoff)) - _TIE
    if cutoff == 1:
        return _CERTAIN_LOG_ODDS
    return _BEYOND_ANY_SCORE


class ManyClassSql(ClassSql):
    """More than two classes have a score each."""

    def tests(self) -> ClassTests:
        tests = []
        candidates = list(range(len(self._scores)))
        event = self._rule.event
        cutoff = self._rule.cutoff
        if event is not None and cutoff is not None:
            tests.append((self.probability(event) >= sql.number(cutoff * (1 - _TIE)), event))
            candidates.remove(event)

        scores = [self._scores[place] for place in candidates]
        for rank, place in enumerate(candidates):
            tests.append((self._is_highest(scores[rank], earlier=scores[:rank], later=scores[rank + 1 :]), place))
        return tests

    def _is_highest(self, score: Sql, earlier: list[Sql], later: list[Sql]) -> Sql:
        """Return the test that a class wins, given that no earlier one has. Of two that tie, the earlier wins."""
        if self._is_halved:
            # Where only rounding parts two classes, no test holds, and the row gets NULL.
            wins = [score > other + _ROUNDING for other in earlier]
            wins += [sql.any_of(score > other + _ROUNDING, score.equals(other)) for other in later]
        else:
            wins = [score >= other for other in later]
        if not wins:
            return score.is_not_null()
        return sql.all_of(*wins)

    def probability(self, place: int) -> Sql:
        weights = self._rule.class_weights
        if self._is_halved:
            # Each class has a chance against the rest. Those are freed of the class weights, and made to add up to 1.
            shares = []
            for score, weight in zip(self._scores, weights, strict=True):
                shares.append(1 / (1 + _exp(-2 * score)) / sql.number(weight))
            return shares[place] / sql.total(shares)

        # This is the softmax, divided through by the class's own term, so that only differences are powers.
        odds = []
        for score, weight in zip(self._scores, weights, strict=True):
            odds.append(sql.number(weights[place] / weight) * _exp(score - self._scores[place]))
        return 1 / sql.total(odds)
