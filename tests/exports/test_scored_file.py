import csv
import datetime as dt
import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from ndt_core.exports.scored.scoring import prepare_scoring
from ndt_core.exports.scored.writer import scored_csv, scored_file
from ndt_core.exports.spreadsheets import safe_csv
from ndt_core.reading.cell_types.columns import type_grid
from ndt_core.reading.formats.dispatch import read_grid
from ndt_core.tables.read_options import ReadOptions


def score(data, write=scored_file, options=None, label="p", order=None, raw=False, **names):
    """Scores row n as p<n>, with a chance of n + 0.5."""
    options = options or ReadOptions()
    grid = read_grid(data, options)
    table = type_grid(read_grid(data, options), options)
    rows = np.arange(len(grid.lines))
    added = pd.DataFrame({"prediction": [f"{label}{row}" for row in rows], "chance": rows + 0.5})
    numeric = [column.name for column in table.columns if column.kind == "numeric"]
    return write(
        prepare_scoring(
            data, grid, added, numeric, table.detected.decimal, None if order is None else np.array(order), raw
        ),
        **names,
    )


TEXTS = {
    "plain": ("a,b\n1,x\n2,y\n", "a,b,prediction,chance\n1,x,p0,0.5\n2,y,p1,1.5\n"),
    "decimal commas": ("a;b\r\n1,5;x\r\n2;y", "a;b;prediction;chance\r\n1,5;x;p0;0,5\r\n2;y;p1;1,5"),
    "decimal commas in quotes": ('a,b\r"1,5",x\r', 'a,b,prediction,chance\r"1,5",x,p0,"0,5"\r'),
    "all in quotes": ('"a","b"\n"1","x"\n', '"a","b","prediction","chance"\n"1","x","p0","0.5"\n'),
    "row names": ('"a","b"\n"7",1,"x"\n', '"a","b","prediction","chance"\n"7",1,"x","p0",0.5\n'),
    "line breaks": ('a,b\r\n1,"x\ny"\r\n2,z\r\n', 'a,b,prediction,chance\r\n1,"x\ny",p0,0.5\r\n2,z,p1,1.5\r\n'),
    "title and blank": ("May\n\na,b\n1,x\n\n2,y\n\n", "May\n\na,b,prediction,chance\n1,x,p0,0.5\n\n2,y,p1,1.5\n\n"),
    "no header": ("1,2\n5,3\n", "1,2,p0,0.5\n5,3,p1,1.5\n"),
    "spaces": ("a b\n1 x\n2 y\n", "a b prediction chance\n1 x p0 0.5\n2 y p1 1.5\n"),
    "formulas": ("a,@b\n-1,=x\n2,-\n", "a,'@b,prediction,chance\n-1,'=x,p0,0.5\n2,-,p1,1.5\n"),
    "a taken name": ("prediction,b\n1,x\n", "prediction_1,b,prediction,chance\n1,x,p0,0.5\n"),
}


@pytest.mark.parametrize(("text", "expected"), TEXTS.values(), ids=TEXTS)
def test_a_text_file_gains_columns_and_nothing_else(text, expected):
    assert score(text.encode()).data.decode() == expected


@pytest.mark.parametrize(
    ("mark", "encoding"), [("\ufeff", "utf-8"), ("\ufeff", "utf-16-be"), ("", "utf-16-le"), ("", "cp1252")]
)
def test_the_encoding_and_the_packing_stay(mark, encoding):
    scored = score(gzip.compress(f"{mark}a\tb\n1\tKöln\n".encode(encoding)))
    assert scored.suffix == ".tsv.gz"
    assert gzip.decompress(scored.data) == f"{mark}a\tb\tprediction\tchance\n1\tKöln\tp0\t0.5\n".encode(encoding)


def test_a_label_that_the_encoding_lacks():
    scored = score("a,b\n1,Köln\n".encode("cp1252"), label="≥")
    assert scored.data.decode("utf-8-sig").endswith("Köln,≥0,0.5\n")
    assert "UTF-8" in scored.notices[0].text


UNEVEN = b'a,b,c\n1,x,u\n2,Halle, Saale,v\n3,y\n,,\n4,"z,w\n5,x,u\nTotal,,\n'
UNEVEN_ROWS = [
    ["a", "b", "c", "prediction", "chance"],
    ["1", "x", "u", "p0", "0.5"],
    ["2", "Halle", " Saale,v", "", ""],
    ["3", "y", "", "p1", "1.5"],
    ["", "", "", "", ""],
    ["4", "z", "w", "p2", "2.5"],
    ["5", "x", "u", "p3", "3.5"],
    ["Total", "", "", "", ""],
]


@pytest.mark.parametrize("write", [scored_file, scored_csv])
def test_a_row_that_cannot_be_read_stays_without_a_prediction(write):
    assert list(csv.reader(score(UNEVEN, write).data.decode().splitlines())) == UNEVEN_ROWS
    ranked = score(UNEVEN, write, order=[3, 0, 2, 1]).data.decode().splitlines()
    assert list(csv.reader(ranked)) == [UNEVEN_ROWS[index] for index in (0, 6, 1, 5, 3, 2, 4, 7)]


def test_a_long_file_with_a_torn_end():
    rows = [f"{row},{'=x' if row in (3, 48) else 'y'},z" for row in range(50)]
    lines = score("\r\n".join(["a,b,c", *rows, "50,y"]).encode()).data.decode().split("\r\n")
    scored = [f"{text},p{row},{row}.5".replace("=", "'=") for row, text in enumerate(rows)]
    assert lines == ["a,b,c,prediction,chance", *scored, "50,y,,,"]


@pytest.mark.parametrize("write", [scored_file, scored_csv])
def test_the_guard_covers_new_cells_and_can_be_left_off(write):
    guarded = score(b"a,b\n1,=x\n", write, label="@")
    assert (guarded.data.endswith(b"1,'=x,'@0,0.5\n"), "2 cells" in guarded.notices[0].text) == (True, True)
    assert score(b"a,b\n1,=x\n", write, label="@", raw=True).data.endswith(b"1,=x,@0,0.5\n")


def test_no_decimal_comma_lands_in_comma_csv():
    data = b"a;b;c\n1.234,5;1,5 %;x,1\n2.000;3 %;y\n"
    assert score(data, scored_csv).data == b'a,b,c,prediction,chance\n1234.5,1.5 %,"x,1",p0,0.5\n2000,3 %,y,p1,1.5\n'


CELLS = st.sampled_from(["", "x", "a,b", "c;d", 'say "hi"', "two\nlines", "é", "=1", "-", "-5", "it's", "#1"])


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=2, max_size=6), st.sampled_from(",;\t"), st.sampled_from([0, 1]))
def test_any_table_comes_back_as_pandas_would_write_it(rows, separator, quoting):
    frame = pd.DataFrame(rows, columns=["b", "c"])
    frame.insert(0, "a", frame.index.astype(str))
    data = frame.to_csv(index=False, sep=separator, quoting=quoting).encode()
    expected = safe_csv(frame.assign(prediction="p" + frame["a"], chance=frame.index + 0.5))
    assert score(data, scored_csv).data == expected
    own = csv.reader(io.StringIO(score(data).data.decode()), delimiter=separator)
    assert list(own) == list(csv.reader(io.StringIO(expected.decode())))


def workbook(second_name="note"):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        sheet, bold = book.add_worksheet("Data"), book.add_format({"bold": True})
        sheet.write_row("B2", ["card", second_name, "day", "twice"], bold)
        for row in (2, 3):
            sheet.write(row, 1, 1234567890121 + row)
            sheet.write_string(row, 2, "=x")
            sheet.write_datetime(row, 3, dt.datetime(2024, 1, row), book.add_format({"num_format": "d/m/yy"}))
            sheet.write_formula(row, 4, f"=2*{row}", None, 2 * row)
            sheet.write_blank(row, 6, None, bold)
        book.add_worksheet("Notes").write("A1", "kept")
    return file.getvalue()


@pytest.mark.parametrize("name", ["note", "prediction"])
@pytest.mark.parametrize("order", [None, [1, 0]])
def test_a_workbook_keeps_its_sheets_and_cell_types(name, order):
    scored = score(workbook(name), order=order, label="=<")
    book = openpyxl.load_workbook(io.BytesIO(scored.data), data_only=True)
    header, *rows = book["Data"].iter_rows(min_row=2, min_col=2, values_only=True)
    assert header == ("card", "note" if name == "note" else "prediction_1", "day", "twice", "prediction", "chance")
    assert rows[1 if order else 0] == (1234567890123, "=x", dt.datetime(2024, 1, 2), 4, "=<0", 0.5)
    assert (scored.suffix, book["Notes"]["A1"].value) == (".xlsx", "kept")


def test_a_workbook_keeps_its_formulas_and_formats():
    sheet = openpyxl.load_workbook(io.BytesIO(score(workbook()).data))["Data"]
    assert (sheet["E3"].value, sheet["D3"].number_format, sheet["F2"].font.bold) == ("=2*2", "d/m/yy", True)


def test_a_sheet_s_whole_numbers_gain_no_decimals_in_csv():
    assert score(workbook(), scored_csv).data.splitlines()[1] == b"1234567890123,'=x,2024-01-02,4,p0,0.5"


FRAME = pd.DataFrame({"size": [1.5, 9.0], "town": ["Bern", "Graz"]})
SCORED = FRAME.assign(prediction=["p0", "p1"], chance=[0.5, 1.5])


def test_parquet_keeps_its_types():
    frame = FRAME.astype({"size": "float32", "town": "category"}).set_axis(["a", "b"])
    scored = pd.read_parquet(io.BytesIO(score(frame.to_parquet()).data))
    pd.testing.assert_frame_equal(scored, frame.assign(prediction=["p0", "p1"], chance=[0.5, 1.5]))


@pytest.mark.parametrize("form", ["sav", "dta"])
def test_spss_and_stata_keep_their_codes_and_labels(form, tmp_path):
    codes = pd.DataFrame({"won": [1, 9 if form == "sav" else "a"], "day": [dt.date(2024, 1, 31)] * 2, "t": ["é", "b"]})
    gaps = {"missing_ranges": {"won": [9]}} if form == "sav" else {"missing_user_values": {"won": ["a"]}}
    write, read = getattr(pyreadstat, f"write_{form}"), getattr(pyreadstat, f"read_{form}")
    write(codes, tmp_path / "in", variable_value_labels={"won": {1: "yes"}}, column_labels={"won": "Won?"}, **gaps)
    scored = score((tmp_path / "in").read_bytes())
    frame, meta = read(io.BytesIO(scored.data), user_missing=True)
    assert frame.to_dict("list") == codes.to_dict("list") | {"prediction": ["p0", "p1"], "chance": [0.5, 1.5]}
    assert (meta.variable_value_labels, meta.column_labels[0]) == ({"won": {1: "yes"}}, "Won?")
    assert read(io.BytesIO(scored.data))[0]["won"].isna().tolist() == [False, True]


def test_a_format_that_cannot_be_written_gets_the_nearest(tmp_path):
    FRAME.to_excel(tmp_path / "in.ods", index=False)
    scored = score((tmp_path / "in.ods").read_bytes(), name="out.ods")
    assert (scored.name, "cannot be written" in scored.notices[0].text) == ("out.xlsx", True)
    pd.testing.assert_frame_equal(pd.read_excel(io.BytesIO(scored.data), engine="openpyxl"), SCORED)
    pyreadstat.write_xport(FRAME, tmp_path / "in.xpt")
    scored = score((tmp_path / "in.xpt").read_bytes())
    assert scored.suffix == ".csv"
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(scored.data)), SCORED)


READERS = {
    "out.xlsx": lambda file: pd.read_excel(file, engine="openpyxl"),
    "out.PARQUET": pd.read_parquet,
    "out.tsv": lambda file: pd.read_csv(file, sep="\t"),
    "out.dta": pd.read_stata,
    "out.sav": lambda file: pyreadstat.read_sav(file)[0],
    "out.csv.zip": lambda file: pd.read_csv(file, compression="zip", sep=";", decimal=","),
    "out.unknown": lambda file: pd.read_csv(file, sep=";", decimal=","),
}


@pytest.mark.parametrize("name", READERS)
def test_the_name_chooses_the_format(name):
    scored = score(b"size;town\n1,5;Bern\n9;Graz\n", name=name)
    assert scored.name == name
    pd.testing.assert_frame_equal(READERS[name](io.BytesIO(scored.data)), SCORED)


def test_the_file_s_own_extension_means_its_own_separator():
    data = b"a\tb\n1\tx\n"
    assert score(data, source_name="in.csv", name="out.csv").data.startswith(b"a\tb\tprediction")
    assert score(data, source_name="in.tsv", name="out.csv").data.startswith(b"a,b,prediction")
    assert score(data, source_name="may.txt").name == "may_scored.txt"


def test_a_transposed_table_is_written_with_a_row_for_each_sample():
    scored = score(b"size;1,5;9\ntown;Bern;Graz\n", options=ReadOptions(transpose=True))
    assert scored.data == b"size;town;prediction;chance\n1,5;Bern;p0;0,5\n9;Graz;p1;1,5\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("write", [scored_file, scored_csv])
@pytest.mark.parametrize("ranked", [False, True])
def test_a_file_of_several_blocks_keeps_each_row_with_its_prediction(write, encoding, ranked):
    rows = np.arange(70_000)
    frame = pd.DataFrame({"a": rows % 977, "b": np.where(rows % 30_001 == 30_000, "=1", "é, x")})
    order = np.random.default_rng(0).permutation(rows) if ranked else rows
    written = score(frame.to_csv(index=False).encode(encoding), write, order=order if ranked else None)
    expected = frame.replace("=1", "'=1").assign(prediction=[f"p{row}" for row in rows], chance=rows + 0.5)
    found = pd.read_csv(io.BytesIO(written.data), encoding=encoding if write is scored_file else "utf-8")
    assert len(list(written.pieces())) > 2
    pd.testing.assert_frame_equal(found, expected.iloc[order].reset_index(drop=True))
