"""The questions of a card and the lines of a rate sheet: which answer a case gives, and what that is worth."""

from collections.abc import Sequence
from dataclasses import dataclass

from ndt_core.exports.calculator.derived import ColumnSteps, is_derived
from ndt_core.exports.calculator.working import GAP, Formula, ListCell, exact_difference, literal
from ndt_core.models.description.bands import Bands, just_below
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.description.rate_lines import RateLine
from ndt_core.models.description.terms import SKIPPED, PointsTable
from ndt_core.models.model import Model
from ndt_core.models.words.band_words import answer_words, question_title
from ndt_core.models.words.column_tests import card_phrase
from ndt_core.models.words.rate_sheet_wording import word_lines
from ndt_core.tables.encoding.columns import Columns

NOT_ASKED = "not asked"


@dataclass(frozen=True)
class LiveCell:
    """A formula, with what it gives for the example. A preview, which works nothing out, shows that."""

    formula: Formula
    example: str | float


@dataclass(frozen=True)
class Question:
    """One question or line. `worth` has its points for each total, or the amount or the factor of a rate sheet."""

    bands: Bands
    title: str
    only_if: tuple[str, ...]
    answer: LiveCell  # in words
    longest_answer: str
    worth: tuple[LiveCell, ...]


class QuestionSteps:
    """Adds the steps for a model's questions. An answer's *place* is its number counted from 1."""

    def __init__(self, model: Model, columns: ColumnSteps, example: Columns) -> None:
        self._model = model
        self._columns = columns
        self._working = columns.working
        self._example = example
        self._worded = model.words.encoder

    def all(self) -> list[Question]:
        """Return the model's questions or lines, in their order."""
        description = self._model.description
        return [*map(self._of_table, description.tables), *map(self._of_line, description.rate_lines)]

    def _of_table(self, table: PointsTable) -> Question:
        title = question_title(table.bands, self._worded)
        words = [*answer_words(table.bands, self._worded), NOT_ASKED]
        points_by_sum: list[list[ListCell]] = [[*points, 0] for points in table.points.T.tolist()]
        headings = self._model.words.class_labels if len(points_by_sum) > 1 else ["Points"]
        words_range, *points_ranges = self._working.add_table([title, *headings], [words, *points_by_sum])

        place = self._asked_place(table.bands, table.only_if)
        (answer,) = table.answers(self._example).tolist()  # `SKIPPED` indexes the lists from their end
        worth = []
        for points, points_range in zip(points_by_sum, points_ranges, strict=True):
            step = self._working.add_step(f"{title}: points", f"INDEX({points_range},{place})")
            worth.append(LiveCell(step, points[answer]))
        in_words = LiveCell(f"INDEX({words_range},{place})", words[answer])
        return Question(table.bands, title, self._phrases(table.only_if), in_words, max(words, key=len), tuple(worth))

    def _of_line(self, line: RateLine) -> Question:
        title = question_title(line.bands, self._worded)
        words = [*answer_words(line.bands, self._worded), NOT_ASKED]
        if line.stretches:
            # A known value gets the rates too, so its answer lists them.
            (worded,) = word_lines([line], self._worded)
            rates = [f"{part.amount} {part.words}" for part in worded.parts if part.place < len(line.stretches)]
            for known in range(line.bands.gap_answer):
                own_amount = [words[known]] if line.amounts[known] else []
                words[known] = "\n".join([*own_amount, *rates])
        heading = "Per cent" if line.multiplies else "Amount"
        words_range, amounts_range = self._working.add_table([title, heading], [words, [*line.amounts, 0]])

        place = self._asked_place(line.bands, line.only_if)
        amount = f"INDEX({amounts_range},{place})"
        if line.multiplies:
            amount = f"(1+{amount}/100)"
        if line.stretches:
            # The places from that of a gap on are those of a gap and of a line that is not asked.
            amount = f"IF({place}>={len(line.bands)},{amount},{self._with_rates(line, title, amount)})"
        step = self._working.add_step(f"{title}: {'factor' if line.multiplies else 'amount'}", amount)

        (answer,) = line.bands.answers(self._example).tolist()
        if not line.applies(self._example)[0]:
            answer = SKIPPED
        in_words = LiveCell(f"INDEX({words_range},{place})", words[answer])
        worth = LiveCell(step, self._model.description.scores_of(line.effects(self._example)).item())
        return Question(line.bands, title, self._phrases(line.only_if), in_words, max(words, key=len), (worth,))

    def _with_rates(self, line: RateLine, title: str, amount: Formula) -> Formula:
        """Return a line's amount with its rates, each for the units of its stretch that lie below the value."""
        value = self._columns.measured(self._model.encoder.by_name[line.column], line.bands.role)
        parts = [amount]
        for stretch in line.stretches:
            low = literal(stretch.low)
            units = f"(MIN(MAX({value},{low}),{literal(stretch.high)})-{low})/{literal(stretch.unit)}"
            if line.multiplies:
                parts.append(f"(1+{literal(stretch.rate)}/100)^({units})")
            else:
                parts.append(f"{literal(stretch.rate)}*{units}")
        return ("*" if line.multiplies else "+").join(parts)

    def _phrases(self, only_if: Sequence[ColumnTest]) -> tuple[str, ...]:
        return tuple(card_phrase(test, self._worded) for test in only_if)

    def _asked_place(self, bands: Bands, only_if: Sequence[ColumnTest]) -> Formula:
        """Return the place of the answer, or the one after the last if the question is not asked."""
        place = self._place(bands)
        if not only_if:
            return place
        passes = []
        for test in only_if:
            tested = self._place(test.bands)
            passes.append(f"OR({','.join(f'{tested}={answer + 1}' for answer in sorted(test.passing))})")
        title = f"{question_title(bands, self._worded)}: answer, if it is asked"
        return self._working.add_step(title, f"IF(AND({','.join(passes)}),{place},{len(bands) + 1})")

    def _place(self, bands: Bands) -> Formula:
        source = self._model.encoder.by_name[bands.column]
        title = f"{question_title(bands, self._worded)}: answer"
        if bands.role == "set":
            answers = [*bands.answers_of_levels(source.levels), bands.other_answer, bands.gap_answer]
            levels = [*source.levels, "any other level", "missing"]
            places = [answer + 1 for answer in answers]
            _, by_level = self._working.add_table([source.name, "Answer"], [levels, places])
            return self._working.add_step(title, f"INDEX({by_level},{self._columns.place(source)})")

        value = self._columns.measured(source, bands.role)
        needs_all_digits = is_derived(source) and bands.role == "value"
        reached = [f"({_reaches(value, edge, needs_all_digits)})" for edge in bands.edges]
        return self._working.add_step(title, f"IF({value}={GAP},{len(bands)},{'+'.join(['1', *reached])})")


def _reaches(value: Formula, edge: float, needs_all_digits: bool) -> Formula:
    """Return the test that a value lies in the band that starts at `edge`, or in a higher one."""
    sign = ">="
    highest_below = just_below(edge)
    if highest_below is not None:
        sign = ">"
        edge = highest_below
    # A typed number has at most 15 digits, which a plain comparison sees. One that is worked out has more.
    if needs_all_digits:
        return f"{exact_difference(value, literal(edge))}{sign}0"
    return f"{value}{sign}{literal(edge)}"
