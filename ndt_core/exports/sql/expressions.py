"""Builds sqlglot's expression trees, in a way that reads like the SQL.

sqlglot's own operators and builders copy their operands, which takes too long for a model with thousands of terms.
These never copy, so one node may stand in many places, and no node may be changed once it is made.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import TypeAlias

from sqlglot import exp

from ndt_core.exports.sql import nodes

TABLE = "data"
_TERMS_IN_A_GROUP = 400  # SQLite refuses an expression that is 1,000 operators deep

# A Python text or number stands for its literal.
Constant: TypeAlias = str | int | float
Operand: TypeAlias = "Sql | Constant"


class Precedence(IntEnum):
    """How tightly an operator holds its operands, from the loosest up."""

    OR = 0
    AND = 1
    COMPARISON = 2
    OTHER = 3  # `||` and `|`, whose place among the others differs between databases
    SUM = 4
    PRODUCT = 5
    ATOM = 6


class Sql:
    """An expression. `depth` is the number of steps that the query needs for the working columns in it."""

    __slots__ = ("depth", "node", "precedence")

    def __init__(self, node: exp.Expr, depth: int = 0, precedence: Precedence = Precedence.ATOM) -> None:
        self.node = node
        self.depth = depth
        self.precedence = precedence

    def __add__(self, other: Operand) -> "Sql":
        return _arithmetic(exp.Add, self, other, Precedence.SUM)

    def __radd__(self, other: float) -> "Sql":
        return _arithmetic(exp.Add, other, self, Precedence.SUM)

    def __sub__(self, other: Operand) -> "Sql":
        return _arithmetic(exp.Sub, self, other, Precedence.SUM)

    def __rsub__(self, other: float) -> "Sql":
        return _arithmetic(exp.Sub, other, self, Precedence.SUM)

    def __mul__(self, other: Operand) -> "Sql":
        return _arithmetic(exp.Mul, self, other, Precedence.PRODUCT)

    def __rmul__(self, other: float) -> "Sql":
        return _arithmetic(exp.Mul, other, self, Precedence.PRODUCT)

    def __truediv__(self, other: Operand) -> "Sql":
        """Divide as the database does. Of two integers, some keep the fraction and some do not: see `quotient`."""
        return _arithmetic(exp.Div, self, other, Precedence.PRODUCT)

    def __rtruediv__(self, other: float) -> "Sql":
        return _arithmetic(exp.Div, other, self, Precedence.PRODUCT)

    def __mod__(self, other: Operand) -> "Sql":
        return _arithmetic(exp.Mod, self, other, Precedence.PRODUCT)

    def __neg__(self) -> "Sql":
        return Sql(exp.Neg(this=self.bracketed(Precedence.ATOM)), self.depth)

    def __lt__(self, other: Operand) -> "Sql":
        return self._compare(exp.LT, other)

    def __le__(self, other: Operand) -> "Sql":
        return self._compare(exp.LTE, other)

    def __gt__(self, other: Operand) -> "Sql":
        return self._compare(exp.GT, other)

    def __ge__(self, other: Operand) -> "Sql":
        return self._compare(exp.GTE, other)

    def equals(self, other: Operand) -> "Sql":
        return self._compare(exp.EQ, other)

    def differs_from(self, other: Operand) -> "Sql":
        return self._compare(exp.NEQ, other)

    def like(self, pattern: str) -> "Sql":
        return self._compare(exp.Like, pattern)

    def not_like(self, pattern: str) -> "Sql":
        return self._compare(exp.Like, pattern, negate=True)

    def is_null(self) -> "Sql":
        return self._compare(exp.Is, null())

    def is_not_null(self) -> "Sql":
        return self._compare(exp.Is, null(), negate=True)

    def is_in(self, values: Iterable[Constant], *, counts_final_spaces: bool = False) -> "Sql":
        return self._membership(values, counts_final_spaces=counts_final_spaces)

    def is_not_in(self, values: Iterable[Constant]) -> "Sql":
        return self._membership(values, negated=True)

    def is_between(self, low: Operand, high: Operand) -> "Sql":
        ends = [_operand(low), _operand(high)]
        node = exp.Between(this=self.bracketed(Precedence.OTHER), low=ends[0].node, high=ends[1].node)
        return Sql(node, _deepest([self, *ends]), Precedence.COMPARISON)

    def bracketed(self, needed: int) -> exp.Expr:
        """Return the node, in brackets if it binds less tightly than is needed."""
        if self.precedence < needed:
            return exp.Paren(this=self.node)
        return self.node

    def _compare(self, operator: type[exp.Expr], other: Operand, **options: bool) -> "Sql":
        right = _operand(other)
        node = operator(this=self.bracketed(Precedence.OTHER), expression=right.bracketed(Precedence.OTHER), **options)
        return Sql(node, max(self.depth, right.depth), Precedence.COMPARISON)

    def _membership(self, values: Iterable[Constant], **options: bool) -> "Sql":
        node = nodes.Membership(this=self.bracketed(Precedence.OTHER), constants=tuple(values), **options)
        return Sql(node, self.depth, Precedence.COMPARISON)


def _operand(value: Operand) -> Sql:
    return value if isinstance(value, Sql) else literal(value)


def _nodes(parts: Iterable[Sql]) -> list[exp.Expr]:
    return [part.node for part in parts]


def _deepest(parts: Iterable[Sql]) -> int:
    return max([part.depth for part in parts], default=0)


def _arithmetic(operator: type[exp.Expr], first: Operand, second: Operand, precedence: Precedence) -> Sql:
    """Join two operands. The right one keeps its brackets, as the order of the operations decides the rounding."""
    left = _operand(first)
    right = _operand(second)
    node = operator(this=left.bracketed(precedence), expression=right.bracketed(precedence + 1))
    return Sql(node, max(left.depth, right.depth), precedence)


def _call(function: type[exp.Expr], **arguments: Operand) -> Sql:
    """Return a call of one of sqlglot's functions, by sqlglot's names for its arguments."""
    depth = 0
    children = {}
    for name, value in arguments.items():
        argument = _operand(value)
        depth = max(depth, argument.depth)
        children[name] = argument.node
    return Sql(function(**children), depth)


# Literals and columns


def null() -> Sql:
    return Sql(exp.Null())


def text(value: str) -> Sql:
    return Sql(exp.Literal(this=value, is_string=True))


def plain_number(digits: str) -> Sql:
    """Return a number as it is written. Databases read one without an exponent as an integer or a decimal."""
    return Sql(exp.Literal(this=digits, is_string=False))


def number(value: float) -> Sql:
    """Return a number with all its digits and an exponent, which makes most databases read it as a double."""
    digits = repr(float(value)).removesuffix(".0")
    if "e" not in digits:
        digits += "e0"
    return plain_number(digits)


def literal(value: Constant) -> Sql:
    if isinstance(value, str):
        return text(value)
    if isinstance(value, float):
        return number(value)
    return plain_number(str(value))


def table_column(name: str) -> Sql:
    """Return a column of the user's table. Without the table's name, SQLite would take an absent one for a text."""
    return Sql(exp.Column(this=exp.Identifier(this=name, quoted=True), table=exp.Identifier(this=TABLE)))


def blanks(and_also: str = "") -> Sql:
    """Return a text of every kind of space and line break, and of any further characters."""
    return Sql(nodes.Blanks(this=and_also))


# Putting expressions together


def shared(expression: Sql) -> Sql:
    """Return the same expression, marked as one that is used often, so that it is put into words only once."""
    return Sql(nodes.Shared(this=expression.node), expression.depth, expression.precedence)


def remarked(comment: str, expression: Sql, *, on_own_line: bool = False) -> Sql:
    """Return an expression with a comment before it.

    A comment holds none of the user's text, and no apostrophe: DuckDB would lose track of the quotes, and would then
    rewrite unusual spaces within them.
    """
    node = nodes.Remark(this=expression.node, comment=comment, on_own_line=on_own_line)
    return Sql(node, expression.depth, expression.precedence)


def _chain(operator: str, parts: Sequence[Sql], precedence: Precedence, needed: Precedence) -> Sql:
    if len(parts) == 1:
        return parts[0]
    node = nodes.Chain(expressions=[part.bracketed(needed) for part in parts], operator=operator)
    return Sql(node, _deepest(parts), precedence)


def all_of(*tests: Sql) -> Sql:
    return _chain("AND", tests, Precedence.AND, Precedence.AND)


def any_of(*tests: Sql) -> Sql:
    """Join tests with OR. An AND among them gets brackets, for the reader's sake."""
    return _chain("OR", tests, Precedence.OR, Precedence.COMPARISON)


def negated(test: Sql) -> Sql:
    return Sql(exp.Not(this=exp.Paren(this=test.node)), test.depth, Precedence.COMPARISON)


def constant_test(holds: bool) -> Sql:
    """Return a test that always holds, or never. SQL Server has no TRUE and FALSE."""
    return plain_number("1").equals(int(holds))


def total(terms: Sequence[Sql]) -> Sql:
    """Return the terms added from the left."""
    if len(terms) > _TERMS_IN_A_GROUP:
        starts = range(0, len(terms), _TERMS_IN_A_GROUP)
        terms = [total(terms[start : start + _TERMS_IN_A_GROUP]) for start in starts]
    return _chain("+", terms, Precedence.SUM, Precedence.PRODUCT)


def case(
    branches: Iterable[tuple[Operand, Operand]], otherwise: "Operand | None" = None, *, subject: Sql | None = None
) -> Sql:
    """Return the result of the first branch whose test holds, or else `otherwise`, or else NULL.

    With a `subject`, a branch has a value to compare it with in place of a test.
    """
    parts = [_call(exp.If, this=test, true=result) for test, result in branches]
    if not parts:
        return null() if otherwise is None else _operand(otherwise)
    node = exp.Case(ifs=_nodes(parts))
    if otherwise is not None:
        parts.append(_operand(otherwise))
        node.set("default", parts[-1].node)
    if subject is not None:
        parts.append(subject)
        node.set("this", subject.node)
    return Sql(node, _deepest(parts))


def when(test: Sql, result: Operand, otherwise: "Operand | None" = None) -> Sql:
    """Return a CASE with a single branch."""
    return case([(test, result)], otherwise)


def flag(test: Sql) -> Sql:
    """Return 1 where a test holds, and else 0. In SQL Server a test is not a value."""
    return when(test, 1, 0)


def coalesce(value: Sql, fallback: Operand) -> Sql:
    other = _operand(fallback)
    return Sql(exp.Coalesce(this=value.node, expressions=[other.node]), max(value.depth, other.depth))


def null_if(value: Sql, unwanted: Operand) -> Sql:
    return _call(exp.Nullif, this=value, expression=unwanted)


def function(name: str, *arguments: Operand) -> Sql:
    """Return a call that is written as it stands in every dialect."""
    parts = [_operand(argument) for argument in arguments]
    return Sql(exp.Anonymous(this=name, expressions=_nodes(parts)), _deepest(parts))


def cast(value: Operand, to: exp.DType) -> Sql:
    operand = _operand(value)
    return Sql(exp.Cast(this=operand.node, to=exp.DataType(this=to)), operand.depth)


# Numbers


def double(value: Operand) -> Sql:
    return cast(value, exp.DType.DOUBLE)


def integer(value: Operand) -> Sql:
    return cast(value, exp.DType.BIGINT)


def quotient(dividend: Sql, divisor: int) -> Sql:
    """Return the whole part of a division. DuckDB's `/` keeps the fraction, and its casts round."""
    return integer((dividend - dividend % divisor) / divisor)


def bitwise_or(value: Sql, bits: int) -> Sql:
    node = exp.BitwiseOr(this=value.bracketed(Precedence.ATOM), expression=_operand(bits).node)
    return Sql(node, value.depth, Precedence.OTHER)


def held_between(value: Sql, low: float | None, high: float | None) -> Sql:
    """Return the value, or the limit that it passes."""
    branches = []
    if low is not None:
        branches.append((value < number(low), number(low)))
    if high is not None:
        branches.append((value > number(high), number(high)))
    return case(branches, value)


# Texts


def as_text(value: Operand) -> Sql:
    return cast(value, exp.DType.TEXT)


def exact_text(value: Sql, *, is_text_already: bool = False) -> Sql:
    """Return a value as a text in which letter case counts. By default it does not in MySQL and SQL Server."""
    return Sql(nodes.ExactText(this=value.node, is_text_already=is_text_already), value.depth)


def concat(first: Operand, *others: Operand) -> Sql:
    parts = [_operand(part) for part in (first, *others)]
    node = parts[0].bracketed(Precedence.OTHER)
    for part in parts[1:]:
        node = exp.DPipe(this=node, expression=part.bracketed(Precedence.OTHER))
    return Sql(node, _deepest(parts), Precedence.OTHER)


def lower(value: Sql) -> Sql:
    return _call(exp.Lower, this=value)


def length(value: Sql) -> Sql:
    return _call(exp.Length, this=value)


def replace(value: Sql, old: Operand, new: Operand) -> Sql:
    return _call(exp.Replace, this=value, expression=old, replacement=new)


def substring(value: Sql, start: Operand, size: "Operand | None" = None) -> Sql:
    """Return `size` characters of a text, or all the rest. The first character is number 1."""
    if size is None:
        return _call(exp.Substring, this=value, start=start)
    return _call(exp.Substring, this=value, start=start, length=size)


def _trim(value: Sql, characters: Sql | str, position: str) -> Sql:
    node = nodes.TrimCharacters(this=value.node, characters=_operand(characters).node, position=position)
    return Sql(node, value.depth)


def trim(value: Sql, characters: Sql | str) -> Sql:
    """Return a text without any of these characters at its ends. They are a Python text, or `blanks()`."""
    return _trim(value, characters, "")


def trim_start(value: Sql, characters: Sql | str) -> Sql:
    return _trim(value, characters, "LEADING")


def trim_end(value: Sql, characters: Sql | str) -> Sql:
    return _trim(value, characters, "TRAILING")


def is_made_of(value: Sql, characters: str) -> Sql:
    """Return the test that a text has no characters but these."""
    return trim_start(value, characters).equals("")


# Dates. SQLite has none of these, so the standard dialect works on a date's text.


def date(value: Operand) -> Sql:
    return cast(value, exp.DType.DATE)


def timestamp(value: Operand) -> Sql:
    return cast(value, exp.DType.TIMESTAMP)


def extract(part: str, moment: Sql) -> Sql:
    return Sql(exp.Extract(this=exp.Var(this=part.upper()), expression=moment.node), moment.depth)


def days_since_1970(moment: Sql) -> Sql:
    return _call(exp.DateDiff, this=date(moment), expression=date("1970-01-01"), unit=Sql(exp.Var(this="DAY")))
