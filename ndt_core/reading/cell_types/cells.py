"""Reads the cells of one column as numbers, times, dates or labels."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.context import Context, Reading
from ndt_core.reading.cell_types.date_column import (
    DAYS_SINCE_1970,
    as_dates,
    as_day_counts,
    as_serial_numbers,
    blank_declared_dates,
    numbers_as_dates,
)
from ndt_core.reading.cell_types.distinct import Cells, Distinct, distinct_texts, is_textual, sample_texts
from ndt_core.reading.cell_types.label_column import as_labels
from ndt_core.reading.cell_types.number_column import as_numbers, blank_declared_numbers
from ndt_core.reading.cell_types.times import as_times
from ndt_core.reading.spellings import dates, notations, numbers
from ndt_core.tables import levels
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.kinds import name_words
from ndt_core.tables.read_options import Kind

_PLAIN = re.compile(numbers.plain_pattern("."))
_MAY_BE_MORE = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}|[0-9][0-9]?\.(19|20)[0-9][0-9]")
_DATE_NAMES = {"date", "datum", "fecha", "dob", "birthday", "birthdate", "born", "dated", "timestamp", "datetime"}
_TIME_NAMES = {
    "day",
    "since",
    "start",
    "end",
    "until",
    "due",
    "created",
    "updated",
    "joined",
    "hired",
    "opened",
    "at",
    "on",
}
_POINT = ColumnFormat(decimal=".")


def read_cells(name: str, cells: Cells, wanted: Kind | None, context: Context) -> Reading:
    """The column's typed values. `wanted` forces numbers, dates or labels; None leaves it to the cells."""
    if pa.types.is_timestamp(cells.type):
        return _from_dates(name, np.array(cells.to_numpy(zero_copy_only=False), "datetime64[us]"), wanted, context)
    if pa.types.is_integer(cells.type) and (pc.max(cells).as_py() or 0) >= 10**15:
        cells = cells.cast(pa.string())
    if not is_textual(cells):
        values = np.array(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        return _from_numbers(name, values, wanted, context)
    if wanted != "categorical" and (plain := _plain_numbers(name, cells, context)) is not None:
        return replace(_from_numbers(name, plain, wanted, context), format=_POINT)

    distinct = distinct_texts(cells)
    if wanted == "categorical" or (wanted is None and not numbers.matches(distinct.texts[:200], "[0-9]").any()):
        return as_labels(name, distinct, context)
    are_months = wanted is None and dates.are_dotted_months(distinct.texts[:200].filter(~distinct.markers[:200]))
    if wanted != "date" and not are_months and (reading := _as_measurement(name, distinct, wanted, context)):
        return reading
    return as_dates(name, distinct, wanted == "date", context) or as_labels(name, distinct, context)


def _as_measurement(name: str, distinct: Distinct, wanted: Kind | None, context: Context) -> Reading | None:
    """Numbers however they are written, or None. Times become seconds, and dates forced to be numbers days."""
    forced = wanted == "numeric"
    if not context.version_1:
        if reading := as_times(name, distinct, forced, context):
            return reading
        if forced and (reading := as_day_counts(name, distinct, context)):
            return reading
    reading = as_numbers(name, distinct, wanted, context)
    if reading is None or reading.values.dtype == "category":
        return reading
    return _dates_if_named_so(name, reading, wanted, context)


def _plain_numbers(name: str, cells: Cells, context: Context) -> Floats | None:
    """The quick way, for a column with nothing in it but bare numbers and empty cells."""
    if context.decimal == "," or context.decimal_is_guess or pa.types.is_dictionary(cells.type):
        return None
    if context.learned and context.learned.display != "number":
        return None
    head = cells[:24].to_pylist()
    if not all(_PLAIN.fullmatch(text) for text in head if text is not None):  # a failing cast is slow
        return None
    dotted = [text for text in head if text and "." in text]
    if dotted and (all(map(_MAY_BE_MORE.fullmatch, dotted)) or notations.names_codes(name)) and _says_more(name, cells):
        return None
    if all(text.isdecimal() for text in head if text) and numbers.are_codes(cells[:500].drop_null()):
        return None
    try:
        parsed = pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        return None
    values = np.require(parsed.to_numpy(zero_copy_only=False), requirements="W")
    # Arrow also reads "nan" and "inf", which have to be counted as the markers they are.
    return values if np.count_nonzero(np.isfinite(values)) == len(values) - parsed.null_count else None


def _says_more(name: str, cells: Cells) -> bool:
    """Whether what look like fractions are thousands, months or codes."""
    sample = sample_texts(cells)
    return numbers.decimal_evidence(sample) == "," or dates.are_dotted_months(sample) or notations.names_codes(name)


def _from_dates(name: str, values: dates.Dates, wanted: Kind | None, context: Context) -> Reading:
    gaps = blank_declared_dates(values, context.day_first, context)
    if wanted == "categorical":
        return Reading(levels.category_of_values(values), gaps=gaps)  # type: ignore[arg-type]
    if wanted == "numeric" and context.learned and context.learned.unit != DAYS_SINCE_1970:
        return as_serial_numbers(name, Reading(pd.Series(values), gaps=gaps))
    if wanted == "numeric":
        return Reading(pd.Series(dates.days_since_1970(values)), gaps=gaps, format=ColumnFormat(unit=DAYS_SINCE_1970))
    return Reading(pd.Series(values), gaps=gaps)


def _from_numbers(name: str, values: Floats, wanted: Kind | None, context: Context) -> Reading:
    gaps: Counter[str] = blank_declared_numbers(values, context.decimal, context)
    if wanted == "categorical":
        return Reading(levels.category_of_values(values), gaps=gaps)
    return _dates_if_named_so(name, Reading(pd.Series(values, copy=False), gaps=gaps), wanted, context)


def _dates_if_named_so(name: str, reading: Reading, wanted: Kind | None, context: Context) -> Reading:
    """Turns numbers such as 20240131 into dates, if dates are wanted or the column's name says so."""
    named = wanted is None and any(each in _DATE_NAMES or each.endswith("datum") for each in name_words(name))
    if wanted == "date" or (named and dates.are_day_numbers(reading.values.to_numpy())):
        moments, notes = numbers_as_dates(name, reading.values.to_numpy(), context)
        unread = np.isnat(moments) & reading.values.notna().to_numpy()
        return replace(reading, values=pd.Series(moments), notes=reading.notes + notes, unread=unread)
    if wanted is None and dates.may_be_serial_numbers(reading.values.to_numpy()):
        if _TIME_NAMES.intersection(name_words(name)):
            return _dates_if_named_so(name, reading, "date", context)
        words = "Column $column is read as numbers, but could be a spreadsheet's dates. If so, set its kind to date."
        return replace(reading, notes=[*reading.notes, Notice("numbers that could be dates", words, name)])
    return reading
