"""A rate sheet in words: the same for the page, the paper and the text file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ndt_core.models.description.description import Description, Support
from ndt_core.models.description.rate_lines import RateLine, Stretch
from ndt_core.models.words.band_words import answer_words, question_title
from ndt_core.models.words.column_tests import card_phrase
from ndt_core.models.words.model_wording import ModelWording, Rule, Trace
from ndt_core.models.words.values import format_of, value_text, with_unit
from ndt_core.numerals import number, signed
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.wording import TitledTable, count

_EXACT_DIGITS = 12
_WORKED_DIGITS = 5  # of a result, as a calculator's would be written down


def amount_text(amount: float, multiplies: bool, digits: int = _EXACT_DIGITS) -> str:
    """Write an amount with its sign, or a percentage.

    >>> amount_text(12500, multiplies=False), amount_text(-2.5, multiplies=True)
    ('+12,500', '−2.5%')
    """
    if multiplies:
        return f"{signed(amount, digits)}%"
    return signed(amount, digits)


def start_of(description: Description) -> float:
    """Return the number that a rate sheet starts at, as it is printed."""
    (first_sum,) = description.start
    if description.link != "log":
        return first_sum
    return float(f"{math.exp(first_sum):.{_EXACT_DIGITS}g}")


@dataclass(frozen=True)
class WordedPart:
    """A stretch with its rate, or an answer with its amount. `place` is its index among the line's `part_tests`."""

    words: str
    amount: str
    place: int


@dataclass(frozen=True)
class WordedLine:
    """One line, which is skipped unless all of `only_if` hold. Its first part has the node `first_node`."""

    title: str
    only_if: tuple[str, ...]
    parts: tuple[WordedPart, ...]
    first_node: int

    @property
    def heading(self) -> str:
        if self.only_if:
            return f"{self.title}, only if {' and '.join(self.only_if)}"
        return self.title


def _stretch_words(line: RateLine, stretch: Stretch, encoder: Encoder) -> str:
    """Word a stretch, such as "for each 100 from 600 to 1500"."""
    feature = line.bands.feature
    column_format = format_of(line.column, encoder)
    unit = number(stretch.unit)
    if feature.role == "date":
        unit += " day" if stretch.unit == 1 else " days"
    elif column_format.display != "number":
        unit += " second" if stretch.unit == 1 else " seconds"
    else:
        unit = with_unit(unit, column_format.unit)
    low = value_text(feature, stretch.low, encoder)
    high = value_text(feature, stretch.high, encoder)
    return f"for each {unit} from {low} to {high}"


def _word_parts(line: RateLine, encoder: Encoder) -> tuple[WordedPart, ...]:
    rates = []
    for place, stretch in enumerate(line.stretches):
        rates.append(
            WordedPart(_stretch_words(line, stretch, encoder), amount_text(stretch.rate, line.multiplies), place)
        )
    amounts = []
    for answer, words in enumerate(answer_words(line.bands, encoder)):
        amounts.append(WordedPart(words, amount_text(line.amounts[answer], line.multiplies), len(rates) + answer))

    *known, gap = amounts
    if rates and len(known) == 1 and line.amounts[0] == 0:  # "any value: 0" would say nothing
        known = []
    return (*known, *rates, gap)


def word_lines(lines: Sequence[RateLine], encoder: Encoder) -> list[WordedLine]:
    """Put each line of a sheet into words."""
    worded = []
    node = 1  # node 0 has all the rows
    for line in lines:
        only_if = tuple(card_phrase(test, encoder) for test in line.only_if)
        worded.append(WordedLine(question_title(line.bands, encoder), only_if, _word_parts(line, encoder), node))
        node += len(line.part_tests)
    return worded


@dataclass(frozen=True)
class WorkedLine:
    """What one line does for one row: the row's cell, the sum to key in, its result, and the effect of that."""

    number: int
    cell: str
    working: str
    result: str
    effect: float


class RateSheetWording(ModelWording):
    """The wording of lines with rates and amounts."""

    parts = "Rate sheet"

    @property
    def multiplies(self) -> bool:
        return self.description.link == "log"

    @cached_property
    def worded_lines(self) -> list[WordedLine]:
        return word_lines(self.description.rate_lines, self.encoder)

    @property
    def start_text(self) -> str:
        return number(start_of(self.description))

    @property
    def reading(self) -> str:
        """How to work a prediction out."""
        lines = self.description.rate_lines
        if self.multiplies:
            sentences = [f"Start at {self.start_text}, and multiply by each line: +20% is × 1.2, and −5% is × 0.95."]
            rate_example = "so +3% for each 100, over 250 of them, is × 1.03^2.5"
        else:
            sentences = [f"Start at {self.start_text}, and add what each line gives."]
            rate_example = "as in the brackets of a tax"
        if any(line.stretches for line in lines):
            sentences.append(
                f"A rate counts for the part of its stretch that lies below the value, {rate_example}. "
                "Nothing changes outside the stretches."
            )
        if any(line.only_if for line in lines):
            sentences.append('Skip a line whose "only if" does not hold.')
        if any(line.bands.manner != "measure" and line.bands.edges for line in lines):
            sentences.append("A value between two bands goes with the lower one.")
        bound = "" if self.multiplies else self.decision_rule.bound_words()
        sentences.append(f"The result is the predicted {self.decision_rule.predicted(self.words.target_label)}{bound}.")
        return " ".join(sentences)

    def lines(self) -> list[str]:
        texts = [self.reading]
        for line_number, line in enumerate(self.worded_lines, 1):
            texts += ["", f"{line_number}. {line.heading}"]
            texts += [f"   {part.words}: {part.amount}" for part in line.parts]
        return texts

    def rules(self) -> list[Rule]:
        """Return a rule for each part of each line. That of a stretch is for the rows whose value ends in it."""
        rules: list[Rule] = []
        for line, worded in zip(self.description.rate_lines, self.worded_lines, strict=True):
            for part in sorted(worded.parts, key=lambda part: part.place):
                outcome = part.amount
                if part.place < len(line.stretches):
                    outcome += f" {part.words}"
                node = worded.first_node + part.place
                conditions = (*worded.only_if, card_phrase(line.part_tests[part.place], self.encoder))
                rules.append(Rule(len(rules) + 1, conditions, outcome, tree=0, node=node, nodes=(node,), which=0))
        return rules

    def table(self, support: Support, which: int) -> TitledTable:
        rows = []
        for line in self.worded_lines:
            for part in line.parts:
                n_rows = sum(support[0][line.first_node + part.place])
                rows.append((line.heading, part.words, part.amount, f"{n_rows:,}"))
        frame = pd.DataFrame(rows, columns=["Line", "Part", "Amount", "Fitted rows"])
        return TitledTable("Rate sheet", self.reading, frame.map(self.words.abbreviate))

    def work_out(self, row: Columns) -> list[WorkedLine]:
        """Return what each line that applies does for a single row."""
        worked = []
        for line_number, line in enumerate(self.description.rate_lines, 1):
            if not line.applies(row)[0]:
                continue
            effect = float(line.effects(row)[0])
            if self.multiplies:
                result = f"× {number(self.description.scores_of(np.array([effect])).item(), _WORKED_DIGITS)}"
            else:
                result = signed(effect, _WORKED_DIGITS)
            worked.append(
                WorkedLine(line_number, self._cell_words(line, row), self._working(line, row), result, effect)
            )
        return worked

    def _cell_words(self, line: RateLine, row: Columns) -> str:
        """Say what the row has in a line's column, and which "only if" it passes."""
        if line.bands.role in ("month", "weekday", "hour"):
            (answer,) = line.bands.answers(row).tolist()
            words = card_phrase(line.part_tests[answer], self.encoder)
        else:
            words = self.words.cells(line.column, row, np.zeros(1, np.intp))[0]
        return " and ".join([words, *(card_phrase(test, self.encoder) for test in line.only_if)])

    def _working(self, line: RateLine, row: Columns) -> str:
        """Return the sum that a calculator needs for a line with stretches. An amount that is looked up needs none."""
        terms = []
        for stretch in line.stretches:
            n_units = float(stretch.units_covered(line.bands, row)[0])
            if n_units and self.multiplies:
                terms.append(f"{number(1 + stretch.rate / 100)}^{number(n_units, _WORKED_DIGITS)}")
            elif n_units:
                terms.append(f"{number(stretch.rate)} × {number(n_units, _WORKED_DIGITS)}")
        if not terms:
            return ""
        amount = line.amounts[line.bands.answers(row)[0]]
        if amount:
            terms.insert(0, number(1 + amount / 100 if self.multiplies else amount))
        if self.multiplies:
            return " × ".join(terms)
        return " + ".join(terms).replace("+ −", "− ")

    def total_text(self, worked: Sequence[WorkedLine]) -> str:
        """Write what the start and the lines come to."""
        total = np.array([self.description.start[0] + sum(line.effect for line in worked)])
        return number(self.description.scores_of(total).item(), _WORKED_DIGITS)

    def trace(self, row: Columns, which: int) -> Trace:
        worked = self.work_out(row)
        # The bars of a sheet that multiplies show logarithms, beside which that of the start would mean nothing.
        steps = [("Start", 0.0 if self.multiplies else self.description.start[0])]
        for line in worked:
            working = f": {line.working}" if line.working else ""
            steps.append((f"{line.number}. {line.cell}{working}", line.effect))
        total = self.total_text(worked)
        return Trace(
            summary=f"The start and {count(len(worked), 'line')} come to {total}.",
            steps=steps,
            directions=self.decision_rule.directions(self.words.target_label, which),
            value_texts=(self.start_text, *(line.result for line in worked), total),
        )

    def gap_sentence(self, column: str) -> str:
        if any(line.column == column for line in self.description.rate_lines):
            return 'The sheet has an amount for a gap, beside "missing".'
        return 'A gap fails the "only if" that reads it, unless that says otherwise.'
