"""Reads the numbers by which programs keep a moment: seconds, or parts of one, since 1970 began in UTC."""

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.reading.spellings.dates import NO_DATE, Dates, dates_from_numbers
from ndt_core.tables.column_format import UnixUnit

# How many of a number's last digits are parts of a second.
FRACTION_DIGITS: dict[UnixUnit, int] = {"seconds": 0, "milliseconds": 3, "microseconds": 6, "nanoseconds": 9}
MOST_SECONDS = 5_000_000_000  # on either side of 1970: from 1811 to 2128

_FEWEST_USUAL_SECONDS = 100_000_000  # three years. A smaller number may be a date such as 20240131
_SECONDS_TO_2000 = 946_684_800
_SECONDS_TO_2040 = 2_208_988_800


def find_unix_unit(values: Floats) -> UnixUnit:
    """Return the unit in which the middle one of some numbers is a likely moment, or the empty text.

    >>> find_unix_unit(np.array([1721362223000.0])), find_unix_unit(np.array([202401311405.0]))
    ('milliseconds', '')
    """
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not len(sizes) or _are_days_with_times(sizes):
        return ""
    usual_size = np.median(sizes)
    for unit, n_digits in FRACTION_DIGITS.items():
        if _FEWEST_USUAL_SECONDS <= usual_size / 10**n_digits < MOST_SECONDS:
            return unit
    return ""


def _are_days_with_times(values: Floats) -> bool:
    """Return whether all the numbers are like 2024013114 or 202401311405, which are as large as Unix times."""
    for n_time_digits in (2, 4):
        days = values // 10**n_time_digits
        if ((days > 19_000_000) & (days < 21_000_000)).all() and not np.isnat(dates_from_numbers(days)).any():
            return True
    return False


def are_recent_unix_times(values: Floats) -> bool:
    """Return whether there are numbers, and all of them are moments from 2000 to 2039 in one unit."""
    if (values[:20] < _SECONDS_TO_2000).any():  # a quick way out for most columns
        return False
    unit = find_unix_unit(values)
    if not unit:
        return False
    seconds = values[~np.isnan(values)] / 10 ** FRACTION_DIGITS[unit]
    return bool(((seconds >= _SECONDS_TO_2000) & (seconds < _SECONDS_TO_2040)).all())


def dates_from_unix_times(values: Floats, unit: UnixUnit) -> Dates:
    """Return the moment that each number stands for, or NaT if that is out of reach."""
    seconds = values / 10 ** FRACTION_DIGITS[unit]
    is_moment = np.abs(seconds) < MOST_SECONDS
    microseconds = np.round(np.where(is_moment, seconds, 0) * 1e6).astype(np.int64)
    return np.where(is_moment, microseconds.astype("datetime64[us]"), NO_DATE)
