"""Writes a calculator's four sheets: the form, the many rows, the form's working, and the lists."""

import datetime as dt
import io

import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_rowcol_to_cell
from xlsxwriter.worksheet import Worksheet

from ndt_core.exports.calculator.calculator import Calculator, build_calculator
from ndt_core.exports.calculator.form import FORM_SHEET, Form, offer_choices
from ndt_core.exports.calculator.styles import Styles, typing_hint
from ndt_core.exports.calculator.working import LISTS_SHEET
from ndt_core.models.model import Model

ROWS_SHEET = "Many rows"
WORKING_SHEET = "Working"
N_READY_ROWS = 100  # Each has all the working, so more would make the file slow to write and to open.
FIRST_ROW = 2  # counted from 0, below a line of help and the headings

# A workbook says when it was made. With one date for all, the same model always gives the same bytes.
_CREATED = dt.datetime(2000, 1, 1)
# A formula with no stored result is worked out as the file opens. LibreOffice would trust the usual 0.
_NOT_YET_KNOWN = ""
_HOW_TO_USE = (
    "Paste your cases into the yellow columns, as values and in this order. A blank cell counts as missing. "
    f"{N_READY_ROWS} rows are ready: for more, copy a whole row downwards first."
)


def calculator_workbook(model: Model) -> bytes:
    """Return the xlsx file of a model that `has_calculator`."""
    calculator = build_calculator(model)
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True}) as book:
        book.set_properties({"created": _CREATED})
        styles = Styles(book, calculator)
        form_sheet = book.add_worksheet(FORM_SHEET)
        rows_sheet = book.add_worksheet(ROWS_SHEET)
        working_sheet = book.add_worksheet(WORKING_SHEET)
        lists_sheet = book.add_worksheet(LISTS_SHEET)

        steps = calculator.working.steps
        addresses = {step.key: f"{WORKING_SHEET}!$B${row}" for row, step in enumerate(steps, 2)}
        form = Form(form_sheet, styles, calculator, addresses)
        form.write()
        _write_working(working_sheet, styles, calculator, form.addresses)
        _write_many_rows(rows_sheet, styles, calculator)
        _write_lists(lists_sheet, styles, calculator)  # last, as the other sheets add their choices to the lists
    return output.getvalue()


def _write_working(sheet: Worksheet, styles: Styles, calculator: Calculator, addresses: dict[str, str]) -> None:
    on_this_sheet = {key: address.removeprefix(f"{WORKING_SHEET}!") for key, address in addresses.items()}
    cell_format = styles.of("line", wraps=False)
    sheet.set_column(0, 1, 50)
    sheet.write_row(0, 0, ["Step", "For the case on the first sheet"], styles.of("heading"))
    for row, step in enumerate(calculator.working.steps, 1):
        sheet.write_string(row, 0, step.title, cell_format)
        sheet.write_formula(row, 1, step.formula.format_map(on_this_sheet), cell_format, _NOT_YET_KNOWN)
    sheet.protect(options={"format_columns": True})


def _write_lists(sheet: Worksheet, styles: Styles, calculator: Calculator) -> None:
    heading_format = styles.of("heading", wraps=False)
    text_format = styles.of("line", wraps=False)
    sheet.set_column(0, 0, 50)
    sheet.set_column(1, calculator.model.description.n_sums, 16)
    for row, cells in enumerate(calculator.working.list_rows):
        cell_format = heading_format if row in calculator.working.heading_rows else text_format
        for column, cell in enumerate(cells):
            if isinstance(cell, str):
                sheet.write_string(row, column, cell, cell_format)
            else:
                sheet.write_number(row, column, cell, cell_format)
    sheet.protect(options={"format_columns": True})


def _write_many_rows(sheet: Worksheet, styles: Styles, calculator: Calculator) -> None:
    """Write a row for each case: its fields, its outcomes, its message, and then all its working."""
    fields = list(calculator.fields.values())
    steps = calculator.working.steps
    rows = range(FIRST_ROW, FIRST_ROW + N_READY_ROWS)
    message_column = len(fields) + len(calculator.outcomes)
    heading_format = styles.of("heading")
    sheet.write_string(0, 0, _HOW_TO_USE, styles.of("quiet", wraps=False))
    sheet.set_row(FIRST_ROW - 1, 42)
    sheet.freeze_panes(FIRST_ROW, 0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)

    # A field is found by its column and the row's number, so that cutting and pasting cells moves no reference.
    addresses = {}
    for column, field in enumerate(fields):
        letter = xl_col_to_name(column)
        addresses[field.key] = f"INDEX(${letter}:${letter},ROW())"
        hint = "" if field.items else typing_hint(field)
        sheet.write_string(FIRST_ROW - 1, column, f"{field.name}\n({hint})" if hint else field.name, heading_format)
        sheet.set_column(column, column, 17)
        cell_format = styles.of_field(field, wraps=False)
        for row in rows:
            sheet.write_blank(row, column, None, cell_format)
        if field.labels:
            offer_choices(sheet, calculator, field, rows, column)

    obstacle = calculator.obstacle.formula
    is_empty = f"COUNTA(INDEX($A:${xl_col_to_name(len(fields) - 1)},ROW(),0))=0"
    columns = []
    for outcome in calculator.outcomes:
        cell_format = styles.of("result", "right", styles.number_format(outcome), wraps=False)
        columns.append((outcome.label, f'IF(OR({is_empty},{obstacle}<>""),"",{outcome.cell.formula})', cell_format))
    message = f'IF({is_empty},"",IF({obstacle}="",{calculator.doubt},{obstacle}))'
    columns.append(("Message", message, styles.of("message", wraps=False)))
    working_format = styles.of("quiet", wraps=False)
    columns += [(step.title, step.formula, working_format) for step in steps]

    for column, (heading, _, _) in enumerate(columns, len(fields)):
        sheet.write_string(FIRST_ROW - 1, column, heading, heading_format)
    for row in rows:
        for column, step in enumerate(steps, message_column + 1):
            addresses[step.key] = xl_rowcol_to_cell(row, column)
        for column, (_, formula, cell_format) in enumerate(columns, len(fields)):
            sheet.write_formula(row, column, formula.format_map(addresses), cell_format, _NOT_YET_KNOWN)

    sheet.set_column(len(fields), message_column - 1, 18)
    sheet.set_column(message_column, message_column, 80)
    sheet.set_column(message_column + 1, message_column + len(steps), 14, None, {"level": 1, "hidden": True})
