"""Reads a column of dates."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from sqlglot import exp

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning import calendars
from ndt_core.exports.sql.cleaning.calendars import DAYS_TO_1970, SECONDS_IN_A_DAY
from ndt_core.exports.sql.cleaning.cells import (
    DIGITS,
    CleanColumn,
    gaps_of,
    is_unparsed,
    stored_cell,
    trimmed_cell,
    without_gap_codes,
)
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.reading.spellings.dates import parse_either_way
from ndt_core.reading.spellings.unix_times import FRACTION_DIGITS, MOST_SECONDS
from ndt_core.tables.encoding.features import Input

_SECONDS_TO_1970 = DAYS_TO_1970 * SECONDS_IN_A_DAY
_WINTER_AND_SUMMER = ("2024-01-15", "2024-07-15")  # Between them, a time zone shows both its offsets.
_LOST_CLOCK = "A timestamptz has lost the clock of its row. Convert it with AT TIME ZONE first"


class _MomentParts(NamedTuple):
    """Whole numbers. The digits of `time` are HHMMSS, and those of `zone` are ±HHMM."""

    year: Sql
    month: Sql
    day: Sql
    time: Sql
    zone: Sql | None  # None if the time stays on its own clock


def notes_on_dates(inputs: Sequence[Input], is_standard: bool) -> list[str]:
    """Return the sentences that say how a typed query needs its dates. There are none if it reads no date."""
    sources = [source for source in inputs if source.kind == "date"]
    if not sources:
        return []
    if not all(_keeps_clock(source) for source in sources):
        notes = ["Moments are in UTC, and so is the connection."]
    elif is_standard:
        notes = ["A moment is the time on the clock of its row, in a type without a zone."]
    else:
        notes = ["A moment is the time on the clock of its row. Set the connection to the time zone of the rows."]
    if is_standard:
        notes.append("The connection writes dates with the year first.")
    return notes


def read_typed_dates(steps: Steps, source: Input) -> CleanColumn:
    """Read a column that holds true dates or timestamps. Its gap codes are gaps."""
    codes = source.format.gap_codes if source.format else ()
    gap_days = [code for code in codes if re.fullmatch(r"\d{4}-\d\d-\d\d", code)]
    date = stored_cell(source)
    if steps.writer.is_standard:
        for gap_day in gap_days:
            # SQLite holds a date as text, which may have a time of midnight.
            date = sql.null_if(sql.null_if(date, gap_day), f"{gap_day} 00:00:00")
        calendar = calendars.IsoTextCalendar(steps, source.name, date)
        if not _keeps_clock(source):
            return CleanColumn(date, calendar=calendar)
        return CleanColumn(date, _has_lost_its_clock(source, sql.as_text(date)), calendar)

    date = steps.writer.gapless_timestamp(date)
    for gap_day in gap_days:
        date = sql.null_if(date, sql.timestamp(gap_day))
    date = steps.define(Purpose.INPUTS, source.name, date)
    return CleanColumn(date, calendar=calendars.TimestampCalendar(steps, source.name, date))


def read_dates(steps: Steps, source: Input) -> CleanColumn:
    """Read a date's text as seconds since the year 0: on its own clock, or in UTC if the model learnt from that."""
    cell = steps.define(Purpose.CELLS, source.name, sql.lower(trimmed_cell(source)))
    date_text = cell
    if _keeps_clock(source):  # To the models that learnt from UTC, a date with a final point is a gap.
        date_text = sql.trim_end(cell, ".")
    iso_text = steps.define(Purpose.REORDERED, source.name, _with_year_first(source, date_text))
    packed = steps.define(Purpose.SPELLINGS, source.name, _packed(steps, source.name, iso_text))
    parts = _unpack(steps, source.name, packed, with_zone=not _keeps_clock(source))
    parsed = steps.define(Purpose.PARSED, source.name, _or_unix_time(source, cell, _seconds(parts)))
    seconds = without_gap_codes(steps, source, parsed, _gap_moments(source))
    calendar = calendars.SecondsCalendar(steps, source.name, seconds)
    is_unsure = is_unparsed(source, cell, parsed)
    if _keeps_clock(source):
        is_unsure = sql.any_of(is_unsure, sql.all_of(sql.negated(seconds.is_null()), _has_lost_its_clock(source, cell)))
    return CleanColumn(seconds, is_unsure, calendar)


def read_dates_as_numbers(steps: Steps, source: Input) -> CleanColumn:
    """Read dates that the analyst set to numeric, as days since 1970 with the fraction of a day."""
    dates = read_dates(steps, source)
    return CleanColumn(sql.double(dates.value - _SECONDS_TO_1970) / SECONDS_IN_A_DAY, dates.is_unsure)


def _keeps_clock(source: Input) -> bool:
    """Return whether the model learnt from the times that the cells show, and not from those of UTC."""
    return source.format is not None and source.format.keeps_clock


def _has_lost_its_clock(source: Input, text: Sql) -> Sql:
    """Return the test that a date's text may show the clock of the connection, and not that of its row.

    A `timestamptz` keeps only the instant, and is written in the connection's time zone. The three databases share no
    way to ask for a column's type, so it is told by that spelling. SQLite has no such type, and passes.
    """
    offset = sql.shared(_after_seconds(text))
    is_offset_of_connection = []
    for day in _WINTER_AND_SUMMER:
        midnight = sql.lower(sql.as_text(sql.cast(day, exp.DType.TIMESTAMPTZ)))
        is_offset_of_connection.append(offset.equals(_after_seconds(midnight)))

    # If all the training rows were in UTC, a connection in UTC shows the right clock.
    harmless_offsets = [""]
    if source.format and source.format.says_utc:
        harmless_offsets += ["+00", " utc"]
    is_spelt_by_database = sql.all_of(text.like("__________ __:__:__%"), sql.any_of(*is_offset_of_connection))
    has_lost_it = sql.all_of(is_spelt_by_database, offset.is_not_in(harmless_offsets))
    return sql.remarked(_LOST_CLOCK, has_lost_it, on_own_line=True)


def _after_seconds(text: Sql) -> Sql:
    """Return what follows the seconds and their fraction in a text such as 2024-01-31 07:00:00.5+01."""
    return sql.trim_start(sql.substring(text, 20), "." + DIGITS)


def _with_year_first(source: Input, cell: Sql) -> Sql:
    """Turn 31/1/2024, 31.01.2024 and their like into ISO text, and leave any other text as it is.

    Text follows the order of training. True dates follow PostgreSQL's `DateStyle`, which a known date shows.
    """
    # Give 3 February 2001 the type of the column, and see which number its text starts with.
    stored = stored_cell(source)
    known_date = sql.as_text(sql.coalesce(sql.null_if(stored, stored), "20010203"))
    has_other_style = sql.as_text(sql.date("2001-02-03")).not_like("2001%")
    known_start = sql.when(has_other_style, sql.substring(known_date, 1, 2))
    branches = [
        (known_start.equals("03"), _reordered(cell, 2, 2, day_first=True)),
        (known_start.equals("02"), _reordered(cell, 2, 2, day_first=False)),
    ]

    if source.format and source.format.day_first is not None:
        start = sql.replace(sql.replace(sql.substring(cell, 1, 6), ".", "/"), "-", "/")
        for first_size, second_size in product((1, 2), repeat=2):
            has_shape = start.like(f"{'_' * first_size}/{'_' * second_size}/%")
            branches.append((has_shape, _reordered(cell, first_size, second_size, source.format.day_first)))
    return sql.case(branches, cell)


def _reordered(cell: Sql, first_size: int, second_size: int, day_first: bool) -> Sql:
    """Return the ISO text of a date whose first two numbers have so many digits, and whose third is the year."""

    def two_digits(start: int, size: int) -> Sql:
        digits = sql.substring(cell, start, size)
        return sql.concat("0", digits) if size == 1 else digits

    first = two_digits(1, first_size)
    second = two_digits(first_size + 2, second_size)
    year_start = first_size + second_size + 3
    year = sql.substring(cell, year_start, 4)
    time = sql.substring(cell, year_start + 4)
    if day_first:
        return sql.concat(year, "-", second, "-", first, time)
    return sql.concat(year, "-", first, "-", second, time)


def _packed(steps: Steps, name: str, iso_text: Sql) -> Sql:
    """Return any ISO text in one spelling, such as 20240131070000-0500, and NULL for any other text."""
    has_seconds = sql.substring(iso_text, 17, 1).equals(":")
    seconds = sql.when(has_seconds, sql.substring(iso_text, 18, 2), "00")
    after_time = sql.when(has_seconds, _after_seconds(iso_text), sql.substring(iso_text, 17))
    clock = sql.concat(sql.substring(iso_text, 12, 2), sql.substring(iso_text, 15, 2), seconds)
    day = steps.define(Purpose.PIECES, f"day {name}", sql.replace(sql.substring(iso_text, 1, 10), "-", ""))
    time = steps.define(Purpose.PIECES, f"time {name}", clock)
    zone = steps.define(Purpose.PIECES, f"zone {name}", sql.trim_start(after_time, " "))

    has_time = sql.any_of(iso_text.like("____-__-__ __:__%"), iso_text.like("____-__-__t__:__%"))
    sign = sql.substring(zone, 1, 1)
    # An offset has two or four digits, and the zeros make up for its minutes.
    offset = sql.concat(sql.replace(sql.substring(zone, 2), ":", ""), "0000")
    has_offset = sql.all_of(sign.is_in(["+", "-"]), sql.length(offset).is_in([6, 8]))
    branches = [
        (iso_text.like("____-__-__"), sql.concat(day, "000000+0000")),
        (sql.negated(has_time), sql.null()),
        (zone.is_in(["", "z", "utc"]), sql.concat(day, time, "+0000")),
        (has_offset, sql.concat(day, time, sign, sql.substring(offset, 1, 4))),
    ]
    return sql.case(branches)


def _unpack(steps: Steps, name: str, packed: Sql, with_zone: bool) -> _MomentParts:
    """Return a working column for each number in the text that `_packed` gives."""
    without_sign = sql.concat(sql.substring(packed, 1, 14), sql.substring(packed, 16))
    is_whole = sql.shared(sql.all_of(sql.length(packed).equals(19), sql.is_made_of(without_sign, DIGITS)))

    def part(about: str, start: int, size: int) -> Sql:
        number = sql.integer(sql.substring(packed, start, size))
        return steps.define(Purpose.PARTS, f"{about} {name}", sql.when(is_whole, number))

    return _MomentParts(
        year=part("year", 1, 4),
        month=part("month", 5, 2),
        day=part("day", 7, 2),
        time=part("time", 9, 6),
        zone=part("zone", 15, 5) if with_zone else None,
    )


def _seconds(parts: _MomentParts) -> Sql:
    """Return the seconds since the year 0, or NULL if the calendar or the clock has no such moment."""
    year = parts.year
    month = parts.month
    time = parts.time
    exists = sql.all_of(
        year >= 1000,
        month.is_between(1, 12),
        time < 24_00_00,
        time % 1_00_00 < 60_00,
        time % 1_00 < 60,
        parts.day.is_between(1, calendars.days_in_month(year, month)),
    )

    days = calendars.days_since_year_0(calendars.years_from_march(year, month), month, parts.day)
    since_midnight = 3600 * sql.quotient(time, 1_00_00) + 60 * (sql.quotient(time, 1_00) % 100) + time % 100
    terms = [SECONDS_IN_A_DAY * days, since_midnight]
    if parts.zone is not None:
        ahead_of_utc = 3600 * sql.quotient(parts.zone, 100) + 60 * (parts.zone % 100)
        terms.append(-ahead_of_utc)
    return sql.when(exists, sql.total(terms))


def _or_unix_time(source: Input, cell: Sql, seconds_of_text: Sql) -> Sql:
    """Return the seconds since the year 0 of a Unix time, if training had those, and else the `seconds_of_text`."""
    if source.format is None or not source.format.unix_unit:
        return seconds_of_text
    n_fraction_digits = FRACTION_DIGITS[source.format.unix_unit]
    n_whole_digits = sql.length(cell) - n_fraction_digits
    # One test stands inside the other, so that no database casts a text that is no number.
    seconds = sql.integer(sql.substring(cell, 1, n_whole_digits))
    is_a_count = sql.all_of(sql.is_made_of(cell, DIGITS), n_whole_digits.is_between(1, len(str(MOST_SECONDS))))
    gap_codes = [f"{code:.0f}" for code in gaps_of(source).numbers]
    if gap_codes:
        is_a_count = sql.all_of(is_a_count, cell.is_not_in(gap_codes))
    return sql.when(is_a_count, sql.when(seconds < MOST_SECONDS, seconds + _SECONDS_TO_1970), seconds_of_text)


def _gap_moments(source: Input) -> list[int]:
    """Return the gap codes that are dates, as seconds since the year 0."""
    if not source.format or not source.format.gap_codes:
        return []
    codes = [code.strip() for code in source.format.gap_codes]
    moments = parse_either_way(codes, bool(source.format.day_first), keeps_clock=source.format.keeps_clock)
    seconds_since_1970 = moments[~np.isnat(moments)].astype("datetime64[s]").astype(np.int64)
    return [seconds + _SECONDS_TO_1970 for seconds in seconds_since_1970.tolist()]
