"""Reads a column of numbers or durations. The databases share no regular expressions, and no cast that may fail."""

import re
from collections.abc import Callable
from functools import partial

from ndt_core.exports.sql.cells import NOT_DIGITS, SqlInput, column, trimmed, unsure_of, without_codes
from ndt_core.exports.sql.steps import Step, Steps
from ndt_core.reading.cell_types.expected import gap_texts
from ndt_core.reading.spellings.numbers import SIGNS
from ndt_core.sql import DIGITS, case, double, made_of, number, text, texts
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.features import Input

_IN_DUCKDB = "1 / 2 > 0"
_IN_SQLITE = "CAST(1 = 1 AS TEXT) = '1'"


def _is_number(cell: str) -> str:
    """Whether a text in lower case is a sign, digits with at most one point, and an exponent."""
    after_digits = f"LTRIM(LTRIM(LTRIM(LTRIM({cell}, '+-'), {DIGITS}), '.'), {DIGITS})"
    return (
        f"RTRIM({after_digits}, {DIGITS}) IN ('', 'e', 'e+', 'e-')"
        f"\n  AND SUBSTR(LTRIM({cell}, '+-.'), 1, 1) NOT IN ('', 'e') AND RTRIM({cell}, 'e+-') = {cell}"
        f"\n  AND SUBSTR({cell}, 2, 1) NOT IN ('+', '-') AND {cell} NOT LIKE '%..%'"
        # PostgreSQL would refuse the whole query for one number that overflows.
        f"\n  AND REPLACE(REPLACE({cell}, '+', ''), '-', '') NOT LIKE '%e___%' AND LENGTH({cell}) < 200"
    )


def read_numbers(steps: Steps, source: Input) -> SqlInput:
    """Reads plain numbers and limits such as <0.4, and the unit and decimal comma that the training table had."""
    learned = source.format or ColumnFormat()
    cell = f"LTRIM({trimmed(source)}, '<>≤≥ ')" if source.format else trimmed(source)
    if learned.unit:
        cell = _without_unit(steps.define(Step.cells, source.name, cell), learned.unit)
    cell = plain = steps.define(Step.pieces if learned.unit else Step.cells, source.name, f"LOWER({cell})")
    if learned.notation in _WORDED:
        plain = steps.define(Step.bare, source.name, _WORDED[learned.notation](cell))
    if learned.decimal == "," or (learned.decimal and (learned.unit or learned.notation)):
        plain = steps.define(Step.spellings, source.name, _with_point(steps, source, plain, learned.decimal))
    # SQLite's text of a number has only 15 digits. Its FORMAT gives them all, and no other database gets that far.
    is_stored = f"{_IN_SQLITE} AND {plain} = CAST({column(source)} AS TEXT)"
    value = double(case([(is_stored, f"FORMAT('%!.17g', {column(source)})")], plain))
    flags = [(f"{cell} = '{word}'", digit) for word, digit in (("true", "1"), ("false", "0"))]
    parsed = steps.define(Step.parsed, source.name, case([(_is_number(plain), value), *flags, _money(cell)]))
    codes = gap_texts(source.kind, source.levels, source.format).numbers
    return SqlInput(without_codes(steps, source, parsed, list(map(number, codes))), unsure_of(source, cell, parsed))


def _money(cell: str) -> tuple[str, str]:
    """The test and the value for PostgreSQL's type of that name, whose text is like -$1,234.50."""
    bare = f"REPLACE(REPLACE({cell}, '$', ''), ',', '')"
    shape = cell
    for digit in "123456789":
        shape = f"REPLACE({shape}, '{digit}', '0')"
    starts = texts(f"{sign}${'0' * digits}.00" for sign in ("", "-") for digits in (1, 2, 3))
    return f"{cell} LIKE '%$%' AND REPLACE({shape}, ',000', '') IN {starts}", double(bare)


def _signed(negative: str, cell: str) -> str:
    bare = f"RTRIM(SUBSTR({cell}, 1, LENGTH({cell}) - 2), ' ')"
    return case([(f"{cell} LIKE '%_{side}'", f"'{'-' * (side == negative)}' || {bare}") for side in ("dr", "cr")], cell)


def _before_words(cell: str) -> str:
    rest = f"LTRIM({cell}, {DIGITS})"
    is_labelled = f"{rest} <> {cell} AND {rest} LIKE ' ___%' AND {made_of(rest, text(NOT_DIGITS + '='))}"
    return case([(is_labelled, f"SUBSTR({cell}, 1, LENGTH({cell}) - LENGTH({rest}))")], cell)


_WORDED: dict[str, Callable[[str], str]] = {
    "debit": partial(_signed, "dr"),
    "credit": partial(_signed, "cr"),
    "labelled": _before_words,
}


def _without_unit(cell: str, unit: str) -> str:
    """The text without the unit at its end, or without the currency at its start."""
    if not unit:
        return cell
    size = len(unit)
    at_an_end = [f"SUBSTR({cell}, LENGTH({cell}) - {size - 1})", f"SUBSTR(LTRIM({cell}, '-'), 1, {size})"]
    once = f"LENGTH(REPLACE({cell}, {text(unit)}, '')) = LENGTH({cell}) - {size}"
    test = f"{text(unit)} IN ({', '.join(at_an_end[: 1 if unit.isalpha() or unit == '%' else 2])})\n  AND {once}"
    bare = f"TRIM(REPLACE({cell}, {text(unit)}, ''), w0_blanks)"
    is_money = unit != "%" and re.fullmatch(SIGNS, unit)
    zero = [(f"{bare} <> {cell} AND {bare} IN ('-', '--', '–', '—')", "'0'")] if is_money else []
    return case([*zero, (test, bare)], cell)


def _with_point(steps: Steps, source: Input, cell: str, decimal: str) -> str:
    """The text with a decimal point and no thousands marks, or NULL where a point could be either."""
    mark = "," if decimal == "." else "."
    digits = f"LTRIM({cell}, '+-')"
    rest = f"LTRIM({digits}, {DIGITS})"
    groups = " OR ".join(f"{rest} || '{decimal}' LIKE '{(mark + '___') * count}{decimal}%'" for count in (1, 2, 3))
    grouped = (
        f"LENGTH({digits}) - LENGTH({rest}) IN (1, 2, 3) AND {digits} NOT LIKE '0%'"
        f"\n  AND {made_of(f'SUBSTR({rest}, 2, 3)', DIGITS)} AND {cell} NOT LIKE '%{decimal}%{mark}%'\n  AND ({groups})"
    )
    if decimal == ".":
        return case([(grouped, f"REPLACE({cell}, ',', '')")], cell)
    # A column of text keeps the literal '01' as it is, and SQLite puts every number before every text.
    stored = column(source)
    is_text = f"CAST(COALESCE(NULLIF({stored}, {stored}), '01') AS TEXT) = '01' AND COALESCE({stored}, NULL) > '-0'"
    holds_text = steps.define(Step.cells, f"{source.name} is text", f"CASE WHEN {is_text} THEN 1 ELSE 0 END")
    ungrouped = case([(f"LENGTH({rest}) > 4", f"REPLACE(REPLACE({cell}, '.', ''), ',', '.')")])
    no_cents = f"{cell} LIKE '%_,-'", f"REPLACE({cell}, ',-', '')"
    return case([(f"{holds_text} = 1 AND {grouped}", ungrouped), no_cents], f"REPLACE({cell}, ',', '.')")


def read_times(steps: Steps, source: Input, learned: ColumnFormat) -> SqlInput:
    """Reads 1:02:33, 14:05, 2:05 pm and bare seconds."""
    cell = steps.define(Step.cells, source.name, f"LOWER({trimmed(source)})")
    clock = f"RTRIM(SUBSTR({cell}, 1, LENGTH({cell}) - 2), ' ')"
    clock = steps.define(Step.spellings, source.name, case([(f"{cell} LIKE '%am' OR {cell} LIKE '%pm'", clock)], cell))
    rest = steps.define(Step.parts, source.name, f"LTRIM({clock}, {DIGITS})")
    first = double(f"SUBSTR({clock}, 1, LENGTH({clock}) - LENGTH({rest}))")
    second, two_parts = double(f"SUBSTR({rest}, 2, 2)"), f"LENGTH({rest}) = 3"
    in_hours = f"3600 * {first} + 60 * {second} + " + double(f"'0' || SUBSTR({rest}, 5)")
    in_minutes = f"60 * {first} + {double(f'SUBSTR({rest}, 2)')}"
    half_days = f"CASE WHEN {cell} LIKE '%pm' THEN 1 ELSE 0 END - CASE WHEN {first} = 12 THEN 1 ELSE 0 END"
    three_parts = f"{_has_sixtieths(rest, 4)} AND {_ends_at(rest, 6)}"

    bare = double(cell)
    if learned.hours_first:  # beside 7:30, a bare 8 is hardly seconds
        bare = case([(f"{bare} <= 0 OR {bare} >= 60", bare)])
    branches = [
        (_is_number(cell), bare),
        (f"NOT (LENGTH({clock}) - LENGTH({rest}) BETWEEN 1 AND 6 AND {_has_sixtieths(rest, 1)})", "NULL"),
        (
            f"{clock} <> {cell}",
            case([(f"{first} <= 12 AND ({two_parts} OR {three_parts})", f"{in_hours} + 43200 * ({half_days})")]),
        ),
    ]
    if learned.hours_first:
        branches.append((two_parts, in_hours))
    else:
        note = "/* DuckDB may have taken 12:30, in minutes, for the time 12:30:00 */"
        branches.append((f"{note}\n  {_IN_DUCKDB} AND {cell} LIKE '__:__:00' AND {first} <= 24", "NULL"))
    branches += [(_ends_at(rest, 3), in_minutes), (three_parts, in_hours)]
    parsed = steps.define(Step.parsed, source.name, case(branches))
    codes = gap_texts(source.kind, source.levels, source.format).codes
    if not codes:
        return SqlInput(parsed, unsure_of(source, cell, parsed))
    # These codes are matched as text, and a database may have rewritten them: -1 as -1.0, or 0:00 as 00:00:00.
    spellings = texts(sorted({each for code in codes for each in (code, f"{code}.0", f"{code}.00")}))
    rewritten = {each for code in codes if ":" in code for each in (code.zfill(8), f"{code.zfill(5)}:00")} - codes
    value = steps.define(Step.inputs, source.name, f"CASE WHEN {cell} NOT IN {spellings} THEN {parsed} END")
    unsure = unsure_of(source, cell, parsed)
    return SqlInput(value, f"{unsure}\n  OR {cell} IN {texts(sorted(rewritten))}" if rewritten else unsure)


def _has_sixtieths(rest: str, place: int) -> str:
    """Whether a colon at this place is followed by 00 to 59."""
    tens, ones = f"SUBSTR({rest}, {place}, 2)", f"SUBSTR({rest}, {place + 2}, 1)"
    return f"{tens} IN {texts(f':{digit}' for digit in range(6))} AND {ones} <> '' AND {made_of(ones, DIGITS)}"


def _ends_at(rest: str, length: int) -> str:
    """Whether nothing but a fraction follows the first characters."""
    fraction = f"SUBSTR({rest}, {length + 1})"
    return f"({fraction} = '' OR {fraction} LIKE '._%' AND RTRIM({fraction}, {DIGITS}) = '.')"
