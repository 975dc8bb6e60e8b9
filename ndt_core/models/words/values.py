"""A column's values, its levels and its name, as the analyst would write them."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ndt_core.numerals import number
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.wording import in_a_row, time_label

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
CALENDAR = {"month": MONTHS, "weekday": WEEKDAYS}

_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # the years 1 to 9999, in days since 1970


def day(days_since_1970: float) -> str:
    return str(np.datetime64(math.floor(min(max(days_since_1970, _FIRST_DAY), _LAST_DAY)), "D"))


def enclosed(levels: Sequence[str]) -> str:
    """Levels within a rule, where an "and" or an "or" may follow. One that holds such a word is put in quotes."""
    names = [f"“{level}”" if re.search(r", | and | or ", level) else level for level in levels]
    return names[0] if len(names) == 1 else f"[{', '.join(names)}]"


def one_of(levels: Sequence[str]) -> str:
    return "one of " * (len(levels) > 1) + enclosed(levels)


def either(levels: Sequence[str], last: str = "or") -> str:
    """Levels as a list in a sentence. One that could be taken for two is put in quotes."""
    if len(levels) == 1:
        return levels[0]
    names = [f"“{level}”" if ", " in level or f" {last} " in level else level for level in levels]
    return in_a_row(names, last)


def _is_corrected(column: str, encoder: Encoder) -> bool:
    return encoder.spectra is not None and column in encoder.spectra.columns


def format_of(column: str, encoder: Encoder) -> ColumnFormat:
    """How the column's values are shown. A corrected spectrum has lost its unit."""
    own = encoder.by_name[column].format
    return ColumnFormat() if own is None or _is_corrected(column, encoder) else own


def subject(column: str, encoder: Encoder) -> str:
    """What a condition on `column` is about."""
    # A name such as a wavelength would pass for one of the condition's numbers.
    name = column if any(map(str.isalpha, column)) else f"“{column}”"
    if encoder.spectra and _is_corrected(column, encoder):
        return f"{'SNV' if encoder.spectra.method == 'snv' else 'slope'} at {name}"
    return name


def with_unit(text: str, unit: str) -> str:
    if unit in ("$", "£", "¥", "₹"):
        return f"−{unit}{text[1:]}" if text.startswith("−") else f"{unit}{text}"
    return f"{text}{unit}" if unit in ("", "%") else f"{text} {unit}"


def value_text(feature: Feature, value: float, encoder: Encoder, digits: int = 12) -> str:
    """One of the feature's numbers as the analyst knows it: a date, a month, a time, a level, or with its unit."""
    names = encoder.by_name[feature.column].levels if feature.role == "code" else CALENDAR.get(feature.role)
    if names is not None:
        place = value - (feature.role != "code")
        return names[int(place)] if place in range(len(names)) else number(value, digits)
    if feature.role == "date":
        return day(value)
    if feature.role != "value":
        return number(value, digits)
    shown = format_of(feature.column, encoder)
    if shown.display != "number":
        return time_label(value, shown.display)
    return with_unit(number(value, digits), shown.unit)


def item_words(source: Input, answer: str) -> str:
    """For a column that says whether another lists an item."""
    assert source.format is not None
    return f"{source.format.listed_in} {'includes' if answer == 'yes' else 'does not include'} {source.format.item}"
