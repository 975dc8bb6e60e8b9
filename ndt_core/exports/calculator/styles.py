"""How a calculator's cells look, and how a field takes what is typed."""

import math
from typing import Any

import pandas as pd
import xlsxwriter
from xlsxwriter.format import Format

from ndt_core.exports.calculator.calculator import Calculator
from ndt_core.exports.calculator.cells import SECONDS_IN_A_DAY
from ndt_core.exports.calculator.fields import Field
from ndt_core.exports.calculator.results import Outcome

_AMOUNT_DIGITS = 4  # that an amount shows at least

_LINE = {"bottom": 1, "bottom_color": "#DFE3E9"}
_LOOKS: dict[str, dict[str, Any]] = {
    "title": {"bold": True, "font_size": 16},
    "quiet": {"font_color": "#5C6470", "font_size": 9},
    "heading": {"bold": True, "bg_color": "#E6E9EE"},
    "line": _LINE,
    "typed": {"bg_color": "#FFF8DC", "border": 1, "border_color": "#C9B870", "locked": False},
    "headline": {"bg_color": "#EEF5FD", "bold": True, "font_size": 14},
    "result": {"bg_color": "#EEF5FD"},
    "message": {"bold": True, "font_color": "#A33A00"},
}
# A cell for text keeps 007, TRUE and =1+1 as they are typed or picked.
_TYPED_FORMATS = {
    "number": "General",
    "percent": "0.0#%",
    "duration": "[h]:mm:ss",
    "time_of_day": "hh:mm:ss",
    "date": "yyyy-mm-dd",
    "choice": "@",
    "text": "@",
}


class Styles:
    """Makes the formats of one workbook."""

    def __init__(self, book: xlsxwriter.Workbook, calculator: Calculator) -> None:
        self._book = book
        self._calculator = calculator

    def of(self, look: str, align: str = "left", number_format: str = "General", wraps: bool = True) -> Format:
        """Return a format. The workbook stores equal ones once."""
        layout = {"align": align, "valign": "vcenter", "text_wrap": wraps, "num_format": number_format}
        return self._book.add_format({"font_name": "Arial", "font_size": 10, **layout, **_LOOKS[look]})

    def of_field(self, field: Field, wraps: bool = True) -> Format:
        number_format = _TYPED_FORMATS[field.kind]
        if field.kind == "date" and field.has_hours:
            number_format += " hh:mm"
        return self.of("typed", number_format=number_format, wraps=wraps)

    def number_format(self, outcome: Outcome) -> str:
        formats = {"text": "General", "points": "0", "chance": "0.0%", "amount": self.amount_format}
        return formats[outcome.style]

    @property
    def amount_format(self) -> str:
        """The format that shows enough digits of a usual prediction."""
        amounts = [outcome.cell.example for outcome in self._calculator.outcomes[:3] if outcome.style == "amount"]
        size = max((abs(amount) for amount in amounts if not isinstance(amount, str)), default=0) or 1
        n_decimals = _AMOUNT_DIGITS - 1 - math.floor(math.log10(size))
        if n_decimals <= 0:
            return "#,##0"
        return "#,##0." + "0" * min(n_decimals, 15)


def as_typed(field: Field, cell: Any) -> Any:
    """Return a cell of the example as a spreadsheet holds it."""
    if cell is None:
        return None
    if field.kind == "date":
        return pd.Timestamp(cell).to_pydatetime()
    if field.kind == "percent":
        return cell / 100
    if field.kind in ("duration", "time_of_day"):
        return cell / SECONDS_IN_A_DAY
    return field.labels.get(cell, cell)


def typing_hint(field: Field) -> str:
    """Return what stands after a field's label, where its name may not say what to type."""
    if field.items:
        return f"list any of: {', '.join(field.items)}"
    hints = {"duration": "hours:minutes:seconds", "time_of_day": "hours:minutes", "date": "date"}
    if field.kind == "date" and field.has_hours:
        return "date and time"
    return hints.get(field.kind, field.unit)
