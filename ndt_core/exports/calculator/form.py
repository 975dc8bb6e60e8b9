"""The sheet that a calculator opens on: the result, and below it a line for each thing that is typed or asked."""

import datetime as dt
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xlsxwriter.format import Format
from xlsxwriter.utility import xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from ndt_core.exports.calculator.calculator import Calculator
from ndt_core.exports.calculator.fields import OTHER_CHOICE, Field, field_name, typed_inputs
from ndt_core.exports.calculator.questions import LiveCell, Question
from ndt_core.exports.calculator.styles import Styles, as_typed, typing_hint
from ndt_core.models.words.rate_sheet_wording import start_of

FORM_SHEET = "Calculator"
_LABEL, _TYPED, _ANSWER, _WORTH = range(4)  # the columns. Each class has one from `_WORTH` on.
_WIDTHS = {_LABEL: 36, _TYPED: 22, _ANSWER: 40}  # in letters
_WORTH_WIDTH = 13
_LINE_HEIGHT = 13  # in typographic points
_PADDING = 6
_TALLEST_ROW = 409  # that Excel allows
_A4 = 9
_HOW_TO_USE = (
    "Fill in every yellow cell: those shown are a made-up example. Leave one blank if you do not know the answer, "
    "and it counts as missing."
)


@dataclass(frozen=True)
class _Line:
    """A field, a question, or a field with the question that reads it as it stands."""

    field: Field | None = None
    question: Question | None = None


def _list_lines(calculator: Calculator) -> list[_Line]:
    """Put each field before the first question that needs it. Those of a filter or an exposure come last."""
    beside_field: dict[str, Question] = {}
    for question in calculator.questions:
        if question.bands.column in calculator.fields and question.bands.role in ("value", "date", "set"):
            beside_field.setdefault(question.bands.column, question)

    waiting = dict(calculator.fields)
    lines = []
    for question in calculator.questions:
        source = calculator.model.encoder.by_name[question.bands.column]
        for name in map(field_name, typed_inputs(source)):
            if name in waiting:
                lines.append(_Line(waiting.pop(name), beside_field.get(name)))
        if beside_field.get(source.name) is not question:
            lines.append(_Line(question=question))
    return [*lines, *map(_Line, waiting.values())]


def _label_of(line: _Line) -> str:
    if line.field is not None:
        label = line.field.label
        hint = typing_hint(line.field)
        if hint:
            label += f" ({hint})"
    else:
        assert line.question is not None
        label = line.question.title
    if line.question is not None and line.question.only_if:
        label += f"\ncounts only if {' and '.join(line.question.only_if)}"
    return label


def _count_lines(text: str, width: float) -> int:
    return sum(math.ceil(len(part) / width) or 1 for part in text.split("\n"))


class Form:
    """Writes the sheet from the top down. `addresses` has the cell of each step, and gets that of each field."""

    def __init__(self, sheet: Worksheet, styles: Styles, calculator: Calculator, addresses: Mapping[str, str]) -> None:
        self._sheet = sheet
        self._styles = styles
        self._calculator = calculator
        self._description = calculator.model.description
        self._last_column = _WORTH + self._description.n_sums - 1
        self._row = 0
        self.addresses = dict(addresses)

    def write(self) -> None:
        """Write the whole sheet."""
        for column, width in _WIDTHS.items():
            self._sheet.set_column(column, column, width)
        self._sheet.set_column(_WORTH, self._last_column, _WORTH_WIDTH)

        model = self._calculator.model
        self._write_across(model.words.title or f"Calculator for {model.predicted}", "title", letter_size=1.7)
        self._write_across(_HOW_TO_USE, "quiet")
        self._write_outcomes()
        self._write_headings()
        self._write_start()
        for line in _list_lines(self._calculator):
            self._write_line(line)
        self._row += 1
        for note in self._notes():
            self._write_across(note, "quiet")

        # There is no password. The protection only keeps a slip from overwriting a formula.
        self._sheet.protect(options={"format_rows": True, "format_columns": True})
        self._sheet.hide_gridlines(2)
        self._sheet.set_paper(_A4)
        self._sheet.fit_to_pages(1, 0)

    def _notes(self) -> list[str]:
        model = self._calculator.model
        sheet = model.wording.sheet()
        reading = model.wording.lines()[0] if sheet is None else sheet.reading  # A rate sheet's text opens with it.
        return [f"How it is worked out: {reading}", *model.notes]

    def _end_row(self, n_lines: float) -> None:
        """Go on to the next row. A spreadsheet fits no row to a merged cell, or to what a formula gives later."""
        self._sheet.set_row(self._row, min(n_lines * _LINE_HEIGHT + _PADDING, _TALLEST_ROW))
        self._row += 1

    def _merge(self, first_column: int, cell_format: Format) -> None:
        self._sheet.merge_range(self._row, first_column, self._row, self._last_column, "", cell_format)

    def _write_across(self, text: str, look: str, letter_size: float = 0.9) -> None:
        cell_format = self._styles.of(look)
        self._merge(_LABEL, cell_format)
        self._sheet.write_string(self._row, _LABEL, text, cell_format)
        width = sum(_WIDTHS.values()) + _WORTH_WIDTH * self._description.n_sums
        self._end_row(_count_lines(text, width / letter_size) * letter_size)

    def _write_formula(self, column: int, cell: LiveCell, cell_format: Format) -> None:
        self._sheet.write_formula(self._row, column, cell.formula.format_map(self.addresses), cell_format, cell.example)

    def _write_if_scored(self, column: int, cell: LiveCell, cell_format: Format) -> None:
        obstacle = self._calculator.obstacle
        example = "" if obstacle.example else cell.example
        self._write_formula(column, LiveCell(f'IF({obstacle.formula}="",{cell.formula},"")', example), cell_format)

    def _write_outcomes(self) -> None:
        for place, outcome in enumerate(self._calculator.outcomes):
            look = "headline" if place == 0 else "result"
            letter_size = 1.5 if place == 0 else 1
            cell_format = self._styles.of(look, number_format=self._styles.number_format(outcome))
            self._sheet.write_string(self._row, _LABEL, outcome.label, self._styles.of(look))
            self._merge(_TYPED, cell_format)
            self._write_if_scored(_TYPED, outcome.cell, cell_format)
            self._end_row(_count_lines(outcome.label, _WIDTHS[_LABEL] / letter_size) * letter_size)

        obstacle = self._calculator.obstacle
        message = f'IF({obstacle.formula}="",{self._calculator.doubt},{obstacle.formula})'
        self._merge(_LABEL, self._styles.of("message"))
        self._write_formula(_LABEL, LiveCell(message, obstacle.example), self._styles.of("message"))
        self._end_row(2)

    def _worth_headings(self) -> Sequence[str]:
        if self._description.n_sums > 1:
            return self._calculator.model.words.class_labels
        if self._description.layout == "card":
            return ["Points"]
        return ["Multiplies by" if self._description.link == "log" else "Adds"]

    def _worth_format(self) -> Format:
        number_format = "0"
        if self._description.layout == "rate_sheet":
            amount = self._styles.amount_format
            number_format = "0.000" if self._description.link == "log" else f"+{amount};-{amount};0"
        return self._styles.of("line", "right", number_format)

    def _write_headings(self) -> None:
        for column, heading in {_LABEL: "Question", _TYPED: "Your answer", _ANSWER: " Counts as"}.items():
            self._sheet.write_string(self._row, column, heading, self._styles.of("heading"))
        headings = self._worth_headings()
        for column, heading in enumerate(headings, _WORTH):
            self._sheet.write_string(self._row, column, heading, self._styles.of("heading", "right"))
        self._end_row(max(_count_lines(heading, _WORTH_WIDTH) for heading in headings))

    def _rule_row(self) -> None:
        for column in range(self._last_column + 1):
            self._sheet.write_blank(self._row, column, None, self._styles.of("line"))

    def _write_start(self) -> None:
        starts = self._description.start
        number_format = "0"
        if self._description.layout == "rate_sheet":
            starts = (start_of(self._description),)
            number_format = self._styles.amount_format
        if not any(starts):
            return
        self._rule_row()
        self._sheet.write_string(self._row, _LABEL, "Start", self._styles.of("line"))
        for column, start in enumerate(starts, _WORTH):
            self._sheet.write_number(self._row, column, start, self._styles.of("line", "right", number_format))
        self._end_row(1)

    def _write_line(self, line: _Line) -> None:
        label = _label_of(line)
        self._rule_row()
        self._sheet.write_string(self._row, _LABEL, label, self._styles.of("line"))
        n_lines = _count_lines(label, _WIDTHS[_LABEL])
        if line.field is not None:
            self._write_field(line.field)
            n_lines = max(n_lines, *(_count_lines(text, _WIDTHS[_TYPED]) for text in ["", *line.field.labels.values()]))

        question = line.question
        if question is not None:
            derived_value = self._calculator.derived_values.get(question.bands.column)
            if derived_value is not None:
                self._write_if_scored(_TYPED, derived_value, self._styles.of("line"))
            answer_format = self._styles.of("line")
            answer_format.set_indent(1)
            self._write_if_scored(_ANSWER, question.answer, answer_format)
            for column, worth in enumerate(question.worth, _WORTH):
                self._write_if_scored(column, worth, self._worth_format())
            n_lines = max(n_lines, _count_lines(question.longest_answer, _WIDTHS[_ANSWER] - 2))
        self._end_row(n_lines)

    def _write_field(self, field: Field) -> None:
        self.addresses[field.key] = f"{FORM_SHEET}!{xl_rowcol_to_cell(self._row, _TYPED, True, True)}"
        cell_format = self._styles.of_field(field)
        cell = as_typed(field, self._calculator.example.cells[field.name])
        if cell is None:
            self._sheet.write_blank(self._row, _TYPED, None, cell_format)
        elif isinstance(cell, str):
            self._sheet.write_string(self._row, _TYPED, cell, cell_format)
        elif isinstance(cell, dt.datetime):
            self._sheet.write_datetime(self._row, _TYPED, cell, cell_format)
        else:
            self._sheet.write_number(self._row, _TYPED, cell, cell_format)
        if field.labels:
            offer_choices(self._sheet, self._calculator, field, range(self._row, self._row + 1), _TYPED)


def offer_choices(sheet: Worksheet, calculator: Calculator, field: Field, rows: range, column: int) -> None:
    """Give some cells of a column a list to pick from. It lies on the sheet of lists, so it may have any length."""
    choices = calculator.working.add_list(f"{field.name}: to pick from", [*field.labels.values(), OTHER_CHOICE])
    validation = {
        "validate": "list",
        "source": f"={choices}",
        "show_error": field.kind == "choice",
        "error_title": "Not on the list",
        "error_message": f"Pick an answer from the list. If yours is not there, pick {OTHER_CHOICE}.",
    }
    sheet.data_validation(rows[0], column, rows[-1], column, validation)
