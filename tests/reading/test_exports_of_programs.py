"""JSON, xlsb, printed reports, and sheets that people have laid out. Each gives the table that a plain CSV gives."""

import gzip
import io
import json
import struct
import zipfile

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ndt_core import InputError, read_table
from tests import support
from tests.exports.test_scored_file import score
from tests.exports.test_sql import echo

FRAME = pd.DataFrame(
    {
        "plan": ["basic", "pro plus", None] * 10,
        "x": np.arange(30) * 1.25 + 0.125,
        "day": pd.date_range("2024-01-01", periods=30, freq="9D").strftime("%F"),
        "y": ["bad", "good"] * 15,
    }
)
CLEAN = read_table(FRAME.to_csv(index=False).encode())


def assert_is_the_table(data, **options):
    frame = read_table(data, **options)
    pd.testing.assert_frame_equal(frame, CLEAN)
    return " ".join(frame.attrs["notices"])


# JSON

RECORDS = json.loads(FRAME.to_json(orient="records"))
RAGGED = [{key: value for key, value in record.items() if value is not None} for record in RECORDS]
JSON_TEXTS = {
    "lines": FRAME.to_json(orient="records", lines=True),
    "lines from Windows": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RAGGED)),
    "one after another": "".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"x": 30, "result": {"links": [{"next": None}], "items": RAGGED}}),
    "lists": json.dumps([list(FRAME), *(list(record.values()) for record in RECORDS)]),
    "a list for each column": json.dumps(FRAME.to_dict("list")),
    **{orient: FRAME.to_json(orient=orient) for orient in ("records", "columns", "index", "split")},
    "table": FRAME.to_json(orient="table", index=False),
}


@pytest.mark.parametrize("text", JSON_TEXTS.values(), ids=JSON_TEXTS)
def test_json_is_read_and_scored(text, tmp_path):
    assert_is_the_table(text.encode())
    (tmp_path / "new.json").write_bytes(gzip.compress(text.encode()))
    echo("numeric").save(tmp_path / "m.json")
    ended = support.call_command(
        "predict", tmp_path / "m.json", tmp_path / "new.json", "--output", tmp_path / "out.jsonl"
    )
    assert ended.returncode == 0, ended.stderr
    scored = pd.read_json(tmp_path / "out.jsonl", lines=True)
    assert scored["prediction"].tolist() == scored["x"].tolist() == FRAME["x"].tolist()


def test_nested_and_mixed_values():
    records = [
        {"id": 2**60 + row, "home": {"city": "Oslo", "at": {"floor": row % 3}}, "tags": ["a", "b"], "n": row / 8}
        for row in range(4)
    ]
    records += [{"home": None, "n": "0.5", "orders": [{"sum": 1}]}, {"home": "unknown", "extra": {}}]
    frame = read_table(json.dumps(records).encode())
    assert list(frame) == ["id", "home.city", "home.at.floor", "home", "tags", "n", "orders"]
    assert frame["id"][1] == str(2**60 + 1)
    assert frame["n"].tolist()[:5] == [0, 0.125, 0.25, 0.375, 0.5]
    assert frame.iloc[2, 1:3].tolist() == ["Oslo", 2]
    assert frame["tags"][0] == "a, b"


def test_scored_json_keeps_its_records_and_its_wrapper():
    document = {"page": 1, "data": [{"a": {"b": 1}, "prediction": "é"}, {"a": {"b": 2}}]}
    file = score(json.dumps(document).encode(), order=[1, 0], source_name="new.json")
    second = {"a": {"b": 2}, "prediction": "p1", "chance": 1.5}
    first = {"a": {"b": 1}, "prediction_1": "é", "prediction": "p0", "chance": 0.5}
    assert (file.name, json.loads(file.data)) == ("new_scored.json", {"page": 1, "data": [second, first]})
    assert score(b'{"a": 1}\n', source_name="new.ndjson").name == "new_scored.ndjson"


def test_one_record_is_scored_though_it_holds_a_list_of_others(tmp_path):
    (tmp_path / "new.json").write_text('{"x": 7, "orders": [{"sum": 1}, {"sum": 2}]}')
    echo("numeric").save(tmp_path / "m.json")
    support.call_command("predict", tmp_path / "m.json", tmp_path / "new.json", "--output", tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["prediction"] == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": 1}\n{"a": 2}\n{"a": ', "cut off on line 3"),
        ('[{"a": 1}, 5]', "Entry 2"),
        ("[]", "no records"),
        ('{"a": [1, 2], "b": [1]}', "different lengths"),
        ("[" * 100_000, "too deeply"),
        (json.dumps([{str(row): 1} for row in range(11_000)]), "10,000 columns"),
    ],
    ids=lambda value: value[:12],
)
def test_json_that_is_no_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_table(text.encode())


KEYS = st.sampled_from(["a", "b", "0", "1", "", "data", "columns", "\ud800"])
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | KEYS,
    lambda values: st.lists(values, max_size=3) | st.dictionaries(KEYS, values, max_size=3),
    max_leaves=10,
)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.lists(ANY_JSON, min_size=1, max_size=2))
def test_any_json_is_scored_or_refused(documents):
    data = "\n".join(map(json.dumps, documents)).encode()
    try:
        n_rows = len(read_table(data))
    except InputError:
        return
    assert score(data, name="out.jsonl").data.count(b'"chance"') >= n_rows


# xlsb


def record(kind, content=b""):
    def varying(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varying(number >> 7)

    return varying(kind) + varying(len(content)) + content


def wide(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16-le")


def xlsb(rows, percent_column=None):
    """No library that the project has writes this format. `rows` are by their number, and the third is hidden."""
    cells = b""
    for row, values in rows.items():
        cells += record(0, struct.pack("<IIHBBBI", row, 0, 300, 0, 0x10 * (row == 2), 0, 0))
        for column, value in enumerate(values):
            place = struct.pack("<II", column, column == percent_column)
            if isinstance(value, str):
                cells += record(6, place + wide(value))
            elif value is not None:
                cells += record(5, place + struct.pack("<d", value))
    size = record(148, struct.pack("<4I", 0, len(rows) - 1, 0, len(rows[0]) - 1))
    formats = b"".join(record(47, struct.pack("<HH12x", 0, format_id)) for format_id in (0, 9))
    sheet_entry = record(156, struct.pack("<II", 0, 1) + wide("rId1") + wide("Loans"))
    link = '<Relationship Id="rId1" Type="worksheet" Target="worksheets/sheet1.bin"/>'
    package = '<Relationship Id="rId1" Type="{}" Target="xl/workbook.bin"/>'.format(
        "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
    )
    parts = {
        "_rels/.rels": f"<Relationships>{package}</Relationships>",
        "xl/workbook.bin": record(131) + record(143) + sheet_entry + record(144) + record(157, bytes(26)) + record(132),
        "xl/_rels/workbook.bin.rels": f"<Relationships>{link}</Relationships>",
        "xl/styles.bin": record(617, struct.pack("<I", 2)) + formats + record(618),
        "xl/worksheets/sheet1.bin": record(129) + size + record(145) + cells + record(146) + record(130),
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_xlsb_is_read_and_scored():
    rows = dict(enumerate([list(FRAME), *(list(record.values()) for record in RECORDS)]))
    assert "hides 1 row" in assert_is_the_table(xlsb(rows))
    assert read_table(xlsb(rows, percent_column=1))["x"][0] == 12.5
    file = score(xlsb(rows), source_name="loans.xlsb")
    assert file.name == "loans_scored.xlsx"
    assert pd.read_excel(io.BytesIO(file.data), engine="openpyxl")[["x", "prediction"]].iloc[29].tolist() == [
        36.375,
        "p29",
    ]


def test_xlsb_that_is_too_large_or_damaged_is_refused():
    with pytest.raises(InputError, match="unpacks to more"):
        read_table(xlsb({0: ["a"], 1_000_000: [None] * 30 + [1.0]}))
    with pytest.raises(InputError, match="damaged"):
        read_table(xlsb({0: ["a"], 1: [1.0]}).replace(b"Loans"[:1] + b"\0o", b"X\0o"))


# Printed reports


def printed(start="", between=" ", end=""):
    rows = [list(FRAME), *FRAME.fillna("").itertuples(index=False)]
    return [f"{start}{plan:<10}{between}{x:>8}{between}{day:<10}{between}{y:<4}{end}" for plan, x, day, y in rows]


def paged(lines, top, bottom=""):
    header, *rows = lines
    pages = []
    for number, start in enumerate(range(0, len(rows), 12), 9):
        pages.append(top.format(number=number, header=header) + "\n".join(rows[start : start + 12]) + "\n" + bottom)
    return "".join(pages)


RULE = "-" * 37 + "\n"
RULER = "---------- -------- ---------- ----\n"
BOX = "+------------+----------+------------+------+\n"
PRINTOUTS = {
    "SAP": paged(printed("|", "|", "|"), f"02.01.2025  List  {{number}}\n{RULE}{RULE}{{header}}\n{RULE}", RULE + "\n"),
    "a title in a frame": paged(
        printed("|", "|", "|"), f"{RULE}|Open items   {{number}}|\n{RULE}{{header}}\n|{RULE[2:-1]}|\n", RULE
    ),
    "MySQL": paged(printed("| ", " | ", " |"), f"{BOX}{{header}}\n{BOX}") + f"{BOX}30 rows in set (0.00 sec)\n",
    "Markdown": "\n".join([printed("| ", " | ", " |")[0], "|:---|---:|---|---|", *printed("| ", " | ", " |")[1:]]),
    "SQL*Plus": paged(printed(), f"\fJan 02   Loans   page {{number}}\n\n{{header}}\n{RULER}", "\n")
    + "30 rows selected.\n",
    "SQL Server": "\n".join([printed()[0], RULER[:-1], *printed()[1:], "", "(30 rows affected)"]),
    "psql": "\n".join([printed(" ", " | ")[0], BOX[1:-2], *printed(" ", " | ")[1:], "(30 rows)"]),
    "pages with semicolons": paged(printed(between=";"), f"Loans, page {{number}}\n{RULE}{{header}}\n{RULE}", "\n"),
}


@pytest.mark.parametrize("text", PRINTOUTS.values(), ids=PRINTOUTS)
def test_a_printed_report_is_read_and_scored(text):
    data = text.replace("\n", "\r\n").encode()
    assert_is_the_table(data)
    scored = read_table(score(data, name="scored.csv").data)
    assert scored["prediction"].tolist() == [f"p{row}" for row in range(30)]


def test_duckdbs_own_box():
    relation = duckdb.from_df(FRAME[:18])
    assert read_table(str(relation).encode())["x"].tolist() == FRAME["x"][:18].tolist()


def test_a_report_keeps_its_line_numbers_and_the_bars_in_its_cells():
    text = PRINTOUTS["SAP"].replace("pro plus", "pro|plus").replace("  36.375", "    soon")
    frame = read_table(text.encode())
    line = text[: text.index("soon")].count("\n") + 1
    assert f'"soon" on line {line}' in " ".join(frame.attrs["notices"])
    assert frame["plan"][1] == "pro|plus"


def test_dashes_in_a_plain_table_make_no_report():
    data = b"name|note\nAnn|---\nBob|x\n---|---\nCy|y\nBob|x\n---|---\nDi|z\n"
    assert read_table(data)["name"].dropna().tolist() == ["Ann", "Bob", "Cy", "Bob", "Di"]


# Titles, merged cells and per cents


@pytest.mark.parametrize(
    "title", ["Sales report,Acme Ltd,North,Confidential", "Region:,basic,Clerk:,Smith", "Loans,Loans,Loans,Loans"]
)
def test_a_title_as_wide_as_the_table(title):
    assert "Skipped 1 line" in assert_is_the_table(f"{title}\n{FRAME.to_csv(index=False)}".encode())


def test_names_above_their_descriptions_stay_and_the_notice_has_the_way_out():
    data = "Q1,Q2,Q3,Q4\n" + FRAME.set_axis(["Product", "Amount", "Date", "Status"], axis=1).to_csv(index=False)
    frame = read_table(data.encode())
    assert list(frame) == ["Q1", "Q2", "Q3", "Q4"]
    assert "lines to skip to 1" in frame.attrs["notices"][0]
    assert list(read_table(data.encode(), skip_lines=1)) == ["Product", "Amount", "Date", "Status"]


def workbook(rows, merges=(), percents=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merges:
        book.active.merge_cells(cells)
    for cell in percents:
        book.active[cell].number_format = "0%"
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_cells_merged_sideways_hold_for_their_columns_but_captions_do_not():
    rows = [["shop", "early", "late", "sold"], *([f"s{row % 3}", "open", "shut", 3 + row] for row in range(8))]
    rows += [["Total", None, None, sum(range(3, 11))], ["Source: our own books, unaudited."]]
    data = workbook(rows, merges=["B2:C2", "B4:C5", "A10:C10", "A11:D11"])
    assert read_table(data)["late"].tolist() == ["open", "shut", "open", "open", *["shut"] * 4]
    assert pd.read_excel(io.BytesIO(score(data, order=range(8)).data), engine="openpyxl")["late"][0] == "open"

    html = "<table><tr><th>a<th>b<th>c" + "<tr><td>1<td>2<td>x" * 3 + "<tr><td colspan=2>5<td>y</table>"
    assert read_table(html.encode())["b"].tolist() == [2, 2, 2, 5]


def test_a_column_that_only_widens_its_neighbour_stays_empty():
    rows = [["name", None, "size"], *([f"n{row}", None, row * row] for row in range(5))]
    frame = read_table(workbook(rows, merges=[f"A{row}:B{row}" for row in range(1, 7)]))
    assert frame.iloc[:, 1].isna().all()


@pytest.mark.parametrize(("size", "pasted_scale"), [(1.5, 1), (1.5, 100), (0.008, 1), (0.008, 100), (40, 1)])
def test_per_cents_that_lost_their_format_share_one_scale(size, pasted_scale):
    shares = size * np.random.default_rng(0).uniform(0.05, 1, 40)
    stored = [*shares[:30], *(pasted_scale * shares[30:])]
    data = workbook([["growth", "y"], *([share, "a"] for share in stored)], percents=[f"A{n}" for n in range(2, 32)])
    assert read_table(data)["growth"].to_numpy() == pytest.approx(100 * shares)
