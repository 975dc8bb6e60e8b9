"""Which columns can be calculated with, and what each measures, as far as its name, its format and its cells tell."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.kinds import is_key_name, name_words
from ndt_core.tables.table import dates_to_numbers
from ndt_core.tables.units import quantities_of, unit_key

# An amount has a true zero. Dates, years and temperatures have none, so only their differences mean anything.
Scale = Literal["amount", "date", "year", "temperature"]

_FEWEST_VALUES = 4  # different ones. A column with fewer is a flag or a code
_FEWEST_OF_A_MEASURE = 10  # A column with fewer may be a count, but may as well be a rating
_LEAST_SHARE_KNOWN = 0.3
_LARGEST_VALUE = 1e100  # so that no product or square overflows
_EARLIEST_YEAR = 1700
_LATEST_YEAR = 2200

_CODE_WORDS = frozenset(
    [
        "code",
        "zip",
        "zipcode",
        "postcode",
        "phone",
        "type",
        "category",
        "class",
        "group",
        "region",
        "district",
        "status",
    ]
)
_PLACE_WORDS = frozenset(["latitude", "longitude", "lat", "lon", "lng"])
_TEMPERATURE_WORDS = frozenset(["temp", "atemp", "temperature", "celsius", "fahrenheit"])
# A word for a place in the calendar or on the clock, with the highest value that it can have.
_LAST_PLACE = {"hour": 24, "hr": 24, "weekday": 7, "dow": 7, "day": 366, "week": 53, "quarter": 4, "season": 4}
_LAST_PLACE |= {"month": 12, "mnth": 12, "mo": 12, "mon": 12}
_COUNTING_WORDS = frozenset(["n", "num", "number", "count", "qty", "quantity"])
_WORDS_OF_QUANTITY = {
    "money": "amount amnt amt price cost costs charge charges fee fees income inc salary wage wages pay payment "
    "revenue expenses expense expend spend spent spending debt assets balance bal rent savings budget profit tax usd",
    "years": "age years yrs",
    "months": "months",
    "days": "days nights",
    "hours": "hours hrs",
    "minutes": "minutes mins",
    "seconds": "seconds secs",
    "share": "pct perc percent percentage rate ratio share",
    "area": "area sf sqft sqm",
    "length": "length width height depth distance diameter km cm mm miles",
    "mass": "weight mass kg lbs",
    "count": "calls visits orders items units",
}
_QUANTITY_OF_WORD = {word: quantity for quantity, words in _WORDS_OF_QUANTITY.items() for word in words.split()}


@dataclass(frozen=True, eq=False)
class Operand:
    """A column that a formula may read, with its cells in the search rows."""

    name: str
    values: Floats  # with NaN for a gap. A date is in days
    scale: Scale
    unit: str  # that the cells carried, if any
    quantity: str  # such as "money". It is empty where nothing tells

    @cached_property
    def known(self) -> Floats:
        """The values that are no gaps."""
        return self.values[~np.isnan(self.values)]

    @cached_property
    def has_few_values(self) -> bool:
        """Whether the column is a small count or a rating, and not a measure."""
        return len(np.unique(self.known)) < _FEWEST_OF_A_MEASURE

    @cached_property
    def is_whole(self) -> bool:
        return not (self.known % 1).any()

    @cached_property
    def is_never_negative(self) -> bool:
        return bool(self.known.min() >= 0)

    @cached_property
    def share_of_zeros(self) -> float:
        return float(np.mean(self.known == 0))

    @cached_property
    def typical(self) -> float:
        """The median size of the values that are not 0."""
        return float(np.median(np.abs(self.known[self.known != 0])))

    @cached_property
    def spread(self) -> float:
        """The standard deviation, with wild values held in."""
        return float(self.known.clip(*np.quantile(self.known, [0.01, 0.99])).std())


def as_numbers(cells: np.ndarray) -> Floats:
    """Return a column of numbers or dates as floats, with dates in days, and with NaN for a gap or a wild value."""
    values = dates_to_numbers(cells, np.timedelta64(1, "D"))
    return np.where(np.abs(values) < _LARGEST_VALUE, values, np.nan)


def operand_of(name: str, cells: object, column_format: ColumnFormat) -> Operand | None:
    """Return a column as an operand, or None if it holds labels, codes, flags or places."""
    if not isinstance(cells, np.ndarray) or _is_no_measure(column_format):
        return None
    values = as_numbers(cells)
    known = values[~np.isnan(values)]
    if len(known) < _LEAST_SHARE_KNOWN * len(values) or len(np.unique(known)) < _FEWEST_VALUES:
        return None
    if cells.dtype.kind == "M":
        return Operand(name, values, "date", unit="", quantity="")

    words = name_words(name)
    if _names_a_code(name, words, known):
        return None
    unit = unit_key(column_format.unit)
    if column_format.display == "duration":
        unit = "duration"
    return Operand(name, values, _scale_of(words, unit, known), unit, _quantity_of(words, unit))


def _is_no_measure(column_format: ColumnFormat) -> bool:
    """Return whether the way in which a column was read shows that its numbers cannot be calculated with."""
    has_labels = bool(column_format.codes) or column_format.notation == "labelled"
    mixes_units = bool(column_format.units)
    return has_labels or mixes_units or column_format.display == "time_of_day"


def _names_a_code(name: str, words: list[str], known: Floats) -> bool:
    """Return whether a column of numbers is a code, a coordinate, or a place in the calendar such as a month."""
    if not words:
        return False
    if _PLACE_WORDS.intersection(words):
        return True
    if (known % 1).any():
        return False
    if is_key_name(name) or words[-1] in _CODE_WORDS:
        return True
    # "calls_per_day" and "day_calls" are counts, where "day_of_year" and "arrival_day" are places.
    if _quantity_of(words, unit=""):
        return False
    return any(known.min() >= 0 and known.max() <= _LAST_PLACE[word] for word in words if word in _LAST_PLACE)


def _scale_of(words: list[str], unit: str, known: Floats) -> Scale:
    if _TEMPERATURE_WORDS.intersection(words) or quantities_of([unit]) == ["temperature"]:
        return "temperature"
    if known.min() >= _EARLIEST_YEAR and known.max() <= _LATEST_YEAR and not (known % 1).any():
        return "year"
    return "amount"


def _quantity_of(words: list[str], unit: str) -> str:
    """Return what a column measures. In a name such as "tax_rate", the last telling word counts."""
    if unit == "%":
        return "share"
    quantities = quantities_of([unit])
    if len(quantities) == 1:
        return quantities[0]
    if "per" in words:
        place = words.index("per")
        return " ".join([_quantity_of(words[:place], unit), *words[place:]])
    if words and words[0] in _COUNTING_WORDS:
        return "count"
    for word in reversed(words):
        if word in _QUANTITY_OF_WORD:
            return _QUANTITY_OF_WORD[word]
    return ""
