"""The parts of a date that a model may ask for, from each of the three forms that a clean date can have.

SQLite, DuckDB and PostgreSQL share no date functions, so for them the calendar is worked out. Years are counted from
1 March, which makes the leap day the last of its year.
"""

from abc import ABC, abstractmethod

from ndt_core.exports.sql import expressions as sql
from ndt_core.exports.sql.expressions import Sql
from ndt_core.exports.sql.steps import Purpose, Steps
from ndt_core.models.words.values import day as day_text
from ndt_core.tables.encoding.features import Role

SECONDS_IN_A_DAY = 86_400
DAYS_TO_1970 = 719_468  # from 1 March of the year 0
_DAYS_IN_FOUR_CENTURIES = 146_097
_DAYS_IN_FOUR_YEARS = 1_461
_DAYS_IN_FIVE_MONTHS = 153  # from March to July, and again from August to December


def years_from_march(year: Sql, month: Sql) -> Sql:
    """Return the number of whole years since 1 March of the year 0."""
    return year - sql.flag(month <= 2)


def days_since_year_0(years: Sql, month: Sql, day: Sql) -> Sql:
    """Return the number of days since 1 March of the year 0, given `years_from_march`."""
    leap_days = sql.quotient(years, 4) - sql.quotient(years, 100) + sql.quotient(years, 400)
    months_since_march = (month + 9) % 12
    days_before_month = sql.quotient(_DAYS_IN_FIVE_MONTHS * months_since_march + 2, 5)
    return sql.total([365 * years, leap_days, days_before_month, day - 1])


def days_in_month(year: Sql, month: Sql) -> Sql:
    """Return the number of days that a month has in a year."""
    is_leap_year = sql.all_of((year % 4).equals(0), sql.any_of((year % 100).differs_from(0), (year % 400).equals(0)))
    return sql.case([(month.is_in([4, 6, 9, 11]), 30), (month.differs_from(2), 31), (is_leap_year, 29)], 28)


def year_of(calendar: "Calendar") -> Sql:
    """Return the year of a date, and NULL for a gap."""
    # In quarter days, a century and a year each have a fixed length.
    quarter_days = 4 * (sql.integer(calendar.part("date")) + DAYS_TO_1970) + 3
    centuries = sql.quotient(quarter_days, _DAYS_IN_FOUR_CENTURIES)
    years = sql.quotient(sql.bitwise_or(quarter_days % _DAYS_IN_FOUR_CENTURIES, 3), _DAYS_IN_FOUR_YEARS)
    return 100 * centuries + years + sql.flag(calendar.part("month") <= 2)


class Calendar(ABC):
    """Takes one clean column of dates apart. Each part gets a working column when it is first asked for."""

    def __init__(self, steps: Steps, name: str, date: Sql) -> None:
        self._steps = steps
        self._name = name
        self._date = date
        self._parts: dict[Role, Sql] = {}

    def part(self, role: Role) -> Sql:
        """Return one of `DATE_ROLES` as a whole number, and NULL for a gap."""
        if role not in self._parts:
            work_out = {
                "date": self._days_since_1970,
                "month": self._month,
                "weekday": self._weekday,
                "hour": self._hour,
            }
            number = work_out[role]()
            self._parts[role] = self._steps.define(Purpose.FEATURES, f"{role} of {self._name}", number)
        return self._parts[role]

    @abstractmethod
    def beside_day(self, days_since_1970: int) -> tuple[Sql, Sql]:
        """Return the column and the start of a day, in forms that can be compared."""

    @abstractmethod
    def _days_since_1970(self) -> Sql: ...

    @abstractmethod
    def _month(self) -> Sql: ...

    @abstractmethod
    def _hour(self) -> Sql: ...

    def _weekday(self) -> Sql:
        """Return 1 for Monday up to 7. Databases number their weekdays in many ways, so the days are counted."""
        # 1 March of the year 0 was a Wednesday. Counted from then, no day is negative, and so nor is its remainder.
        return (self.part("date") + (DAYS_TO_1970 + 2)) % 7 + 1


class SecondsCalendar(Calendar):
    """For a date that the raw query has read, as seconds since 1 March of the year 0."""

    def beside_day(self, days_since_1970: int) -> tuple[Sql, Sql]:
        return self.part("date"), sql.number(days_since_1970)

    def _days_since_1970(self) -> Sql:
        return sql.quotient(self._date, SECONDS_IN_A_DAY) - DAYS_TO_1970

    def _month(self) -> Sql:
        # Four times the days, taken modulo four centuries and then four years, leaves four times the day of the year.
        quarter_days = 4 * (self.part("date") + DAYS_TO_1970) + 3
        in_century = sql.bitwise_or(quarter_days % _DAYS_IN_FOUR_CENTURIES, 3)
        in_year = sql.quotient(in_century % _DAYS_IN_FOUR_YEARS, 4)
        days_since_march = self._steps.define(Purpose.CALENDAR, self._name, in_year)
        months_since_march = sql.quotient(5 * days_since_march + 2, _DAYS_IN_FIVE_MONTHS)
        return (months_since_march + 2) % 12 + 1

    def _hour(self) -> Sql:
        return sql.quotient(self._date, 3600) % 24


class IsoTextCalendar(Calendar):
    """For a true date in the standard dialect, whose text is like 2024-01-31 07:00:00."""

    def beside_day(self, days_since_1970: int) -> tuple[Sql, Sql]:
        return self._date, sql.text(day_text(days_since_1970))

    def _digits(self, start: int, size: int) -> Sql:
        with_hour = sql.concat(sql.as_text(self._date), " 00")  # A date may have no time.
        return sql.integer(sql.substring(with_hour, start, size))

    def _days_since_1970(self) -> Sql:
        month = self.part("month")
        years = self._steps.define(Purpose.CALENDAR, f"years {self._name}", years_from_march(self._digits(1, 4), month))
        return days_since_year_0(years, month, day=self._digits(9, 2)) - DAYS_TO_1970

    def _month(self) -> Sql:
        return self._digits(6, 2)

    def _hour(self) -> Sql:
        return self._digits(12, 2)


class TimestampCalendar(Calendar):
    """For a timestamp in a dialect that has date functions."""

    def beside_day(self, days_since_1970: int) -> tuple[Sql, Sql]:
        return self._date, sql.timestamp(day_text(days_since_1970))

    def _days_since_1970(self) -> Sql:
        return sql.days_since_1970(self._date)

    def _month(self) -> Sql:
        return sql.extract("month", self._date)

    def _hour(self) -> Sql:
        return sql.extract("hour", self._date)
