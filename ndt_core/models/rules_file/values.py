"""The columns, levels and values that a rules file names, as the table has them."""

import math
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd

from ndt_core.errors import InputError
from ndt_core.models.rules_file.syntax import INVISIBLE, Name
from ndt_core.models.words.values import CALENDAR
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.reading.new_rows import read_new_frame
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.features import Input, Role, date_part
from ndt_core.tables.names import BLANKS, clean_name
from ndt_core.wording import quote, suggest

_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")  # a thousand times as much, to those who write a decimal comma
SEPARATOR = re.compile(r"[#,:]|\sand\s", re.IGNORECASE)  # What ends a level that has no quotes.
DATE_PART_RANGES = {"month": (1, 12), "weekday": (1, 7), "hour": (0, 23)}  # The first value and the last.
_NO_OR = ' There is no "or": write a line for each, or use "is one of".'


def loosely(text: str) -> str:
    """Spell a text as it is compared: in lower case, with single spaces and no invisible characters."""
    visible = text.translate(dict.fromkeys(map(ord, INVISIBLE)))
    return " ".join(clean_name(visible).casefold().split())


def match(text: str, names: Collection[str]) -> str | None:
    """The name that a text is, or else the only one that differs from it just in case or spacing."""
    found = [text] if text in names else [each for each in names if loosely(each) == loosely(text)]
    return found[0] if len(found) == 1 else None


def named(text: str, names: Collection[str], what: str, plural: str) -> str:
    if (found := match(text, names)) is None:
        raise InputError(f"{what} {quote(text)}. {suggest(text, names, plural)}{_NO_OR * (' or ' in text.lower())}")
    return found


def level(name: Name, source: Input) -> str:
    """A level may be spelt as a database would give it, such as "true" for Yes."""
    spellings = {text: each for each in source.levels for text in source.spellings(each)}
    if (found := match(name.text, source.levels)) is None and (spelling := match(name.text, spellings)):
        return spellings[spelling]
    return found or named(name.text, source.levels, f"{quote(source.name)} has no level", "levels")


def _as_a_cell(text: str, source: Input) -> float:
    """What the table's own reader makes of the text, or NaN if it has any doubt."""
    read = read_new_frame(pd.DataFrame({"cell": [text]}), [ExpectedColumn("cell", source.kind, (), source.format)])
    cells = read.cells["cell"]
    return math.nan if read.notices else float((date_part(cells, "date") if source.kind == "date" else cells)[0])


def _day(text: str, source: Input) -> float:
    with suppress(ValueError):
        return float(np.datetime64(date.fromisoformat(text)).astype(np.int64))
    has_order = source.format and source.format.day_first is not None and re.fullmatch(r"\d+\D\d+\D\d{4}", text)
    if not has_order or math.isnan(found := _as_a_cell(text, source)):
        raise InputError(f"{quote(source.name)} holds dates, and {quote(text)} is none. Write one as 2024-01-31.")
    return found


def plain_number(text: str) -> float:
    """NaN for any other text."""
    text = re.sub("^[−–]", "-", text)
    return float(text) if _PLAIN.fullmatch(text) else math.nan


def next_value(value: float, role: Role) -> float:
    """Return the lowest value that is more than this one."""
    return math.nextafter(value, math.inf) if role == "value" else value + 1


def last_value(role: Role) -> float:
    """Return the highest value of a role. Only the parts of a date have one."""
    return DATE_PART_RANGES[role][1] if role in DATE_PART_RANGES else math.inf


def value(name: Name, source: Input, role: Role) -> float:
    """As the model reads it: a number, seconds, days since 1970, or the number of a month, a weekday or an hour."""
    text = name.text.strip(BLANKS)
    own = source.format or ColumnFormat()
    found = plain_number(text)
    if role == "date":
        return _day(text, source)
    if role != "value":
        first, last = DATE_PART_RANGES[role]
        if role in CALENDAR and math.isnan(found):
            return 1.0 + CALENDAR[role].index(named(text, CALENDAR[role], f"There is no {role}", f"{role}s"))
        if found not in range(first, last + 1):
            raise InputError(f"{quote(text)} is no {role}. Give a whole number from {first} to {last}.")
        return found
    if own.display != "number" and not (name.is_quoted and ":" in text):
        raise InputError(f'{quote(source.name)} holds times. Write one in quotes, as in "14:05:00".')
    if (own.decimal == "," and GROUPED.fullmatch(text)) or (
        not own.decimal and "," in text and GROUPED.fullmatch(text.replace(",", "."))
    ):
        whole, pointed = re.sub("[.,]", "", text), text.replace(",", ".")
        raise InputError(f"{quote(text)} could have a decimal mark or a thousands mark. Write {whole} or {pointed}0.")
    if math.isnan(found) and re.search(r"\d", text):
        found = _as_a_cell(text, source)
    if not abs(found) < 1e300:
        raise InputError(
            f"{quote(source.name)} holds numbers, and {quote(text)} does not read as one. Write it plainly, such as "
            f"1500.5, and put a colon before any points.{_NO_OR * (' or ' in text.lower())}"
        )
    return found + 0.0
