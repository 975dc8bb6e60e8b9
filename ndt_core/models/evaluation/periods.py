"""Tells labels of later periods, such as "Oct" or "2025-Q1", from respelt ones."""

import re
from collections.abc import Collection

from ndt_core.models.words.values import MONTHS

_SHORT_LENGTH = 3  # of a month's name
_MONTH_SPELLINGS = [*MONTHS, *(month[:_SHORT_LENGTH] for month in MONTHS), "Sept"]
_MONTH = re.compile(rf"\b(?:{'|'.join(_MONTH_SPELLINGS)})\b", re.IGNORECASE)
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")


def are_further_periods(new_levels: Collection[str], known_levels: Collection[str]) -> bool:
    """Tell whether new levels are other months, quarters or years, written as the known ones are.

    Later rows are bound to have such levels.

    >>> are_further_periods(["2025-Q1"], ["2024-Q3", "2024-Q4"]), are_further_periods(["June"], ["May", "Jun"])
    (True, False)
    """
    known_shapes = {_shape_of_period(level) for level in known_levels} - {None}
    if not known_shapes:
        return False
    known_periods = {_shorten_months(level) for level in known_levels}
    for level in new_levels:
        if _shape_of_period(level) not in known_shapes or _shorten_months(level) in known_periods:
            return False
    return True


def _shorten_months(level: str) -> str:
    return _MONTH.sub(lambda month: month[0][:_SHORT_LENGTH], level).lower()


def _shape_of_period(level: str) -> str | None:
    """Return what a label has in common with those of other periods, or None if it names no period."""
    shape = _YEAR.sub("<year>", _MONTH.sub("<month>", level))
    if shape == level:
        return None
    return re.sub(r"\d+", "<number>", shape).lower()
