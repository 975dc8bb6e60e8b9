"""From the text of a formula to its tree, before any name in it is looked up."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from lark import Lark, UnexpectedInput, UnexpectedToken

from ndt_core.errors import InputError
from ndt_core.formulas.names import INVISIBLE, name_of, plain_number
from ndt_core.tables.names import clean_name
from ndt_core.wording import quote

MOST_FORMULAS = 50
MOST_CHARACTERS = 2_000  # of one formula
MOST_BRACKETS = 20  # within each other
MOST_OPERATIONS = 100  # signs and tests in one formula
_LONGEST_NAME = 100

_EXAMPLE = "LTV = Amount / Price"
_DEFINITION = re.compile(r'\s*(?:"(?P<quoted>(?:[^"]|"")*)"\s*|(?P<bare>[^=<>!"]*))=(?!=)\s*')
_IN_OTHER_QUOTES = re.compile("^['‘`“„](.*)['’`”“]$")
_QUOTED_OR_INVISIBLE = re.compile(f'("[^"]*")|[{INVISIBLE}]')
_QUOTED = re.compile(r'"[^"]*"|[“„][^“”"]*[”“"]')
_FUNCTION_CALL = re.compile(r"\w\s*$")
# What to say of a sign that other programs know.
_ADVICE_ON_SIGNS = {
    "&": 'Join tests with " and ".',
    "|": 'Join tests with " or ".',
    "^": "There are no powers. Multiply instead.",
    "*": "There are no powers. Multiply instead.",
    ",": 'Write a number plainly, such as 1500.5, and a list after "is one of".',
}


class PlacedError(InputError):
    """A fault in a formula, at `place` characters from its start."""

    def __init__(self, cause: str, place: int) -> None:
        super().__init__(cause)
        self.place = place


class Definition(NamedTuple):
    """The two sides of "NAME = FORMULA". The formula starts `offset` characters into what was typed."""

    name: str
    text: str
    offset: int


def parser_with_tests(grammar: Path, **options: Any) -> Lark:
    """Return a parser for a grammar that is completed by the tests which formulas and rules files share."""
    tests = Path(__file__).with_name("tests.lark")
    return Lark(grammar.read_text("utf-8") + tests.read_text("utf-8"), parser="lalr", **options)


@cache
def _parser() -> Lark:
    return parser_with_tests(Path(__file__).with_name("formula.lark"), propagate_positions=True)


def split_definition(typed: str) -> Definition:
    """Return the name and the formula in "NAME = FORMULA".

    >>> split_definition("LTV = Amount / Price")
    Definition(name='LTV', text='Amount / Price', offset=6)
    """
    parts = _DEFINITION.match(typed)
    name = ""
    if parts:
        bare = _IN_OTHER_QUOTES.sub(r"\1", (parts["bare"] or "").strip())
        name = clean_name((parts["quoted"] or bare).replace('""', '"'))
    if not parts or not name:
        raise InputError(f'The formula {quote(typed)} has no name. Put one and "=" before it, as in: {_EXAMPLE}')
    if len(name) > _LONGEST_NAME or not name.isprintable():
        raise InputError(f"{quote(name)} cannot name a column. Give up to {_LONGEST_NAME} ordinary characters.")
    return Definition(name, typed[parts.end() :].rstrip(), parts.end())


@contextmanager
def faults_in(what: str, offset: int = 0) -> Iterator[None]:
    """Put the place in front of any `PlacedError` that is raised within. `what` is, for example, "the filter"."""
    try:
        yield
    except PlacedError as error:
        raise InputError(f"In {what}, at character {offset + error.place + 1}: {error}") from None


@lru_cache(maxsize=256)
def parse(text: str) -> Any:
    """Return a formula's tree, which must not be changed, or raise a `PlacedError`."""
    if len(text) > MOST_CHARACTERS:
        raise PlacedError(f"It is longer than {MOST_CHARACTERS:,} characters. Split it into several.", MOST_CHARACTERS)
    # Within quotes, an invisible character may be part of a name. Elsewhere a space keeps the places as they are.
    text = _QUOTED_OR_INVISIBLE.sub(lambda part: part[1] or " ", text)
    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        raise _explain_fault(text, error) from None
    _check_size(tree)
    return tree


def _check_size(tree: Any) -> None:
    """Refuse a tree that is too large or too deep. All that reads it afterwards may then use recursion."""
    n_operations = 0
    waiting = [(tree, 0)]
    while waiting:
        node, depth = waiting.pop()
        if node.data == "brackets":
            depth += 1
        elif node.data not in ("name", "item"):
            n_operations += 1
        if depth > MOST_BRACKETS:
            cause = f"Its brackets lie more than {MOST_BRACKETS} deep. Give a part a name of its own."
            raise PlacedError(cause, place_of(node))
        if n_operations > MOST_OPERATIONS:
            cause = f"It has more than {MOST_OPERATIONS} signs and tests. Give a part a name of its own."
            raise PlacedError(cause, place_of(node))
        waiting += [(child, depth) for child in node.children if hasattr(child, "children")]


def _explain_fault(text: str, error: UnexpectedInput) -> PlacedError:
    if not text.strip():
        return PlacedError("It is empty. Write, for example, Amount / Price, or Age >= 18.", 0)
    unquoted = _QUOTED.sub(lambda part: " " * len(part[0]), text)
    open_quote = re.search('["“”„]', unquoted)
    if open_quote:
        return PlacedError("This quote is not closed. Add the closing one.", open_quote.start())

    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        if unquoted.count("(") > unquoted.count(")"):
            return PlacedError("A bracket is not closed. Add the closing one.", len(text))
        if re.search(r"\b(days\s+from|date\s+of)\b", unquoted, re.IGNORECASE):
            return PlacedError('It ends too soon. Write "days from A to B" or "date of Y, M, D" in full.', len(text))
        return PlacedError("It ends too soon. Add what should follow.", len(text))

    place = error.pos_in_stream or 0
    sign = text[place : place + 1]
    advice = "Between two names or numbers stands + - * / or a test. Put a name in double quotes if it holds a sign."
    if sign == "(" and _FUNCTION_CALL.search(text[:place]):
        advice = 'There are no functions. To multiply, write "*", and put a name in double quotes if it has brackets.'
    elif sign in _ADVICE_ON_SIGNS and (sign != "*" or text[:place].endswith("*")):
        advice = _ADVICE_ON_SIGNS[sign]
    return PlacedError(f"{quote(text[place:], 30)} does not belong there. {advice}", place)


def place_of(node: Any) -> int:
    """Return how many characters of its formula stand before a node."""
    return int(node.meta.start_pos)


def names_in(text: str) -> list[str]:
    """Return every name and value in a formula, or none if it cannot be parsed."""
    try:
        tree = parse(text)
    except PlacedError:
        return []
    return [name_of(node).text for node in tree.iter_subtrees() if node.data in ("name", "item")]


def split_conditions(text: str) -> list[str]:
    """Return the parts of a test that "and" joins.

    >>> split_conditions("a > 1 and (b > 2 or c > 3)")
    ['a > 1', 'b > 2 or c > 3']
    """
    conditions = []
    waiting = [parse(text)]
    while waiting:
        node = waiting.pop()
        if node.data in ("both", "brackets"):
            waiting += reversed(node.children)
        else:
            conditions.append(text[place_of(node) : node.meta.end_pos])
    return conditions


def name_in_formula(name: str) -> str:
    """Return a column's name as a formula must spell it: in double quotes, unless it reads as itself without.

    >>> print(name_in_formula("Loan amount"), name_in_formula("km/h"), name_in_formula("2020"))
    Loan amount "km/h" "2020"
    """
    is_plain = re.fullmatch(r"[\w.]+( [\w.]+)*", name) and math.isnan(plain_number(name))
    # Its last word must not make a keyword with whatever follows, as "not" does with a bracket.
    if is_plain and names_in(name) == [name] and name.lower() != "not":
        return name
    doubled = name.replace('"', '""')
    return f'"{doubled}"'
