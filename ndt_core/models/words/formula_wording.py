"""A formula in words.

A reader is shown one score at a time: `mix @ scores`, where `mix` has a weight for each output. That is the number, one
class's score, or one class's less another's.
"""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.models.description.description import Support
from ndt_core.models.description.pushes import formula_effects
from ndt_core.models.words.linear_terms import WordedTerm, word_term
from ndt_core.models.words.model_wording import ModelWording, Trace
from ndt_core.models.words.phrases import GAP_CONVENTION
from ndt_core.models.words.sums import date_origin
from ndt_core.numerals import number, signed
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature
from ndt_core.tasks.links import amount_of
from ndt_core.wording import TitledTable, count

_MOST_TRACED = 12  # columns
_TEXT_DIGITS = 6
_TABLE_DIGITS = 4
_FACTOR_DIGITS = 8  # A factor near 1 may be applied thousands of times, as for each year since the year 0.
_LARGEST_LOG_ODDS = 700  # whose odds ratio does not overflow
_CAUTION = "Columns that move together share their effect, so no term proves a cause."


class FormulaWording(ModelWording):
    """The wording of a linear model."""

    def lines(self) -> list[str]:
        if self.value_words.multiplies:
            return self._lines_of_factors()
        classes = self.decision_rule.classes
        mixes: dict[str, Floats]
        if len(classes) > 2:
            mixes = {f"Start for {label}": mix for label, mix in zip(classes, np.eye(len(classes)), strict=True)}
        else:
            mixes = {"Start": self.decision_rule.contrast(0)}

        lines = ["Add up all the terms that fit a row.", self._sum_sentence(), GAP_CONVENTION]
        for opening, mix in mixes.items():
            start, terms = self._worded_terms(mix)
            lines += ["", f"{opening} at {number(start, _TEXT_DIGITS)}."]
            for term in terms:
                line = f"{signed(term.weight, _TEXT_DIGITS)} {term.words}"
                lines.append(f"{line} ({term.note})" if term.note else line)
        return lines

    def table(self, support: Support, which: int) -> TitledTable:
        if self.value_words.multiplies:
            return self._table_of_factors()
        start, terms = self._worded_terms(self.decision_rule.contrast(which))
        rows = [("to start with", number(start, _TABLE_DIGITS), "", "")]
        for term in terms:
            odds_ratio = math.exp(min(term.weight, _LARGEST_LOG_ODDS))
            rows.append((term.words, signed(term.weight, _TABLE_DIGITS), number(odds_ratio, _TABLE_DIGITS), term.note))
        frame = pd.DataFrame(rows, columns=["Term", "Coefficient", "Odds ratio", "Note"]).map(self.words.abbreviate)

        outcome = self.decision_rule.cutoff_sentence() if len(self.decision_rule.classes) > 2 else self._sum_sentence()
        compared = self.decision_rule.compared(which)
        if not compared:
            reading = f"Add up the terms that fit a row. {outcome} {_CAUTION}"
            return TitledTable("Coefficients", reading, frame.drop(columns="Odds ratio"))
        reading = (
            f"An odds ratio multiplies the odds of {' against '.join(compared)}, with the other columns held still. "
            f"The coefficients are their logarithms, and add up. {outcome} {_CAUTION}"
        )
        return TitledTable("Coefficients and odds ratios", reading, frame)

    def trace(self, row: Columns, which: int) -> Trace:
        classes = self.decision_rule.classes
        if len(classes) > 2:
            rival = self.decision_rule.closest_rival(self._scores(row), which)
            unit = np.eye(len(classes))
            mix = unit[which] - unit[rival]
            compared: tuple[str, ...] = (classes[which], classes[rival])
            directions = (classes[rival], classes[which])
        else:
            mix = self.decision_rule.contrast(which)
            compared = self.decision_rule.compared(which)
            directions = self.decision_rule.directions(self.words.target_label, which, against_one=True)

        steps = self._steps(row, mix)
        what = "This row's terms"
        if compared:
            what += f" for {' against '.join(compared)}"
        return Trace(self._sum_summary(what, steps), steps, directions, is_a_lead=True)

    def features_shown(self, which: int) -> Sequence[Feature]:
        weights = self.decision_rule.contrast(which) @ self.description.weights
        return [self.description.linear_terms[place].feature for place in np.flatnonzero(weights)]

    def _sum_sentence(self) -> str:
        return self.value_words.sum_sentence(self.words.target_label, scale=1)

    def _how_to_multiply(self) -> str:
        return f'Multiply the start by every factor that fits a row, once "for each" step. {self._sum_sentence()}'

    def _lines_of_factors(self) -> list[str]:
        """Return the text of a formula that adds up logarithms, with each as the factor that it stands for."""
        start, terms = self._worded_terms(self.decision_rule.contrast(0))
        lines = [self._how_to_multiply(), GAP_CONVENTION, "", f"Start at {number(amount_of(start), _TEXT_DIGITS)}."]
        for term in terms:
            line = f"×{number(amount_of(term.weight), _FACTOR_DIGITS)} {term.words}"
            lines.append(f"{line} ({term.note})" if term.note else line)
        return lines

    def _table_of_factors(self) -> TitledTable:
        start, terms = self._worded_terms(self.decision_rule.contrast(0))
        rows = [("to start with", number(amount_of(start), _TABLE_DIGITS), number(start, _TABLE_DIGITS), "")]
        for term in terms:
            factor = self.value_words.added_text(term.weight)
            rows.append((term.words, factor, signed(term.weight, _TABLE_DIGITS), term.note))
        frame = pd.DataFrame(rows, columns=["Term", "Factor", "Coefficient", "Note"]).map(self.words.abbreviate)
        reading = f"{self._how_to_multiply()} The coefficients are the factors' logarithms, and add up. {_CAUTION}"
        return TitledTable("Factors", reading, frame)

    def _worded_terms(self, mix: Floats) -> tuple[float, list[WordedTerm]]:
        """Return the start and the terms of one score. Each feature counts from 0, and a date from its origin."""
        terms = self.description.linear_terms
        weights = mix @ self.description.weights
        offsets = np.array([date_origin(term.feature) - term.centre for term in terms])
        start = float(mix @ self.description.start + weights @ offsets)

        is_logarithm = len(mix) > 1 or self.value_words.multiplies
        worded = []
        for term, weight in zip(terms, weights.tolist(), strict=True):
            if weight:
                worded += word_term(term.feature, weight, self.encoder, is_log_odds=is_logarithm)
        return start, worded

    def _scores(self, row: Columns) -> Floats:
        """Return the scores of a single row."""
        terms = self.description.linear_terms
        distances = row.matrix(tuple(term.feature for term in terms)) - [term.centre for term in terms]
        return (distances @ self.description.weights.T + self.description.start)[0]

    def _steps(self, row: Columns, mix: Floats) -> list[tuple[str, float]]:
        """Return the score of an average row, and how far each column moves a single row from it, furthest first."""
        first = np.zeros(1, np.intp)
        effects = formula_effects(self.description, row, (mix @ self.description.weights)[None], first)
        moves = [(name, float(effect[0])) for name, effect in effects.items() if effect[0]]
        moves.sort(key=lambda move: -abs(move[1]))

        steps = [("An average row", float(mix @ self.description.start))]
        for name, effect in moves[:_MOST_TRACED]:
            steps.append((self.words.cells(name, row, first)[0], effect))
        rest = moves[_MOST_TRACED:]
        if rest:
            steps.append((count(len(rest), "other column"), sum(effect for _, effect in rest)))
        return steps
