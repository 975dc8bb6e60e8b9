"""Reads a column of texts, numbers or timestamps as dates, and settles whether the day or the month comes first."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Mask
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.centuries import settle_century
from ndt_core.reading.cell_types.context import ColumnReading, ReadingContext
from ndt_core.reading.cell_types.distinct import Cells, DistinctTexts
from ndt_core.reading.cell_types.number_column import blank_declared_numbers
from ndt_core.reading.cell_types.strays import (
    FEW_VALUES,
    OddCells,
    find_odd_cells,
    notices_of_strays,
    odd_cells_notice,
    strays_are_slips,
    strays_notice,
)
from ndt_core.reading.spellings import dates, numbers, unix_times
from ndt_core.reading.spellings.dates import Dates, DayOrder
from ndt_core.reading.spellings.local_dates import may_be_local_dates, respell_dates
from ndt_core.tables import levels
from ndt_core.tables.column_format import ColumnFormat, UnixUnit
from ndt_core.tables.kinds import name_words
from ndt_core.tables.read_options import Kind
from ndt_core.wording import number_label

# The unit of a column of dates that the analyst set to numeric.
DAYS_SINCE_1970 = "days since 1970"

# Words of a column's name that tell what 1.2.24 is.
_DATE_WORDS = {"date", "day", "datum", "tag", "fecha", "jour", "born", "dob", "since"}
_VERSION_WORDS = {"version", "ver", "release", "build", "firmware", "section", "clause"}


def read_as_dates(name: str, written: DistinctTexts, context: ReadingContext, *, forced: bool) -> ColumnReading | None:
    """Read a column as dates, or return None if it holds none and is not `forced` to."""
    if not forced and not _starts_with_dates(written, context):
        return None

    # Local spellings become usual ones. `written` keeps them, for the notices that quote a cell.
    distinct = written
    language = ""
    if context.reads_local_dates:
        likely_language = context.learned.language if context.learned else ""
        texts, language = respell_dates(written.texts, likely_language, are_dates=True)
        distinct = replace(written, texts=texts)

    # Settle what the cells leave open. A gap code such as 31/12/9999 must not decide the order.
    is_gap = written.is_marker | context.declared_gaps(written)
    if context.options.missing:
        order = dates.find_day_order(distinct.texts.filter(~is_gap))
    else:
        order = dates.find_day_order(distinct.texts)
    day_first, notices = _settle_day_order(name, order, context)
    century, century_notices = settle_century(name, distinct, is_gap, bool(day_first), context)
    notices += century_notices

    moments = dates.parse_dates(distinct.texts, bool(day_first), century, keeps_clock=context.keeps_clock)
    moments[is_gap] = dates.NO_DATE
    if context.plain_spellings_only:
        moments[dates.look_like_versions(distinct.texts)] = dates.NO_DATE
    elif order and context.options.day_first is None:
        is_swapped = _fill_in_other_order(distinct, moments, is_gap, bool(day_first), century, context)
        if is_swapped.any():
            notices.append(_both_orders_notice(name, find_odd_cells(written, is_swapped, context), bool(day_first)))

    is_parsed = ~np.isnat(moments)
    is_left = ~is_parsed & ~is_gap
    if not forced and (not strays_are_slips(distinct, is_parsed, is_left) or _are_versions(name, distinct, is_gap)):
        return None
    gaps = written.tally(is_gap)

    # What is left may be numbers: a date such as 20240131 or 45322, or a gap code.
    unix_unit: UnixUnit = ""
    if is_left.any():
        values = np.where(is_left, numbers.parse_numbers(distinct.texts, context.decimal), np.nan)
        is_number = ~np.isnan(values)
        if not context.literal_gap_codes:
            blank_declared_numbers(values, context.decimal, context)
        is_gap = is_gap | (is_number & np.isnan(values))
        from_numbers, unix_unit = _dates_from_any_numbers(values, context, stand_alone=not is_parsed.any())
        moments = np.where(is_left, from_numbers, moments)
        notices += _numbers_as_dates_notices(name, values, from_numbers)

    is_stray = np.isnat(moments) & ~is_gap
    notices += notices_of_strays(name, "a date", written, is_stray, context)
    row_moments = moments[distinct.codes]
    gaps += _blank_declared_dates(row_moments, day_first, context)
    says_utc = dates.all_say_utc(distinct.texts.filter(is_parsed))
    column_format = ColumnFormat(
        day_first=day_first, keeps_clock=context.keeps_clock, says_utc=says_utc, language=language, unix_unit=unix_unit
    )
    return ColumnReading(
        pd.Series(row_moments),
        notices,
        gaps,
        day_first=day_first if order else None,
        format=column_format,
        unread=distinct.rows_with(is_stray),
    )


def read_timestamps(name: str, cells: Cells, wanted: Kind | None, context: ReadingContext) -> ColumnReading:
    """Read a column whose cells are dates already. They may have a time zone."""
    moments = dates.dates_from_timestamps(cells, keeps_clock=context.keeps_clock)
    says_utc = False
    if cells.type.tz is not None:
        says_utc = np.array_equal(moments, dates.dates_from_timestamps(cells, keeps_clock=False), equal_nan=True)
    column_format = ColumnFormat(keeps_clock=context.keeps_clock, says_utc=says_utc)

    gaps = _blank_declared_dates(moments, context.day_first, context)
    if wanted == "categorical":
        labels = levels.category_of_values(moments)  # type: ignore[arg-type]
        return ColumnReading(labels, gaps=gaps, format=column_format)
    reading = ColumnReading(pd.Series(moments), gaps=gaps, format=column_format)
    if wanted != "numeric":
        return reading
    return _dates_to_numbers(name, reading, context)


def read_dates_as_numbers(name: str, distinct: DistinctTexts, context: ReadingContext) -> ColumnReading | None:
    """Read dates that are forced to be numeric as counts of days. Return None for a column of other texts."""
    if _trained_on_plain_numbers(context):
        if dates.date_share(distinct.head(100, without=distinct.is_marker)) < 0.9:
            return None
    elif not context.learned and not _starts_with_dates(distinct, context):
        return None
    reading = read_as_dates(name, distinct, context, forced=True)
    assert reading is not None  # as it was forced
    reading = _dates_to_numbers(name, reading, context)
    if _trained_on_plain_numbers(context):
        return reading
    template = "Column $column holds dates and is set to numeric, so it is read as days since 1970."
    return reading.with_notices(Notice("dates that are read as numbers", template, name))


def _trained_on_plain_numbers(context: ReadingContext) -> bool:
    """Return whether a model remembers this numeric column, and not as dates that were set to numeric."""
    return context.learned is not None and context.learned.unit != DAYS_SINCE_1970


def _dates_to_numbers(name: str, reading: ColumnReading, context: ReadingContext) -> ColumnReading:
    """Turn a reading of dates into one of days since 1970, or into the numbers that a model has learnt from."""
    if _trained_on_plain_numbers(context):
        return _to_serial_numbers(name, reading)
    days = dates.days_since_1970(reading.values.to_numpy())
    return replace(reading, values=pd.Series(days), format=replace(reading.format, unit=DAYS_SINCE_1970))


def _to_serial_numbers(name: str, reading: ColumnReading) -> ColumnReading:
    """Turn a reading of dates into one of a spreadsheet's serial numbers, with a notice.

    This is for a model that learnt from plain numbers, which a spreadsheet gives once the dates' format is lost.
    """
    template = (
        "Column $column held numbers in training, and holds dates here. They are read as a spreadsheet counts days."
    )
    serial_numbers = dates.serial_numbers(reading.values.to_numpy())
    return replace(reading, values=pd.Series(serial_numbers)).with_notices(Notice("dates for numbers", template, name))


def numbers_to_dates(name: str, reading: ColumnReading, context: ReadingContext) -> ColumnReading:
    """Turn a reading of numbers such as 20240131 or 45322 into one of dates."""
    values = reading.values.to_numpy()
    moments, unix_unit = _dates_from_any_numbers(values, context, stand_alone=True)
    notices = _numbers_as_dates_notices(name, values, moments)
    is_stray = np.isnat(moments) & ~np.isnan(values)
    if is_stray.any():
        row = int(is_stray.argmax())
        strays = OddCells(n_cells=int(is_stray.sum()), place=context.place(row), example=number_label(values[row]))
        notices.append(strays_notice(name, "a date", strays, context.for_a_model))
    gaps = reading.gaps + _blank_declared_dates(moments, context.day_first, context)
    column_format = replace(reading.format, keeps_clock=context.keeps_clock, unix_unit=unix_unit)
    reading = replace(reading, values=pd.Series(moments), gaps=gaps, format=column_format, unread=is_stray)
    return reading.with_notices(*notices)


def _dates_from_any_numbers(values: Floats, context: ReadingContext, *, stand_alone: bool) -> tuple[Dates, UnixUnit]:
    """Return the date that each number stands for, and their unit if they are Unix times.

    They are that if they were in training, or if they are large enough and `stand_alone`, with no written date beside.
    """
    unit = context.learned.unix_unit if context.learned else ""
    if not unit and stand_alone and context.reads_local_dates:
        unit = unix_times.find_unix_unit(values)
    if not unit:
        return dates.dates_from_numbers(values), ""
    return unix_times.dates_from_unix_times(values, unit), unit


def _blank_declared_dates(moments: Dates, day_first: bool | None, context: ReadingContext) -> Counter[str]:
    """Set the dates that are declared gap codes to NaT, in place, and return the number of cells of each."""
    gaps: Counter[str] = Counter()
    codes = context.gap_codes
    if not codes or context.literal_gap_codes:
        return gaps
    # A model's codes are written as its training table was, whatever the order of the new rows.
    if context.learned and context.learned.day_first is not None:
        day_first = context.learned.day_first
    code_moments = dates.parse_either_way(codes, bool(day_first), keeps_clock=context.keeps_clock)
    for code, moment in zip(codes, code_moments, strict=True):
        has_code = moments == moment
        if has_code.any():
            gaps[code] += int(has_code.sum())
            moments[has_code] = dates.NO_DATE
    return gaps


def _starts_with_dates(distinct: DistinctTexts, context: ReadingContext) -> bool:
    """Return whether at least half of the column's first texts look like dates."""
    is_gap = distinct.is_marker | distinct.is_one_of(context.options.missing)
    head = distinct.head(100, without=is_gap)
    if dates.date_share(head) >= 0.5 or dates.are_dotted_months(head):
        return True
    if not context.reads_local_dates or not may_be_local_dates(head):
        return False
    return dates.date_share(respell_dates(head, are_dates=False).texts) >= 0.5


def _settle_day_order(name: str, order: DayOrder | None, context: ReadingContext) -> tuple[bool | None, list[Notice]]:
    """Return whether the day comes first, with a notice if that is a guess. None means unknown, and not needed.

    The analyst's word wins, then what the column shows, and then what the rest of the file does.
    """
    if context.options.day_first is not None:
        return context.options.day_first, []
    if order and order.day_first is not None:
        return order.day_first, []
    if context.day_first is not None or order is None:
        return context.day_first, []

    day_first = "." in order.example[:3] or context.decimal == ","
    reason = ""
    if context.reads_local_dates and order.likely_day_first is not None:
        day_first = order.likely_day_first
        reason = ", which makes them the same day of each month"
    elif context.reads_local_dates and context.likely_day_first is not None:
        day_first = context.likely_day_first
    first_part = "day" if day_first else "month"
    template = (
        "In column $column, <dates such as $quoted|the dates> could have the day or the month first. "
        f"They are read {first_part} first{reason}; if that is wrong, set the order."
    )
    return day_first, [Notice("dates that read two ways", template, name, quoted=(order.example,))]


def _fill_in_other_order(
    distinct: DistinctTexts, moments: Dates, is_gap: Mask, day_first: bool, century: int, context: ReadingContext
) -> Mask:
    """Fill in the dates that exist only with day and month the other way round, in place, and return which they are."""
    is_left = np.isnat(moments) & ~is_gap
    if is_left.any():
        texts = distinct.texts.filter(is_left)
        moments[is_left] = dates.parse_dates(texts, not day_first, century, keeps_clock=context.keeps_clock)
    return is_left & ~np.isnat(moments)


def _both_orders_notice(name: str, swapped: OddCells, day_first: bool) -> Notice:
    usual_part = "day" if day_first else "month"
    other_part = "month" if day_first else "day"
    template = (
        f"Column $column is read {usual_part} first, except for {{cells}}, which can only be {other_part} first. "
        "Check it: dates that fit both orders may be mixed too."
    )
    return odd_cells_notice("dates in both orders", template, name, swapped)


def _are_versions(name: str, distinct: DistinctTexts, is_gap: Mask) -> bool:
    """Return whether texts such as 1.2.24 are version numbers and not dates, by the name and the other cells."""
    texts = distinct.texts.filter(~is_gap)[:1000]
    could_be_version = dates.look_like_versions(texts)
    if not could_be_version.any():
        return False
    words = set(name_words(name))
    if words & _VERSION_WORDS:
        return True
    if words & _DATE_WORDS:
        return False
    return bool(could_be_version.all()) and len(texts) <= FEW_VALUES


def _numbers_as_dates_notices(name: str, values: Floats, moments: Dates) -> list[Notice]:
    """Return a notice that shows the first of the values that became a date, if any did."""
    is_date = ~np.isnat(moments)
    if not is_date.any():
        return []
    first = int(is_date.argmax())
    template = (
        "Column $column is read as dates<: $quoted[0] is $quoted[1]>. If that is wrong, set the column to numeric."
    )
    quoted = (number_label(values[first]), str(moments[first].astype("datetime64[D]")))
    return [Notice("numbers that are read as dates", template, name, quoted=quoted)]
