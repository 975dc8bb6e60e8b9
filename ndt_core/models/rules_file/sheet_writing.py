"""A rate sheet as the text of a rules file."""

import math

from ndt_core.migrations import RULES_VERSION
from ndt_core.models.description.rate_lines import RateLine
from ndt_core.models.model import Model
from ndt_core.models.rules_file.lines import plainest_answer, sayable_openings
from ndt_core.models.rules_file.sheet_reading import TypedSheet
from ndt_core.models.rules_file.sheet_syntax import ADDS, MULTIPLIES
from ndt_core.models.rules_file.writing import ALL_ROWS, column_test_text, name_text, value_text
from ndt_core.models.words.rate_sheet_wording import start_of
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.wording import number_label

_HELP = """\
# An entry is a test and its amount, or a stretch and its rate. A row gets every entry that holds.
# Change the numbers, delete entries or add some. With ? in place of a number, it is fitted.
# If you add, delete or refit a column and leave the start as it is, the start is fitted again."""


def as_typed(model: Model) -> TypedSheet:
    """Return a model's sheet as its rules file would be read."""
    description = model.description
    training = model.training
    fitted_on_all_rows = training is not None and (not training.held_out_rows or bool(training.test_file))
    return TypedSheet(start_of(description), description.rate_lines, description.link == "log", fitted_on_all_rows)


def _amount_text(amount: float, multiplies: bool) -> str:
    if math.isnan(amount):
        return "?"
    sign = "+" if amount > 0 else ""
    percent_sign = "%" if multiplies else ""
    return f"{sign}{number_label(amount)}{percent_sign}"


def _entry_texts(line: RateLine, encoder: Encoder) -> list[str]:
    """Write each part of a line, without its "only if"."""
    source = encoder.by_name[line.column]
    rates = []
    for stretch in line.stretches:
        low = value_text(stretch.low, source, line.bands.role)
        high = value_text(stretch.high, source, line.bands.role)
        unit = number_label(stretch.unit)
        if line.bands.role == "date":
            unit += " days"
        elif source.format and source.format.display != "number":
            unit += " seconds"
        rate = _amount_text(stretch.rate, line.multiplies)
        rates.append(f"{name_text(line.column)} from {low} to {high}: {rate} for each {unit}")

    amounts = []
    for answer, amount in enumerate(line.amounts):
        test = column_test_text(plainest_answer(line.bands, answer), encoder)
        amounts.append(f"{test}: {_amount_text(amount, line.multiplies)}")
    *known, gap = amounts
    if rates and len(known) == 1 and line.amounts[0] == 0:
        known = []
    return [*known, *rates, gap]


def sheet_text(sheet: TypedSheet, encoder: Encoder) -> str:
    """Write a sheet as a file that can be edited and handed back."""
    start = "?" if math.isnan(sheet.start) else number_label(sheet.start)
    paragraphs = [[_HELP, f"version {RULES_VERSION}", MULTIPLIES if sheet.multiplies else ADDS, f"start at {start}"]]
    for line in sheet.lines:
        for opening in sayable_openings(line.only_if):
            tests = "".join(f"{column_test_text(test, encoder)} and " for test in opening)
            paragraphs.append([tests + entry for entry in _entry_texts(line, encoder)])
    if sheet.fitted_on_all_rows:
        paragraphs.append(["# This sheet saw every row, so an edit of it needs --refit-all or --test.", ALL_ROWS])
    return "\n\n".join("\n".join(paragraph) for paragraph in paragraphs) + "\n"
