"""What a formula means, as data. The computing, the SQL and the directions are each a reader of this.

Every expression but a column of labels stands for one number a row, or a gap. A date is its days since 1970, and a
test is 1 for yes and 0 for no.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Kind = Literal["number", "date", "test", "label"]
Part = Literal["year", "month", "weekday", "hour"]

# A date that is worked out is a gap outside these years, which every database can hold.
FIRST_YEAR = 1000
LAST_YEAR = 9999
FIRST_DAY = -354_285
LAST_DAY = 2_932_896
LARGEST_NUMBER = 1e308  # What lies beyond it counts as infinite, as it does in the queries.


@dataclass(frozen=True)
class Constant:
    value: float
    kind: Kind = "number"


@dataclass(frozen=True)
class Cell:
    """The cell of one column."""

    column: str
    kind: Kind


@dataclass(frozen=True)
class MonthName:
    """The number of the month that a column of labels names."""

    column: str
    kind: Kind = "number"


@dataclass(frozen=True)
class Arithmetic:
    sign: str  # one of + - * /
    left: "Expression"
    right: "Expression"
    kind: Kind = "number"


@dataclass(frozen=True)
class PartOfDate:
    part: Part
    date: "Expression"
    kind: Kind = "number"


@dataclass(frozen=True)
class JoinedDate:
    year: "Expression"
    month: "Expression"
    day: "Expression"
    kind: Kind = "date"


@dataclass(frozen=True)
class Comparison:
    sign: str  # one of < <= > >= = !=
    left: "Expression"
    right: "Expression"
    kind: Kind = "test"


@dataclass(frozen=True)
class IsAmong:
    """Whether a number or a date is one of some values."""

    operand: "Expression"
    values: tuple[float, ...]
    kind: Kind = "test"


@dataclass(frozen=True)
class IsMissing:
    operand: "Expression"
    kind: Kind = "test"


@dataclass(frozen=True)
class HasLevel:
    column: str
    levels: tuple[str, ...]
    kind: Kind = "test"


@dataclass(frozen=True)
class StepComparison:
    """Compares a column of ordered levels with one of its steps."""

    sign: str  # one of < <= > >=
    column: str
    level: str
    kind: Kind = "test"


@dataclass(frozen=True)
class SameLabel:
    """Whether two columns of labels say the same, in any letter case."""

    left: Cell
    right: Cell
    kind: Kind = "test"


@dataclass(frozen=True)
class Includes:
    """Whether a label holds a text, in any letter case."""

    column: str
    text: str
    kind: Kind = "test"


@dataclass(frozen=True)
class Negation:
    operand: "Expression"
    kind: Kind = "test"


@dataclass(frozen=True)
class Junction:
    """Some tests that are joined by "and" or by "or"."""

    word: Literal["and", "or"]
    tests: tuple["Expression", ...]
    kind: Kind = "test"

    @property
    def settling_tests(self) -> list["Expression"]:
        """The tests that can settle the answer although another gives a gap.

        Any yes settles an "or". Only a question about gaps settles an "and", as in "x is not missing and x > 0".
        """
        if self.word == "or":
            return list(self.tests)
        return [test for test in self.tests if _asks_about_gaps(test)]


ColumnReader = Cell | MonthName | HasLevel | StepComparison | Includes
_Number = Constant | Arithmetic | PartOfDate | JoinedDate
_Test = Comparison | IsAmong | IsMissing | SameLabel | Negation | Junction
Expression = ColumnReader | _Number | _Test


def _asks_about_gaps(test: Expression) -> bool:
    if isinstance(test, Negation):
        return _asks_about_gaps(test.operand)
    return isinstance(test, IsMissing)


def operands_of(expression: Expression) -> tuple[Expression, ...]:
    """Return the expressions from which one is worked out directly."""
    match expression:
        case Arithmetic() | Comparison() | SameLabel():
            return (expression.left, expression.right)
        case IsAmong() | IsMissing() | Negation():
            return (expression.operand,)
        case PartOfDate():
            return (expression.date,)
        case JoinedDate():
            return (expression.year, expression.month, expression.day)
        case Junction():
            return expression.tests
    return ()


def walk(expression: Expression) -> Iterator[Expression]:
    """Yield an expression and all those within it, from left to right."""
    waiting = [expression]
    while waiting:
        current = waiting.pop()
        yield current
        waiting += reversed(operands_of(current))


def columns_in(expression: Expression) -> list[str]:
    """Return the columns that an expression reads, each once."""
    names = [part.column for part in walk(expression) if isinstance(part, ColumnReader)]
    return list(dict.fromkeys(names))
