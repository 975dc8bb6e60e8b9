"""Reads dates from their text, as the three databases share no date functions."""

from itertools import product

import numpy as np

from ndt_core.exports.sql.cells import SqlInput, column, lower_case_cell, unsure_of, without_codes
from ndt_core.exports.sql.steps import Step, Steps
from ndt_core.reading.spellings.dates import parse_either_way
from ndt_core.sql import DIGITS, case, divided, double, integer, made_of
from ndt_core.tables.encoding.features import Input, Role

_DAY = 86_400
_DAYS_TO_1970 = 719_468  # from 1 March of the year 0. Counted from March, the leap day is the last of its year


def read_dates(steps: Steps, source: Input) -> SqlInput:
    """Reads seconds since the year 0, in UTC: a database writes the connection's own offset after a time."""
    written = cell = lower_case_cell(steps, source)
    cell = steps.define(Step.reordered, source.name, _year_first(source, written))
    has_seconds = f"SUBSTR({cell}, 17, 1) = ':'"
    seconds = case([(has_seconds, f"SUBSTR({cell}, 18, 2)")], "'00'")
    after_time = case([(has_seconds, f"LTRIM(SUBSTR({cell}, 20), '.0123456789')")], f"SUBSTR({cell}, 17)")
    day = steps.define(Step.pieces, f"day {source.name}", f"REPLACE(SUBSTR({cell}, 1, 10), '-', '')")
    time = steps.define(
        Step.pieces, f"time {source.name}", f"SUBSTR({cell}, 12, 2) || SUBSTR({cell}, 15, 2) || {seconds}"
    )
    zone = steps.define(Step.pieces, f"zone {source.name}", f"LTRIM({after_time}, ' ')")
    clock, offset = f"{day} || {time}", f"REPLACE(SUBSTR({zone}, 2), ':', '') || '0000'"
    has_clock = f"{cell} LIKE '____-__-__ __:__%' OR {cell} LIKE '____-__-__t__:__%'"
    has_offset = f"SUBSTR({zone}, 1, 1) IN ('+', '-') AND LENGTH({offset}) IN (6, 8)"
    spelling = case(
        [
            (f"{cell} LIKE '____-__-__'", f"{day} || '000000+0000'"),
            (f"NOT ({has_clock})", "NULL"),
            (f"{zone} IN ('', 'z', 'utc')", f"{clock} || '+0000'"),
            (has_offset, f"{clock} || SUBSTR({zone}, 1, 1) || SUBSTR({offset}, 1, 4)"),
        ]
    )
    packed = steps.define(Step.spellings, source.name, spelling)  # such as 20240131070000-0500
    is_whole = f"LENGTH({packed}) = 19 AND " + made_of(f"SUBSTR({packed}, 1, 14) || SUBSTR({packed}, 16)", DIGITS)

    def part(name: str, start: int, length: int) -> str:
        digits = integer(f"SUBSTR({packed}, {start}, {length})")
        return steps.define(Step.parts, f"{name} {source.name}", case([(is_whole, digits)]))

    parts = part("year", 1, 4), part("month", 5, 2), part("day", 7, 2), part("time", 9, 6), part("zone", 15, 5)
    parsed = steps.define(Step.parsed, source.name, _seconds(*parts))
    return SqlInput(without_codes(steps, source, parsed, _gap_moments(source)), unsure_of(source, written, parsed))


def _year_first(source: Input, cell: str) -> str:
    """Turns 31/1/2024, 31.01.2024 and their like into ISO text, and leaves any other text as it is.

    Text follows the order of training. True dates follow PostgreSQL's `DateStyle`, which a known date shows.
    """

    def iso(first: int, second: int, day_first: bool) -> str:
        places = ((1, first), (first + 2, second))
        parts = ["'0' || " * (size == 1) + f"SUBSTR({cell}, {place}, {size})" for place, size in places]
        (day, month), year = parts if day_first else parts[::-1], first + second + 3
        return f"SUBSTR({cell}, {year}, 4) || '-' || {month} || '-' || {day} || SUBSTR({cell}, {year + 4})"

    known = f"CAST(COALESCE(NULLIF({column(source)}, {column(source)}), '20010203') AS TEXT)"
    style = case([("CAST(CAST('2001-02-03' AS DATE) AS TEXT) NOT LIKE '2001%'", f"SUBSTR({known}, 1, 2)")])
    branches = [(f"{style} = '{start}'", iso(2, 2, start == "03")) for start in ("03", "02")]
    if source.format and source.format.day_first is not None:
        start = f"REPLACE(REPLACE(SUBSTR({cell}, 1, 6), '.', '/'), '-', '/')"
        for first, second in product((1, 2), repeat=2):
            branches.append(
                (f"{start} LIKE '{'_' * first}/{'_' * second}/%'", iso(first, second, source.format.day_first))
            )
    return case(branches, cell)


def _seconds(year: str, month: str, day: str, time: str, zone: str) -> str:
    """The moment, or NULL if the calendar or the clock has none such. `time` is HHMMSS, and `zone` is ±HHMM."""
    is_leap = f"{year} % 4 = 0 AND ({year} % 100 <> 0 OR {year} % 400 = 0)"
    length = case([(f"{month} IN (4, 6, 9, 11)", "30"), (f"{month} <> 2", "31"), (is_leap, "29")], "28")
    exists = (
        f"{year} >= 1000 AND {month} BETWEEN 1 AND 12 AND {time} < 240000 AND {time} % 10000 < 6000"
        f"\n  AND {time} % 100 < 60 AND {day} BETWEEN 1 AND {length}"
    )
    years = f"({year} - CASE WHEN {month} <= 2 THEN 1 ELSE 0 END)"
    leap_days = f"{divided(years, 4)}\n  - {divided(years, 100)}\n  + {divided(years, 400)}"
    days = f"365 * {years}\n  + {leap_days}\n  + {divided(f'(153 * (({month} + 9) % 12) + 2)', 5)} + {day} - 1"
    clock = f"3600 * {divided(time, 10_000)} + 60 * ({divided(time, 100)} % 100) + {time} % 100"
    return case([(exists, f"{_DAY} * ({days})\n  + {clock}\n  - 3600 * {divided(zone, 100)} - 60 * ({zone} % 100)")])


def _gap_moments(source: Input) -> list[str]:
    if not source.format or not source.format.gap_codes:
        return []
    moments = parse_either_way([code.strip() for code in source.format.gap_codes], bool(source.format.day_first))
    seconds = moments[~np.isnat(moments)].astype("datetime64[s]").astype(np.int64)
    return [str(each + _DAYS_TO_1970 * _DAY) for each in seconds.tolist()]


def days_since_1970(moment: str) -> str:
    """With the fraction of a day, for dates that the analyst set to numeric."""
    return f"{double(f'{moment} - {_DAYS_TO_1970 * _DAY}')} / {_DAY}"


def date_part(steps: Steps, name: str, moment: str, role: Role) -> str:
    """A working column with one of a date's features, from the `moment` that `read_dates` gives."""
    if role == "hour":
        part = f"{divided(moment, 3600)} % 24"
    elif role == "month":
        days = steps.define(Step.days, name, divided(moment, _DAY))
        # Four times the days, taken modulo four centuries and then four years, leaves the day of the year.
        of_year = steps.define(Step.seasons, name, divided(f"(((4 * {days} + 3) % 146097 | 3) % 1461)", 4))
        part = f"({divided(f'(5 * {of_year} + 2)', 153)} + 2) % 12 + 1"
    else:
        days = divided(moment, _DAY)
        part = f"({days} + 2) % 7 + 1" if role == "weekday" else f"{days} - {_DAYS_TO_1970}"
    return steps.define(Step.features, f"{role} of {name}", double(part))
