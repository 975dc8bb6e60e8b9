"""Reads a column of durations or times of day from its text, as seconds."""

from collections.abc import Collection

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.cleaning.cells import DIGITS, CleanColumn, gaps_of, is_unparsed, trimmed_cell
from ndt_core.exports.sql.cleaning.numbers import is_number, without_last_two
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.tables.encoding.features import Input

_SECONDS_IN_HALF_A_DAY = 43_200


def read_times(steps: Steps, source: Input, hours_first: bool) -> CleanColumn:
    """Read 1:02:33, 14:05, 2:05 pm and bare seconds. With `hours_first`, 14:05 is hours and minutes."""
    cell = steps.define(Purpose.CELLS, source.name, sql.lower(trimmed_cell(source)))
    parsed = steps.define(Purpose.PARSED, source.name, _seconds(steps, source.name, cell, hours_first))
    is_unsure = is_unparsed(source, cell, parsed)
    codes = gaps_of(source).codes
    if not codes:
        return CleanColumn(parsed, is_unsure)

    # These codes are matched as text, and a database may have rewritten them: -1 as -1.0, or 0:00 as 00:00:00.
    spellings = set(codes)
    for code in codes:
        spellings |= {f"{code}.0", f"{code}.00"}
    value = steps.define(Purpose.INPUTS, source.name, sql.when(cell.is_not_in(sorted(spellings)), parsed))
    rewritten = _as_database_times(codes)
    if rewritten:
        is_unsure = sql.any_of(is_unsure, cell.is_in(rewritten))
    return CleanColumn(value, is_unsure)


def _as_database_times(codes: Collection[str]) -> list[str]:
    """Return the further texts that a database makes of gap codes which it takes for times."""
    rewritten = set()
    for code in codes:
        if ":" in code:
            rewritten |= {code.zfill(8), f"{code.zfill(5)}:00"}
    return sorted(rewritten.difference(codes))


def _seconds(steps: Steps, name: str, cell: Sql, hours_first: bool) -> Sql:
    """Return the seconds that a text in lower case stands for, or NULL."""
    # Take the text apart: "2:05:30 pm" has the clock "2:05:30", the first number 2, and the rest ":05:30".
    has_half_day = sql.any_of(cell.like("%am"), cell.like("%pm"))
    clock = steps.define(Purpose.SPELLINGS, name, sql.when(has_half_day, without_last_two(cell), cell))
    rest = steps.define(Purpose.PARTS, name, sql.trim_start(clock, DIGITS))
    n_first_digits = sql.length(clock) - sql.length(rest)
    first = sql.double(sql.substring(clock, 1, n_first_digits))
    is_clock = sql.all_of(n_first_digits.is_between(1, 6), _has_sixtieths(rest, place=1))
    has_two_parts = sql.length(rest).equals(3)
    has_three_parts = sql.all_of(_has_sixtieths(rest, place=4), _ends_after(rest, size=6))

    # The ways to read it.
    last_seconds = sql.double(sql.concat("0", sql.substring(rest, 5)))
    from_hours = 3600 * first + 60 * sql.double(sql.substring(rest, 2, 2)) + last_seconds
    from_minutes = 60 * first + sql.double(sql.substring(rest, 2))
    half_days = sql.flag(cell.like("%pm")) - sql.flag(first.equals(12))
    fits_half_day = sql.all_of(first <= 12, sql.any_of(has_two_parts, has_three_parts))
    from_half_day = sql.when(fits_half_day, from_hours + _SECONDS_IN_HALF_A_DAY * half_days)
    bare = sql.double(cell)
    if hours_first:  # Beside 7:30, a bare 8 is hardly seconds.
        bare = sql.when(sql.any_of(bare <= 0, bare >= 60), bare)

    branches = [
        (is_number(cell), bare),
        (sql.negated(is_clock), sql.null()),
        (clock.differs_from(cell), from_half_day),
    ]
    if hours_first:
        branches.append((has_two_parts, from_hours))
    else:
        in_duckdb = sql.plain_number("1") / 2 > 0  # The others drop the fraction.
        may_be_minutes = sql.all_of(in_duckdb, cell.like("__:__:00"), first <= 24)
        comment = "DuckDB may have taken 12:30, in minutes, for the time 12:30:00"
        branches.append((sql.remarked(comment, may_be_minutes, on_own_line=True), sql.null()))
    branches.append((_ends_after(rest, size=3), from_minutes))
    branches.append((has_three_parts, from_hours))
    return sql.case(branches)


def _has_sixtieths(rest: Sql, place: int) -> Sql:
    """Return the test that a text has a colon at this place, and then 00 to 59."""
    colon_and_tens = sql.substring(rest, place, 2)
    ones = sql.substring(rest, place + 2, 1)
    return sql.all_of(
        colon_and_tens.is_in(f":{digit}" for digit in range(6)),
        ones.differs_from(""),
        sql.is_made_of(ones, DIGITS),
    )


def _ends_after(rest: Sql, size: int) -> Sql:
    """Return the test that nothing but a fraction follows the first characters of a text."""
    fraction = sql.substring(rest, size + 1)
    is_fraction = sql.all_of(fraction.like("._%"), sql.trim_end(fraction, DIGITS).equals("."))
    return sql.any_of(fraction.equals(""), is_fraction)
