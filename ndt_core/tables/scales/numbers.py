"""Places levels on a scale by the numbers in them: bands such as 18-24 and 65+, or numbered steps."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ndt_core.tables.levels import spelling_key

# A number with thousands marks, or else one with any decimals. A "k" after it stands for thousands.
_NUMBER = re.compile(r"(?P<digits>[0-9]{1,3}(?:[,. ][0-9]{3})+(?![0-9])|[0-9]+(?:[.,][0-9]+)?)(?P<k> ?k\b)?")
# Digits whose marks group thousands: they stand before every three digits, there are two, or one is a space.
_GROUPED_DIGITS = re.compile(r"[1-9][0-9]{0,2}(?:[,. ][0-9]{3})+|.*[,. ].*[,. ].*|.* .*")

# The next patterns are matched with the shape of a level, in which each number is replaced by "#".
_RANGE_SHAPE = re.compile(r"[\[(]?# ?(?:[-–—,]|to|to under|to less than) ?#[\])]? ?(?P<unit>[^\W\d]*)")
_AMOUNT_SHAPE = re.compile(r"#(?: +(?P<unit>[^\W\d]+))?")
_BELOW = r"<=?|≤|\b(?:under|below|less than|fewer than|up to|(?:or|and) (?:less|fewer|under|below|younger))\b"
_ABOVE = r">=?|≥|\+|\b(?:over|above|more than|at least|plus|(?:or|and) (?:more|over|above|older|up))\b"

# A number of one or two digits, alone or before some words, as in "10 - Extremely likely".
_NUMBERED_STEP = re.compile(r"(?P<number>[0-9]{1,2})(?: ?[-–=:(] ?[^0-9]+)?")


class _LevelRange(NamedTuple):
    """The amounts that one level covers. An open end is infinite, and a single amount has equal ends."""

    low: float
    high: float
    unit: str  # in the singular, or empty


def find_numbered_steps(levels: Sequence[str]) -> list[float] | None:
    """Return each level's number, if some levels are bare numbers and the others have words after theirs."""
    steps = []
    for level in levels:
        match = _NUMBERED_STEP.fullmatch(level)
        if match is None:
            return None
        steps.append(float(match["number"]))

    n_bare = sum(level.isdecimal() for level in levels)
    if len(set(steps)) == len(levels) and 0 < n_bare < len(levels):
        return steps
    return None


def find_band_steps(levels: Sequence[str]) -> list[float] | None:
    """Return each level's rank, if all the levels are ranges or amounts in one unit that do not overlap."""
    bands = []
    for level in levels:
        band = _parse_band(spelling_key(level))
        if band is None:
            return None
        bands.append(band)

    units = {band.unit for band in bands if band.unit}
    if len(units) > 1:
        return None
    # Bare numbers that were set to categorical are codes.
    if not units and all(band.low == band.high for band in bands):
        return None

    rising = sorted(bands)
    for lower, upper in pairwise(rising):
        have_same_ends = lower.low == upper.low and lower.high == upper.high
        if lower.high > upper.low or have_same_ends:
            return None
    return [rising.index(band) for band in bands]


def _parse_band(text: str) -> _LevelRange | None:
    """Return the two ends and the unit of a text such as "18-24", "under $20k" or "(0, 2]"."""
    numbers = list(_NUMBER.finditer(text))
    # A number with a leading zero, such as 007, is a code.
    if any(re.match("0[0-9]{2}", number["digits"]) for number in numbers):
        return None

    shape = re.sub(r"[$€£¥%]", "", _NUMBER.sub("#", text))
    if len(numbers) == 1:
        return _parse_band_of_one_number(shape, numbers[0])
    if len(numbers) == 2:
        return _parse_band_of_two_numbers(shape, numbers[0], numbers[1])
    return None


def _parse_band_of_one_number(shape: str, number: re.Match[str]) -> _LevelRange | None:
    """Return the band for a single amount such as "3 rooms", or for an open range such as "65+"."""
    is_open_below = re.search(_BELOW, shape) is not None
    is_open_above = re.search(_ABOVE, shape) is not None
    if is_open_below and is_open_above:
        return None
    match = _AMOUNT_SHAPE.fullmatch(re.sub(f"{_BELOW}|{_ABOVE}", "", shape).strip())
    if match is None:
        return None

    amount = _parse_amount(number)
    unit = (match["unit"] or "").removesuffix("s")
    if is_open_below:
        return _LevelRange(-math.inf, amount, unit)
    if is_open_above:
        return _LevelRange(amount, math.inf, unit)
    return _LevelRange(amount, amount, unit)


def _parse_band_of_two_numbers(shape: str, first: re.Match[str], second: re.Match[str]) -> _LevelRange | None:
    """Return the band for a closed range such as "18 to 24 years"."""
    match = _RANGE_SHAPE.fullmatch(shape)
    if match is None:
        return None

    low = _parse_amount(first)
    high = _parse_amount(second)
    # In "20-50k", one "k" serves both numbers.
    if second["k"] and not first["k"] and 1000 * low < high:
        low *= 1000
    if low >= high:
        return None
    return _LevelRange(low, high, match["unit"].removesuffix("s"))


def _parse_amount(number: re.Match[str]) -> float:
    """Return the value of one match of `_NUMBER`."""
    digits = number["digits"]
    if _GROUPED_DIGITS.fullmatch(digits):
        amount = float(re.sub("[,. ]", "", digits))
    else:
        amount = float(digits.replace(",", "."))
    if number["k"]:
        amount *= 1000
    return amount
