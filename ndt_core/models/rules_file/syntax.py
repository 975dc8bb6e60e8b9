"""From the text of a rules file to its lines, before any name in them is looked up."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from lark import Lark, UnexpectedInput, UnexpectedToken

from ndt_core.errors import InputError
from ndt_core.formulas.names import INVISIBLE, name_of
from ndt_core.formulas.syntax import parser_with_tests
from ndt_core.limits import limit
from ndt_core.migrations import RULES_VERSION
from ndt_core.wording import quote

_MOST_TESTS = 8  # on one line
_QUOTED_OR_INVISIBLE = re.compile(f'("[^"]*")|[{INVISIBLE}]')
_EXAMPLE = 'A line is a test, a colon and its points, such as "Income < 80: 3" or "Job is one of a, b: 2".'


def tests_of(rule: Any) -> list[Any]:
    """Return the nodes of a rule's tests."""
    return [node for node in rule.children if node.data != "points"]


def points_of(rule: Any) -> Any | None:
    """Return the node of a rule's points, or None if it gives none."""
    last = rule.children[-1]
    return last if last.data == "points" else None


@cache
def _parser() -> Lark:
    return parser_with_tests(Path(__file__).with_name("grammar.lark"))


@contextmanager
def on_line(number: int) -> Iterator[None]:
    """Put a line's number in front of any `InputError` that is raised within."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Line {number} of the rules: {error}") from error


def _explain_fault(line: str, error: UnexpectedInput) -> str:
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        return f"{quote(line)} ends too soon. {_EXAMPLE}"
    if len(re.findall('["“”„]', line)) % 2:
        return f"A quote is not closed in {quote(line)}. Add the closing one."
    rest = line[max(error.column - 1, 0) :]
    return (
        f"{quote(rest, 30)} does not belong there. {_EXAMPLE} Put a name in double quotes "
        'if it holds a comma, a colon, a sign, "is" or "and".'
    )


def check_size(size: int) -> None:
    """Refuse rules of too many bytes or letters."""
    if size > 1000 * limit("MAX_RULES_KB"):
        raise InputError(
            f"The rules take over {limit('MAX_RULES_KB'):,} KB. Check that this is a rules file, and shorten it or "
            "raise TREE_OR_NOT_MAX_RULES_KB."
        )


def parsed_lines(text: str) -> Iterator[tuple[int, str, Any]]:
    """Yield each line's number, its text and its tree. The tree's tokens have their places in that text."""
    check_size(len(text))
    for number, typed in enumerate(re.split("\r\n?|\n", text), 1):
        line = _QUOTED_OR_INVISIBLE.sub(r"\1", typed)  # Within quotes they may be part of a name.
        with on_line(number):
            try:
                tree = _parser().parse(line)
            except UnexpectedInput as error:
                raise InputError(_explain_fault(line, error)) from None
        yield number, line, tree


def _is_version(tree: Any) -> bool:
    return bool(tree.data == "closing" and tree.children[0].lower().startswith("version"))


def gives_version(text: str) -> bool:
    """Return whether some rules say which version of the format they have, as every exported file does."""
    return any(_is_version(tree) for _, _, tree in parsed_lines(text))


def _check_version(version: str) -> None:
    if version not in map(str, range(1, RULES_VERSION + 1)):
        raise InputError(
            f"This installation reads up to version {RULES_VERSION} of the format, not {quote(version)}. Upgrade "
            "tree-or-not."
        )


def statements(text: str) -> list[tuple[int, Any]]:
    """Return the number and the tree of each line that says something."""
    numbered_trees = []
    has_version = False
    for number, _, tree in parsed_lines(text):
        with on_line(number):
            if tree.data == "rule" and len(tests_of(tree)) > _MOST_TESTS:
                raise InputError(f"It joins more than {_MOST_TESTS} tests. Use fewer.")
            if _is_version(tree):
                _check_version(name_of(tree.children[1]).text)
                has_version = True
            elif tree.data != "nothing":
                numbered_trees.append((number, tree))

    n_rules = sum(tree.data == "rule" for _, tree in numbered_trees)
    # A card that asks no question is exported with no rule, but with its version and its other lines.
    if not n_rules and not (has_version and numbered_trees):
        raise InputError(f"There is no rule here. {_EXAMPLE}")
    if n_rules > limit("MAX_RULES"):
        raise InputError(
            f"There are {n_rules:,} rules, and the limit is {limit('MAX_RULES'):,}. Join those on one column, or raise "
            "TREE_OR_NOT_MAX_RULES."
        )
    return numbered_trees
