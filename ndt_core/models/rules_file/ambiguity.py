"""Refuses a line of a rules file that its author may have meant otherwise than the grammar reads it.

This is checked when the analyst hands the rules over. Rules that are stored with a run are not checked again.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from lark import Token

from ndt_core.errors import InputError
from ndt_core.formulas.names import loosely, match, name_of
from ndt_core.migrations.rules_files import Settled, settled_readings
from ndt_core.models.rules_file import values
from ndt_core.models.rules_file.reading import RulesReader
from ndt_core.models.rules_file.syntax import on_line, parsed_lines, points_of, tests_of
from ndt_core.tables.encoding.features import Input
from ndt_core.wording import quote

_STARTS_A_TEST = re.compile(r" ?[<>=≤≥≠!]| (is|includes) ")
_REST_OF_A_RULE = re.compile(r"\s+#(\d|(\S.*|\s+\d+\s*):\s*([-−+]?\d+|\?)\s*$)")  # as in "Class #9" and "Class # 9: 3"
_LEADING_DIGITS = re.compile(r"\D*\d{1,3}")
_THREE_DIGITS = re.compile(r"\d{3}(\D.*)?")


def _words(node: Any) -> list[Token]:
    """List the names and values in a part of a line, from the left. A quoted one has the type QUOTED."""
    names = (part for part in node.iter_subtrees_topdown() if part.data in ("name", "item"))
    return [name.children[-1] for name in names]


@dataclass(frozen=True)
class _AmbiguityChecker:
    """Checks single lines against the names in one table."""

    reader: RulesReader
    fractional: Collection[str]
    settled: Settled

    def check(self, line: str, tree: Any) -> None:
        if tree.data == "nothing":
            self._check_comment(line)
            return
        self._check_longer_names(line, _words(tree), [label for label in self.reader.classes if "#" in label])
        if tree.data != "rule":
            return
        for test in tests_of(tree):
            self._check_test(line, test)
        last = _words(tree)[-1]
        if points_of(tree) is None and last.type != "QUOTED" and _REST_OF_A_RULE.match(line, last.end_pos or 0):
            raise InputError(
                f"The # after {quote(last)} could start a comment or be part of the name. Put the name in double "
                "quotes, or put the points before the comment."
            )

    def _check_comment(self, line: str) -> None:
        """Refuse a comment that could be a rule on a column whose name starts with #."""
        text = loosely(line)
        for column in self.reader.inputs:
            if not column.startswith("#"):
                continue
            name = loosely(column)
            if text.startswith(name) and _STARTS_A_TEST.match(text, len(name)):
                raise InputError(
                    f"This could be a comment, or a rule on the column {quote(column)}. Put that name in double "
                    "quotes, or start the comment with one more #."
                )

    def _check_test(self, line: str, test: Any) -> None:
        column, part = self.reader.find_column(name_of(test.children[0]))
        if column is None or column not in self.reader.inputs:
            return  # The reader says what is wrong with it.
        source = self.reader.inputs[column]
        given = _words(test)[1:]
        if part == "hour" and given and re.match(r":[0-5]\d\b", line[given[-1].end_pos :]):
            raise InputError(
                "This could be a time with minutes, or an hour and its points. Give a whole hour, and put a space "
                "after the colon."
            )
        if source.kind == "numeric":
            self._check_commas(source, given)
        if source.kind == "categorical":
            self._check_longer_names(line, given, self._levels_with_signs(source))
        if test.data == "is_missing":
            self._check_gap(source, test.children[-1])

    def _levels_with_signs(self, source: Input) -> Iterator[str]:
        """Yield the levels that hold a sign or a word at which a level without quotes would end."""
        for level in filter(values.SEPARATOR.search, source.levels):
            if not any(end in level for end in self.settled.level_ends):
                yield level

    def _check_gap(self, source: Input, word: Token) -> None:
        """Refuse "missing" or "a gap" where the column has a level of that name."""
        level = match(word, source.levels)
        other_words = "a gap" if word.lower() == "missing" else "missing"
        # Where both are levels, "is a gap" is left for the empty cell.
        if other_words == "missing" and match("missing", source.levels) is not None:
            return
        if level is not None and word.lower() not in self.settled.gap_words:
            raise InputError(
                f"{quote(source.name)} has a level {quote(level)}, and this could also mean an empty cell. Put the "
                f'level in double quotes, or write "is {other_words}".'
            )

    def _check_commas(self, source: Input, given: list[Token]) -> None:
        """Refuse two numbers of a list that could be one number with a comma in it."""
        for left, right in pairwise(given):
            is_tight = right.start_pos == (left.end_pos or 0) + 1
            if not (is_tight and left[-1].isdecimal() and right[0].isdecimal()):
                continue
            could_be_thousands = _LEADING_DIGITS.fullmatch(left) and _THREE_DIGITS.fullmatch(right)
            could_be_a_fraction = source.name in self.fractional and "." not in right
            if could_be_thousands or could_be_a_fraction:
                raise InputError(
                    f"{quote(f'{left},{right}')} could be one number or two. Write numbers with no comma in them, "
                    "and put a space after each comma of the list."
                )

    def _check_longer_names(self, line: str, given: list[Token], names: Iterable[str]) -> None:
        """Refuse a bare word from which the line goes on just as one of these names does."""
        for name in names:
            spelt = loosely(name)
            for word in given:
                if word.type == "QUOTED" or len(loosely(word)) >= len(spelt):
                    continue
                rest = loosely(line[word.start_pos :])
                if rest.startswith(spelt) and not rest[len(spelt) :][:1].isalnum():
                    raise InputError(
                        f"This could mean {quote(name)} or just {quote(word)}. Put the one that you mean in double "
                        "quotes."
                    )


def refuse_ambiguous_lines(text: str, reader: RulesReader, fractional: Collection[str]) -> None:
    """Raise `InputError` for the first line that can be read two ways.

    `fractional` names the columns that hold other than whole numbers.
    """
    checker = _AmbiguityChecker(reader, fractional, settled_readings(text))
    for number, line, tree in parsed_lines(text):
        with on_line(number):
            checker.check(line, tree)
