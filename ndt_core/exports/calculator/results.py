"""The steps from the points to the total, the chance or the amount, and the action. They follow the decision rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.exports.calculator.derived import ColumnSteps
from ndt_core.exports.calculator.fields import exposure_inputs
from ndt_core.exports.calculator.questions import LiveCell, Question
from ndt_core.exports.calculator.working import GAP, Formula, literal
from ndt_core.models.description.totals import listed_totals
from ndt_core.models.exposures import EXPECTED_COUNT, count_columns
from ndt_core.models.model import Model
from ndt_core.models.words.rate_sheet_wording import start_of
from ndt_core.reading.new_rows import NewRows
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.links import LARGEST_LOGARITHM
from ndt_core.tasks.number_rule import NumberRule
from ndt_core.wording import capital

_TIE = 1e-12  # as a share of a cut-off: a case that is exactly at it reaches it, however the spreadsheet rounds

Style = Literal["text", "points", "chance", "amount"]


@dataclass(frozen=True)
class Outcome:
    """One line of the result. The first is the one that matters most."""

    label: str
    cell: LiveCell
    style: Style


def _exp(power: Formula) -> Formula:
    return f"EXP(MIN(MAX({power},-{LARGEST_LOGARITHM}),{LARGEST_LOGARITHM}))"


class ResultSteps:
    """Adds the steps from a model's questions to its outcomes."""

    def __init__(self, model: Model, columns: ColumnSteps, questions: Sequence[Question], example: NewRows) -> None:
        self._model = model
        self._words = model.words
        self._columns = columns
        self._working = columns.working
        self._questions = questions
        self._example = example
        self._scores = model.scores(example.cells, 1)[0]

    def outcomes(self) -> list[Outcome]:
        """Return all that is said of a case."""
        rule = self._model.decision_rule
        if isinstance(rule, NumberRule):
            return self._for_a_number(rule)
        assert isinstance(rule, ClassRule)
        if len(rule.classes) == 2:
            return self._for_two_classes(rule)
        return self._for_many_classes(rule)

    def _outcome(self, label: str, formula: Formula, example: str | float, style: Style) -> Outcome:
        return Outcome(label, LiveCell(self._working.add_step(label, formula), example), style)

    def _total(self, sum_index: int = 0, label: str = "Total") -> Outcome:
        start = int(self._model.description.start[sum_index])
        points = [question.worth[sum_index] for question in self._questions]
        formula = "+".join([literal(start), *(cell.formula for cell in points)])
        return self._outcome(label, formula, start + sum(int(cell.example) for cell in points), "points")

    def _on_the_line(self, total: Outcome) -> Formula:
        """Return what `PointScale.apply` makes of a card's total."""
        scale = self._model.description.scale
        assert scale is not None
        fitted_total = total.cell.formula
        if scale.taken:
            fitted_total = f"({fitted_total}+{literal(scale.taken)})"
        return f"{literal(scale.intercept)}+{literal(scale.slope * scale.sign)}*{fitted_total}"

    # A number

    def _for_a_number(self, rule: NumberRule) -> list[Outcome]:
        description = self._model.description
        multiplies = description.link == "log"
        totals = []
        if description.layout == "card":
            totals.append(self._total())
            amount = self._on_the_line(totals[0])
            if multiplies:
                amount = _exp(amount)
        else:
            parts = [literal(start_of(description)), *(line.worth[0].formula for line in self._questions)]
            amount = ("*" if multiplies else "+").join(parts)
        if rule.never_negative:
            amount = f"MAX({amount},0)"

        label = f"Predicted {self._model.predicted}"
        prediction = self._outcome(label, amount, float(rule.predict(self._scores)), "amount")
        return [prediction, *self._range(rule, prediction), *self._expected_count(rule, prediction), *totals]

    def _range(self, rule: NumberRule, prediction: Outcome) -> list[Outcome]:
        if not any(rule.below) and not any(rule.above):
            return []
        amount = prediction.cell.formula
        passed = [f"({amount}>{literal(edge)})" for edge in rule.edges]
        band = self._working.add_step("Band of the range", "+".join(["1", *passed]))
        below, above = self._working.add_table(["The range's low end", "Its high end"], [rule.below, rule.above])
        low = f"{amount}+INDEX({below},{band})"
        if rule.never_negative:
            low = f"MAX({low},0)"
        example_low, example_high = rule.ranges(self._scores)
        return [
            self._outcome("80% range, from", low, float(example_low), "amount"),
            self._outcome("80% range, to", f"{amount}+INDEX({above},{band})", float(example_high), "amount"),
        ]

    def _expected_count(self, rule: NumberRule, prediction: Outcome) -> list[Outcome]:
        outcomes = []
        for source in exposure_inputs(self._model):
            exposure = self._columns.number(source)
            count = f"IF({exposure}={GAP},{GAP},IF({exposure}<0,{GAP},{prediction.cell.formula}*{exposure}))"
            example = count_columns(rule, self._example, self._scores[None])[EXPECTED_COUNT].item()
            label = f"Expected {self._words.target_label}"
            outcomes.append(self._outcome(label, count, "" if math.isnan(example) else example, "amount"))
        return outcomes

    # Classes

    def _chance_label(self, place: int) -> str:
        return f"Chance that {self._words.target_label} is {self._words.class_labels[place]}"

    def _verdict(self, scores: Floats) -> str:
        """Return the action for a case's scores, or with no cut-off the class that is predicted."""
        rule = self._words.worded_rule
        if rule.cutoff is None:
            return rule.classes[int(rule.choose(scores))]
        return capital(rule.action(scores))

    def _verdict_label(self, rule: ClassRule) -> str:
        if rule.cutoff is not None:
            return "Action"
        return f"Predicted {self._words.target_label}"

    def _for_two_classes(self, rule: ClassRule) -> list[Outcome]:
        total = self._total(label="Score" if self._model.description.score_scale else "Total")

        # The rule is asked about every total, so no rounding of a chance can part the calculator from `predict`.
        totals = listed_totals(self._model.description)
        verdicts = map(self._verdict, self._model.description.scores_of(totals[:, None]))
        lowest_totals = []
        texts = []
        for text, run in groupby(zip(verdicts, totals.tolist(), strict=True), key=lambda pair: pair[0]):
            lowest_totals.append(next(run)[1])
            texts.append(text)
        label = self._verdict_label(rule)
        from_total, by_total = self._working.add_table(["From a total of", label], [lowest_totals, texts])
        looked_up = f"INDEX({by_total},MATCH({total.cell.formula},{from_total},1))"
        verdict = self._outcome(label, looked_up, self._verdict(self._scores), "text")

        # The line gives the log-odds of the second class, as the class weights have them.
        log_odds = f"{self._on_the_line(total)}-{literal(math.log(rule.class_weights[1] / rule.class_weights[0]))}"
        favoured = rule.favoured(0)
        against = f"-({log_odds})" if favoured == 1 else log_odds
        example = float(rule.probabilities(self._scores)[favoured])
        chance = self._outcome(self._chance_label(favoured), f"1/(1+{_exp(against)})", example, "chance")
        return [verdict, chance, total]

    def _for_many_classes(self, rule: ClassRule) -> list[Outcome]:
        labels = self._words.class_labels
        totals = [self._total(place, f"Total for {label}") for place, label in enumerate(labels)]
        scores = [self._working.add_step(f"{total.label}: score", self._on_the_line(total)) for total in totals]

        # This is the softmax, with the highest score taken off so that no power overflows.
        highest = self._working.add_step("Highest score", f"MAX({','.join(scores)})")
        odds = []
        for label, score, weight in zip(labels, scores, rule.class_weights, strict=True):
            odds.append(self._working.add_step(f"Odds of {label}", f"{_exp(f'{score}-{highest}')}/{literal(weight)}"))
        all_odds = self._working.add_step("Odds of all classes", "+".join(odds))

        chosen = self._working.add_step("Place of the predicted class", self._choose(rule, scores, odds, all_odds))
        example_place = int(rule.choose(self._scores))
        example_chances = rule.probabilities(self._scores).tolist()
        label = f"INDEX({self._working.add_list('Classes', labels)},{chosen})"
        chance = f"CHOOSE({chosen},{','.join(odds)})/{all_odds}"
        outcomes = [
            self._outcome(f"Predicted {self._words.target_label}", label, labels[example_place], "text"),
            self._outcome("Its chance", chance, example_chances[example_place], "chance"),
        ]
        if rule.event is not None:
            formula = f"{odds[rule.event]}/{all_odds}"
            event = self._outcome(self._chance_label(rule.event), formula, example_chances[rule.event], "chance")
            outcomes = [*self._action_by_chance(rule, event), *outcomes, event]
        return [*outcomes, *totals]

    def _choose(self, rule: ClassRule, scores: list[Formula], odds: list[Formula], all_odds: Formula) -> Formula:
        """Return the place of the predicted class, counted from 1. Of those that tie, it is the first."""
        rivals = dict(enumerate(scores, 1))
        if rule.event is not None and rule.cutoff is not None:
            del rivals[rule.event + 1]
        best = self._working.add_step("Highest score that can win", f"MAX({','.join(rivals.values())})")
        places = [f"IF({score}={best},{place},{len(scores)})" for place, score in rivals.items()]
        first_best = f"MIN({','.join(places)})"
        if rule.event is None or rule.cutoff is None:
            return first_best
        return f"IF({odds[rule.event]}/{all_odds}>={literal(rule.cutoff * (1 - _TIE))},{rule.event + 1},{first_best})"

    def _action_by_chance(self, rule: ClassRule, event: Outcome) -> list[Outcome]:
        if rule.cutoff is None:
            return []
        ends = np.unique([0, *(rule.review or [rule.cutoff])])
        names = self._words.worded_rule.actions._asdict()
        texts = [capital(names[kind]) for kind in rule.action_kinds(ends)]
        lowest_chances = (ends * (1 - _TIE)).tolist()
        from_chance, by_chance = self._working.add_table(["From a chance of", "Action"], [lowest_chances, texts])
        looked_up = f"INDEX({by_chance},MATCH({event.cell.formula},{from_chance},1))"
        return [self._outcome("Action", looked_up, self._verdict(self._scores), "text")]
