"""Files from older spreadsheets, and from SPSS, Stata and SAS."""

import datetime as dt
import io
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
import xlwt

from ndt_core.errors import InputError
from ndt_core.reading.formats import readstat_process
from ndt_core.reading.formats.dispatch import read_grid
from ndt_core.reading.reader import load_table
from ndt_core.tables.read_options import ReadOptions

FRAME = pd.DataFrame(
    {
        "size": [1.25, 2.5, np.nan, 4.0] * 3,
        "day": pd.to_datetime(["2024-01-31 00:00", "2024-02-01 12:30", "2024-02-02 00:00", "2024-03-01 00:00"] * 3),
        "town": ["Bern", "Graz", "Bern", "Linz"] * 3,
    }
)


def write_xls(frame, path):
    book = xlwt.Workbook()
    sheet, as_date = book.add_sheet("Data"), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    for row, cells in enumerate([frame.columns, *frame.itertuples(index=False)]):
        for column, cell in enumerate(cells):
            if pd.notna(cell):
                sheet.write(row, column, cell, *[as_date] * isinstance(cell, dt.datetime))
    book.save(path)


WRITERS = {
    "xls": write_xls,
    "ods": lambda frame, path: frame.to_excel(path, index=False, engine="odf"),
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "dta": pyreadstat.write_dta,
    "old dta": lambda frame, path: frame.to_stata(path, write_index=False, version=114),
    "xpt": pyreadstat.write_xport,
}


@pytest.fixture
def written(tmp_path):
    def write(form, frame, **details):
        WRITERS[form](frame, tmp_path / f"table.{form}", **details)
        return (tmp_path / f"table.{form}").read_bytes()

    return write


@pytest.mark.parametrize("form", WRITERS)
def test_a_file_reads_as_its_csv_does(form, written):
    expected = load_table(FRAME.to_csv(index=False).encode())
    pd.testing.assert_frame_equal(load_table(written(form, FRAME)).frame, expected.frame)


@pytest.mark.parametrize("form", ["xls", "ods", "sav", "xpt"])
def test_a_file_that_is_cut_off_or_over_the_limits(form, written, monkeypatch):
    data = written(form, FRAME)
    with pytest.raises(InputError, match="damaged"):
        load_table(data[:300])
    monkeypatch.setenv("TREE_OR_NOT_MAX_ROWS", "11")
    with pytest.raises(InputError, match="limit of 11 rows"):
        load_table(data)


def test_spss_labels_gaps_and_orders(written):
    codes = pd.DataFrame({"mood": [3, 1, 9, 2], "age": [30, -1, -8, 50], "pets": [0, 2, 3, 5], "sex": list("mfxm")})
    data = written(
        "sav",
        codes,
        variable_value_labels={
            "mood": {1: "sad", 2: "calm", 3: "glad", 9: "refused"},
            "age": {-1: "refused"},
            "pets": {0: "none"},
            "sex": {"m": "male", "f": "female"},
        },
        missing_ranges={"mood": [9], "age": [{"lo": -9, "hi": -1}], "sex": ["x"]},
        variable_measure={"mood": "ordinal", "age": "scale"},
    )
    grid = read_grid(data, ReadOptions())
    assert [cells.to_pylist() for cells in grid.cells] == [
        ["glad", "sad", None, "calm"],
        [30, None, None, 50],
        [0, 2, 3, 5],
        ["male", "female", None, "male"],
    ]
    assert grid.level_orders == {"mood": ("sad", "calm", "glad")}
    assert "in 4 cells" in grid.notices[0].text
    forced = read_grid(data, ReadOptions(kinds={"mood": "numeric", "pets": "categorical"}))
    assert (forced.cells[0].to_pylist(), forced.cells[2].to_pylist()) == ([3, 1, None, 2], ["none", "2", "3", "5"])


def test_stata_labels_and_lettered_gaps(written):
    codes = pd.DataFrame({"won": [1, 0, "a", 1]})
    labels = {"won": {0: "no", 1: "yes", "a": "refused"}}
    data = written("dta", codes, variable_value_labels=labels, missing_user_values={"won": ["a"]})
    assert read_grid(data, ReadOptions()).cells[0].to_pylist() == ["yes", "no", None, "yes"]


def test_a_crash_of_the_parser_is_a_plain_error(written, tmp_path, monkeypatch):
    (tmp_path / "crash.py").write_text("import os; os._exit(139)")
    monkeypatch.setattr(readstat_process, "__file__", str(tmp_path / "crash.py"))
    with pytest.raises(InputError, match="SPSS file is damaged"):
        load_table(written("sav", FRAME))


def test_durations_of_a_frame_are_seconds():
    waits = pd.to_timedelta([-5, 0, 90.25, 200_000, None], unit="s")
    table = load_table(pd.DataFrame({"wait": waits}).to_parquet())
    np.testing.assert_array_equal(table.frame["wait"], waits.total_seconds())


def test_durations_and_times_of_day_in_a_sheet():
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["took", "at"])
        sheet.write_column(1, 0, [3753 / 86400, 26.5 / 24], book.add_format({"num_format": "[h]:mm:ss"}))
        sheet.write_column(1, 1, [845 / 1440, 0.25], book.add_format({"num_format": "hh:mm"}))
    cells = read_grid(file.getvalue(), ReadOptions()).cells
    assert [each.to_pylist() for each in cells] == [["1:02:33", "26:30:00"], ["14:05:00", "06:00:00"]]


def test_small_files_that_unpack_too_large(written, monkeypatch):
    spss = written("zsav", pd.DataFrame({"text": ["x" * 200] * 6000}))
    ods = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(written("ods", FRAME))) as source, zipfile.ZipFile(ods, "w") as copy:
        for name in source.namelist():
            repeated = b'<table:table-row table:number-rows-repeated="99999">'
            copy.writestr(name, source.read(name).replace(b"<table:table-row>", repeated))
    monkeypatch.setenv("TREE_OR_NOT_MAX_FILE_MB", "1")
    for data in (spss, ods.getvalue()):
        with pytest.raises(InputError, match="unpacks to more"):
            load_table(data)
