"""Reads dates in their common spellings, which may be mixed in one column. Patterns are for texts in lower case."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.reading.spellings.patterns import compile_for_python, group_equals, group_numbers, has_group, matches

Dates = NDArray[np.datetime64]
NO_DATE = np.datetime64("NaT", "us")
USUAL_CENTURY = 1969  # as strptime has it
SECONDS_IN_A_DAY = 86_400

_MONTH_NAMES = [  # English, German, French and Spanish
    "jan january januar janv janvier ene enero",
    "feb february februar févr février febrero",
    "mar march mär märz mrz mars marzo",
    "apr april avr avril abr abril",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juil juillet julio",
    "aug august août ago agosto",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember déc décembre dic diciembre",
]
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"  # wednesday,
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"  # 31st
_MONTH_NAME = rf"(?P<name>{'|'.join(_MONTH_NUMBERS)})\.?"  # jan.
_YEAR = r"(?P<year>\d{4}|\d\d)"
_FULL_YEAR = r"(?P<year>\d{4})"
_MODERN_YEAR = r"(?P<year>(?:19|20)\d\d)"
_SEPARATOR = r"(?:[-/]|\. ?)"
_EITHER_ORDER = rf"(?P<first>\d\d?){_SEPARATOR}(?P<next>\d\d?){_SEPARATOR}{_YEAR}"  # 03/04/2024, 3. 4. 24
_TIME = (
    r"(?:(?:t|:|,? +| at )"  # what parts it from the date
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"  # 2:05:33.5
    r"(?:[ \x{202f}]?(?P<half>[ap])\.?m\.?)?"  # p.m.
    r" ?(?:z|utc|gmt)?"
    r"(?:(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?"  # +01:00
)
_BARE_SHAPES = (
    rf"{_FULL_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",  # 2024-01-31
    _EITHER_ORDER,
    rf"{_DAY}[-/ ]?{_MONTH_NAME},?[-/ ]?{_YEAR}",  # 31 jan 24
    rf"{_MONTH_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",  # january 31st, 2024
    rf"{_FULL_YEAR}[-/ ]{_MONTH_NAME}[-/ ]{_DAY}",  # 2024-jan-31
    rf"{_MONTH_NAME}[-/ ]?'?{_YEAR}",  # apr-23
    rf"{_FULL_YEAR}[-/ ]?{_MONTH_NAME}",  # 2023 apr
    rf"{_MODERN_YEAR}(?:[-/]|-?m)(?P<month>\d\d)",  # 2023-04, 2023m04
    rf"{_MODERN_YEAR}m(?P<month>\d)",  # 2023m4
    rf"(?P<month>\d\d?)[-/]{_MODERN_YEAR}",  # 4/2023
    rf"{_MODERN_YEAR}[-/ ]?q(?P<quarter>[1-4])",  # 2024-q1
    rf"q(?P<quarter>[1-4])[-/ ]{_MODERN_YEAR}",  # q1 2024
)
_SHAPES = [f"^{_WEEKDAY}{shape}{_TIME}$" for shape in _BARE_SHAPES]
# A name may be given to only one group of a pattern, so the groups of the union have none.
_ANY_SHAPE = re.sub(r"\?P<\w+>", "?:", "|".join(_SHAPES))
_ANY_DATE = compile_for_python(_ANY_SHAPE)

_DOTTED_MONTH = rf"^(?P<month>0?[1-9]|1[0-2])\.{_MODERN_YEAR}$"  # 09.2024, which alone is a number
_LIKE_A_VERSION = r"^(?:\d\.\d\d?|\d\d?\.\d)\.\d\d$"  # 1.2.10
_STARTS_WITH_EITHER_ORDER = rf"^{_WEEKDAY}{_EITHER_ORDER}\.?(?:$|[t, ])"
_ENDS_IN_UTC = r":\d\d.*(?:z|utc|gmt|[+-]00(?::?00)?)$"

_ALL_MONTHS = set(range(1, 13))
_STARTS_OF_QUARTERS = {1, 4, 7, 10}

_TOO_LONG = 64  # characters, for a text to be tried as a date

# A spreadsheet keeps a date as its serial number, which counts the days from this one.
_SERIAL_ORIGIN = np.datetime64("1899-12-30")
_SERIAL_OF_1970 = 25_569
_SERIAL_OF_1990 = 32_874
_SERIAL_OF_2040 = 51_136


@dataclass(frozen=True)
class DayOrder:
    """What dates such as 03/04/2024 show about the order of day and month."""

    example: str
    day_first: bool | None  # None where as many speak for one order as for the other
    likely_day_first: bool | None = None  # where none speaks, the order in which they are one day of each month


def is_date(text: str) -> bool:
    """Return whether a text has the shape of a date.

    >>> [is_date(text) for text in ("Wed, 31 Jan 2024 14:05 GMT", "2024-Q1", "09.2024")]
    [True, True, False]
    """
    return len(text) < _TOO_LONG and _ANY_DATE.match(text.lower()) is not None


def have_date_shapes(texts: pa.Array) -> Mask:
    """Return which texts have the shape of a date."""
    return matches(pc.utf8_lower(texts), _ANY_SHAPE)


def date_share(texts: pa.Array) -> float:
    """Return the share of the texts that have the shape of a date."""
    if not len(texts):
        return 0.0
    return float(have_date_shapes(texts).mean())


def find_day_order(texts: pa.Array) -> DayOrder | None:
    """Return what the texts show about the order, or None if no date has day and month as numbers before the year."""
    texts = texts.filter(matches(pc.utf8_lower(texts), _STARTS_WITH_EITHER_ORDER))
    if not len(texts):
        return None
    example = texts[0].as_py()

    # A number over 12 can only be the day.
    groups = pc.extract_regex(pc.utf8_lower(texts), _STARTS_WITH_EITHER_ORDER)
    first_numbers = group_numbers(groups, "first")
    next_numbers = group_numbers(groups, "next")
    n_day_first = int((first_numbers > 12).sum())
    n_month_first = int((next_numbers > 12).sum())
    if n_day_first != n_month_first:
        return DayOrder(example, day_first=n_day_first > n_month_first)

    # Rows with various times of day are events, which may well lie within twelve days.
    times = pc.replace_substring_regex(pc.utf8_lower(texts), _STARTS_WITH_EITHER_ORDER, "")
    has_various_times = len(pc.unique(times)) > 2  # Summer time may give midnight two spellings.
    if not n_day_first and not has_various_times:
        years = group_numbers(groups, "year")
        if _are_monthly(days=first_numbers, months=next_numbers, years=years):
            return DayOrder(example, day_first=None, likely_day_first=True)
        if _are_monthly(days=next_numbers, months=first_numbers, years=years):
            return DayOrder(example, day_first=None, likely_day_first=False)
    return DayOrder(example, day_first=None)


def _are_monthly(days: Floats, months: Floats, years: Floats) -> bool:
    """Return whether dates are one day of each month, and would make little sense as the first days of one month.

    It takes two signs: the day is always the same, and the months fill a year or run through several.
    """
    different_months = set(months.tolist())
    if np.ptp(days) > 0 or len(different_months) < 2:
        return False
    if different_months in (_ALL_MONTHS, _STARTS_OF_QUARTERS):
        return True
    return bool(days[0] == 1 and np.ptp(years) > 0)


def are_dotted_months(texts: pa.Array) -> bool:
    """Return whether the texts are like 09.2024. A few may be so by chance, unless one has a leading zero."""
    if not any(re.match(_DOTTED_MONTH, text) for text in texts[:3].to_pylist()):
        return False
    fits = matches(texts, _DOTTED_MONTH)
    if fits.mean() <= 0.9:
        return False
    return bool(fits.sum() > 5 or matches(texts, "^0").any())


def look_like_versions(texts: pa.Array) -> Mask:
    """Return which texts, such as 1.2.24, could be a version number as well as a date."""
    return matches(texts, _LIKE_A_VERSION)


def two_digit_years(texts: pa.Array, day_first: bool) -> Ints:
    """Return each date's year if it is written with two digits, and -1 for any other text."""
    has_four_digits = matches(texts, r"^[^:]*\d{4}")  # before any colon
    is_compact = matches(texts, r"^\d\d?[A-Za-z]{3}\d\d:")  # 31JAN24:14:05
    is_short = ~has_four_digits | is_compact
    years = np.full(len(texts), -1)
    if is_short.any():
        moments = parse_dates(texts.filter(is_short), day_first, century=2000)
        full_years = moments.astype("datetime64[Y]").astype(int) + 1970
        years[is_short] = np.where(np.isnat(moments), -1, full_years % 100)
    return years


def all_say_utc(texts: pa.Array) -> bool:
    """Return whether there are dates, and each has a time that is marked as UTC, such as by "Z" or "+00:00"."""
    return len(texts) > 0 and bool(matches(pc.utf8_lower(texts), _ENDS_IN_UTC).all())


def parse_dates(texts: pa.Array, day_first: bool, century: int = USUAL_CENTURY, *, keeps_clock: bool = True) -> Dates:
    """Return the moment that each trimmed text names, or NaT.

    A year of two digits lies in the hundred years from `century`. A time with an offset is the time that the text
    shows, or without `keeps_clock` that of UTC.
    """
    moments = np.full(len(texts), NO_DATE)
    texts = pc.utf8_lower(texts)
    pending = np.arange(len(texts))  # the texts that no shape has fitted yet
    for shape in (*_SHAPES, _DOTTED_MONTH):
        if not len(pending):
            break
        fits = matches(texts.take(pending), shape)
        if fits.any():
            groups = pc.extract_regex(texts.take(pending[fits]), shape)
            moments[pending[fits]] = _moments_from_groups(groups, day_first, century, keeps_clock)
        pending = pending[~fits]
    return moments


def parse_either_way(texts: Sequence[str], day_first: bool, *, keeps_clock: bool) -> Dates:
    """Return the moment that each text names in this order of day and month, or failing that in the other."""
    cells = pa.array(texts, pa.string())
    moments = parse_dates(cells, day_first, keeps_clock=keeps_clock)
    in_other_order = parse_dates(cells, not day_first, keeps_clock=keeps_clock)
    return np.where(np.isnat(moments), in_other_order, moments)


def dates_from_timestamps(timestamps: pa.Array | pa.ChunkedArray, *, keeps_clock: bool) -> Dates:
    """Return Arrow's timestamps as the clock of their zone shows them, or without `keeps_clock` as that of UTC does."""
    if not keeps_clock or timestamps.type.tz is None:
        return np.array(timestamps.to_numpy(zero_copy_only=False), "datetime64[us]")
    # Arrow's own `local_timestamp` knows no summer time after 2037, and would then differ from what pandas shows.
    return np.array(timestamps.to_pandas().dt.tz_localize(None), "datetime64[us]")


def _moments_from_groups(groups: pa.StructArray, day_first: bool, century: int, keeps_clock: bool) -> Dates:
    """Return the moments whose parts one shape has captured. A month or a quarter stands for its first day."""
    day = group_numbers(groups, "day", default=1)
    if has_group(groups, "first"):
        day = group_numbers(groups, "first" if day_first else "next")
        month = group_numbers(groups, "next" if day_first else "first")
    elif has_group(groups, "name"):
        positions = np.asarray(pc.index_in(groups.field("name"), pa.array(list(_MONTH_NUMBERS))))
        month = np.array(list(_MONTH_NUMBERS.values()), dtype=float)[positions]
    elif has_group(groups, "quarter"):
        month = 3 * group_numbers(groups, "quarter") - 2
    else:
        month = group_numbers(groups, "month")
    year = group_numbers(groups, "year")
    year = np.where(year < 100, century + (year - century) % 100, year)

    days = _calendar_days(year.astype(np.int64), month.astype(np.int64), day.astype(np.int64))
    if not has_group(groups, "hour"):
        return days
    on_the_clock = days + _time_since_midnight(groups)
    if keeps_clock:
        return on_the_clock
    return on_the_clock - _offset_from_utc(groups)


def _calendar_days(year: Ints, month: Ints, day: Ints) -> Dates:
    """Return the start of each day, or NaT where the calendar has no such day."""
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    stays_in_month = days.astype("datetime64[M]") == months  # 31 April runs over into May
    exists = (year >= 1000) & (month >= 1) & (month <= 12) & stays_in_month
    return np.where(exists, days.astype("datetime64[us]"), NO_DATE)


def _time_since_midnight(groups: pa.StructArray) -> NDArray[np.timedelta64]:
    """Return the time from the date's midnight, or NaT where no clock shows that time."""
    hour = group_numbers(groups, "hour")
    minute = group_numbers(groups, "minute")
    second = group_numbers(groups, "second")
    exists = (hour <= 24) & (minute < 60) & (second < 61)  # 24:00 and a leap second pass

    is_am = group_equals(groups, "half", "a")
    is_pm = group_equals(groups, "half", "p")
    hour = np.where(is_am | is_pm, hour % 12 + 12 * is_pm, hour)

    minutes = 60 * hour + minute
    elapsed = np.round((60 * minutes + second) * 1e6).astype("timedelta64[us]")
    return np.where(exists, elapsed, np.timedelta64("NaT", "us"))


def _offset_from_utc(groups: pa.StructArray) -> NDArray[np.timedelta64]:
    """Return how far each time's clock is ahead of UTC. That is nothing for a time without an offset."""
    sign = np.where(group_equals(groups, "sign", "-"), -1, 1)
    minutes = 60 * group_numbers(groups, "zone_hour") + group_numbers(groups, "zone_minute")
    return (sign * minutes).astype("timedelta64[m]")


def days_since_1970(moments: Dates) -> Floats:
    """Return the days from 1 January 1970 to each moment, with the time as a fraction."""
    return (moments - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def serial_numbers(moments: Dates) -> Floats:
    """Return the number by which a spreadsheet keeps each moment."""
    return days_since_1970(moments) + _SERIAL_OF_1970


def dates_from_numbers(values: Floats) -> Dates:
    """Read 20240131 as a day, 2024 as a year and 45322 as a spreadsheet's serial number. Other values give NaT."""
    whole = np.where(np.abs(values) < 1e8, values, 0).astype(np.int64)
    moments = _calendar_days(year=whole // 10_000, month=whole // 100 % 100, day=whole % 100)

    is_year = (values >= 1000) & (values <= 2500) & (values == whole)
    moments[is_year] = (whole[is_year] - 1970).astype("datetime64[Y]")

    is_serial = (values > 2500) & (values < 100_000)
    moments[is_serial] = _SERIAL_ORIGIN + np.round(values[is_serial] * SECONDS_IN_A_DAY).astype("timedelta64[s]")
    return moments


def are_day_numbers(values: Floats) -> bool:
    """Return whether all values are like 20240131, or like a spreadsheet's serial numbers from 1927 to 2064."""
    present = values[~np.isnan(values)]
    is_serial = (present > 10_000) & (present < 60_000)
    is_year_month_day = (present > 19_000_000) & (present < 21_000_000)
    if not len(present) or not (is_serial | is_year_month_day).all():
        return False
    return not np.isnat(dates_from_numbers(present)).any()


def may_be_serial_numbers(values: Floats) -> bool:
    """Return whether the values are many, and all are a spreadsheet's serial numbers of days from 1990 to 2039."""
    if (values[:20] < _SERIAL_OF_1990).any():  # a quick way out for most columns
        return False
    present = values[~np.isnan(values)]
    is_recent_day = (present >= _SERIAL_OF_1990) & (present < _SERIAL_OF_2040) & (present % 1 == 0)
    return bool(is_recent_day.all() and len(np.unique(present[:200])) > 12)
