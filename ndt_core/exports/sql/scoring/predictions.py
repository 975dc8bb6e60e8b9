"""The parts of a query that differ between classes and a number. `decisions.py` holds their formulas."""

from abc import ABC, abstractmethod
from functools import cache
from typing import NamedTuple

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.table import CleanTable
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.scoring.decisions import ClassSql, ClassTests, ManyClassSql, TwoClassSql, number_results
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.models.description.description import Description
from ndt_core.models.description.totals import class_of_high_totals, pass_mark
from ndt_core.models.model import Model
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.links import LARGEST_LOGARITHM
from ndt_core.tasks.number_rule import NumberRule

# For each column, how far it speaks for each class. Two classes have one push, towards the favoured one. A number has
# one too, by which it is raised.
Pushes = dict[str, list[Sql]]


class DecidedSql(NamedTuple):
    """What a query makes of a model's scores."""

    results: dict[str, Sql]  # by the name of their column
    tests: ClassTests  # the first that holds gives the output that is predicted


class PredictionSql(ABC):
    """Writes the step from one model's scores to its prediction. Get one from `prediction_sql`."""

    score_name: str  # what a reader is told that a card's scaled total is

    @abstractmethod
    def decide(self, sums: list[Sql], scores: list[Sql], explain: bool) -> DecidedSql:
        """Return the prediction and what goes with it. The `scores` are the `sums` after any scale."""

    @abstractmethod
    def pushes_towards(self, prediction: Sql, pushes: Pushes) -> dict[str, Sql]:
        """Return each column's push towards a row's own prediction, and NULL for a row that has none."""


class _NumberPredictionSql(PredictionSql):
    def __init__(self, steps: Steps, table: CleanTable, description: Description, rule: NumberRule) -> None:
        self._steps = steps
        self._table = table
        self._rule = rule
        self._multiplies = description.link == "log"
        self.score_name = "logarithm" if self._multiplies else "estimate"

    def decide(self, sums: list[Sql], scores: list[Sql], explain: bool) -> DecidedSql:
        (score,) = scores
        tests = [(score.is_not_null(), 0)]
        if self._multiplies:
            score = self._amount_of(score)
        return DecidedSql(number_results(self._rule, score), tests)

    def _amount_of(self, logarithm: Sql) -> Sql:
        """Return the number whose logarithm a model adds up. PostgreSQL refuses an EXP that overflows or underflows."""
        power = sql.held_between(sql.shared(logarithm), -LARGEST_LOGARITHM, LARGEST_LOGARITHM)
        amount = sql.function("EXP", power)
        if self._steps.writer.is_standard:
            amount = sql.remarked("SQLite needs its mathematical functions for EXP", amount)
        return self._steps.name_for_reader(Purpose.DECISION, "estimate", amount)

    def pushes_towards(self, prediction: Sql, pushes: Pushes) -> dict[str, Sql]:
        return {name: self._table.if_readable(sql.function("ABS", push)) for name, (push,) in pushes.items()}


class _ClassPredictionSql(PredictionSql):
    score_name = "log odds"

    def __init__(self, steps: Steps, description: Description, rule: ClassRule) -> None:
        self._steps = steps
        self._description = description
        self._rule = rule

    def decide(self, sums: list[Sql], scores: list[Sql], explain: bool) -> DecidedSql:
        kind = TwoClassSql if len(scores) == 1 else ManyClassSql
        choice = kind(self._rule, scores, is_halved=self._description.link == "half_log_odds")
        tests = self._pass_mark_tests(sums[0]) or choice.tests()
        tests = [(sql.shared(test), place) for test, place in tests]
        return DecidedSql(self._results(choice, tests, explain), tests)

    def pushes_towards(self, prediction: Sql, pushes: Pushes) -> dict[str, Sql]:
        label = sql.exact_text(prediction, is_text_already=True)
        if self._description.score_scale is not None:  # Points are lost whatever is predicted.
            return {name: sql.case([(prediction.is_not_null(), push)]) for name, (push,) in pushes.items()}
        if len(self._rule.classes) == 2:
            favoured, other = self._rule.compared(0)
            side = self._steps.define(Purpose.DECISION, "side", sql.case([(favoured, 1), (other, -1)], subject=label))
            return {name: side * push for name, (push,) in pushes.items()}

        chosen = {}
        for name, by_class in pushes.items():
            chosen[name] = sql.case(zip(self._rule.classes, by_class, strict=True), subject=label)
        return chosen

    def _pass_mark_tests(self, total: Sql) -> ClassTests | None:
        """Return the tests of a card that has a pass mark, so that the mark stands in the query as it does on paper."""
        if self._description.layout != "card":
            return None
        mark = pass_mark(self._description, self._rule)
        if mark is None:
            return None
        high = class_of_high_totals(self._description, self._rule)
        return [(total >= mark, high), (total < mark, 1 - high)]

    def _results(self, choice: ClassSql, tests: ClassTests, explain: bool) -> dict[str, Sql]:
        """Return the predicted class, and the probabilities that are asked for. Only those need EXP."""

        @cache
        def probability(place: int) -> Sql:
            chance = choice.probability(place)
            if self._steps.writer.is_standard:
                chance = sql.remarked("SQLite needs its mathematical functions for EXP", chance)
            if place == self._rule.event:
                return self._steps.name_for_reader(Purpose.DECISION, "chance", chance)
            return chance

        prediction = sql.case((test, self._rule.classes[place]) for test, place in tests)
        results = {"prediction": self._steps.name_for_reader(Purpose.DECISION, "prediction", prediction)}
        if explain:
            results["probability"] = sql.case((test, probability(place)) for test, place in tests)
        if self._rule.event is not None:
            results["event_probability"] = probability(self._rule.event)
        return results


def prediction_sql(steps: Steps, table: CleanTable, model: Model) -> PredictionSql:
    """Return the writer that suits a model's decision rule."""
    rule = model.decision_rule
    if isinstance(rule, NumberRule):
        return _NumberPredictionSql(steps, table, model.description, rule)
    assert isinstance(rule, ClassRule)
    return _ClassPredictionSql(steps, model.description, rule)
