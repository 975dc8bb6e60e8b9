"""CSV and Excel files in which text stays text."""

import datetime as dt
import io
import math
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter
from xlsxwriter.format import Format
from xlsxwriter.worksheet import Worksheet

from ndt_core.arrays import Mask
from ndt_core.errors import InputError
from ndt_core.exports.hidden_lines import HiddenLines

Rows = Sequence[Sequence[Any]]

# These patterns are run both by `re` and by Arrow, so they keep to what the two read alike.
_SPACE = "[ \t\n\r\f\v]"
_FORMULA = rf"^(?:{_SPACE}*[=+\-@]|[\t\r])"
_NUMBER = rf"[+\-]?[$€£]?[.,]?[0-9][0-9.,' ]*(?:[eE][+\-]?[0-9]+)?{_SPACE}*[%€£]?"
_HARMLESS = rf"^{_SPACE}*(?:{_NUMBER}|-){_SPACE}*$"

# Excel's limits.
LAST_COLUMN = 16_384
_LAST_ROW = 1_048_576
_LONGEST_TEXT = 32_767
_LONGEST_SHEET_NAME = 31
_FORBIDDEN_IN_SHEET_NAMES = r"[\[\]:*?/\\]"
_EXACT_INTEGERS_BELOW = 10**15  # Excel keeps 15 digits of a number
_FIRST_YEAR = 1900

_WIDEST_COLUMN = 100  # letters, beyond which a tidy sheet's texts wrap
_SMALLEST_SHARE = 1e-3  # a tidy sheet shows the numbers between this and 1 with four decimals
_TIME_FORMATS = {
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.date: "yyyy-mm-dd",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}


def is_formula(text: str) -> bool:
    """Tell whether a spreadsheet that opens a CSV file might run this cell. A number or a lone dash is harmless."""
    return bool(re.match(_FORMULA, text)) and not re.match(_HARMLESS, text)


def are_formulas(texts: pa.Array) -> Mask:
    """Return `is_formula` for each of many texts. A null is no formula."""
    starts_like_formula = pc.match_substring_regex(texts, _FORMULA).fill_null(False)
    risky = np.asarray(starts_like_formula).copy()
    harmless = pc.match_substring_regex(texts.filter(risky), _HARMLESS)
    risky[risky] = ~np.asarray(harmless)
    return risky


def guard_formula(cell: Any) -> Any:
    """Put an apostrophe before a text that a spreadsheet might run, and return any other cell as it is."""
    if isinstance(cell, str) and is_formula(cell):
        return f"'{cell}"
    return cell


def safe_csv(frame: pd.DataFrame) -> bytes:
    """Return a small frame as CSV in UTF-8, with an apostrophe before each text that a spreadsheet might run."""
    frame = frame.map(guard_formula).rename(columns=guard_formula)
    # The csv module quotes a lone carriage return only if the line end holds one.
    has_carriage_return = "\r" in frame.to_csv(lineterminator="\n")
    line_end = "\r\n" if has_carriage_return else "\n"
    return frame.to_csv(index=False, lineterminator=line_end).encode()


def check_fits_in_sheet(n_rows: int, n_columns: int, longest_text: int = 0) -> None:
    """Raise `InputError` for a table that is too large for a sheet of Excel's."""
    if n_rows > _LAST_ROW or n_columns > LAST_COLUMN or longest_text > _LONGEST_TEXT:
        raise InputError(
            f"A sheet holds at most {_LAST_ROW:,} rows, {LAST_COLUMN:,} columns and {_LONGEST_TEXT:,} characters "
            "in a cell. Write the scored file as CSV or Parquet."
        )


def safe_workbook(
    sheets: Mapping[str, Rows],
    hidden: Collection[str] = (),
    tidy: bool = False,
    hidden_lines: Mapping[str, HiddenLines] | None = None,
) -> bytes:
    """Return an xlsx workbook in which no text is a formula.

    `hidden` names the sheets to hide, and `hidden_lines` gives the rows and columns to hide in a sheet. With `tidy`,
    each sheet is laid out as a table with a header.
    """
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        time_formats = {kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
        for name, rows in sheets.items():
            sheet = _add_sheet(book, name)
            if name in hidden:
                sheet.hide()
            if hidden_lines and name in hidden_lines:
                hidden_lines[name].hide_in(sheet)
            if tidy:
                share_format = book.add_format({"num_format": "0.0000"})
                _write_cells(sheet, rows, time_formats, share_format)
                _lay_out_as_table(book, sheet, rows)
            else:
                _write_cells(sheet, rows, time_formats, share_format=None)

        # A workbook opens on its first sheet unless told otherwise, and that one may be hidden.
        first_visible = next(sheet for sheet in book.worksheets() if not sheet.hidden)
        first_visible.activate()
    return output.getvalue()


def _add_sheet(book: xlsxwriter.Workbook, name: str) -> Worksheet:
    """Add a sheet under the nearest name that Excel allows, as other programs allow more."""
    title = re.sub(_FORBIDDEN_IN_SHEET_NAMES, " ", name)
    title = title[:_LONGEST_SHEET_NAME].strip("'")
    taken = {sheet.name.lower() for sheet in book.worksheets()}
    if title.lower() in taken:
        # Without a name, the sheet is numbered.
        return book.add_worksheet()
    return book.add_worksheet(title)


def _write_cells(sheet: Worksheet, rows: Rows, time_formats: dict[type, Format], share_format: Format | None) -> None:
    """Write each cell with its own type. One that Excel cannot hold as that type is written as text."""
    check_fits_in_sheet(len(rows), max(map(len, rows), default=0))
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            # Only NaN and NaT are unequal to themselves.
            if cell is None or cell == "" or cell != cell:
                continue
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif _fits_as_number(cell):
                is_share = _SMALLEST_SHARE < abs(cell) < 1
                sheet.write_number(row, column, cell, share_format if is_share else None)
            elif type(cell) in time_formats and getattr(cell, "year", _FIRST_YEAR) >= _FIRST_YEAR:
                sheet.write_datetime(row, column, cell, time_formats[type(cell)])
            else:
                # Unlike `write`, `write_string` never makes a formula or a link. It reports a text that it cut short.
                text = str(cell)
                error_code = sheet.write_string(row, column, text)
                if error_code:
                    check_fits_in_sheet(row, column, len(text))


def _fits_as_number(cell: Any) -> bool:
    """Tell whether the cell is a number that Excel can hold."""
    if isinstance(cell, float):
        return math.isfinite(cell)
    return isinstance(cell, int) and abs(cell) < _EXACT_INTEGERS_BELOW


def _lay_out_as_table(book: xlsxwriter.Workbook, sheet: Worksheet, rows: Rows) -> None:
    """Give a filled sheet a bold header that stays in view, and columns as wide as their cells."""
    sheet.set_row(0, None, book.add_format({"bold": True}))
    sheet.freeze_panes(1, 0)
    sheet.autofit()
    wrapped = book.add_format({"text_wrap": True, "valign": "top"})
    for column, cells in enumerate(zip(*rows, strict=True)):
        longest = max(len(str(cell)) for cell in cells)
        if longest > _WIDEST_COLUMN:
            sheet.set_column(column, column, _WIDEST_COLUMN, wrapped)
