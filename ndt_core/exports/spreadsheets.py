"""CSV and Excel files in which text stays text."""

import io
import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import xlsxwriter

from ndt_core.arrays import Mask

_SPACE = "[ \t\n\r\f\v]"
_FORMULA = rf"^(?:{_SPACE}*[=+\-@]|[\t\r])"
_NUMBER = rf"[+\-]?[$€£]?[.,]?[0-9][0-9.,' ]*(?:[eE][+\-]?[0-9]+)?{_SPACE}*[%€£]?"
_HARMLESS = rf"^{_SPACE}*(?:{_NUMBER}|-){_SPACE}*$"


def is_formula(text: str) -> bool:
    """Whether a spreadsheet that opens a CSV file might run this cell. A number or a lone dash is harmless."""
    return bool(re.match(_FORMULA, text)) and not re.match(_HARMLESS, text)


def find_formulas(texts: pa.Array) -> Mask:
    """`is_formula` for each of many texts."""
    found = np.asarray(pc.match_substring_regex(texts, _FORMULA).fill_null(False)).copy()
    found[found] = ~np.asarray(pc.match_substring_regex(texts.filter(found), _HARMLESS))
    return found


def _guarded(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind in "biufMm":
        return cells
    text = cells.astype("str")
    risky = find_formulas(pa.array(text))
    return text.mask(risky, "'" + text) if risky.any() else text


def safe_csv(frame: pd.DataFrame) -> bytes:
    """The frame as CSV in UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    header = _guarded(pd.Series(frame.columns, dtype="str")).tolist()
    cells = pd.DataFrame({place: _guarded(column) for place, (_, column) in enumerate(frame.items())})
    # The csv module quotes a lone carriage return only if the line end holds one.
    lone_return = any(
        column.dtype == "str" and column.str.contains("\r", regex=False).any() for _, column in cells.items()
    )
    return cells.to_csv(index=False, header=header, lineterminator="\r\n" if lone_return else "\n").encode()


def safe_workbook(sheets: dict[str, pd.DataFrame]) -> bytes:
    """An xlsx workbook with a sheet for each frame, in which no text is a formula."""
    out = io.BytesIO()
    with xlsxwriter.Workbook(out, {"in_memory": True}) as book:
        bold, share = book.add_format({"bold": True}), book.add_format({"num_format": "0.0000"})
        for name, frame in sheets.items():
            sheet = book.add_worksheet(name.capitalize())
            sheet.write_row(0, 0, frame.columns, bold)
            for row, cells in enumerate(frame.itertuples(index=False), 1):
                for column, cell in enumerate(cells):
                    if isinstance(cell, str):
                        sheet.write_string(row, column, cell)  # never a formula or a link
                    elif pd.notna(cell):
                        sheet.write(row, column, cell, share if 1e-3 < abs(cell) < 1 else None)
            sheet.freeze_panes(1, 0)
            sheet.autofit()
    return out.getvalue()
