"""Reads dates in their common spellings, which may be mixed in one column."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.reading.spellings.numbers import captured, matches

Dates = NDArray[np.datetime64]
NO_DATE = np.datetime64("NaT", "us")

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
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_MONTH = f"(?P<name>{'|'.join(_MONTHS)})\\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = (
    r"(?:(?:t|:|,? +| at )(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r"(?:[ \x{202f}]?(?P<half>[ap])\.?m\.?)?"
    r" ?(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?"
)
_EITHER_WAY = rf"(?P<first>\d\d?)(?:[-/]|\. ?)(?P<next>\d\d?)(?:[-/]|\. ?){_YEAR}"
_SHAPES = [
    rf"^{_WEEKDAY}{shape}{_TIME}$"
    for shape in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        _EITHER_WAY,
        rf"{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}",
        rf"{_MONTH}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}",
        rf"{_MONTH}[-/ ]?'?{_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]?{_MONTH}",
        r"(?P<year>(?:19|20)\d\d)(?:[-/]|-?m)(?P<month>\d\d)",
        r"(?P<year>(?:19|20)\d\d)m(?P<month>\d)",
        r"(?P<month>\d\d?)[-/](?P<year>(?:19|20)\d\d)",
        r"(?P<year>(?:19|20)\d\d)[-/ ]?q(?P<quarter>[1-4])",
        r"q(?P<quarter>[1-4])[-/ ](?P<year>(?:19|20)\d\d)",
    )
]
_ANY_SHAPE = re.sub(r"\?P<\w+>", "?:", "|".join(_SHAPES))
_ANY_DATE = re.compile(_ANY_SHAPE.replace(r"\x{202f}", "\u202f"))
DOTTED_MONTH = r"^(?P<month>0?[1-9]|1[0-2])\.(?P<year>(?:19|20)\d\d)$"  # alone, it is a number
USUAL_CENTURY = 1969  # as strptime has it
_VERSION = r"^(?:\d\.\d\d?|\d\d?\.\d)\.\d\d$"  # 1.2.10
_ORDERLESS = rf"^{_WEEKDAY}{_EITHER_WAY}(?:$|[t, ])"


@dataclass(frozen=True)
class Order:
    """What dates such as 03/04/2024 show about the order of day and month."""

    example: str
    day_first: bool | None  # None where every one of them reads both ways


def is_date(text: str) -> bool:
    return len(text) < 64 and _ANY_DATE.match(text.lower()) is not None


def date_share(texts: pa.Array) -> float:
    return float(matches(pc.utf8_lower(texts), _ANY_SHAPE).mean()) if len(texts) else 0.0


def find_order(texts: pa.Array) -> Order | None:
    """What the texts show about the order, or None where no date has day and month as numbers before the year."""
    texts = texts.filter(matches(pc.utf8_lower(texts), _ORDERLESS))
    if not len(texts):
        return None
    parts = pc.extract_regex(pc.utf8_lower(texts), _ORDERLESS)
    days, months = (int((captured(parts, name) > 12).sum()) for name in ("first", "next"))
    return Order(texts[0].as_py(), None if days == months else days > months)


def are_dotted_months(texts: pa.Array) -> bool:
    """Whether the texts are like 09.2024. A few may be so by chance, unless one has a leading zero."""
    if not any(re.match(DOTTED_MONTH, each) for each in texts[:3].to_pylist()):
        return False
    fits = matches(texts, DOTTED_MONTH)
    return bool(len(texts) and fits.mean() > 0.9 and (fits.sum() > 5 or matches(texts, "^0").any()))


def short_years(texts: pa.Array, day_first: bool) -> Ints:
    """Each date's year if it has only two digits, and else -1."""
    years = np.full(len(texts), -1)
    if (short := ~matches(texts, r"^[^:]*\d{4}") | matches(texts, r"^\d\d?[A-Za-z]{3}\d\d:")).any():
        found = parse_dates(texts.filter(short), day_first, 2000)
        years[short] = np.where(np.isnat(found), -1, (found.astype("datetime64[Y]").astype(int) + 1970) % 100)
    return years


def parse_dates(texts: pa.Array, day_first: bool, century: int = USUAL_CENTURY) -> Dates:
    """The moment that each trimmed text names, or NaT. A time with a zone becomes UTC.

    A year of two digits lies in the hundred years from `century`.
    """
    dates = np.full(len(texts), NO_DATE)
    texts = pc.utf8_lower(texts)
    pending = np.arange(len(texts))
    for shape in (*_SHAPES, DOTTED_MONTH):
        if not len(pending):
            break
        fits = matches(texts.take(pending), shape)
        if fits.any():
            dates[pending[fits]] = _assemble(pc.extract_regex(texts.take(pending[fits]), shape), day_first, century)
        pending = pending[~fits]
    return dates


def parse_either_way(texts: Sequence[str], day_first: bool) -> Dates:
    """The moment that each text names in this order of day and month, or failing that in the other."""
    cells = pa.array(texts, pa.string())
    moments = parse_dates(cells, day_first)
    return np.where(np.isnat(moments), parse_dates(cells, not day_first), moments)


def look_like_versions(texts: pa.Array) -> Mask:
    return matches(texts, _VERSION)


def serial_numbers(moments: Dates) -> Floats:
    """As a spreadsheet counts the days."""
    return days_since_1970(moments) + 25_569


def days_since_1970(moments: Dates) -> Floats:
    return (moments - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def are_day_numbers(values: Floats) -> bool:
    """Whether all are like 20240131, or like a spreadsheet's count of days from 1927 to 2064."""
    values = values[~np.isnan(values)]
    plausible = ((values > 10_000) & (values < 60_000)) | ((values > 19_000_000) & (values < 21_000_000))
    return bool(len(values) and plausible.all() and not np.isnat(dates_from_numbers(values)).any())


def may_be_serial_numbers(values: Floats) -> bool:
    """Whether there are many, and all are a spreadsheet's count of whole days from 1990 to 2039."""
    if (values[:20] < 32_874).any():
        return False
    known = values[~np.isnan(values)]
    return bool(((known >= 32_874) & (known < 51_136) & (known % 1 == 0)).all() and len(np.unique(known[:200])) > 12)


def dates_from_numbers(values: Floats) -> Dates:
    """Reads 20240131 as a day, 2024 as a year and 45322 as a spreadsheet's count of days."""
    whole = np.where(np.abs(values) < 1e8, values, 0).astype(np.int64)
    dates = _calendar(whole // 10_000, whole // 100 % 100, whole % 100)
    years = (values >= 1000) & (values <= 2500) & (values == whole)
    dates[years] = (whole[years] - 1970).astype("datetime64[Y]")
    serial = (values > 2500) & (values < 100_000)
    dates[serial] = np.datetime64("1899-12-30") + np.round(values[serial] * 86_400).astype("timedelta64[s]")
    return dates


def _assemble(parts: pa.StructArray, day_first: bool, century: int) -> Dates:
    year, month, day = captured(parts, "year"), captured(parts, "month"), captured(parts, "day", 1)
    if parts.type.get_field_index("first") >= 0:
        first, following = captured(parts, "first"), captured(parts, "next")
        day, month = (first, following) if day_first else (following, first)
    if parts.type.get_field_index("name") >= 0:
        names = np.asarray(pc.index_in(parts.field("name"), pa.array(list(_MONTHS))))
        month = np.array(list(_MONTHS.values()), dtype=float)[names]
    if parts.type.get_field_index("quarter") >= 0:
        month = 3 * captured(parts, "quarter") - 2
    year = np.where(year < 100, century + (year - century) % 100, year)
    days = _calendar(year.astype(np.int64), month.astype(np.int64), day.astype(np.int64))
    return days + _clock(parts) if parts.type.get_field_index("hour") >= 0 else days


def _calendar(year: Ints, month: Ints, day: Ints) -> Dates:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    real = (year >= 1000) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(real, days.astype("datetime64[us]"), NO_DATE)


def _clock(parts: pa.StructArray) -> NDArray[np.timedelta64]:
    hour, minute, second = (captured(parts, name) for name in ("hour", "minute", "second"))
    real = (hour <= 24) & (minute < 60) & (second < 61)
    morning, afternoon = (np.asarray(pc.equal(parts.field("half"), half)) for half in "ap")
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    east = np.where(np.asarray(pc.equal(parts.field("sign"), "-")), -1, 1)
    minutes = 60 * hour + minute - east * (60 * captured(parts, "zone_hour") + captured(parts, "zone_minute"))
    elapsed = np.round((60 * minutes + second) * 1e6).astype("timedelta64[us]")
    return np.where(real, elapsed, np.timedelta64("NaT", "us"))
