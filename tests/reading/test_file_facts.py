"""What workbooks and statistical files say about their cells besides the values, and what is written back."""

import io
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table, text
from pyarrow import parquet

from ndt_core import read_table
from ndt_core.exports.score_file import score_file
from tests.exports.test_sql import echo

MODEL = echo("numeric")


def workbook(rows, change=lambda sheet: None):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(out)
    return out.getvalue()


def test_a_column_of_texts_may_turn_to_numbers_far_down_a_sheet():
    rows = [["name", "code"], *([f"n{row % 7}", "none" if row < 2_500 else row % 3] for row in range(3_000))]
    as_text = "\n".join(",".join(map(str, row)) for row in rows).encode()
    pd.testing.assert_frame_equal(read_table(workbook(rows)), read_table(as_text))


def percents(form, cells):
    """A column of per cents, a merged cell over the first three rows, and the second row hidden."""
    out = io.BytesIO()
    if form == "xlsx":

        def change(sheet):
            sheet.merge_cells("B2:B4")
            sheet.row_dimensions[3].hidden = True
            for cell in sheet["A"]:
                cell.number_format = "0.0%"

        return workbook([["x", "town"], *([each, "Ayr"] for each in cells)], change)
    if form == "xls":
        sheet = (book := xlwt.Workbook()).add_sheet("s")
        for row, cell in enumerate(["x", *cells]):
            sheet.write(row, 0, cell, xlwt.easyxf(num_format_str="0%"))
            if row not in (1, 2, 3):
                sheet.write(row, 1, "Ayr" if row else "town")
        sheet.write_merge(1, 3, 1, 1, "Ayr")
        sheet.row(2).hidden = True
    else:
        book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="s")
        for place, cell in enumerate(["x", *cells]):
            sheet.addElement(row := table.TableRow(visibility="filter" if place == 2 else "visible"))
            first = {"valuetype": "string"} if isinstance(cell, str) else {"valuetype": "percentage", "value": cell}
            row.addElement(own := table.TableCell(**first))
            own.addElement(text.P(text=str(cell)))
            if place not in (2, 3):
                row.addElement(own := table.TableCell(valuetype="string", numberrowsspanned=3 if place == 1 else 1))
                own.addElement(text.P(text="Ayr" if place else "town"))
        book.spreadsheet.addElement(sheet)
    book.save(out)
    return out.getvalue()


@pytest.mark.parametrize("form", ["xlsx", "xls", "ods"])
@pytest.mark.parametrize("typed", [0.24, "24%"])
def test_per_cents_merged_cells_and_hidden_rows(form, typed):
    data = percents(form, [0.07, 0.945, typed, 1.5, 0.01234, 0.3])
    frame, shown = read_table(data), [7, 94.5, 24, 150, 1.234, 30]
    assert (frame["x"].tolist(), set(frame["town"])) == (shown, {"Ayr"})
    assert any("hides 1 row" in each for each in frame.attrs["notices"])
    assert score_file(echo("numeric", decimal=".", unit="%"), data).added["prediction"].tolist() == shown
    # A model that learnt from fractions, as one from an earlier release did, goes on getting them.
    assert score_file(MODEL, data).added["prediction"].tolist() == pytest.approx(np.divide(shown, 100))
    assert MODEL.predict(frame) == pytest.approx(np.divide(shown, 100))


@pytest.mark.parametrize("decimal", [None, ","])
def test_a_true_number_is_never_read_again_as_text(decimal):
    cells = [1.234, 2.5, "3,5", "4,25", 1.111, "n/a", 7]
    frame = read_table(workbook([["x", "z"], *([each, "0,5"] for each in cells)]), decimal=decimal)
    assert frame["x"].dropna().tolist() == [1.234, 2.5, 3.5, 4.25, 1.111, 7]


def test_formulas_that_were_never_calculated_are_named():
    rows = [["a", "twice"], *([n, f"=A{n + 2}*2"] for n in range(8))]
    with xlsxwriter.Workbook(zeros := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate(rows):
            sheet.write_row(place, 0, row)
    for data in (workbook(rows), zeros.getvalue()):
        frame = read_table(data)
        assert frame["twice"].isna().all()
        assert any('8 cells of "twice" were never calculated' in each for each in frame.attrs["notices"])


def test_serial_numbers_and_dates_meet():
    assert read_table(workbook([["Geburtsdatum"], [45322], [30000]]))["Geburtsdatum"][0] == pd.Timestamp("2024-01-31")
    assert score_file(MODEL, workbook([["x"], [datetime(2024, 1, 31)]])).added["prediction"].tolist() == [45322]


def scored_parts(data, name):
    written = score_file(MODEL, data).as_own_format(name)
    return written, openpyxl.load_workbook(io.BytesIO(written.data)).active


def test_the_table_and_the_filter_take_in_the_new_columns_and_those_are_not_hidden():
    def sheet_with(as_table):
        with xlsxwriter.Workbook(out := io.BytesIO()) as book:
            sheet = book.add_worksheet()
            if as_table:
                sheet.add_table("A1:B3", {"columns": [{"header": "x"}, {"header": "z"}]})
            else:
                sheet.write_row(0, 0, ["x", "z"])
                sheet.autofilter("A1:B3")
            sheet.write_column(1, 0, [1, 2])
            sheet.write_column(1, 1, ["p", "q"])
            sheet.set_column("C:XFD", None, None, {"hidden": True})
        return scored_parts(out.getvalue(), "book.xlsx")

    (own,) = sheet_with(True)[1].tables.values()
    assert (own.ref, own.autoFilter.ref, own.column_names) == (
        "A1:E3",
        "A1:E3",
        ["x", "z", "prediction", "low", "high"],
    )
    written, sheet = sheet_with(False)
    assert sheet.auto_filter.ref == "A1:E3"
    assert b"$A$1:$E$3" in zipfile.ZipFile(io.BytesIO(written.data)).read("xl/workbook.xml")
    assert [(each.min, each.hidden) for each in sheet.column_dimensions.values()] == [(3, False), (6, True)]


def test_a_workbook_with_macros_keeps_its_extension_or_loses_its_content_type():
    plain, out = zipfile.ZipFile(io.BytesIO(workbook([["x"], [1], [2]]))), io.BytesIO()
    kinds = b"openxmlformats-officedocument.spreadsheetml.sheet.main", b"ms-excel.sheet.macroEnabled.main"
    with zipfile.ZipFile(out, "w") as book:
        for name in plain.namelist():
            book.writestr(name, plain.read(name).replace(*kinds))
    for ranked, asked, name in (
        (False, None, "book_scored.xlsm"),
        (True, None, "book_scored.xlsx"),
        (False, "a.xlsx", "a.xlsx"),
    ):
        written = score_file(MODEL, out.getvalue(), ranked=ranked).as_own_format("book.xlsm", asked)
        types = zipfile.ZipFile(io.BytesIO(written.data)).read("[Content_Types].xml")
        assert (written.name, kinds[1] in types) == (name, name.endswith("xlsm"))


@pytest.mark.parametrize(("write", "form"), [(pyreadstat.write_sav, "TIME8"), (pyreadstat.write_xport, "TIME8.")])
def test_durations_go_past_24_hours(write, form, tmp_path):
    seconds = [25 * 3600.0, 1800.0, 100 * 3600.0]
    write(pd.DataFrame({"x": seconds, "n": [1.0, 5, 2]}), tmp_path / "f", variable_format={"x": form})
    assert read_table(tmp_path / "f")["x"].tolist() == seconds
    written = score_file(echo("numeric", display="duration"), tmp_path / "f").as_own_format("f")
    assert read_table(written.data)["x"].tolist() == read_table(written.data)["prediction"].tolist() == seconds


def test_stata_months_are_dates_and_it_is_written_for_every_edition(tmp_path):
    frame = pd.DataFrame({"x": [768.0, 0, None], "q": [257.0, -1, 0]})
    pyreadstat.write_dta(frame, tmp_path / "f.dta", variable_format={"x": "%tm", "q": "%tq"})
    assert read_table(tmp_path / "f.dta").equals(pd.read_stata(tmp_path / "f.dta").astype("datetime64[us]"))
    assert score_file(MODEL, tmp_path / "f.dta").added["prediction"].tolist()[:2] == [768, 0]
    written = score_file(MODEL, b"x,in,if\n1,2,3\n4,5,6\n").as_own_format("f.csv", "out.dta")
    assert b"<release>118<" in written.data
    assert list(pd.read_stata(io.BytesIO(written.data)))[:3] == ["x", "vin", "vif"]


def test_parquets_old_timestamps_and_its_views():
    columns = {"x": [1.0, 3.0], "end": [datetime(9999, 12, 31)] * 2, "t": pa.array(["a", "b"], pa.string_view())}
    parquet.write_table(pa.table(columns), out := io.BytesIO(), use_deprecated_int96_timestamps=True)
    ranked = read_table(score_file(MODEL, out.getvalue(), ranked=True).as_own_format("f.parquet").data)
    assert (ranked["t"].tolist(), read_table(out.getvalue())["end"][0].year, ranked["end"][0].year) == (
        ["b", "a"],
        9999,
        9999,
    )
