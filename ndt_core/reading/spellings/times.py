"""Reads durations and times of day, such as 1:02:33 and 2:05 pm, as seconds. Patterns are for texts in lower case."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats
from ndt_core.reading.spellings.dates import SECONDS_IN_A_DAY
from ndt_core.reading.spellings.numbers import parse_numbers
from ndt_core.reading.spellings.patterns import compile_for_python, group_equals, group_numbers, matches

# 14:05, 2:05 pm or -2 days, 1:02:33.5. The parts are numbered, as 14:05 may start with hours or with minutes.
_CLOCK = (
    r"^(?P<minus>-)?"
    r"(?:(?P<days>[0-9]{1,5}) days?,? )?"
    r"(?P<first>[0-9]{1,6}):(?P<second>[0-5][0-9])(?::(?P<third>[0-5][0-9]))?"
    r"(?:[.,](?P<fraction>[0-9]{1,9}))?"
    r"(?:[ \x{202f}]?(?P<half>[ap])\.?m\.?)?$"
)
# 1h 20min, and ISO 8601's PT1H20M. Every part may be absent, so this also fits a text with no digit.
_WITH_UNITS = (
    r"^p?(?:(?P<days>[0-9]{1,5}) ?d(?:ays?)? ?)?"
    r"t?(?:(?P<hours>[0-9]{1,6}) ?h(?:rs?|ours?)? ?)?"
    r"(?:(?P<minutes>[0-9]{1,6}) ?m(?:ins?|inutes?)? ?)?"
    r"(?:(?P<seconds>[0-9]{1,9}(?:\.[0-9]+)?) ?s(?:ecs?|econds?)?)?$"
)
_SECONDS_IN_UNIT = {"days": SECONDS_IN_A_DAY, "hours": 3600, "minutes": 60, "seconds": 1}

# The same two patterns, for one text at a time.
CLOCK = compile_for_python(_CLOCK)
WITH_UNITS = compile_for_python(_WITH_UNITS)


def parse_times(texts: pa.Array, hours_first: bool) -> Floats:
    """Return the seconds that each trimmed text stands for, or NaN. A bare number is seconds already.

    With `hours_first`, 14:05 is hours and minutes, and otherwise minutes and seconds.

    >>> parse_times(pa.array(["1:02:33", "14:05", "2:05 pm", "1h 20min", "90"]), hours_first=False).tolist()
    [3753.0, 845.0, 50700.0, 4800.0, 90.0]
    """
    texts = pc.utf8_lower(texts)
    seconds = parse_numbers(texts, ".")
    if hours_first:
        seconds[(seconds > 0) & (seconds < 60)] = np.nan  # beside 7:30, a bare 8 is hardly seconds

    is_clock = matches(texts, _CLOCK)
    if is_clock.any():
        groups = pc.extract_regex(texts.filter(is_clock), _CLOCK)
        seconds[is_clock] = _clock_seconds(groups, hours_first)

    has_units = matches(texts, _WITH_UNITS) & matches(texts, "[0-9]")
    if has_units.any():
        groups = pc.extract_regex(texts.filter(has_units), _WITH_UNITS)
        seconds[has_units] = sum(size * group_numbers(groups, unit) for unit, size in _SECONDS_IN_UNIT.items())
    return seconds


def _clock_seconds(groups: pa.StructArray, hours_first: bool) -> Floats:
    """Return the seconds of the times whose parts the clock's pattern has captured."""
    first = group_numbers(groups, "first")
    second = group_numbers(groups, "second")
    third = group_numbers(groups, "third")
    n_decimals = np.asarray(pc.binary_length(groups.field("fraction")))
    fraction = group_numbers(groups, "fraction") / 10.0**n_decimals

    has_half = ~group_equals(groups, "half", "")
    is_pm = group_equals(groups, "half", "p")
    first = np.where(has_half & (first <= 12), first % 12 + 12 * is_pm, first)

    # The cell itself may show what its first part is. With a fraction, as in 14:05.3, two parts end in seconds.
    has_third = ~group_equals(groups, "third", "")
    has_days = ~group_equals(groups, "days", "")
    starts_with_hours = has_third | has_half | has_days | (hours_first & (n_decimals == 0))
    seconds = np.where(starts_with_hours, 3600 * first + 60 * second + third, 60 * first + second) + fraction

    sign = np.where(group_equals(groups, "minus", "-"), -1, 1)
    return sign * (SECONDS_IN_A_DAY * group_numbers(groups, "days") + seconds)
