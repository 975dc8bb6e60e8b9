"""A time keeps the clock that its cell shows, by every route. A model of an earlier release stays in UTC."""

import io
from dataclasses import replace
from datetime import datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from ndt_core import InputError, ScorecardClassifier, read_table
from ndt_core.exports.sql.raw import raw_sql
from ndt_core.exports.sql.typed import typed_sql
from ndt_core.reading.reader import load_table, table_from_frame
from ndt_core.tables.read_options import ReadOptions
from tests import support
from tests.exports import made_up
from tests.exports.test_sql import GAP, echo

# They span both changes of summer time, and some lie beyond 2037, where some libraries forget it.
ZONED = pd.Series(pd.date_range("2024-01-01", "2045-01-01", periods=300, tz="UTC").floor("min")).dt.tz_convert(
    "America/New_York"
)
SHOWN = [moment.to_pydatetime().replace(tzinfo=None) for moment in ZONED]
HOURS = [moment.hour for moment in SHOWN]
WITH_FIXED_OFFSETS = [moment.to_pydatetime().astimezone(timezone(moment.utcoffset())) for moment in ZONED]
COLUMNS = {
    "zoned": ZONED,
    "Arrow": ZONED.astype(pd.ArrowDtype(pa.timestamp("us", "America/New_York"))),
    "datetimes": pd.Series(WITH_FIXED_OFFSETS, dtype=object),
    "ISO text": pd.Series([moment.isoformat() for moment in ZONED]),
    "text with a space": ZONED.dt.strftime("%F %T %z"),
    "bare": pd.Series(SHOWN),
}
every_column = pytest.mark.parametrize("column", COLUMNS.values(), ids=COLUMNS)


def parquet_of(column):
    return pd.DataFrame({"x": column}).to_parquet()


def hour_model(column):
    """Return a model that predicts the hour, with the format that training on this column leaves."""
    (described,) = table_from_frame(pd.DataFrame({"x": column})).columns
    return echo("date", "hour", **vars(described.format))


@every_column
def test_a_table_and_its_model_read_the_clock_of_each_cell(column):
    assert table_from_frame(pd.DataFrame({"x": column})).frame["x"].tolist() == SHOWN
    model = hour_model(column)
    for new_column in COLUMNS.values():
        assert model.predict(pd.DataFrame({"x": new_column})).tolist() == HOURS


@given(st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)), st.integers(-14 * 60, 14 * 60))
def test_no_offset_moves_a_time_unless_the_model_learnt_from_utc(shown, minutes):
    offset = timedelta(minutes=minutes)
    rows = pd.DataFrame({"x": [shown.replace(tzinfo=timezone(offset)).isoformat()]})
    assert echo("date", "hour", keeps_clock=True).predict(rows).tolist() == [shown.hour]
    assert echo("date", "hour").predict(rows).tolist() == [(shown - offset).hour]


@pytest.mark.parametrize("name", ["zoned", "datetimes", "ISO text"])
def test_a_model_of_an_earlier_release_goes_on_in_utc(name):
    with_format = echo("date", "hour")
    (source,) = with_format.encoder.inputs
    without_format = replace(with_format, encoder=replace(with_format.encoder, inputs=(replace(source, format=None),)))
    for model in (with_format, without_format):
        assert model.predict(pd.DataFrame({"x": COLUMNS[name]})).tolist() == ZONED.dt.tz_convert("UTC").dt.hour.tolist()


def test_dates_that_came_as_numbers_or_are_set_to_numeric_keep_the_clock_too():
    days = load_table(b"date,n\n20240131,1\n20240201,2\n20240315,3\n").columns[0].format
    assert echo("date", "hour", **vars(days)).predict(pd.DataFrame({"x": ZONED})).tolist() == HOURS
    for column in (ZONED, COLUMNS["ISO text"]):
        table = table_from_frame(pd.DataFrame({"x": column}), ReadOptions(kinds={"x": "numeric"}))
        again = echo("numeric", **vars(table.columns[0].format)).predict(pd.DataFrame({"x": column}))
        expected = [(moment - datetime(1970, 1, 1)) / timedelta(days=1) for moment in SHOWN]
        assert table.frame["x"].tolist() == again.tolist() == pytest.approx(expected, abs=1e-7)


def test_a_gap_code_with_an_offset_is_matched_on_the_clock():
    column = pd.Series(pd.to_datetime(["1900-01-01 00:00-05:00", "2024-05-01 09:00-05:00", "2024-05-02 09:00-05:00"]))
    table = table_from_frame(pd.DataFrame({"x": column}), ReadOptions(missing=("1900-01-01 00:00-05:00",)))
    assert table.frame["x"].isna().tolist() == [True, False, False]


def test_parquet_keeps_its_zone_and_an_unknown_zone_is_refused():
    assert read_table(parquet_of(ZONED))["x"].tolist() == SHOWN
    file = io.BytesIO()
    parquet.write_table(pa.table({"x": pa.array([0, 1], pa.timestamp("us", "Mars/Olympus"))}), file)
    with pytest.raises(InputError, match="Mars/Olympus"):
        read_table(file.getvalue())


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "America/New_York", "+05:30"])
def test_the_last_day_of_the_calendar_is_read_in_any_zone(zone):
    file = io.BytesIO()
    instants = pa.array([datetime(9999, 12, 31, 23, 59), datetime(1, 1, 1), datetime(2024, 1, 1), None])
    parquet.write_table(pa.table({"x": instants.cast(pa.timestamp("us", zone)), "n": [1, 2, 3, 4]}), file)
    assert read_table(file.getvalue())["x"][2] == pd.Timestamp("2024-01-01", tz="UTC").tz_convert(zone).tz_localize(
        None
    )


@pytest.mark.parametrize("ending", ["csv", "xlsx", "sav", "parquet"])
def test_a_scored_file_shows_the_same_clock(tmp_path, ending):
    hour_model(ZONED).save(tmp_path / "model.json")
    (tmp_path / "rows.parquet").write_bytes(parquet_of(ZONED))
    scored = tmp_path / f"scored.{ending}"
    done = support.call_command("predict", tmp_path / "model.json", tmp_path / "rows.parquet", "--output", scored)
    assert done.returncode == 0, done.stderr
    rows = read_table(scored)
    assert (rows["x"].tolist(), rows["prediction"].tolist()) == (SHOWN, HOURS)


@pytest.mark.parametrize("name", ["zoned", "Arrow", "datetimes"])
def test_an_estimator_learns_and_predicts_by_the_clock(name):
    is_night = np.array(HOURS) < 6
    fitted = ScorecardClassifier().fit(pd.DataFrame({"x": COLUMNS[name]}), is_night)
    for column in COLUMNS.values():
        assert fitted.predict(pd.DataFrame({"x": column})).tolist() == is_night.tolist()


def hours_by_both_queries(connection, model, cells, kind):
    made_up.fill(connection, {"x": cells}, {"x": kind})
    return [made_up.ask(connection, query(model))["prediction"] for query in (raw_sql, typed_sql)]


@pytest.mark.parametrize("database", made_up.DATABASES)
def test_the_queries_read_the_clock_of_a_text_or_a_plain_timestamp(database, request):
    model = hour_model(ZONED)
    with made_up.connected(database, request) as connection:
        if database != "sqlite":
            connection.execute("SET TimeZone = 'UTC'")
        for name, kind in (("ISO text", "TEXT"), ("text with a space", "TEXT"), ("bare", "TIMESTAMP")):
            assert hours_by_both_queries(connection, model, [*COLUMNS[name], None], kind) == [[*HOURS, GAP]] * 2


@pytest.mark.parametrize("zone", ["UTC", "Europe/London", "Asia/Kolkata"])
@pytest.mark.parametrize("database", ["duckdb", "postgres"])
def test_a_timestamptz_gives_null_unless_its_clock_is_surely_that_of_training(database, zone, request):
    cells = ["2024-01-31T02:10:00.5Z", "2024-07-01T23:45:00Z", None]
    in_utc = {"UTC": [2, 23, GAP], "Europe/London": [2, None, GAP], "Asia/Kolkata": [None, None, GAP]}[zone]
    with made_up.connected(database, request) as connection:
        connection.execute(f"SET TimeZone = '{zone}'")
        assert hours_by_both_queries(connection, hour_model(ZONED), cells, "TIMESTAMPTZ") == [[None, None, GAP]] * 2
        for training in (ZONED.dt.tz_convert("UTC"), ZONED.dt.strftime("%FT%TZ"), ZONED.dt.strftime("%F %T+00")):
            assert hours_by_both_queries(connection, hour_model(training), cells, "TIMESTAMPTZ") == [in_utc] * 2


def test_a_policy_on_the_hour_is_scored_by_the_clock(tmp_path):
    random = np.random.default_rng(0)
    is_bad = (np.array(HOURS) < 6) ^ (random.random(len(HOURS)) < 0.1)
    table = pd.DataFrame({"created": COLUMNS["text with a space"], "y": np.where(is_bad, "bad", "good")})
    table.to_csv(tmp_path / "orders.csv", index=False)
    (tmp_path / "night.rules").write_text("hour of created < 6\n")
    flags = ["--target", "y", "--repeats", "2", "--event", "bad", "--policy", tmp_path / "night.rules"]
    assert support.call_command("run", tmp_path / "orders.csv", *flags, "--export", tmp_path / "m").returncode == 0

    pd.DataFrame({"created": SHOWN}).to_csv(tmp_path / "bare.csv", index=False)
    for file in ("orders.csv", "bare.csv"):
        scored = support.call_command("predict", tmp_path / "m/policy.json", tmp_path / file).stdout
        assert (pd.read_csv(io.StringIO(scored))["prediction"] == "bad").tolist() == [hour < 6 for hour in HOURS]
