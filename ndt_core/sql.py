"""SQL's literals and expressions, in the spellings that SQLite, DuckDB and PostgreSQL share.

No comment in a query may hold an apostrophe. DuckDB would lose track of the quotes, and rewrite unusual spaces.
"""

import re
from collections.abc import Iterable, Sequence

Expressions = dict[str, str]  # by the name of the column
DIGITS = "'0123456789'"
_QUOTED_OR_BREAK = re.compile(r"""'[^']*'?|"[^"]*"?|\n""")
_TERMS_IN_A_GROUP = 400  # SQLite refuses an expression that is 1,000 operators deep


def text(value: str) -> str:
    return "'" + value.replace("'", "''") + "'"


def texts(values: Iterable[str]) -> str:
    """A list for `IN`, with its brackets."""
    return f"({', '.join(map(text, values))})"


def number(value: float) -> str:
    """With an exponent, so that DuckDB reads a double and not a decimal."""
    written = repr(float(value)).removesuffix(".0")
    return written if "e" in written else f"{written}e0"


def double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def integer(expression: str) -> str:
    return f"CAST({expression} AS BIGINT)"


def divided(top: str, bottom: int) -> str:
    """The whole part of a positive quotient. DuckDB's `/` keeps fractions, and its casts round."""
    return integer(f"({top} - {top} % {bottom}) / {bottom}")


def made_of(expression: str, characters: str) -> str:
    """Whether a text has only these characters, which are given as a literal."""
    return f"LTRIM({expression}, {characters}) = ''"


def indented(lines: str) -> str:
    """Indents the later lines of an expression. Line breaks within quotes are the analyst's, and stay as they are."""
    return _QUOTED_OR_BREAK.sub(lambda found: "\n  " if found[0] == "\n" else found[0], lines)


def case(branches: Iterable[tuple[str, str]], otherwise: str = "NULL", subject: str = "") -> str:
    """A CASE with a line for each test and its result, or one line if that is short."""
    lines = [f"WHEN {indented(test)} THEN {indented(result)}" for test, result in branches]
    if not lines:
        return otherwise
    lines += [f"ELSE {indented(otherwise)}"] * (otherwise != "NULL")
    start = f"CASE {subject}".strip()
    short = " ".join([start, *lines, "END"])
    return short if len(short) <= 100 and "\n" not in short else "\n  ".join([start, *lines]) + "\nEND"


def total(terms: Sequence[str], between: str = "\n  + ") -> str:
    """The terms added from the left."""
    if len(terms) > _TERMS_IN_A_GROUP:
        starts = range(0, len(terms), _TERMS_IN_A_GROUP)
        terms = [f"({total(terms[start : start + _TERMS_IN_A_GROUP], between)})" for start in starts]
    return between.join(map(indented, terms))


def held_between(expression: str, low: float | None, high: float | None) -> str:
    ends = [(sign, number(end)) for sign, end in (("<", low), (">", high)) if end is not None]
    return case([(f"{expression} {sign} {end}", end) for sign, end in ends], expression)
