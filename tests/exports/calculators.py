"""Fills in calculators as a user would, has LibreOffice work them out, and reads what they then show."""

import io
import os
import shutil
import subprocess
from contextlib import closing

import openpyxl
import pandas as pd
import pytest

from ndt_core.exports.calculator.workbook import FIRST_ROW, ROWS_SHEET


def opened(data, results=False):
    return openpyxl.load_workbook(io.BytesIO(data), data_only=results)


def stored_form(data):
    """Return the rows of the form as a preview shows them, with nothing worked out."""
    with closing(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as book:
        return list(book.worksheets[0].values)


def saved(book):
    """Return the workbook's bytes. openpyxl keeps no formula's result, so LibreOffice must work out every one."""
    output = io.BytesIO()
    book.save(output)
    return output.getvalue()


def put(cell, value):
    cell.value = None if pd.isna(value) else value
    if isinstance(value, str):
        cell.data_type = "s"
    if isinstance(value, bool):
        cell.number_format = "General"  # In a cell for text, LibreOffice would open it as 1 or 0.


def headings(sheet):
    return [cell.value for cell in sheet[FIRST_ROW]]


def paste(book, frame):
    """Paste a frame's columns under their names on the sheet of many rows, and drop the rows that stay empty."""
    sheet = book[ROWS_SHEET]
    sheet.delete_rows(FIRST_ROW + len(frame) + 2, sheet.max_row)
    for column, heading in enumerate(headings(sheet), 1):
        if sheet.cell(FIRST_ROW + 1, column).data_type == "f":
            return
        name = heading if heading in frame else heading.rpartition("\n")[0]
        for row, value in enumerate(frame[name].tolist(), FIRST_ROW + 1):
            put(sheet.cell(row, column), value)


def pasted_results(book, n_rows):
    """Return the sheet of many rows as a frame, up to its column of messages. An empty text reads as None."""
    sheet = book[ROWS_SHEET]
    names = headings(sheet)
    width = names.index("Message") + 1
    rows = sheet.iter_rows(FIRST_ROW + 1, FIRST_ROW + n_rows, max_col=width, values_only=True)
    return pd.DataFrame([[None if cell == "" else cell for cell in row] for row in rows], columns=names[:width])


def form_line(book, label):
    """Return the cells of the form's line whose label starts so."""
    (line,) = [row for row in book.worksheets[0].iter_rows() if str(row[0].value).startswith(label)]
    return line


def recalculated(files, folder):
    """Return each of some workbooks, by name, as LibreOffice saves it. One call serves them all."""
    program = shutil.which("soffice")
    if program is None:
        give_up = pytest.fail if os.environ.get("TEST_NEEDS_LIBREOFFICE") else pytest.skip
        give_up("LibreOffice is not installed, so no calculator is worked out")
    paths = {name: folder / f"{place}.xlsx" for place, name in enumerate(files)}
    for name, path in paths.items():
        path.write_bytes(files[name])
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [program, profile, "--headless", "--convert-to", "xlsx", "--outdir", folder / "out", *paths.values()]
    subprocess.run(command, check=True, capture_output=True, timeout=600)
    return {name: opened((folder / "out" / path.name).read_bytes(), results=True) for name, path in paths.items()}
