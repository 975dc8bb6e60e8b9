"""Reads a column of amounts in several currencies or units. It is text, for the raw query and the typed one alike."""

from dataclasses import replace
from typing import NamedTuple

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.cells import DIGITS, CleanColumn, gaps_of, trimmed_cell, without_gap_codes
from ndt_core.exports.sql.cleaning.levels import unseen_label
from ndt_core.exports.sql.cleaning.numbers import has_thousands, infinities_of, is_number
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.reading.cell_types.mixed_units import NUMBER_CHARACTERS
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.units import spellings_of


class _Amount(NamedTuple):
    """A cell, taken apart."""

    value: Sql
    unit: Sql  # in lower case, and empty for a bare number
    is_unsure: Sql


def read_amounts(steps: Steps, source: Input) -> CleanColumn:
    """Read the number in each cell. One in a unit that training did not have cannot be read."""
    amount = _take_apart(steps, source)
    return CleanColumn(amount.value, amount.is_unsure)


def read_units(steps: Steps, source: Input) -> CleanColumn:
    """Read the currency or unit of each cell, as a level."""
    assert source.format is not None
    amount = _take_apart(steps, replace(source, kind="numeric", levels=()))
    branches: list[tuple[Sql, str]] = [(amount.value.is_null(), "")]
    for unit in source.format.units:
        level = unit if unit in source.levels else unseen_label(source)
        branches.append((amount.unit.is_in(spellings_of(unit)), level))
    label = steps.define(Purpose.INPUTS, source.name, sql.exact_text(sql.case(branches), is_text_already=True))
    # A bare number may have its unit in another column, where `predict` would find it.
    return CleanColumn(label, sql.any_of(amount.is_unsure, label.is_null()))


def _take_apart(steps: Steps, source: Input) -> _Amount:
    learned = source.format
    assert learned is not None
    cell = steps.define(Purpose.CELLS, source.name, sql.lower(trimmed_cell(source)))
    unit = steps.define(Purpose.PIECES, f"{source.name} unit", sql.trim(cell, NUMBER_CHARACTERS))

    # The unit stands first, though perhaps after a minus, or else last.
    size = sql.length(unit)
    is_first = sql.substring(sql.trim_start(cell, "-"), 1, size).equals(unit)
    is_last = sql.substring(cell, sql.length(cell) - size + 1, size).equals(unit)
    spellings = [spelling for known in learned.units for spelling in spellings_of(known)]
    has_known_unit = sql.all_of(unit.is_in(spellings), sql.any_of(is_first, is_last))
    without_unit = sql.when(has_known_unit, sql.trim(sql.replace(cell, unit, ""), " "), cell)
    bare = steps.define(Purpose.BARE, source.name, without_unit)

    if learned.decimal == ",":
        spelling = _from_decimal_comma(bare, unit)
    else:
        spelling = sql.when(has_thousands(bare, decimal=".", mark=","), sql.replace(bare, ",", ""), bare)
    plain = steps.define(Purpose.SPELLINGS, source.name, spelling)
    # A point before the first digit may be that of an abbreviation, as in "kr.5".
    is_readable = sql.all_of(is_number(plain), sql.is_made_of(sql.substring(sql.trim_start(plain, "-"), 1, 1), DIGITS))
    parsed = steps.define(Purpose.PARSED, source.name, sql.when(is_readable, sql.double(plain)))

    gaps = gaps_of(source)
    gap_texts = sorted((gaps.markers | gaps.codes) - infinities_of(source).keys())
    is_unsure = sql.all_of(parsed.is_null(), cell.is_not_in(gap_texts))
    return _Amount(without_gap_codes(steps, source, parsed, gaps.numbers), unit, is_unsure)


def _from_decimal_comma(bare: Sql, unit: Sql) -> Sql:
    """Return an amount with a decimal point. A bare 1.234 may be the text of a true number, and gives NULL."""
    ungrouped = sql.replace(sql.replace(bare, ".", ""), ",", ".")
    is_grouped = has_thousands(bare, decimal=",", mark=".")
    return sql.when(is_grouped, sql.when(unit.differs_from(""), ungrouped), sql.replace(bare, ",", "."))
