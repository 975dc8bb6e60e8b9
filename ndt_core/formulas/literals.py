"""The values that a formula may hold: numbers, days, times, and the names of months and weekdays."""

import math
import re
from contextlib import suppress
from datetime import date

from ndt_core.errors import InputError
from ndt_core.formulas.expressions import LARGEST_NUMBER, Constant, Expression, PartOfDate
from ndt_core.formulas.names import Name, match, plain_number
from ndt_core.wording import quote

MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_NAMES_OF_PARTS = {"month": MONTHS, "weekday": _WEEKDAYS}
_ANSWERS = {"no": 0.0, "false": 0.0, "yes": 1.0, "true": 1.0}
_DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_TIME = re.compile(r"(\d{1,6}):([0-5]\d):([0-5]\d)", re.ASCII)


def read_literal(text: str) -> Constant | None:
    """Return the number or the day that a text is, or None if it looks like neither."""
    if _DAY.fullmatch(text):
        with suppress(ValueError):
            return Constant(float((date.fromisoformat(text) - date(1970, 1, 1)).days), "date")
        raise InputError(f"{quote(text)} is no day of the calendar. Write one as 2024-01-31.")
    number = plain_number(text)
    if math.isnan(number):
        return None
    if abs(number) >= LARGEST_NUMBER:
        raise InputError(f"{quote(text)} is too large a number. Write a smaller one.")
    return Constant(number + 0.0)  # never -0.0


def read_value_for(name: Name, other: Expression) -> Constant | None:
    """Return the value that a name stands for beside the expression that it is compared with, if it is one."""
    literal = read_literal(name.text)
    if literal:
        return literal
    if other.kind == "test" and name.text.lower() in _ANSWERS:
        return Constant(_ANSWERS[name.text.lower()])

    time = _TIME.fullmatch(name.text)
    if time:
        hours, minutes, seconds = map(float, time.groups())
        return Constant(3600 * hours + 60 * minutes + seconds)
    if isinstance(other, PartOfDate):
        for number, full_name in enumerate(_NAMES_OF_PARTS.get(other.part, ()), 1):
            if match(name.text, (full_name, full_name[:3])):
                return Constant(float(number))
    return None
