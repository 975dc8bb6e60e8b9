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

from ndt_core.arrays import Mask
from ndt_core.errors import InputError

_SPACE = "[ \t\n\r\f\v]"
_FORMULA = rf"^(?:{_SPACE}*[=+\-@]|[\t\r])"
_NUMBER = rf"[+\-]?[$€£]?[.,]?[0-9][0-9.,' ]*(?:[eE][+\-]?[0-9]+)?{_SPACE}*[%€£]?"
_HARMLESS = rf"^{_SPACE}*(?:{_NUMBER}|-){_SPACE}*$"
LAST_COLUMN = 16_384
_LAST_ROW = 1_048_576
_LONGEST_TEXT = 32_767
_WIDEST = 100  # letters, beyond which a tidy sheet's texts wrap
_TIME_FORMATS = {
    dt.datetime: "yyyy-mm-dd hh:mm:ss",
    dt.date: "yyyy-mm-dd",
    dt.time: "hh:mm:ss",
    dt.timedelta: "[h]:mm:ss",
}
Rows = Sequence[Sequence[Any]]


def is_formula(text: str) -> bool:
    """Whether a spreadsheet that opens a CSV file might run this cell. A number or a lone dash is harmless."""
    return bool(re.match(_FORMULA, text)) and not re.match(_HARMLESS, text)


def find_formulas(texts: pa.Array) -> Mask:
    """`is_formula` for each of many texts."""
    found = np.asarray(pc.match_substring_regex(texts, _FORMULA).fill_null(False)).copy()
    found[found] = ~np.asarray(pc.match_substring_regex(texts.filter(found), _HARMLESS))
    return found


def safe_csv(frame: pd.DataFrame) -> bytes:
    """A small frame as CSV in UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe before it."""

    def guarded(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and is_formula(cell) else cell

    frame = frame.map(guarded).rename(columns=guarded)
    # The csv module quotes a lone carriage return only if the line end holds one.
    line_end = "\r\n" if "\r" in frame.to_csv(lineterminator="\n") else "\n"
    return frame.to_csv(index=False, lineterminator=line_end).encode()


def check_fits(rows: int, columns: int, longest_text: int = 0) -> None:
    if rows > _LAST_ROW or columns > LAST_COLUMN or longest_text > _LONGEST_TEXT:
        raise InputError(
            f"A sheet holds at most {_LAST_ROW:,} rows, {LAST_COLUMN:,} columns and {_LONGEST_TEXT:,} characters "
            "in a cell. Write the scored file as CSV or Parquet."
        )


def safe_workbook(sheets: Mapping[str, Rows], hidden: Collection[str] = (), tidy: bool = False) -> bytes:
    """An xlsx workbook in which no text is a formula. With `tidy`, each sheet is laid out as a table with a header."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        formats = {kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
        for name, rows in sheets.items():
            # Other programs allow names that Excel does not. Without a name, the sheet is numbered.
            title = re.sub(r"[\[\]:*?/\\]", " ", name)[:31].strip("'")
            free = title.lower() not in (each.name.lower() for each in book.worksheets())
            sheet = book.add_worksheet(title if free else None)
            if name in hidden:
                sheet.hide()
            _fill(sheet, rows, formats, book.add_format({"num_format": "0.0000"}) if tidy else None)
            if tidy:
                sheet.set_row(0, None, book.add_format({"bold": True}))
                sheet.freeze_panes(1, 0)
                sheet.autofit()
                wrapped = book.add_format({"text_wrap": True, "valign": "top"})
                for column, cells in enumerate(zip(*rows, strict=True)):
                    if max(len(str(cell)) for cell in cells) > _WIDEST:
                        sheet.set_column(column, column, _WIDEST, wrapped)
        next(sheet for sheet in book.worksheets() if not sheet.hidden).activate()
    return out.getvalue()


def _fill(sheet: Any, rows: Rows, formats: dict[type, Any], shares: Any) -> None:
    check_fits(len(rows), max(map(len, rows), default=0))
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            if cell is None or cell == "" or cell != cell:
                continue
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif (isinstance(cell, float) and math.isfinite(cell)) or (isinstance(cell, int) and abs(cell) < 10**15):
                sheet.write_number(row, column, cell, shares if 1e-3 < abs(cell) < 1 else None)
            elif type(cell) in formats and getattr(cell, "year", 1900) >= 1900:
                sheet.write_datetime(row, column, cell, formats[type(cell)])
            elif sheet.write_string(row, column, str(cell)):  # never a formula or a link
                check_fits(row, column, len(str(cell)))
