"""Reads a column whose amounts come in several currencies or units, such as "USD 12.50" beside "9 €"."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Ints, Mask
from ndt_core.reading.cell_types.context import ColumnReading, ReadingContext
from ndt_core.reading.cell_types.distinct import DistinctTexts
from ndt_core.reading.cell_types.strays import FEW_VALUES
from ndt_core.tables.levels import to_category
from ndt_core.tables.units import noun_for, quantities_of, unit_key

# What is left of a cell once these are trimmed from both ends is its unit.
NUMBER_CHARACTERS = "0123456789.,+-() '"
_RARER_NUMBER_CHARACTERS = "’−–—<>=≤≥\u202f\u2009"
_TEXTS_TO_SHOW_A_UNIT = 2_000
_MOST_DIFFERENT_REMAINDERS = 200  # more than this, and the column holds phrases
_LEAST_SHARE_WITH_A_UNIT = 0.9  # of the cells, unless they are money, which often goes without its sign


@dataclass(frozen=True)
class AmountsWithUnits(ColumnReading):
    """A reading of amounts, with the currency or unit of each as a category."""

    units: pd.Series = field(kw_only=True)


@dataclass(frozen=True)
class WrittenUnits:
    """The known currency or unit that each of a column's distinct texts has, if any."""

    spellings: list[str]  # each as it is written
    places: Ints  # each text's place in `spellings`, or -1

    def commonest_spellings(self, distinct: DistinctTexts, among: Mask) -> tuple[str, ...]:
        """Return the commonest spelling of each unit that the texts in the mask `among` have, in sorted order."""
        n_cells: Counter[str] = Counter()
        for place, spelling in enumerate(self.spellings):
            n_cells[spelling] = distinct.count_cells(among & (self.places == place))
        spelling_of_key: dict[str, str] = {}
        for spelling, count in n_cells.most_common():
            if count:
                spelling_of_key.setdefault(unit_key(spelling), spelling)
        return tuple(sorted(spelling_of_key.values()))

    def as_dollars(self, texts: pa.Array) -> pa.Array:
        """Return the texts with "$" in place of each unit, which the parser of numbers takes wherever it may stand."""
        for place, spelling in enumerate(self.spellings):
            pattern = rf"\Q{spelling}\E"
            if re.fullmatch("kr|fr|rs|rp", spelling.lower()):  # an abbreviation may have a point
                pattern += r"\.?"
            has_spelling = pa.array(self.places == place)
            respelt = pc.replace_substring_regex(texts.filter(has_spelling), pattern, "$")
            texts = pc.replace_with_mask(texts, has_spelling, respelt)
        return texts

    def by_row(self, distinct: DistinctTexts, units: Sequence[str], is_gap_row: Mask) -> pd.Series:
        """Return each row's unit, spelt as in `units` if it is one of them. A row with no amount has no unit."""
        label_of_key = {unit_key(unit): unit for unit in units}
        labels = [label_of_key.get(unit_key(spelling), spelling) for spelling in self.spellings]
        places = np.where(is_gap_row, -1, self.places[distinct.codes])
        # The place -1 picks the null at the end.
        return to_category(places, pa.array([*labels, None], pa.string())).cat.remove_unused_categories()


def find_written_units(texts: pa.Array, context: ReadingContext) -> WrittenUnits:
    """Return the known currency or unit that stands before or after the number in each text."""
    # Most columns have none, as their first texts show. For a model, even a single strange unit matters.
    if not context.for_a_model and not _find_in_all(texts[:_TEXTS_TO_SHOW_A_UNIT]).spellings:
        return WrittenUnits([], np.full(len(texts), -1))
    return _find_in_all(texts)


def _find_in_all(texts: pa.Array) -> WrittenUnits:
    remainders = pc.dictionary_encode(pc.utf8_trim(texts, NUMBER_CHARACTERS + _RARER_NUMBER_CHARACTERS))
    spellings: list[str] = []
    place_of_remainder = np.full(len(remainders.dictionary), -1)
    for index, remainder in enumerate(remainders.dictionary[:_MOST_DIFFERENT_REMAINDERS].to_pylist()):
        if quantities_of([remainder]):
            place_of_remainder[index] = len(spellings)
            spellings.append(remainder)
    return WrittenUnits(spellings, place_of_remainder[np.asarray(remainders.indices)])


def has_mixed_units(written: WrittenUnits, distinct: DistinctTexts, is_gap: Mask, context: ReadingContext) -> bool:
    """Return whether a column holds amounts of one quantity in several units. A model knows that from its training."""
    if context.for_a_model:
        return context.learned is not None and bool(context.learned.units)
    units = written.commonest_spellings(distinct, ~is_gap)
    if len(units) < 2 or not quantities_of(units):
        return False
    if noun_for(units) == "currency":
        return True
    # A few sizes, such as "500 ml" and "1 l", are labels.
    has_unit = ~is_gap & (written.places >= 0)
    share_with_unit = distinct.count_cells(has_unit) / distinct.count_cells(~is_gap)
    return bool(has_unit.sum() > FEW_VALUES and share_with_unit >= _LEAST_SHARE_WITH_A_UNIT)


def units_of(reading: ColumnReading) -> pd.Series:
    """Return the unit of each amount in a reading. Bare numbers have none."""
    if isinstance(reading, AmountsWithUnits):
        return reading.units
    return to_category(np.zeros(len(reading.values), np.intp), pa.array([None], pa.string()))
