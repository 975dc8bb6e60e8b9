"""A cell means what its author meant: spellings of numbers and dates, and other programs' layouts."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from ndt_core import InputError, read_table

THIS_YEAR = date.today().year


def read(cells, name="x", separator="\t", more=None, **options):
    frame = pd.DataFrame({name: cells, "y": np.resize(["a", "b"], len(cells)), **(more or {})})
    return read_table(frame.to_csv(index=False, sep=separator).encode(), **options)


def notices(frame):
    return " ".join(frame.attrs["notices"])


@pytest.mark.parametrize(
    ("usual", "spelt", "value"),
    [
        *(("{},50", each, 55) for each in ("55,-", "55,--", "55,–", "55,- €", "€ 55,-", "55:-")),
        ("{},50", "1.200,-", 1200),
        ("{},50", "-55,-", -55),
        ("{},50", "55,20-", -55.2),
        ("{}.50", "55-", -55),
        ("CHF {}.50", "CHF 55.–", 55),
        *(("${}.50", each, 0) for each in (" $ -   ", "$-", "$ –")),
        ("{},50 €", "- €", 0),
        *(("{}.50 CR", each, -27.46) for each in ("27.46 DR", "27.46DR", "27.46 Dr.", "DR 27.46", "$27.46 dr")),
        ("{}.50", "1,027.46 DR", -1027.46),
        ("{}.50", "27.46 CR", -27.46),
        ("{},50 H", "27,46 S", -27.46),
    ],
)
def test_money(usual, spelt, value):
    frame = read([*map(usual.format, range(30)), *[spelt] * 3])
    assert frame["x"].tolist() == [*np.arange(30) + 0.5, *[value] * 3]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("mark", [".", ","])
def test_hundreds_beside_them_show_thousands(separator, mark):
    values = np.random.default_rng(0).integers(600, 5000, 80)
    frame = read([f"{each:,}".replace(",", mark) for each in values], separator=separator)
    assert frame["x"].tolist() == values.tolist()


def test_a_gap_code_or_a_zero_beside_three_decimals_shows_nothing():
    values = [*np.random.default_rng(0).uniform(1, 9, 60).round(3), 999, 0]
    assert read([f"{each:.3f}".removesuffix(".000") for each in values], separator=",")["x"].tolist() == values


@pytest.mark.parametrize(
    ("separator", "more", "value"),
    [
        (";", {"month": ["09.2024", "10.2024"]}, 3.219),
        ("\t", {"day": ["13.05.2024", "01.06.2024"]}, 3.219),
        (",", {}, 3219),
    ],
)
def test_a_number_that_reads_two_ways_follows_the_files_habits_and_says_both_readings(separator, more, value):
    frame = read(["3,219", "4,500"], separator=separator, more=more)
    assert frame["x"][0] == value
    assert 'In column "x", "3,219" could be "3219", or a fraction between "3" and "4"' in notices(frame)
    assert all(frame.attrs["kinds"][name] == "date" for name in more)


@pytest.mark.parametrize(
    "form", ["%b-%y", "%b %y", "%b'%y", "%b%Y", "%Y %b", "%m.%Y", "%m-%Y", "%Ym%m", "%d%b%Y:00:00:00", "%d%b%y:00:00"]
)
def test_months(form):
    months = pd.date_range("2016-01-01", periods=40, freq="MS")
    assert read(months.strftime(form).str.upper(), separator=",")["x"].tolist() == months.tolist()


def test_quarters_are_dates_and_months_can_head_columns():
    assert read(["2023-Q4", "Q1 2024", "2024q2"])["x"].dt.month.tolist() == [10, 1, 4]
    assert list(read_table(b"shop,Jan-23,Feb-23\n" + b"a,1,2\nb,3,4\n" * 9)) == ["shop", "Jan-23", "Feb-23"]


@pytest.mark.parametrize(
    ("name", "first", "last"),
    [("x", -86, -25), ("x", -98, -1), ("x", -8, 25), ("date_of_birth", -97, -70), ("due", 10, 30), ("x", -20, -1)],
)
def test_years_of_two_digits_lie_in_the_past_unless_the_column_shows_otherwise(name, first, last):
    years = list(range(THIS_YEAR + first, THIS_YEAR + last + 1))
    cells = [f"24/06/{year % 100:02}" for year in years]
    frame = read(cells, name)
    assert frame[name].dt.year.tolist() == years
    assert ("set the century" in notices(frame)) == (first < -30 or last > 0)
    assert read(cells, name, century=1800)[name].dt.year.tolist() == [1800 + year % 100 for year in years]


def test_a_century_must_be_a_year():
    with pytest.raises(InputError, match="four digits"):
        read(["1"], century=19)


@pytest.mark.parametrize(
    ("name", "others"), [("x", ["V45.81"]), ("x", ["E849.7", "V58"]), ("icd9", []), ("diagnosis", ["008.45"])]
)
def test_codes_with_points_stay_apart(name, others):
    cells = [f"{stem}.{end}" for stem in (250, 401, 414, 428) for end in ("0", "00", "1", "10", "9")] * 5 + others
    assert read(cells, name, ",")[name].tolist() == cells


def test_one_odd_cell_does_not_make_codes_of_amounts():
    assert read([*(f"{each}.5" for each in range(40)), "A12"]).attrs["kinds"]["x"] == "numeric"


@pytest.mark.parametrize("form", ["{} - {}", "{} = {}", "{} ({})", "{} {}", "{1} ({0})", "{1} {0}"])
def test_a_scale_with_words_at_its_ends_is_numbers(form):
    cells = [form.format(0, "Not at all likely"), *"123456789", form.format(10, "Extremely likely")]
    assert read(cells * 3)["x"].tolist() == [*range(11)] * 3


def ticks(separator, rows=120):
    chosen = np.random.default_rng(0).random((rows, 5)) < 0.5
    items = np.array(["Chat", "Email", "Phone call", "Post", "Web chat"])
    return [separator.join(items[row]) for row in chosen], chosen


@pytest.mark.parametrize("separator", [", ", ",", ";", " | "])
def test_each_item_of_a_list_gets_a_column(separator):
    cells, chosen = ticks(separator)
    frame = read(cells)
    assert (frame["x includes Chat"] == "yes").tolist() == chosen[:, 0].tolist()
    assert frame["x includes Chat"].isna().tolist() == (~chosen.any(axis=1)).tolist()
    assert list(read(cells, kinds={"x": "categorical"})) == ["x", "y"]


def test_towns_with_their_states_are_no_lists():
    cells = [f"{town}, {state}" for town in ("Salem", "Dover", "Troy", "Paris", "Rome") for state in ("OR", "NY", "TX")]
    assert list(read([*cells, "Salem"] * 5)) == ["x", "y"]


BODY = "".join(f"{n}.5,{n % 7},{'ab'[n % 2]}\n" for n in range(20))
PAGE = "".join(f"<tr><td>{n}.5<td> {n % 7} </td><td><b>{'ab'[n % 2]}</b></td></tr>" for n in range(20))
SHEET = PAGE.replace("<tr>", "<Row>").replace("</tr>", "</Row>").replace("<td>", "<Cell>").replace("</td>", "</Cell>")


@pytest.mark.parametrize(
    "text",
    [
        f"Export,31.12.2024,Page 1\nA,B,y\n{BODY}",
        f"Sales,Printed 3 March 2024 14:05,Acme\nA,B,y\n{BODY}",
        f"A,B,y\nc,c,d\n,,class\n{BODY}".replace(",", "\t"),
        f"A,B,y\ncontinuous,continuous,discrete\nmeta,,class\n{BODY}".replace(",", "\t"),
        "% A note\n@RELATION r\n@ATTRIBUTE A REAL\n@attribute 'B' numeric\n"
        f"@attribute y {{a, b}}\n\n@DATA\n% a, b, c\n{BODY}",
        f"<html><body><table><tr><td>Logo</table><table><tr><th>A<th>B<th>y</tr>{PAGE}</table></body></html>",
        '<?xml version="1.0"?><Workbook><Table>'
        f"<Row><Cell>A</Cell><Cell>B</Cell><Cell>y</Cell></Row>{SHEET}</Table></Workbook>",
    ],
    ids=range(7),
)
def test_other_programs_files_give_the_plain_table(text):
    pd.testing.assert_frame_equal(read_table(text.encode()), read_table(f"A,B,y\n{BODY}".encode()))


def test_a_page_cannot_ask_for_a_huge_table():
    with pytest.raises(InputError, match="limit"):
        read_table(b"<table><tr><td colspan=99999999>a<td>b</table>")


def test_quotes_after_backslashes():
    text = "item,n\n" + '"Screen 24\\", black",1\n"Disk 3.5\\"",2\n"Mouse",3\n' * 4
    assert read_table(text.encode())["item"].tolist() == ['Screen 24", black', 'Disk 3.5"', "Mouse"] * 4


def test_serial_numbers_are_dates_by_their_name_or_else_get_a_notice():
    days = list(range(45322, 45622, 10))
    assert read(days, "joined")["joined"][0] == pd.Timestamp("2024-01-31")
    assert (read(days)["x"][0], "could be a spreadsheet's dates" in notices(read(days))) == (45322, True)
