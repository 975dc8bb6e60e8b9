"""Reads a column of numbers from its text. The databases share no regular expressions, and no cast that may fail."""

import math
import re
import sys

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.cells import (
    DIGITS,
    NOT_DIGITS,
    CleanColumn,
    gaps_of,
    is_unparsed,
    stored_cell,
    trimmed_cell,
    without_gap_codes,
)
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.reading.spellings.currencies import is_local_currency, may_have_point
from ndt_core.reading.spellings.markers import INFINITIES
from ndt_core.reading.spellings.numbers import SIGNS
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.features import Input
from ndt_core.tables.units import unit_key

_CURRENCIES_WITH_LAKHS = ("₹", "rs", "₨", "pkr", "npr", "nrs", "lkr", "bdt", "tk", "৳")
_LONGEST_NUMBER = 200  # characters
LARGEST_NUMBER = 1e308  # close to the largest double. What lies beyond it counts as infinite


def read_typed_numbers(steps: Steps, source: Input) -> CleanColumn:
    """Read a column that holds true numbers. Its gap codes are gaps, and so is NaN. An infinity stays."""
    cell = stored_cell(source)
    for code in source.format.gap_codes if source.format else ():
        if re.fullmatch(r"-?[0-9]+([.,][0-9]+)?(e[+-][0-9]+)?", code):
            cell = sql.null_if(cell, sql.plain_number(code.replace(",", ".")))

    # The databases share no way to write an infinity or NaN, but each gives the former a text that the reader knows.
    ways_to_be_a_value = [sql.function("ABS", cell) < LARGEST_NUMBER]
    spellings = [spelling for spelling in infinities_of(source) if spelling.isascii() and "+" not in spelling]
    if spellings:
        ways_to_be_a_value.append(sql.lower(sql.as_text(cell)).is_in(spellings))
    return CleanColumn(steps.define(Purpose.INPUTS, source.name, sql.when(sql.any_of(*ways_to_be_a_value), cell)))


def infinities_of(source: Input) -> dict[str, float]:
    """Return each spelling of an infinity with its value, unless that was declared to be a gap in this column."""
    declared = {INFINITIES.get(code) for code in gaps_of(source).codes}
    return {spelling: value for spelling, value in INFINITIES.items() if value not in declared}


def infinity_branches(source: Input, cell: Sql) -> list[tuple[Sql, Sql]]:
    """Return the branches of a CASE that give the largest double for a text in lower case that spells an infinity."""
    infinities = infinities_of(source)
    branches = []
    for sign in (1, -1):
        spellings = [spelling for spelling, value in infinities.items() if value == sign * math.inf]
        if spellings:
            branches.append((cell.is_in(spellings), sql.double(sql.number(sign * sys.float_info.max))))
    return branches


def read_numbers(steps: Steps, source: Input) -> CleanColumn:
    """Read plain numbers and limits such as <0.4, and the unit and decimal comma that the training table had."""
    learned = source.format or ColumnFormat()

    # Take off what stands around the number.
    written = trimmed_cell(source)
    cell = written
    if source.format:
        cell = sql.trim_start(cell, "<>≤≥ ")
    if learned.unit:
        with_unit = steps.define(Purpose.CELLS, source.name, cell)
        cell = steps.define(Purpose.PIECES, source.name, sql.lower(_without_unit(with_unit, learned.unit)))
    else:
        cell = steps.define(Purpose.CELLS, source.name, sql.lower(cell))

    # Spell it as a database does.
    plain = cell
    if learned.notation == "debit":
        plain = steps.define(Purpose.BARE, source.name, _with_sign(cell, negative_side="dr"))
    elif learned.notation == "credit":
        plain = steps.define(Purpose.BARE, source.name, _with_sign(cell, negative_side="cr"))
    elif learned.notation == "labelled":
        plain = steps.define(Purpose.BARE, source.name, _without_label(cell))
    if learned.decimal == ",":
        plain = steps.define(Purpose.SPELLINGS, source.name, _from_decimal_comma(steps, source, plain))
    elif learned.decimal and (learned.unit or learned.notation):
        is_grouped = has_thousands(plain, decimal=".", mark=",")
        if unit_key(learned.unit) in _CURRENCIES_WITH_LAKHS:
            is_grouped = sql.any_of(is_grouped, _has_lakhs(plain))
        ungrouped = sql.when(is_grouped, sql.replace(plain, ",", ""), plain)
        plain = steps.define(Purpose.SPELLINGS, source.name, ungrouped)

    branches: list[tuple[Sql, Sql | int]] = [
        (is_number(plain), sql.double(_with_every_digit(source, plain))),
        (cell.equals("true"), 1),
        (cell.equals("false"), 0),
        (_is_money(cell), sql.double(sql.replace(sql.replace(cell, "$", ""), ",", ""))),
        *infinity_branches(source, cell),
    ]
    parsed = steps.define(Purpose.PARSED, source.name, sql.case(branches))
    codes = [float(code) for code in gaps_of(source).numbers]
    value = without_gap_codes(steps, source, parsed, codes)
    is_unsure = is_unparsed(source, cell, parsed)
    if learned.notation == "bare fractions":
        # A bare number is a fraction in a column of text, and a per cent in one of true numbers.
        lacks_percent_sign = written.equals(sql.replace(written, "%", ""))
        is_unsure = sql.any_of(is_unsure, sql.all_of(value.is_not_null(), lacks_percent_sign))
    if is_local_currency(learned.unit):
        # Accountants write a dash beside the currency for 0, so such a cell is not surely a gap.
        has_dash = sql.any_of(*(written.like(f"%{dash}%") for dash in "-–—"))
        has_currency = sql.lower(written).like(f"%{learned.unit.lower().removesuffix('.')}%")
        is_unsure = sql.any_of(is_unsure, sql.all_of(parsed.is_null(), has_dash, has_currency))
    return CleanColumn(value, is_unsure)


def is_number(cell: Sql) -> Sql:
    """Return the test that a text in lower case is a sign, digits with at most one point, and an exponent."""
    after_whole_part = sql.trim_start(sql.trim_start(cell, "+-"), DIGITS)
    after_fraction = sql.trim_start(sql.trim_start(after_whole_part, "."), DIGITS)
    first_digit = sql.substring(sql.trim_start(cell, "+-."), 1, 1)
    without_signs = sql.replace(sql.replace(cell, "+", ""), "-", "")
    return sql.all_of(
        sql.trim_end(after_fraction, DIGITS).is_in(["", "e", "e+", "e-"]),
        first_digit.is_not_in(["", "e"]),
        sql.trim_end(cell, "e+-").equals(cell),  # An exponent has digits.
        sql.substring(cell, 2, 1).is_not_in(["+", "-"]),
        cell.not_like("%..%"),
        # PostgreSQL would refuse the whole query for one number that overflows.
        without_signs.not_like("%e___%"),
        sql.length(cell) < _LONGEST_NUMBER,
    )


def _with_every_digit(source: Input, plain: Sql) -> Sql:
    """Return the text of a number. That of a true number has only 15 digits in SQLite, whose FORMAT gives them all."""
    stored = stored_cell(source)
    # The others write a test that holds as "true", and so never reach FORMAT.
    in_sqlite = sql.as_text(sql.constant_test(True)).equals("1")
    is_as_stored = sql.all_of(in_sqlite, plain.equals(sql.as_text(stored)))
    return sql.when(is_as_stored, sql.function("FORMAT", "%!.17g", stored), plain)


def _is_money(cell: Sql) -> Sql:
    """Return the test for PostgreSQL's type of that name, whose text is like -$1,234.50."""
    shape = _with_zeros_for_digits(cell)
    shapes = ["$0.00", "$00.00", "$000.00", "-$0.00", "-$00.00", "-$000.00"]
    return sql.all_of(cell.like("%$%"), sql.replace(shape, ",000", "").is_in(shapes))


def _with_zeros_for_digits(cell: Sql) -> Sql:
    shape = cell
    for digit in "123456789":
        shape = sql.replace(shape, digit, "0")
    return shape


def without_last_two(cell: Sql) -> Sql:
    """Return a text without its last two letters and any spaces before them."""
    return sql.trim_end(sql.substring(cell, 1, sql.length(cell) - 2), " ")


def _with_sign(cell: Sql, negative_side: str) -> Sql:
    """Return an amount that ends in "dr" or "cr" with a sign in place of those letters."""
    amount = without_last_two(cell)
    branches = []
    for side in ("dr", "cr"):
        signed = sql.concat("-", amount) if side == negative_side else amount
        branches.append((cell.like(f"%_{side}"), signed))
    return sql.case(branches, cell)


def _without_label(cell: Sql) -> Sql:
    """Return the number of a point on a scale, such as "10 - extremely likely"."""
    label = sql.trim_start(cell, DIGITS)
    is_labelled = sql.all_of(label.differs_from(cell), label.like(" ___%"), sql.is_made_of(label, NOT_DIGITS + "="))
    return sql.when(is_labelled, sql.substring(cell, 1, sql.length(cell) - sql.length(label)), cell)


def _without_unit(cell: Sql, unit: str) -> Sql:
    """Return the text without the unit at its end, or without the currency at its start."""
    if is_local_currency(unit):
        return _without_local_currency(cell, unit)
    size = len(unit)
    places = [sql.substring(cell, sql.length(cell) - (size - 1))]
    if not unit.isalpha() and unit != "%":
        places.append(sql.substring(sql.trim_start(cell, "-"), 1, size))
    removed = sql.replace(cell, unit, "")
    is_at_an_end = sql.any_of(*(place.equals(unit) for place in places))
    has_unit_once = sql.all_of(is_at_an_end, sql.length(removed).equals(sql.length(cell) - size))
    bare = sql.trim(removed, sql.blanks())

    branches: list[tuple[Sql, Sql | str]] = []
    if unit != "%" and re.fullmatch(SIGNS, unit):
        # Accountants write a dash beside the currency for 0.
        branches.append((sql.all_of(bare.differs_from(cell), bare.is_in(["-", "--", "–", "—"])), "0"))
    branches.append((has_unit_once, bare))
    return sql.case(branches, cell)


def _without_local_currency(cell: Sql, currency: str) -> Sql:
    """Return an amount such as "Rs. 500/-" or "500 Rs" as its number, and any other text as it is."""
    stem = currency.removesuffix(".")
    spellings = [f"{stem}.", stem] if may_have_point(currency) else [stem]
    branches = []
    for spelling in spellings:
        size = len(spelling)
        after = sql.trim(sql.substring(cell, size + 1), sql.blanks())
        after = sql.when(after.like("_%/-"), without_last_two(after), after)
        before = sql.trim(sql.substring(cell, 1, sql.length(cell) - size), sql.blanks())
        has_room = sql.length(cell) > size
        branches += [
            (sql.all_of(has_room, sql.substring(cell, 1, size).equals(spelling)), after),
            (sql.all_of(has_room, sql.substring(cell, sql.length(cell) - size + 1).equals(spelling)), before),
        ]
    return sql.case(branches, cell)


def _has_lakhs(cell: Sql) -> Sql:
    """Return the test that a number is grouped as in India, such as 12,34,567."""
    whole_part = sql.concat(_with_zeros_for_digits(sql.trim_start(cell, "-")), ".")
    shapes = [f"{start}{',00' * n_pairs},000.%" for start in ("0", "00") for n_pairs in (1, 2, 3)]
    has_shape = sql.any_of(*(sql.shared(whole_part).like(shape) for shape in shapes))
    return sql.all_of(has_shape, sql.trim_start(cell, "-").not_like("0%"), cell.not_like("%.%,%"))


def _after_first_digits(cell: Sql) -> Sql:
    return sql.trim_start(sql.trim_start(cell, "+-"), DIGITS)


def has_thousands(cell: Sql, decimal: str, mark: str) -> Sql:
    """Return the test that a number has one to three groups of thousands, each after the `mark`."""
    unsigned = sql.trim_start(cell, "+-")
    rest = _after_first_digits(cell)
    group = f"{mark}___"
    shapes = [sql.concat(rest, decimal).like(f"{group * n_groups}{decimal}%") for n_groups in (1, 2, 3)]
    return sql.all_of(
        (sql.length(unsigned) - sql.length(rest)).is_in([1, 2, 3]),
        unsigned.not_like("0%"),
        sql.is_made_of(sql.substring(rest, 2, 3), DIGITS),
        cell.not_like(f"%{decimal}%{mark}%"),
        sql.any_of(*shapes),
    )


def _from_decimal_comma(steps: Steps, source: Input, cell: Sql) -> Sql:
    """Return the text with a decimal point and no thousands marks, or NULL where a point could be either.

    The text of a true number has a decimal point, whatever the training table had.
    """
    # A column of text keeps the literal '01' as it is, and SQLite puts every number before every text.
    stored = stored_cell(source)
    keeps_zero = sql.as_text(sql.coalesce(sql.null_if(stored, stored), "01")).equals("01")
    is_text = sql.all_of(keeps_zero, sql.coalesce(stored, sql.null()) > "-0")
    holds_text = steps.define(Purpose.TYPES, f"{source.name} is text", sql.flag(is_text))

    has_more_than_one_mark = sql.length(_after_first_digits(cell)) > len(".000")
    ungrouped = sql.when(has_more_than_one_mark, sql.replace(sql.replace(cell, ".", ""), ",", "."))
    branches = [
        (sql.all_of(holds_text.equals(1), has_thousands(cell, decimal=",", mark=".")), ungrouped),
        (cell.like("%_,-"), sql.replace(cell, ",-", "")),  # a price with no cents
    ]
    return sql.case(branches, sql.replace(cell, ",", "."))
