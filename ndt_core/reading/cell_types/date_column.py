"""Reads a column of texts or numbers as dates, and settles whether the day or the month comes first."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.arrays import Floats, Mask
from ndt_core.notices import Notice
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
    values = dates.parse_dates(distinct.texts, bool(day_first))
    values[gap] = dates.NO_DATE
    if context.version_1:
        values[dates.look_like_versions(distinct.texts)] = dates.NO_DATE
    elif order and context.options.day_first is None:
        notes += _retry_other_order(name, distinct, values, gap, bool(day_first), context)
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
    notes += note_strays(name, "a date", distinct, np.isnat(values) & ~gap, context)
    values = values[distinct.codes]
    gaps += blank_declared_dates(values, day_first, context)
    return Reading(pd.Series(values), notes, gaps, day_first if order else None, ColumnFormat(day_first=day_first))


def as_day_counts(name: str, distinct: Distinct, context: Context) -> Reading | None:
    """For dates that are forced to be numeric, their days since 1970. None for a column of other texts."""
    are_dates = context.learned.unit == DAYS_SINCE_1970 if context.learned else _starts_with_dates(distinct, context)
    if not are_dates or not (reading := as_dates(name, distinct, True, context)):
        return None
    words = "Column $column holds dates and is set to numeric, so it is read as days since 1970."
    return replace(
        reading,
        values=pd.Series(dates.days_since_1970(reading.values.to_numpy())),
        notes=[*reading.notes, Notice("dates that are read as numbers", words, name)],
        format=replace(reading.format, unit=DAYS_SINCE_1970),
    )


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
    return dates.date_share(distinct.texts[:100].filter(~gap[:100])) >= 0.5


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
    name: str, distinct: Distinct, values: dates.Dates, gap: Mask, day_first: bool, context: Context
) -> list[Notice]:
    """Fills in the dates that exist only with day and month the other way round."""
    left = np.isnat(values) & ~gap
    if left.any():
        values[left] = dates.parse_dates(distinct.texts.filter(left), not day_first)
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
