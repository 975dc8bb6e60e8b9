"""Reads the cells of one column as numbers, times, dates or labels."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.context import ColumnReading, ReadingContext
from ndt_core.reading.cell_types.date_column import (
    numbers_to_dates,
    read_as_dates,
    read_dates_as_numbers,
    read_timestamps,
)
from ndt_core.reading.cell_types.distinct import Cells, DistinctTexts, find_distinct_texts, is_textual, sample_texts
from ndt_core.reading.cell_types.label_column import read_as_labels
from ndt_core.reading.cell_types.number_column import blank_declared_numbers, read_as_numbers
from ndt_core.reading.cell_types.time_column import read_as_times
from ndt_core.reading.spellings import dates, notations, numbers, unix_times
from ndt_core.reading.spellings.patterns import matches
from ndt_core.tables import levels
from ndt_core.tables.kinds import name_words
from ndt_core.tables.read_options import Kind

_BARE_NUMBER = re.compile(numbers.plain_pattern("."))
_MAY_BE_NO_FRACTION = re.compile(
    r"""
      -? [1-9][0-9]{0,2} \. [0-9]{3}    # 1.965 may have a thousands mark
    | [0-9][0-9]? \. (19|20)[0-9][0-9]  # 09.2024 may be a month
    """,
    re.VERBOSE,
)

# Words of a column's name. The first make dates of any numbers that can be; the second only of a spreadsheet's
# serial numbers for recent days.
_STRONG_DATE_WORDS = {
    "date",
    "datum",
    "fecha",
    "dob",
    "birthday",
    "birthdate",
    "born",
    "dated",
    "timestamp",
    "datetime",
}
_WEAK_DATE_WORDS = {
    *("day", "since", "start", "end", "until", "due"),
    *("created", "updated", "joined", "hired", "opened", "at", "on"),
}
_WORDS_OF_MOMENTS = {*_WEAK_DATE_WORDS, "time", "ts", "epoch", "unix", "modified"}


def read_cells(name: str, cells: Cells, wanted: Kind | None, context: ReadingContext) -> ColumnReading:
    """Return a column's typed values. `wanted` forces numbers, dates or labels; None leaves it to the cells."""
    if pa.types.is_timestamp(cells.type):
        return read_timestamps(name, cells, wanted, context)

    # Whole numbers that a float would round are read as texts, as they may be codes.
    if pa.types.is_integer(cells.type) and (pc.max(cells).as_py() or 0) >= 10**numbers.MOST_EXACT_DIGITS:
        cells = cells.cast(pa.string())
    if not is_textual(cells):
        values = np.array(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        return _read_floats(name, values, wanted, context)

    if wanted != "categorical":
        bare_numbers = _cast_bare_numbers(name, cells, context)
        if bare_numbers is not None:
            reading = _read_floats(name, bare_numbers, wanted, context)
            return replace(reading, format=replace(reading.format, decimal="."))
    return _read_texts(name, find_distinct_texts(cells), wanted, context)


def _read_floats(name: str, values: Floats, wanted: Kind | None, context: ReadingContext) -> ColumnReading:
    """Read a column whose cells are numbers already."""
    gaps = blank_declared_numbers(values, context.decimal, context)
    if wanted == "categorical":
        return ColumnReading(levels.category_of_values(values), gaps=gaps)
    reading = ColumnReading(pd.Series(values, copy=False), gaps=gaps)
    return _to_dates_if_meant(name, reading, wanted, context)


def _read_texts(name: str, distinct: DistinctTexts, wanted: Kind | None, context: ReadingContext) -> ColumnReading:
    """Read a column of texts as the first of these that fits: a measurement, dates or labels."""
    if wanted == "categorical":
        return read_as_labels(name, distinct, context)
    may_be_measurement = wanted != "date"
    if wanted is None:
        if not matches(distinct.texts[:200], "[0-9]").any():
            return read_as_labels(name, distinct, context)
        # Months such as 09.2024 would pass as numbers.
        may_be_measurement = not dates.are_dotted_months(distinct.head(200, without=distinct.is_marker))

    reading = None
    if may_be_measurement:
        reading = _read_as_measurement(name, distinct, wanted, context)
    if reading is None:
        reading = read_as_dates(name, distinct, context, forced=wanted == "date")
    if reading is None:
        reading = read_as_labels(name, distinct, context)
    return reading


def _read_as_measurement(
    name: str, distinct: DistinctTexts, wanted: Kind | None, context: ReadingContext
) -> ColumnReading | None:
    """Read numbers however they are written, or return None. Times become seconds, and dates set to numeric days."""
    forced = wanted == "numeric"
    if not context.plain_spellings_only:
        reading = read_as_times(name, distinct, context, forced=forced)
        if reading is None and forced:
            reading = read_dates_as_numbers(name, distinct, context)
        if reading is not None:
            return reading
    reading = read_as_numbers(name, distinct, context, forced=forced)
    if reading is None or reading.is_labels:
        return reading
    return _to_dates_if_meant(name, reading, wanted, context)


def _cast_bare_numbers(name: str, cells: Cells, context: ReadingContext) -> Floats | None:
    """Return the values of a column with nothing in it but bare numbers and empty cells, or None for any other.

    This is the quick way: one cast, with no search for the distinct texts.
    """
    if context.decimal == "," or context.decimal_is_guess or pa.types.is_dictionary(cells.type):
        return None
    if context.learned and (context.learned.display != "number" or context.learned.notation == "bare fractions"):
        return None

    # A failing cast is slow, so the first cells are checked before it is tried.
    head = [text for text in cells[:24].to_pylist() if text is not None]
    if not all(_BARE_NUMBER.fullmatch(text) for text in head):
        return None
    if _points_mean_something_else(name, head, cells):
        return None
    if all(text.isdecimal() for text in head) and numbers.are_codes(cells[:500].drop_null()):
        return None

    try:
        parsed = pc.cast(cells, pa.float64())
    except pa.ArrowInvalid:
        return None
    values = np.require(parsed.to_numpy(zero_copy_only=False), requirements="W")
    # Arrow also reads "nan" and "inf", which are left to the slower way, where the markers are counted.
    n_filled_cells = len(values) - parsed.null_count
    if np.count_nonzero(np.isfinite(values)) < n_filled_cells:
        return None
    return values


def _points_mean_something_else(name: str, head: list[str], cells: Cells) -> bool:
    """Return whether what look like fractions among a column's first texts are codes, thousands or months."""
    dotted = [text for text in head if "." in text]
    if not dotted:
        return False
    if notations.is_name_of_codes(name):
        return True
    if not all(_MAY_BE_NO_FRACTION.fullmatch(text) for text in dotted):
        return False
    sample = sample_texts(cells)
    return numbers.decimal_evidence(sample) == "," or dates.are_dotted_months(sample)


def _to_dates_if_meant(
    name: str, reading: ColumnReading, wanted: Kind | None, context: ReadingContext
) -> ColumnReading:
    """Turn a reading of numbers such as 20240131 into dates, if dates are wanted or the column's name says so."""
    if wanted == "date":
        finite = reading.values.mask(np.isinf(reading.values))
        return numbers_to_dates(name, replace(reading, values=finite), context)
    if wanted is not None:
        return reading

    values = reading.values.to_numpy()
    if np.isinf(values).any():
        return reading
    words = name_words(name)
    is_named_a_date = any(word in _STRONG_DATE_WORDS or word.endswith("datum") for word in words)
    if is_named_a_date and (dates.are_day_numbers(values) or unix_times.are_recent_unix_times(values)):
        return numbers_to_dates(name, reading, context)
    if _WORDS_OF_MOMENTS.intersection(words) and unix_times.are_recent_unix_times(values):
        template = "Column $column is read as numbers, but could be times since 1970. If so, set its kind to date."
        return reading.with_notices(Notice("numbers that could be dates", template, name))
    if not dates.may_be_serial_numbers(values):
        return reading
    if _WEAK_DATE_WORDS.intersection(words):
        return numbers_to_dates(name, reading, context)
    template = "Column $column is read as numbers, but could be a spreadsheet's dates. If so, set its kind to date."
    return reading.with_notices(Notice("numbers that could be dates", template, name))
