"""A column's values, its levels and its name, as the analyst would write them."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ndt_core.models.words.labels import LabelledInput, label_of, labels_of
from ndt_core.numerals import number
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.wording import in_a_row, number_label, time_label

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
CALENDAR = {"month": MONTHS, "weekday": WEEKDAYS}

# The years 1 to 9999, in days since 1970.
_FIRST_DAY = -719_162
_LAST_DAY = 2_932_896

_MONEY_DIGITS = 3  # No whole part is cut short, and so few digits give 3,928 its comma.
_WHOLE_MONEY = 100  # From this amount on, cents are left out.

_UNITS_IN_FRONT = ("$", "£", "¥", "₹")
_PLURAL_UNITS = ("years", "months", "weeks", "days", "nights", "hours", "minutes", "seconds", "miles", "rooms", "times")


def day(days_since_1970: float) -> str:
    """Write the date on which a moment falls, such as "2024-01-31"."""
    within_calendar = min(max(days_since_1970, _FIRST_DAY), _LAST_DAY)
    return str(np.datetime64(math.floor(within_calendar), "D"))


def enclosed(levels: Sequence[str]) -> str:
    """Write levels within a rule, where an "and" or an "or" may follow. One that holds such a word gets quotes."""
    names = [f"“{level}”" if re.search(r", | and | or ", level) else level for level in levels]
    if len(names) == 1:
        return names[0]
    return f"[{', '.join(names)}]"


def one_of(levels: Sequence[str]) -> str:
    """Write what follows "is" in a rule: a single level, or "one of [a, b]"."""
    if len(levels) > 1:
        return f"one of {enclosed(levels)}"
    return enclosed(levels)


def either(levels: Sequence[str], last: str = "or") -> str:
    """Write levels as a list in a sentence. One that could be taken for two gets quotes."""
    if len(levels) == 1:
        return levels[0]
    names = [f"“{level}”" if ", " in level or f" {last} " in level else level for level in levels]
    return in_a_row(names, last)


def _is_corrected(column: str, encoder: Encoder) -> bool:
    return encoder.spectra is not None and column in encoder.spectra.columns


def format_of(column: str, encoder: Encoder) -> ColumnFormat:
    """Return how a column's values are shown. A corrected spectrum has lost its unit."""
    source = encoder.by_name[column]
    column_format = source.format or ColumnFormat()
    if _is_corrected(column, encoder):
        return ColumnFormat()
    if isinstance(source, LabelledInput) and source.unit:
        return replace(column_format, unit=source.unit)
    return column_format


def subject(column: str, encoder: Encoder) -> str:
    """Return what a test on a column is about: its label, and any correction of its spectrum."""
    name = label_of(encoder.by_name[column])
    if not any(letter.isalpha() for letter in name):
        name = f"“{name}”"  # or a name such as a wavelength would pass for one of the test's numbers
    if encoder.spectra and _is_corrected(column, encoder):
        correction = "SNV" if encoder.spectra.method == "snv" else "slope"
        return f"{correction} at {name}"
    return name


def money_text(amount: float, currency: str) -> str:
    """Write an amount of money with any currency: in whole units from 100 on, and below that with its cents."""
    amount = round(float(amount), 2)
    if abs(amount) >= _WHOLE_MONEY or amount.is_integer():
        return with_unit(number(round(amount), _MONEY_DIGITS), currency)
    return with_unit(f"{amount:.2f}".replace("-", "−"), currency)


def with_unit(text: str, unit: str) -> str:
    """Put a unit before or after a written number, as is usual for that unit."""
    if unit in _UNITS_IN_FRONT:
        if text.startswith(("−", "+")):
            return f"{text[0]}{unit}{text[1:]}"
        return f"{unit}{text}"
    if unit in ("", "%"):
        return f"{text}{unit}"
    if text == "1" and unit in _PLURAL_UNITS:
        return f"1 {unit.removesuffix('s')}"
    return f"{text} {unit}"


def value_text(feature: Feature, value: float, encoder: Encoder, digits: int = 12) -> str:
    """Write one of a feature's numbers as the analyst knows it: a date, a month, a time, a level, or with its unit."""
    source = encoder.by_name[feature.column]
    if feature.role == "code":
        return _name_at(labels_of(source, source.levels), value) or number(value, digits)
    if feature.role in CALENDAR:
        return _name_at(CALENDAR[feature.role], value - 1) or number(value, digits)
    if feature.role == "date":
        return day(value)
    if feature.role != "value":
        return number(value, digits)
    if isinstance(source, LabelledInput) and source.level_labels and value in (0, 1):
        return labels_of(source, [number_label(value)])[0]  # A column of 0 and 1 may have a label for each.
    shown = format_of(feature.column, encoder)
    if shown.display != "number":
        return time_label(value, shown.display)
    return with_unit(number(value, digits), shown.unit)


def _name_at(names: Sequence[str], place: float) -> str | None:
    """Return the name at a place, or None if the place lies between two names or beyond them all."""
    if place in range(len(names)):
        return names[int(place)]
    return None


def item_words(source: Input, answer: str) -> str:
    """Word the answer of a column that says whether another column lists an item."""
    assert source.format is not None
    if isinstance(source, LabelledInput) and source.has_own_label:
        return f"{source.label} is {labels_of(source, [answer])[0]}"
    verb = "includes" if answer == "yes" else "does not include"
    return f"{list_label(source)} {verb} {source.format.item}"


def list_label(source: Input) -> str:
    """Return the label of the column that lists items, for a column that says whether it lists one."""
    assert source.format is not None
    if isinstance(source, LabelledInput):
        return source.list_label
    return source.format.listed_in
