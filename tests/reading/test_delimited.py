import gzip
import io
import zipfile

import pandas as pd
import pytest

from ndt_core.errors import InputError
from ndt_core.notices import texts_of
from ndt_core.reading.reader import load_table
from ndt_core.tables.read_options import ReadOptions

HEADER = ["größe", "count", "town", "sold"]
ROWS = [
    [f"{1.25 + index % 7}", str(index * 7 % 11), ["Köln", "Bern", "Graz"][index % 3], ["yes", "no"][index % 2]]
    for index in range(24)
]


def written(separator=",", header=HEADER, rows=ROWS):
    return "".join(separator.join(row) + "\n" for row in ([header] if header else []) + rows)


def read(text, **options):
    return load_table(text.encode() if isinstance(text, str) else text, ReadOptions(**options))


def assert_is_the_table(table):
    pd.testing.assert_frame_equal(table.frame, read(written()).frame)


def said(table, *parts):
    return any(all(part in notice for part in parts) for notice in texts_of(table.notices))


def with_line(line, at):
    lines = written().splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]]) + "\n"


def test_a_clean_file_reads_without_notices():
    table = read(written())
    assert table.frame.iloc[1].tolist() == [2.25, 7.0, "Bern", "no"]
    assert [column.kind for column in table.columns] == ["numeric", "numeric", "categorical", "categorical"]
    assert table.notices == ()
    assert table.detected == ReadOptions(",", "utf-8", header=True, skip_lines=0, decimal=".")


@pytest.mark.parametrize("separator", [";", "\t", "|", " ", "    ", ", ", " ; ", "\t\t"])
def test_separators(separator):
    assert_is_the_table(read(written(separator)))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_encodings_and_line_ends(encoding, line_end):
    table = read(written().replace("\n", line_end).encode(encoding))
    assert_is_the_table(table)
    assert table.detected.encoding == encoding


@pytest.mark.parametrize(
    ("encoding", "named", "header", "towns"),
    [
        ("cp1252", "Windows-1252", "Nr,Größe,Preis €,Stadt", ["Köln", "São Paulo", "Malmö"]),
        ("cp1251", "Windows-1251", "номер,возраст,цена,город", ["Москва", "Казань", "Новосибирск"]),
        ("cp932", "Shift JIS", "顧客番号,年齢,月額,地域", ["東京", "大阪", "さいたま"]),
        ("cp1252", "Windows-1252", "Nr,Durée,Âge,Ville", ["Nîmes", "Orléans", "Besançon"]),
        ("cp1252", "Windows-1252", "Nr,age,Price (£),answer", ["Don’t know", "Yes", "No"]),
        ("cp1252", "Windows-1252", "cliente,edad,cuota,baja", ["Sí", "No", "Tal vez"]),
        ("cp1250", "Windows-1250", "nr,wiek,dochód,oddział", ["Łódź", "Gdańsk", "Częstochowa"]),
        ("cp1250", "Windows-1250", "č,věk,příjem,město", ["Plzeň", "Děčín", "Třebíč"]),
        ("cp1254", "Windows-1254", "no,yaş,ücret,şehir", ["İzmir", "Muğla", "Diyarbakır"]),
        ("cp1257", "Windows-1257", "nr,amžius,pajamos,miestas", ["Klaipėda", "Šiauliai", "Panevėžys"]),
        ("cp874", "Windows-874", "nr,อายุ,รายได้,จังหวัด", ["กรุงเทพ", "เชียงใหม่", "ภูเก็ต"]),
        ("utf-8", None, "éé€,age,price,town", ["Köln", "Казань", "東京"]),
        ("utf-16", None, "номер,年齢,Preis €,地域", ["Köln", "Казань", "東京"]),
    ],
)
@pytest.mark.parametrize("rows", [6, 600])
def test_each_script_is_read_right_and_a_guess_is_named(encoding, named, header, towns, rows):
    lines = [header, *(f"{row * 7},{20 + row % 50},{row / 8},{towns[row % 3]}" for row in range(rows))]
    table = read(data := "\r\n".join(lines).encode(encoding))
    assert (",".join(table.frame.columns), table.frame.iloc[:3, 3].tolist()) == (header, towns)
    assert said(table, f"is read as {named}, which gives") == said(table, "encoding") == bool(named)
    assert not said(read(data, encoding=encoding), "encoding")


def test_the_setting_overrides_a_wrong_guess():
    data = "Stadt,Preis\nKöln,1\nZürich,2\n".encode("mac-roman")
    misread = read(data).frame["Stadt"][0]
    assert said(read(data), f'which gives "{misread}"', "If letters look wrong, set the encoding")
    assert read(data, encoding="mac-roman").frame["Stadt"].tolist() == ["Köln", "Zürich"]


def test_control_characters_in_free_text_make_no_binary_file():
    table = read("n,note\n" + "".join(f"{n},lost \x1a\x1a\x1a laptop\n" for n in range(50)))
    assert table.frame["n"].tolist() == list(range(50))


def test_an_accent_far_down_a_file_counts():
    table = read(b"n,town\n" + b"1,Bern\n2,Graz\n" * 40_000 + "3,Köln\n4,Zürich\n".encode("cp1252"))
    assert table.frame["town"].iloc[-2:].tolist() == ["Köln", "Zürich"]


def test_cyrillic_in_a_windows_code_page():
    text = "город;покупка;цена\n" + "Москва;да;1\nНовосибирск;нет;2\nЕкатеринбург;возможно;3\n" * 5
    assert read(text.encode("cp1251")).frame.columns.tolist() == ["город", "покупка", "цена"]


@pytest.mark.parametrize(
    "above",
    [
        "Sales report\n\n",
        "Sales report,,,\n,,,\n",
        "Sales, by town, for the year, final\n\n",
        "Exported,2024-01-31\nRows,24\n",
        "Exported,2024-01-31,,\nRows,24,,\n,,,\n",
        "# one, two, three, four\n# more\n",
        "Measures,,Labels,\n",
        "% note\n" * 80,
        'The "best; town\n',
    ],
)
def test_lines_above_the_header_are_skipped_and_counted(above):
    table = read(above + written())
    assert_is_the_table(table)
    assert table.detected.skip_lines == above.count("\n")
    assert said(table, "Skipped")


@pytest.mark.parametrize("separator", [",", " "])
def test_a_header_written_as_a_comment(separator):
    assert_is_the_table(read("# made by a script\n# " + written(separator)))


def test_excel_names_its_separator():
    assert_is_the_table(read("sep=;\n" + written(";")))


@pytest.mark.parametrize(
    ("line", "at", "notice"),
    [
        ("", 5, "1 blank row, on line 6"),
        (",,,", 5, "1 blank row, on line 6"),
        ("   ", 5, "1 row with nothing in, on line 6"),
        ("# checked", 5, "1 row of comment, on line 6"),
        (",".join(HEADER), 5, "1 repeated header row, on line 6"),
        ("1.5,2,Halle, Saale,yes", 5, "1 row with too many cells, on line 6"),
        ("m,pieces,,", 1, "line 2"),
        ("-,-,,", 1, "line 2"),
        ("m,-,,", 1, "line 2"),
        ("3.25,4,Be", 25, "on line 26"),
        ('3.25,4,"Be', 25, "on line 26"),
        ("Total,,,", 25, "1 closing row, on line 26"),
        ("Source: our own books,,,", 25, "1 closing row, on line 26"),
        ("(24 rows)", 25, "on line 26"),
    ],
)
def test_rows_that_are_not_data_are_left_out_and_counted(line, at, notice):
    table = read(with_line(line, at))
    assert_is_the_table(table)
    assert said(table, "Left out", notice)


def test_a_short_row_inside_the_table_keeps_its_cells():
    table = read(with_line("9.5,3", 5))
    assert table.frame.iloc[4].isna().tolist() == [False, False, True, True]
    assert said(table, "too few cells in 1 row, on line 6")


@pytest.mark.parametrize("line", ['9.5,3,"Bern,yes', '9.5,3,Bern,"yes'])
@pytest.mark.parametrize("at", [5, 25])
def test_an_unclosed_quote_does_not_swallow_other_rows(line, at):
    table = read(with_line(line, at))
    assert len(table.frame) == 25
    assert table.frame.iloc[at - 1].tolist() == [9.5, 3, "Bern", "yes"]
    assert said(table, "stray quote", f"line {at + 1}")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ('"Halle, Saale"', "Halle, Saale"),
        (' "Halle, Saale"', "Halle, Saale"),
        ('"two\nlines"', "two\nlines"),
        ('"the ""Rock"""', 'the "Rock"'),
        (r'"the \"Rock\""', 'the "Rock"'),
        ('5" wide', '5" wide'),
    ],
)
def test_quoted_cells(cell, value):
    assert read(with_line(f"9.5,3,{cell},yes", 5)).frame.iloc[4].tolist() == [9.5, 3, value, "yes"]


def test_whole_rows_in_quotes():
    assert_is_the_table(read("".join(f'"{line}"\n' for line in written().splitlines())))


def test_a_header_that_is_mostly_blank():
    table = read(written(header=["", "", "town", "sold"]))
    assert table.frame.columns.tolist() == ["column_1", "column_2", "town", "sold"]


def test_single_quotes_around_text():
    assert_is_the_table(read(written(rows=[[a, b, f"'{c}'", f"'{d}'"] for a, b, c, d in ROWS])))


@pytest.mark.parametrize(("header_end", "row_end"), [([""], [""]), ([], [""]), ([""], []), (["", ""], ["", ""])])
def test_trailing_separators(header_end, row_end):
    assert_is_the_table(read(written(header=HEADER + header_end, rows=[row + row_end for row in ROWS])))


def test_aligned_columns_whose_cells_hold_spaces():
    lines = [f"{town:<14}{size:>9}" for town, size in [("home town", "area"), *[("New York", 1.5)] * 5]]
    assert read("\n".join(lines)).frame.iloc[0].to_dict() == {"home town": "New York", "area": 1.5}


def test_a_tab_that_is_doubled_now_and_then():
    assert_is_the_table(read(written("\t").replace("\t7\t", "\t\t7\t")))


def test_spaces_then_a_quoted_name():
    text = "".join(f'{18 + index}.0   8   307.{index}\t"maker model {index % 2}"\n' for index in range(6))
    assert read(text).frame.iloc[1].tolist() == [19, 8, 307.1, "maker model 1"]


@pytest.mark.parametrize("columns", [[0, 1, 2, 3], [0, 1], [2, 3], [3, 0]])
@pytest.mark.parametrize("separator", [",", " ", ";"])
def test_no_header(columns, separator):
    table = read(written(separator, None, [[row[index] for index in columns] for row in ROWS]))
    assert table.frame.columns.tolist() == [f"column_{index + 1}" for index in range(len(columns))]
    assert len(table.frame) == len(ROWS)
    assert said(table, "looks like data")


def test_no_header_and_gaps_in_the_first_row():
    assert len(read("?,?,Bern,yes\n" + written(header=None)).frame) == 25


def test_no_header_and_decimal_commas():
    rows = [[row[0].replace(".", ",")] * 3 for row in ROWS]
    assert read(written(";", None, rows)).frame.iloc[0].tolist() == [1.25] * 3


def test_a_header_above_text_only():
    assert read(written(header=HEADER[2:], rows=[row[2:] for row in ROWS])).frame.shape == (24, 2)


@pytest.mark.parametrize(
    "header",
    [
        ["400.5", "402.5", "404.5", "406.5", "408.5", "410.5"],
        ["4000", "3996", "3992", "3988", "3984", "3980"],
        ["0", "1", "2", "3", "4", "5"],
        ["kind", "2019", "2020", "2021", "2022", "2023"],
        ["gene", "1007", "53", "117", "94", "1255"],
    ],
)
def test_a_header_of_numbers(header):
    rows = [[str((row * 7 + column * column * 5) % 11) for column in range(6)] for row in range(20)]
    assert read(written(header=header, rows=rows)).frame.columns.tolist() == header


def test_rising_spectra_without_a_header_are_data():
    rows = [[f"{0.1 * column + 0.01 * (row * 7 % 5):.2f}" for column in range(10)] for row in range(20)]
    assert len(read(written(header=None, rows=rows)).frame) == 20


def test_names_are_kept_as_typed_and_made_unique():
    odd = ["a.b", "a[0]", "a:b", "![x](y)", "<b>", "größe", "#"]
    table = read(written(header=[*odd, "", "a.b", "a.b_2"], rows=[[row[1]] * 10 for row in ROWS]))
    assert table.frame.columns.tolist() == [*odd, "column_8", "a.b_3", "a.b_2"]
    assert said(table, "blank name", "column_8")
    assert said(table, "repeated name", "a.b_3")


@pytest.mark.parametrize("corner", [[], [""]])
def test_row_names_have_no_name(corner):
    table = read(written(header=corner + HEADER, rows=[[str(index), *row] for index, row in enumerate(ROWS)]))
    assert table.frame.columns.tolist() == ["column_1", *HEADER]
    assert table.columns[0].kind == "identifier"


@pytest.mark.parametrize(
    ("text", "first"), [("size\n1,5\n2,5\n3,25\n", 1.5), ("town\nNew York\nLos Angeles\nNew York\n", "New York")]
)
def test_a_single_column(text, first):
    table = read(text)
    assert table.frame.shape == (3, 1)
    assert table.frame.iloc[0, 0] == first


def test_every_choice_can_be_overridden():
    text = "a:b\nskip:me\n1,234:01/02/2024\n2,345:03/04/2024\n".encode("mac-roman")
    options = {"separator": ":", "encoding": "mac-roman", "header": False, "skip_lines": 2, "decimal": ","}
    table = read(text, **options, day_first=True)
    assert table.frame.iloc[0].tolist() == [1.234, pd.Timestamp("2024-02-01")]
    assert table.detected == ReadOptions(**options, day_first=True)
    assert table.notices == ()


def test_what_was_detected_reads_the_same_table():
    data = ("Title\n\n" + written(";").replace(".", ",")).encode("cp1252")
    assert_is_the_table(load_table(data, load_table(data).detected))


def test_sources(tmp_path):
    data = written().encode()
    (tmp_path / "table.xlsx").write_bytes(data)  # the name does not count
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("folder/table.csv", data)
    for source in (tmp_path / "table.xlsx", str(tmp_path / "table.xlsx"), gzip.compress(data), archive, archive):
        assert_is_the_table(load_table(source))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"", {}, "empty"),
        (b" \n\n", {}, "empty"),
        (b"a,b\n", {}, "no rows"),
        (bytes(range(256)) * 4, {}, "binary"),
        (b"%PDF-1.7 ...", {}, "PDF"),
        (b"<!DOCTYPE html><p>Not found", {}, "web page"),
        (b'[{"a": 1}', {}, "JSON"),
        (gzip.compress(b"a,b\n1,2\n")[:-6], {}, "gzip file is damaged"),
        (b"PK\x03\x04 and no more", {}, "damaged"),
        (b"PAR1\0\0PAR1", {}, "Parquet file is damaged"),
        (b"a,b\n" + b"1,2\n" * 9 + b"1,2,3\n" * 4, {}, "line 11 has 3"),
        (b"a,b\n1,\xe9\n", {"encoding": "utf-8"}, "Line 2 is not valid utf-8"),
        (b"a,b\n1,2\n", {"encoding": "klingon"}, "not a known encoding"),
        (b"a,b\n1,2\n", {"separator": "ab"}, "cannot be the separator"),
        (b"a,b\n1,2\n", {"skip_lines": 9}, "Skip fewer"),
        (b"a,b\n1,2\n", {"skip_lines": -1}, "0 or more"),
        (b"age,b\n1,2\n", {"kinds": {"aeg": "text"}}, 'Did you mean "age"'),
        (b"a,b\n1,2\n", {"kinds": {"a": "float"}}, '"numeric"'),
    ],
)
def test_refusals_name_the_cause(data, options, message):
    with pytest.raises(InputError, match=message):
        read(data, **options)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        load_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        load_table(tmp_path)


def test_the_notice_of_a_header_of_four_rows_is_in_the_plural():
    body = "".join(f"{row},{row * 3 % 7},{row % 5}\n" for row in range(30))
    (notice,) = load_table(f"a,b,c\nkg,cm,mm\nlow,high,mid\nfoo,bar,baz\n{body}".encode()).notices
    assert notice.text.endswith("So do the next 2 lines.")
