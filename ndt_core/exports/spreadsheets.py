"""CSV and Excel files in which text stays text."""

import io

import pandas as pd
import xlsxwriter

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"\s*[+\-]?[$€£]?[.,]?[0-9][0-9.,' ]*(?:[eE][+\-]?[0-9]+)?\s*[%€£]?\s*"


def _defused(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind in "biufMm":
        return cells
    text = cells.astype("str")
    risky = text.str.match(f"(?:{_FORMULA})", na=False) & ~text.str.fullmatch(_NUMBER, na=False)
    return text.mask(risky, "'" + text) if risky.any() else text


def safe_csv(frame: pd.DataFrame) -> bytes:
    """UTF-8. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    header = _defused(pd.Series(frame.columns, dtype="str")).tolist()
    cells = pd.DataFrame({place: _defused(column) for place, (_, column) in enumerate(frame.items())})
    # The csv module quotes a lone carriage return only if the line end holds one.
    lone_return = any(
        column.dtype == "str" and column.str.contains("\r", regex=False).any() for _, column in cells.items()
    )
    return cells.to_csv(index=False, header=header, lineterminator="\r\n" if lone_return else "\n").encode()


def safe_workbook(sheets: dict[str, pd.DataFrame]) -> bytes:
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
