"""Finds the unit, currency or percent sign that a column's numbers are written with."""

import re
from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.context import ReadingContext
from ndt_core.reading.cell_types.distinct import DistinctTexts
from ndt_core.reading.cell_types.strays import FEW_VALUES
from ndt_core.reading.spellings import currencies, numbers
from ndt_core.reading.spellings.patterns import matches

_UNIT = re.compile(
    r"""
    (?<=\d)
    (?: [ ] [^\d\s]{1,12}                  # any word after a space: 12 mmHg
      | kg|mg|km|cm|mm|ml|lbs?|°[CF]?      # only the usual ones without it, as "12A" is a seat and not a current
    )$
    """,
    re.VERBOSE,
)
_CURRENCY_OR_PERCENT = re.compile(numbers.SIGNS)


def _ends_with(unit: str) -> str:
    """Return Arrow's pattern for a text that ends with the unit. A backslash in the unit could end the quoting."""
    return rf"\Q{unit}\E$"


def find_unit(examples: list[str], context: ReadingContext, *, forced: bool) -> str:
    """Return the unit to strip from the numbers: that of nearly all the examples, or else that of a saved model."""
    if not forced and len(examples) <= FEW_VALUES:
        return ""
    learned_unit = context.learned.unit if context.learned else ""
    if context.learned and not learned_unit and len(examples) < 4:  # "2 days" alone is as stray as among numbers
        return ""

    if not context.plain_spellings_only:
        currency = currencies.find_currency(examples, are_amounts=forced)
        if currency:
            return currency

    # A suffix is a unit with its space, if it has one.
    counts = Counter(_unit_suffix(text) for text in examples)
    commonest = max(counts.keys() - {""}, key=lambda suffix: (counts[suffix], suffix), default="")
    unit = commonest.strip()
    if context.plain_spellings_only:
        return unit if counts[commonest] == len(examples) else ""
    if commonest:
        n_with_unit = sum(count for suffix, count in counts.items() if suffix.strip() == unit)
        least_share = 0.5 if forced and not context.learned else 0.9
        if n_with_unit / len(examples) >= least_share:
            return unit

    # A currency or percent sign is parsed with its number, and need not be stripped.
    if _CURRENCY_OR_PERCENT.fullmatch(learned_unit) or "\\" in learned_unit:
        return ""
    return learned_unit


def _unit_suffix(text: str) -> str:
    """Return the unit at the end of a number, with the space before it, or the empty text if there is none."""
    match = _UNIT.search(text)
    if not match or "\\" in match[0] or numbers.is_number(text):
        return ""
    if not numbers.is_number(text[: match.start()]):
        return ""
    return match[0]


def strip_unit(texts: pa.Array, unit: str) -> pa.Array:
    """Return the texts without the unit at their ends. A currency may stand at either end, and leaves a "$"."""
    if not unit:
        return texts
    if currencies.is_local_currency(unit):
        return currencies.as_dollars(texts, unit)
    return pc.replace_substring_regex(texts, f" ?{_ends_with(unit)}", "")


def unit_as_written(name: str, distinct: DistinctTexts, values: Floats, unit: str) -> tuple[str, list[Notice]]:
    """Return the unit or sign that the parsed numbers were written with, and a notice that it is dropped.

    `values` has the number that each text gave. With no `unit`, the commonest currency or percent sign is taken.
    """
    pattern = _ends_with(unit) if unit else numbers.SIGNS
    if currencies.is_local_currency(unit):
        pattern = currencies.pattern_of(unit)
    is_marked = ~np.isnan(values) & matches(distinct.texts, pattern)
    if not is_marked.any():
        return "", []

    if unit:
        dropped = "unit"
    else:
        dropped = "currency or percent signs"
        examples = distinct.texts.filter(is_marked)[:100].to_pylist()
        counts = Counter(_CURRENCY_OR_PERCENT.findall(" ".join(examples)))
        unit = max(counts, key=lambda sign: counts[sign])
    first = int(is_marked.argmax())
    template = f"Column $column is read without its {dropped}<: $quoted[0] is $quoted[1]>."
    quoted = (distinct.texts[first].as_py(), numbers.unambiguous_label(values[first]))
    return unit, [Notice("units, currency or percent signs", template, name, quoted=quoted)]
