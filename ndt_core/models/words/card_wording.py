"""A card in words."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.description.description import Support
from ndt_core.models.description.terms import SKIPPED, PointsTable
from ndt_core.models.description.totals import listed_totals
from ndt_core.models.words.column_tests import card_phrase
from ndt_core.models.words.model_wording import ModelWording, Rule, Trace
from ndt_core.models.words.sheet import CardSheet, TotalAmount, points_text, word_questions
from ndt_core.models.words.totals_wording import TotalsWording
from ndt_core.numerals import number
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.links import amount_of, percent_of
from ndt_core.wording import TitledTable

_MOST_TOTALS_NAMED = 3  # in a row's trace
_MOST_AMOUNTS_LISTED = 500  # A card with more totals than this, as a typed one may have, is read by its formula alone.
_FEWEST_DIGITS = 3  # of an amount in that list


class CardWording(ModelWording):
    """The wording of questions with whole points."""

    parts = "Points"

    def sheet(self) -> CardSheet:
        return self._sheet

    def lines(self) -> list[str]:
        return self._sheet.text()

    def rules(self) -> list[Rule]:
        """Return a rule for each line of the card."""
        rules = []
        for table, question in zip(self.description.tables, self._sheet.questions, strict=True):
            for answer, line in enumerate(question.lines):
                which = self.decision_rule.event
                if which is None:
                    which = int(np.argmax(line.points))
                rule = Rule(
                    number=line.node,
                    conditions=(*question.only_if, self._answer_phrase(table, answer)),
                    outcome=self._sheet.worth(line.points),
                    tree=0,
                    node=line.node,
                    nodes=(line.node,),
                    which=which,
                )
                rules.append(rule)
        return rules

    def table(self, support: Support, which: int) -> TitledTable:
        rows = [
            {"If": rule.when, "Add": rule.outcome, "Fitted rows": f"{sum(support[0][rule.node]):,}"}
            for rule in self.rules()
        ]
        reading = self._sheet.reading
        if self.description.score_scale is not None:
            reading += f" Start with {self._sheet.worth(self._sheet.start)}."
        return TitledTable("Points", reading, pd.DataFrame(rows).map(self.words.abbreviate))

    def trace(self, row: Columns, which: int) -> Trace:
        has_total_by_class = self.description.n_sums > 1
        totals = np.array(self.description.start)
        steps = []
        is_scaled = self.description.score_scale is not None
        if has_total_by_class:
            steps.append(("Start", float(totals[which])))
        elif is_scaled:
            steps.append(("Base points", float(totals[0])))
        for question_number, table in enumerate(self.description.tables, 1):
            (answer,) = table.answers(row).tolist()
            if answer != SKIPPED:
                totals += table.points[answer]
                steps.append((f"{question_number}. {self._answer_phrase(table, answer)}", table.points[answer, which]))

        if has_total_by_class:
            highest = np.argsort(-totals, kind="stable")[:_MOST_TOTALS_NAMED]
            named = ", ".join(f"{totals[place]} for {self.decision_rule.classes[place]}" for place in highest)
            summary = f"Its highest totals are {named}."
        else:
            summary = f"Its {self._sheet.total_name} is {points_text(totals[0])}."
        against, towards = self.decision_rule.directions(self.words.target_label, which)
        if is_scaled:  # Its points speak against the event.
            return Trace(summary, steps, (towards, against), in_points=True)
        return Trace(summary, steps, (against, towards), in_points=True)

    def gap_sentence(self, column: str) -> str:
        return 'The card has points for a gap, on its line "missing".'

    def _answer_phrase(self, table: PointsTable, answer: int) -> str:
        return card_phrase(ColumnTest.for_answer(table.bands, answer), self.encoder)

    @cached_property
    def _sheet(self) -> CardSheet:
        classes = self.decision_rule.classes
        sheet = CardSheet(
            towards=self.decision_rule.predicted(self.words.target_label),
            instructions=" ".join(self._how_to_add()),
            labels=classes if self.description.n_sums > 1 else (),
            start=tuple(int(points) for points in self.description.start),
            questions=tuple(word_questions(self.description.tables, self.encoder)),
            ranges=(),
            amounts=self._total_amounts(),
        )
        if len(classes) != 2:
            return replace(sheet, instructions=" ".join([sheet.instructions, *self._what_follows()]))

        totals = TotalsWording(self.description, self.decision_rule)
        return replace(
            sheet,
            towards=f"{self.words.target_label}: {classes[self.decision_rule.favoured(0)]}",
            ranges=totals.ranges(),
            bands=totals.bands(),
            verdict=totals.verdict(),
            acting_totals=totals.acting_totals(),
            scale_sentence=totals.scale_sentence(),
        )

    def _total_amounts(self) -> tuple[TotalAmount, ...]:
        """Return the amount for every total of a card that multiplies, in digits that tell it from its neighbours."""
        scale = self.description.scale
        if self.description.link != "log" or scale is None or scale.slope == 0:
            return ()
        totals = listed_totals(self.description)
        if len(totals) > _MOST_AMOUNTS_LISTED:
            return ()
        n_digits = max(2 - math.floor(math.log10(scale.slope)), _FEWEST_DIGITS)
        amounts = self.description.scores_of(totals[:, None])[:, 0]
        return tuple(
            TotalAmount(number(total), number(amount, n_digits))
            for total, amount in zip(totals.tolist(), amounts.tolist(), strict=True)
        )

    def _how_to_add(self) -> list[str]:
        tables = self.description.tables
        sentences = ["Take one answer from each question, and add up the points."]
        if self.description.score_scale is not None:
            sentences = ["Take one answer from each question, and add its points to the base points."]
        if any(table.only_if for table in tables):
            sentences.append('Skip a question whose "only if" does not hold.')
        if any(table.bands.manner != "measure" and table.bands.edges for table in tables):
            sentences.append("A value between two bands goes with the lower one.")
        return sentences

    def _what_follows(self) -> list[str]:
        """Say how a total becomes a number, or how those of more than two classes pick one."""
        scale = self.description.scale
        assert scale is not None
        predicted = self.decision_rule.predicted(self.words.target_label)
        if self.description.link == "log":
            start = number(amount_of(scale.intercept))
            step = f"each point adds {number(percent_of(scale.slope))}% to the amount before it"
            return [f"The predicted {predicted} is {start} at a total of 0, and {step}."]
        if not self.decision_rule.classes:
            line = f"{number(scale.intercept)}, plus {number(scale.slope)} for each point"
            return [f"The predicted {predicted} is {line}{self.decision_rule.bound_words()}."]

        highest_wins = "the class with the highest total is predicted, or the first of those that tie."
        cutoff = self.decision_rule.cutoff_sentence()
        sentences = [cutoff, f"Elsewhere, {highest_wins}"] if cutoff else [highest_wins.capitalize()]
        if scale.slope > 0:
            sentences.append(f"A lead of {number(math.log(2) / scale.slope, 3)} points doubles a class's odds.")
        return sentences
