"""Tells labels of later periods, such as "Oct" or "2025-Q1", from respelt ones."""

import re
from collections.abc import Collection

from ndt_core.models.words.values import MONTHS

# What stands for a period in a label. There is a pattern for each way to write a month.
_YEAR = r"(?<!\d)(?:19|20)\d\d(?!\d)"
_LONG_MONTHS = "|".join(MONTHS).lower()
_SHORT_MONTHS = "|".join(month[:3] for month in MONTHS).lower()
_PERIOD_PATTERNS = [re.compile(rf"{_YEAR}|\b(?:{months})\b") for months in (_LONG_MONTHS, _SHORT_MONTHS)]


def are_further_periods(new_levels: Collection[str], known_levels: Collection[str]) -> bool:
    """Tell whether new levels are months, quarters or years that are written as the known ones are.

    Later rows are bound to have such levels.

    >>> are_further_periods(["2025-Q1"], ["2024-Q3", "2024-Q4"]), are_further_periods(["October"], ["May", "Jun"])
    (True, False)
    """
    for pattern in _PERIOD_PATTERNS:
        known_shapes = {_shape_of_period(level, pattern) for level in known_levels}
        if None not in known_shapes and all(_shape_of_period(level, pattern) in known_shapes for level in new_levels):
            return True
    return False


def _shape_of_period(level: str, pattern: re.Pattern[str]) -> str | None:
    """Return what a label has in common with those of other periods, or None if it names no period."""
    shape, n_periods = pattern.subn("*", level.lower())
    if not n_periods:
        return None
    return re.sub(r"\d+", "0", shape)
