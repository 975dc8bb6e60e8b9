"""Reads a column of texts or numbers as dates, and settles whether the day or the month comes first."""

from collections import Counter
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.arrays import Floats, Mask
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.centuries import likely_century
from ndt_core.reading.cell_types.context import (
    FEW_VALUES,
    Context,
    Reading,
    about_cells,
    mostly_parsed,
    note_strays,
    strays_note,
)
from ndt_core.reading.cell_types.distinct import Distinct
from ndt_core.reading.cell_types.number_column import blank_declared_numbers
from ndt_core.reading.spellings import dates, numbers
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.kinds import name_words
from ndt_core.wording import number_label

# The unit of a column of dates that the analyst set to numeric.
DAYS_SINCE_1970 = "days since 1970"

_DATE_WORDS = {"date", "day", "datum", "tag", "fecha", "jour", "born", "dob", "since"}
_VERSION_WORDS = {"version", "ver", "release", "build", "firmware", "section", "clause"}


def as_dates(name: str, distinct: Distinct, forced: bool, context: Context) -> Reading | None:
    """The column as dates, or None if it is not and need not be."""
    if not forced and not _starts_with_dates(distinct, context):
        return None
    gap = distinct.markers | context.declared_gaps(distinct)
    order = dates.find_order(distinct.texts.filter(~gap) if context.options.missing else distinct.texts)
    day_first, notes = _settle_order(name, order, context)
    century, about_years = _settle_century(name, distinct, gap, bool(day_first), context)
    values, notes = dates.parse_dates(distinct.texts, bool(day_first), century), notes + about_years
    values[gap] = dates.NO_DATE
    if context.version_1:
        values[dates.look_like_versions(distinct.texts)] = dates.NO_DATE
    elif order and context.options.day_first is None:
        notes += _retry_other_order(name, distinct, values, gap, bool(day_first), century, context)
    parsed = ~np.isnat(values)
    if not forced and not (mostly_parsed(distinct, parsed, ~parsed & ~gap) and _are_not_versions(name, distinct, gap)):
        return None

    gaps = distinct.tally(gap)
    if (left := ~parsed & ~gap).any():
        counts = np.where(left, numbers.parse_numbers(distinct.texts, context.decimal), np.nan)
        written = ~np.isnan(counts)
        if not context.version_1:
            blank_declared_numbers(counts, context.decimal, context)
        gap = gap | (written & np.isnan(counts))
        values = np.where(left, dates.dates_from_numbers(counts), values)
        notes += _numbers_note(name, counts, np.where(left, values, dates.NO_DATE))
    notes += note_strays(name, "a date", distinct, stray := np.isnat(values) & ~gap, context)
    values = values[distinct.codes]
    gaps += blank_declared_dates(values, day_first, context)
    found = ColumnFormat(day_first=day_first)
    return Reading(pd.Series(values), notes, gaps, day_first if order else None, found, distinct.rows(stray))


def _settle_century(
    name: str, distinct: Distinct, gap: Mask, day_first: bool, context: Context
) -> tuple[int, list[Notice]]:
    """By the analyst's word, a model's training, or the column. Only years within the last thirty go unremarked."""
    if century := context.options.century or (context.learned and context.learned.century):
        return century, []
    years = np.where(gap, -1, dates.short_years(distinct.texts, day_first))
    if not len(places := np.flatnonzero(years >= 0)):
        return dates.USUAL_CENTURY, []
    century = likely_century(name, years[places])
    full, now = century + (years[places] - century) % 100, date.today().year
    furthest = int(np.abs(full - now + 15).argmax())
    if now - 30 <= full[furthest] <= now:
        return century, []
    words = (
        f"Column $column has years of two digits, which are taken to lie from {century} to {century + 99}"
        "<: $quoted[0] is in $quoted[1]>. If that is wrong, set the century."
    )
    quoted = distinct.texts[int(places[furthest])].as_py(), str(full[furthest])
    return century, [Notice("years of two digits", words, name, quoted=quoted)]


def as_day_counts(name: str, distinct: Distinct, context: Context) -> Reading | None:
    """For dates that are forced to be numeric, their days since 1970. None for a column of other texts."""
    if context.learned and context.learned.unit != DAYS_SINCE_1970:
        if dates.date_share(distinct.texts[:100].filter(~distinct.markers[:100])) < 0.9:
            return None
        reading = as_dates(name, distinct, True, context)
        return reading and as_serial_numbers(name, reading)
    if not (context.learned or _starts_with_dates(distinct, context)) or not (
        reading := as_dates(name, distinct, True, context)
    ):
        return None
    words = "Column $column holds dates and is set to numeric, so it is read as days since 1970."
    return replace(
        reading,
        values=pd.Series(dates.days_since_1970(reading.values.to_numpy())),
        notes=[*reading.notes, Notice("dates that are read as numbers", words, name)],
        format=replace(reading.format, unit=DAYS_SINCE_1970),
    )


def as_serial_numbers(name: str, reading: Reading) -> Reading:
    """For dates where a model learnt from plain numbers, which a spreadsheet gives once their format is lost."""
    words = "Column $column held numbers in training, and holds dates here. They are read as a spreadsheet counts days."
    values = pd.Series(dates.serial_numbers(reading.values.to_numpy()))
    return replace(reading, values=values, notes=[*reading.notes, Notice("dates for numbers", words, name)])


def numbers_as_dates(name: str, values: Floats, context: Context) -> tuple[dates.Dates, list[Notice]]:
    moments = dates.dates_from_numbers(values)
    notes = _numbers_note(name, values, moments)
    if (lost := np.isnat(moments) & ~np.isnan(values)).any():
        row = int(lost.argmax())
        notes.append(strays_note(name, "a date", int(lost.sum()), number_label(values[row]), context.place(row)))
    blank_declared_dates(moments, context.day_first, context)
    return moments, notes


def blank_declared_dates(values: dates.Dates, day_first: bool | None, context: Context) -> Counter[str]:
    """Sets the dates that are declared gap codes to NaT, in place, and counts the cells of each."""
    gaps: Counter[str] = Counter()
    if (codes := [text.strip() for text in context.options.missing]) and not context.version_1:
        if context.learned and context.learned.day_first is not None:
            day_first = context.learned.day_first
        for text, moment in zip(codes, dates.parse_either_way(codes, bool(day_first)), strict=True):
            if (found := values == moment).any():
                gaps[text] += int(found.sum())
                values[found] = dates.NO_DATE
    return gaps


def _starts_with_dates(distinct: Distinct, context: Context) -> bool:
    gap = distinct.markers | distinct.exactly(context.options.missing)
    head = distinct.texts[:100].filter(~gap[:100])
    return dates.date_share(head) >= 0.5 or dates.are_dotted_months(head)


def _settle_order(name: str, order: dates.Order | None, context: Context) -> tuple[bool | None, list[Notice]]:
    """Whether the day comes first: by the analyst's word, the column, the rest of the file, or a guess."""
    clues = (context.options.day_first, order and order.day_first, context.day_first)
    day_first = next((clue for clue in clues if isinstance(clue, bool)), None)
    if not order or day_first is not None:
        return day_first, []
    day_first = "." in order.example[:3] or context.decimal == ","
    words = (
        "In column $column, <dates such as $quoted|the dates> could have the day or the month "
        f"first. They are read {'day' if day_first else 'month'} first; if that is wrong, set the order."
    )
    return day_first, [Notice("dates that read two ways", words, name, quoted=(order.example,))]


def _retry_other_order(
    name: str, distinct: Distinct, values: dates.Dates, gap: Mask, day_first: bool, century: int, context: Context
) -> list[Notice]:
    """Fills in the dates that exist only with day and month the other way round."""
    left = np.isnat(values) & ~gap
    if left.any():
        values[left] = dates.parse_dates(distinct.texts.filter(left), not day_first, century)
    if not (swapped := left & ~np.isnat(values)).any():
        return []
    usual, other = ("day", "month") if day_first else ("month", "day")
    words = (
        f"Column $column is read {usual} first, except for {{cells}}, which "
        f"can only be {other} first. Check it: dates that fit both orders may be mixed too."
    )
    return [about_cells("dates in both orders", words, name, *context.find(distinct, swapped))]


def _are_not_versions(name: str, distinct: Distinct, gap: Mask) -> bool:
    """Tells short dates from version numbers, as 1.2.24 may be either, by the name and the other cells."""
    texts: pa.Array = distinct.texts.filter(~gap)[:1000]
    unclear, words = dates.look_like_versions(texts), set(name_words(name))
    if not unclear.any():
        return True
    return not words & _VERSION_WORDS and bool(words & _DATE_WORDS or not unclear.all() or len(texts) > FEW_VALUES)


def _numbers_note(name: str, values: Floats, moments: dates.Dates) -> list[Notice]:
    if np.isnat(moments).all():
        return []
    index = int(np.isnat(moments).argmin())
    words = "Column $column is read as dates<: $quoted[0] is $quoted[1]>. If that is wrong, set the column to numeric."
    quoted = number_label(values[index]), str(moments[index].astype("datetime64[D]"))
    return [Notice("numbers that are read as dates", words, name, quoted=quoted)]
