"""The columns, levels and values that a rules file names, as the table has them."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd

from ndt_core.errors import InputError
from ndt_core.formulas.names import Name, match, match_level, plain_number, refuse_doubtful_mark
from ndt_core.models.words.values import CALENDAR
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.reading.new_rows import read_new_frame
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.derived import date_part
from ndt_core.tables.encoding.features import Input, Role
from ndt_core.tables.names import BLANKS
from ndt_core.wording import quote, suggest

_YEAR_LAST = re.compile(r"\d+\D\d+\D\d{4}")
SEPARATOR = re.compile(r"[#,:]|\sand\s", re.IGNORECASE)  # What ends a level that has no quotes.
DATE_PART_RANGES = {"month": (1, 12), "weekday": (1, 7), "hour": (0, 23)}  # The first value and the last.
_LARGEST_VALUE = 1e300


def named(text: str, names: Collection[str], what: str, plural: str) -> str:
    """Return the name that a text matches, or raise an `InputError` that opens with `what` and suggests others."""
    name = match(text, names)
    if name is None:
        raise InputError(f"{what} {quote(text)}. {suggest(text, names, plural)}{_hint_on_or(text)}")
    return name


def _hint_on_or(text: str) -> str:
    if " or " in text.lower():
        return ' There is no "or": write a line for each, or use "is one of".'
    return ""


def read_level(name: Name, source: Input) -> str:
    """Return the level that a name means. It may be spelt as a database would give it, such as "true" for Yes."""
    level = match_level(name.text, source)
    if level is not None:
        return level
    return named(name.text, source.levels, f"{quote(source.name)} has no level", "levels")


def next_value(value: float, role: Role) -> float:
    """Return the lowest value that is more than this one."""
    return math.nextafter(value, math.inf) if role == "value" else value + 1


def last_value(role: Role) -> float:
    """Return the highest value of a role. Only the parts of a date have one."""
    return DATE_PART_RANGES[role][1] if role in DATE_PART_RANGES else math.inf


def read_value(name: Name, source: Input, role: Role) -> float:
    """Return a value as the model reads it: a number, seconds, days since 1970, or a month, weekday or hour."""
    text = name.text.strip(BLANKS)
    if role == "date":
        return _read_day(text, source)
    if role != "value":
        return _read_date_part(text, role)
    column_format = source.format or ColumnFormat()
    if column_format.display != "number" and not (name.is_quoted and ":" in text):
        raise InputError(f'{quote(source.name)} holds times. Write one in quotes, as in "14:05:00".')
    refuse_doubtful_mark(text, column_format.decimal)
    return _read_number(text, source)


def _read_as_a_cell(text: str, source: Input) -> float:
    """Return what the table's own reader makes of a text, or NaN if it has any doubt."""
    rows = read_new_frame(pd.DataFrame({"cell": [text]}), [ExpectedColumn("cell", source.kind, (), source.format)])
    if rows.notices:
        return math.nan
    cells = rows.cells["cell"]
    if source.kind == "date":
        cells = date_part(cells, "date")
    return float(cells[0])


def _read_day(text: str, source: Input) -> float:
    with suppress(ValueError):
        return float(np.datetime64(date.fromisoformat(text)).astype(np.int64))
    # A date with the year last can be read only if the table has shown whether its day or its month comes first.
    if source.format and source.format.day_first is not None and _YEAR_LAST.fullmatch(text):
        day = _read_as_a_cell(text, source)
        if not math.isnan(day):
            return day
    raise InputError(f"{quote(source.name)} holds dates, and {quote(text)} is none. Write one as 2024-01-31.")


def _read_date_part(text: str, role: Role) -> float:
    number = plain_number(text)
    if role in CALENDAR and math.isnan(number):
        name = named(text, CALENDAR[role], f"There is no {role}", f"{role}s")
        return 1.0 + CALENDAR[role].index(name)
    first, last = DATE_PART_RANGES[role]
    if number not in range(first, last + 1):
        raise InputError(f"{quote(text)} is no {role}. Give a whole number from {first} to {last}.")
    return number


def _read_number(text: str, source: Input) -> float:
    number = plain_number(text)
    if math.isnan(number) and re.search(r"\d", text):  # It may be written as the cells are, with their unit.
        number = _read_as_a_cell(text, source)
    if math.isnan(number) or abs(number) >= _LARGEST_VALUE:
        raise InputError(
            f"{quote(source.name)} holds numbers, and {quote(text)} does not read as one. Write it plainly, such as "
            f"1500.5, and put a colon before any points.{_hint_on_or(text)}"
        )
    return number + 0.0  # never -0.0
