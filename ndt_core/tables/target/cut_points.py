"""Reads the cut points that an analyst types, and suggests one."""

import re
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.wording import number_label, quote

# The ways to write one number.
_DECIMAL_POINT = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")  # 1234.5 or 1e3
_THOUSANDS_COMMA = re.compile(r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?")  # 1,234.5
_DECIMAL_COMMA = re.compile(r"[+-]?(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+),\d+")  # 1234,5 or 1.234,5
_THOUSANDS_POINT = re.compile(r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+")  # 1.234

# The pieces of a number whose thousands are set apart by spaces, such as 12 345,6.
_FIRST_GROUP = re.compile(r"[+-]?[1-9]\d{0,2}")
_LATER_GROUP = re.compile(r"\d{3}(?:[.,]\d+)?")


class _TargetRange(NamedTuple):
    """The lowest and the highest value of a target. Both are infinite if its values are not known."""

    low: float = -np.inf
    high: float = np.inf


def parse_cut_points(text: str, values: Floats | None = None) -> tuple[float, ...]:
    """Return the numbers in `text`, in rising order. Semicolons, spaces, or commas with a space set them apart.

    A number may have a decimal comma or thousands marks. Where it reads two ways, as "200,000" and
    "100 200" do, the reading that lies within the target's `values` is taken.

    >>> parse_cut_points("2,5; 200 000"), parse_cut_points("100 200", np.array([0, 500]))
    ((2.5, 200000.0), (100.0, 200.0))
    """
    target_range = _find_range(values)
    plain_text = re.sub("['’$€£¥%]", "", text).replace("−", "-")
    cuts: list[float] = []
    for piece in re.split(r";|,\s|,$|\band\b", plain_text):
        for word in _join_thousands(piece.split(), target_range):
            cuts += _read_word(word, target_range)
    return tuple(sorted(set(cuts)))


def cut_points_text(cuts: tuple[float, ...]) -> str:
    """Return the cut points as text that `parse_cut_points` reads back."""
    return "; ".join(number_label(cut) for cut in cuts)


def _find_range(values: Floats | None) -> _TargetRange:
    if values is None:
        return _TargetRange()
    known = values[~np.isnan(values)]
    if not len(known):
        return _TargetRange()
    return _TargetRange(float(known.min()), float(known.max()))


def _join_thousands(words: list[str], target_range: _TargetRange) -> list[str]:
    """Return the words, with those joined that are one number with spaces between its thousands.

    "200" and "000" are always joined. "200" and "500" are joined only if the target reaches 200500.
    """
    largest_size = max(abs(target_range.low), abs(target_range.high))
    joined: list[str] = []
    last_can_grow = False
    for word in words:
        if last_can_grow and _LATER_GROUP.fullmatch(word):
            whole_part = float(joined[-1] + word[:3])
            is_within_target = np.isfinite(target_range.high) and abs(whole_part) <= largest_size
            if word.startswith("0") or is_within_target:
                joined[-1] += word
                last_can_grow = word.isdecimal()  # decimals end the number
                continue
        joined.append(word)
        last_can_grow = _FIRST_GROUP.fullmatch(word) is not None
    return joined


def _read_word(word: str, target_range: _TargetRange) -> list[float]:
    """Return the cuts in one word: by its likeliest reading within the target's range, or else by its likeliest."""
    readings = _list_readings(word)
    if not readings:
        raise InputError(
            f"The cut point {quote(word)} is not a number. Write numbers with semicolons between, such as 10; 25.5."
        )
    for cuts in readings:
        if target_range.low <= min(cuts) and max(cuts) <= target_range.high:
            return cuts
    return readings[0]


def _list_readings(word: str) -> list[list[float]]:
    """Return the ways to read one word, likeliest first. Each is a list of the numbers that the word would give."""
    readings = []
    if _DECIMAL_POINT.fullmatch(word):
        readings.append([float(word)])
    if _THOUSANDS_COMMA.fullmatch(word):
        readings.append([float(word.replace(",", ""))])
    if _DECIMAL_COMMA.fullmatch(word):
        readings.append([float(word.replace(".", "").replace(",", "."))])
    if _THOUSANDS_POINT.fullmatch(word):
        readings.append([float(word.replace(".", ""))])

    # The commas may also set several numbers apart.
    parts = word.split(",")
    if len(parts) > 1 and all(_DECIMAL_POINT.fullmatch(part) for part in parts):
        numbers = [float(part) for part in parts]
        # 2000,4500 is likelier a list, as nobody types those zeros after a decimal comma.
        if re.fullmatch(r"\d{4,},\d+00", word):
            readings.insert(0, numbers)
        else:
            readings.append(numbers)
    return [numbers for numbers in readings if np.isfinite(numbers).all()]


def middle_cuts(values: Floats) -> list[float]:
    """Return cuts that may halve the values, best first: the median, rounded and exact, and then its neighbours."""
    known = values[np.isfinite(values)]
    if not len(known):
        return []
    median = float(np.quantile(known, 0.5, method="higher"))
    cuts = []

    # The rounded median is offered only if it takes at most 1% of the rows to the other side.
    rounded = float(f"{median:.3g}")
    if abs((known < rounded).mean() - (known < median).mean()) <= 0.01:
        cuts.append(rounded)
    cuts.append(median)

    above = known[known > median]
    if len(above):
        cuts.append(float(above.min()))
    below = known[known < median]
    if len(below):
        cuts.append(float(below.max()))
    return list(dict.fromkeys(cuts))
