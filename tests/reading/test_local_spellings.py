"""Dates and amounts as other countries and programs write them. Babel and pandas write the cells."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date, format_datetime
from babel.numbers import format_currency

from ndt_core import InputError, analyze, load_model, read_table
from ndt_core.reading.reader import load_table
from ndt_core.tables.read_options import ReadOptions
from tests import support
from tests.exports.test_sql import GAP, connection, echo, junk, read  # noqa: F401
from tests.reading.test_new_rows import file_of

MOMENTS = [datetime(2023, 1, 1) + timedelta(days=17 * step, minutes=187 * step) for step in range(40)]
DAYS = [datetime(moment.year, moment.month, moment.day) for moment in MOMENTS]
AMOUNTS = np.round(np.geomspace(12, 9e6, 40), 2).tolist()


def table_of(cells, name="x", separator=",", **options):
    labels = ["a", "b"] * len(cells)
    return load_table(file_of({name: cells, "y": labels[: len(cells)]}, separator), ReadOptions(**options))


def values_of(cells, name="x", **options):
    return table_of(cells, name, **options).frame[name].tolist()


def predicted(model, cells):
    return model.predict(pd.DataFrame({"x": cells}), strict=False).tolist()


LANGUAGES = "nl nb es pt it sv da fi pl cs hu ro hr tr id ru uk bg el ca lt lv sr de_AT ja zh ko hi ar cy ka"


@pytest.mark.parametrize("language", LANGUAGES.split())
def test_dates_in_every_length(language):
    for length in ("medium", "long", "full"):
        assert values_of([format_date(day, length, language) for day in DAYS]) == DAYS, length


@pytest.mark.parametrize("language", ["nl", "es", "pt", "da", "fi", "pl", "hu", "ru", "ko", "zh", "el", "sv"])
def test_times_in_other_languages(language):
    assert values_of([format_datetime(moment, "medium", locale=language) for moment in MOMENTS]) == MOMENTS


@pytest.mark.parametrize(
    "spelling",
    [
        *(f"%Y/%m/%d %-I:%M:%S %p {zone}" for zone in ("GMT+5:30", "GMT-3", "EST", "UTC+02:00", "AEDT")),
        "%d.%m.%Y %H:%M MESZ",
        "%d.%m.%Y. %H:%M",
        "%Y. %m. %d. %H:%M:%S",
        "%Y-%m-%d %H:%M:%S Europe/Berlin",
        "%Y-%m-%dT%H:%M:%S+01:00[Europe/Paris]",
        "%Y-%m-%d %H:%M:%S -0500 EST",
        "%a %b %d %Y %H:%M:%S GMT+0530 (India Standard Time)",
        "%a %b %d %H:%M:%S EST %Y",
        "%a %b %e %H:%M:%S %Y",
        "%m/%d/%Y %I:%M %p Pacific Standard Time",
    ],
)
def test_a_time_keeps_its_clock_in_any_zone(spelling):
    assert values_of([moment.strftime(spelling) for moment in MOMENTS]) == MOMENTS


def test_months_without_days_and_names_without_accents():
    months = [datetime(2024, month, 1) for month in range(1, 13)]
    assert values_of([format_date(month, "MMM-yy", "it") for month in months]) == months
    assert values_of(["3 FEVRIER 2024", "1er aout 2024"]) == [datetime(2024, 2, 3), datetime(2024, 8, 1)]


@pytest.mark.parametrize(
    "cells",
    [
        [f"Set {number}" for number in range(10, 40)],
        [f"{word} {number}" for word in ("Gen", "Lot", "Out", "Pixel") for number in range(10, 20)],
        [f"{number} Main {1990 + number}" for number in range(1, 28)],
        [f"1.{number % 9 + 1}.{number}." for number in range(10, 40)],
        [f"10.10.{number}.{number}" for number in range(10, 40)],
        [f"2024-01-{number} {shift}" for number in range(10, 20) for shift in "ELN"],
        [f"RM {number}" for number in range(100, 140)],
        [f"COP {number}" for number in range(1, 30)],
        [f"SAR{number}" for number in range(990, 1030)],
        [f"Rs{number}" for number in range(990, 99_000, 3000)],
        [f"ABC {amount:,.2f}" for amount in AMOUNTS],
    ],
    ids=lambda cells: cells[0],
)
def test_labels_that_look_alike_stay(cells):
    assert values_of(cells) == cells


def test_a_model_remembers_the_language_where_one_row_cannot_tell(tmp_path):
    for language, month in (("pl", 11), ("hr", 10)):
        (column, _) = table_of([format_date(day, "d MMM y", language) for day in DAYS]).columns
        echo("date", "month", **vars(column.format)).save(tmp_path / "m.json")
        assert predicted(load_model(tmp_path / "m.json"), ["5 lis 2024"]) == [month]
    assert predicted(echo("date", "month", keeps_clock=True), ["5 lis 2024"]) == [GAP]


def test_to_a_model_of_an_earlier_release_the_new_spellings_are_still_gaps(connection):  # noqa: F811
    cells = ["23. des 2024", "24.01.2024.", "2024/07/19 4:10 PM EST", "1721362223", "24.02.2024"]
    old = echo("date", "month", day_first=True)
    new = echo("date", "month", day_first=True, keeps_clock=True)
    assert predicted(old, cells) == [GAP, GAP, GAP, GAP, 2]
    assert read(connection, old, cells) == [None, None, None, None, 2]
    assert [predicted(new, [cell])[0] for cell in cells] == [12, 1, 7, 7, 2]
    assert read(connection, new, cells) == [None, 1, None, None, 2]


@pytest.mark.parametrize(
    ("spelling", "step", "n_dates", "separator"),
    [("%d/%m/%Y", "MS", 36, ","), ("%d/%m/%y", "MS", 12, ","), ("%d-%m-%Y", "QS", 4, ","), ("%m.%d.%Y", "MS", 20, ";")],
)
def test_the_first_of_each_month(spelling, step, n_dates, separator):
    months = pd.date_range("2021-01-01", periods=n_dates, freq=step)
    assert values_of(months.strftime(spelling).tolist(), separator=separator) == months.tolist()


def test_the_first_days_of_one_month_stay_so_and_the_analyst_has_the_last_word():
    days = pd.date_range("2024-01-01", periods=9)
    assert values_of(days.strftime("%m/%d/%Y").tolist()) == days.tolist()
    hours = pd.date_range("2024-01-01", "2024-01-12 23:00", freq="5h")
    assert values_of(hours.strftime("%m/%d/%Y %H:%M").tolist()) == hours.tolist()
    assert values_of(["01/10/2022", "01/02/2023"], day_first=False) == [datetime(2022, 1, 10), datetime(2023, 1, 2)]


def test_each_column_has_its_own_century(tmp_path):
    births = [f"14.03.{50 + step}" for step in range(20)]
    ahead = [date(date.today().year + 10 + step, 3, 14).strftime("%d.%m.%y") for step in range(20)]
    file = tmp_path / "contracts.csv"
    file.write_bytes(file_of({"Born": births, "Valid to": ahead, "Other": ahead}))

    def centuries(**options):
        return (read_table(file, **options).iloc[0].dt.year // 100).tolist()

    assert centuries() == [19, 20, 19]
    assert centuries(century_in={"Other": 2000}) == centuries(century=2000) == [19, 20, 20]
    assert centuries(century=2000, century_in={"Born": 2000, "Other": 1800}) == [20, 20, 18]
    assert '"Other" has years' not in support.call_command("inspect", file, "--century-in", "Other=2000").stdout
    assert "COLUMN=YEAR" in support.call_command("inspect", file, "--century-in", "Other=soon").stderr
    with pytest.raises(InputError, match="no column"):
        centuries(century_in={"Others": 2000})


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_unix_times_by_every_route(unit, connection):  # noqa: F811
    cells = [str(count) for count in pd.to_datetime(MOMENTS).as_unit(unit).asi8]
    table = table_of([*cells, "0", ""], kinds={"x": "date"}, missing=("0",))
    assert table.frame["x"].tolist() == [*MOMENTS, pd.NaT, pd.NaT]

    model = echo("date", "hour", **vars(table.columns[0].format))
    cells += ["0", "", "2024-01-31 07:00"]
    hours = [*(moment.hour for moment in MOMENTS), GAP, GAP, 7]
    assert predicted(model, cells) == read(connection, model, cells) == hours
    assert read(connection, model, ["9" * 30, "-5", "1e9"]) == [None] * 3


def test_large_numbers_are_unix_times_only_on_two_signs():
    cells = [str(count) for count in pd.to_datetime(MOMENTS).as_unit("s").asi8]
    assert values_of(cells, "timestamp") == MOMENTS
    assert values_of(cells, "revenue") == list(map(float, cells))
    stamps = [moment.strftime("%Y%m%d%H") for moment in MOMENTS]
    assert values_of(stamps, "timestamp") == list(map(float, stamps))


@pytest.mark.parametrize(
    ("currency", "locale"),
    [
        *(("KES", "en_KE"), ("NGN", "en_NG"), ("MYR", "ms_MY"), ("ZAR", "en_ZA"), ("PEN", "es_PE"), ("PHP", "en_PH")),
        *(("BGN", "bg_BG"), ("UAH", "uk_UA"), ("HKD", "en_US"), ("MWK", "en_US"), ("AED", "en_AE"), ("MUR", "en_MU")),
    ],
)
def test_currencies(currency, locale):
    amounts = [-AMOUNTS[0], *AMOUNTS]
    cells = [format_currency(amount, currency, locale=locale, currency_digits=False) for amount in amounts]
    assert values_of(cells) == amounts


@pytest.mark.parametrize("spelling", ["Rs. {}", "Rs.{}", "Rs {}/-", "{} Rs", "PKR {}", "₹{}"])
def test_rupees_by_every_route(spelling, connection):  # noqa: F811
    amounts = [round(amount) for amount in AMOUNTS]
    cells = [spelling.format(format_currency(amount, "INR", "#,##,##0", "en_IN", False)) for amount in amounts]
    table = table_of(cells)
    assert table.frame["x"].tolist() == amounts

    model = echo("numeric", **vars(table.columns[0].format))
    assert read(connection, model, cells) == amounts
    assert predicted(model, cells[-1:]) == amounts[-1:]
    odd_cells = junk(["Rs", "Rs.", "PKR", "₹", "1", "23", "456", ",", ".", "-", " ", "/-"], 200)
    for cell, by_sql, by_python in zip(
        odd_cells, read(connection, model, odd_cells), predicted(model, [*odd_cells, *cells]), strict=False
    ):
        assert by_sql in (None, by_python), cell


def test_another_currency_is_refused_and_rupiah_have_no_cents():
    cells = [f"Rp {thousands}.500" for thousands in range(10, 50)]
    assert values_of(cells)[0] == 10_500
    frame = read_table(file_of({"x": cells, "y": ["a"] * 20 + ["b"] * 20}))
    model = analyze(frame, "y", depth=2, repeats=2, sweep_only=True, as_is=True).model()
    assert model.predict(pd.DataFrame({"x": ["Rp 45.000"]})).tolist() == ["b"]
    with pytest.raises(InputError, match="KES"):
        model.predict(pd.DataFrame({"x": [cell.replace("Rp", "KES") for cell in cells]}))


def fuel(separator=";", spelling="%d.%m.%Y", **more):
    days = [day.strftime(spelling) for day in DAYS]
    prices = [f"1,{600 + 7 * row}" for row in range(40)]
    return file_of({"day": days, "trade": ["47.11", "49.41"] * 20, "x": prices, **more}, separator)


def test_a_files_looks_outweigh_codes_with_points():
    assert read_table(fuel())[["trade", "x"]].iloc[0].tolist() == [47.11, 1.6]
    assert read_table(fuel(spelling="%F"))["x"][0] == 1.6
    assert read_table(fuel(), decimal=".")["x"][0] == 1600
    assert read_table(fuel(",", "%F"))["x"][0] == 1600
    assert read_table(fuel(total=[f"{amount:,.2f}" for amount in AMOUNTS]))["x"][0] == 1600


def test_new_fuel_prices_are_read_as_in_training(tmp_path):
    (tmp_path / "new.csv").write_bytes(fuel())
    for decimal, first in ((",", 1.6), (".", 1600)):
        echo("numeric", decimal=decimal).save(tmp_path / "m.json")
        scored = support.call_command("predict", tmp_path / "m.json", tmp_path / "new.csv").stdout
        assert read_table(scored.encode())["prediction"][0] == first


def test_fractions_among_typed_per_cents(connection):  # noqa: F811
    shares = [round(0.03 * step, 2) for step in range(1, 41)]
    cells = [f"{share:.0%}" if row % 4 else str(share) for row, share in enumerate(shares)]
    table = table_of(cells)
    assert table.frame["x"].tolist() == [round(100 * share) for share in shares]
    model = echo("numeric", **vars(table.columns[0].format))
    assert predicted(model, ["0.45"]) == predicted(model, ["45%"]) == [45]
    assert read(connection, model, ["0.45", "45%", ""]) == [None, 45, GAP]

    without_signs = [f"{share:.0%}" if row % 4 else f"{100 * share:.0f}" for row, share in enumerate(shares)]
    assert values_of(without_signs) == table.frame["x"].tolist()
