"""What the lines of a rules file mean for one table."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from ndt_core.errors import InputError
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.rules_file import values
from ndt_core.models.rules_file.lines import Line, joined
from ndt_core.models.rules_file.syntax import Name, name_of, on_line, statements
from ndt_core.tables.encoding.features import Input, Role
from ndt_core.wording import quote

MOST_POINTS = 10_000
_SIGNS = {"≤": "<=", "≥": ">=", "==": "=", "<>": "!=", "≠": "!="}
_TURNED = str.maketrans("<>", "><")
_PARTS: dict[str, Role] = {"month of": "month", "weekday of": "weekday", "hour of": "hour"}


class Cut(NamedTuple):
    """The class to act on, and the chance from which to do so."""

    event: str
    cutoff: float


@dataclass
class RulesFile:
    """`towards` is the class that single points speak for. What the file does not say is None."""

    lines: list[Line] = field(default_factory=list)
    by_class: bool = False  # whether each of more than two classes has its own points
    towards: str | None = None
    starts: tuple[int, ...] | None = None
    act_from: float | None = None
    start_at: float | None = None
    each_point: float | None = None
    # With more than two classes: each one's log-odds at a total of 0, and any cut-off.
    offsets: tuple[float, ...] | None = None
    cut: Cut | None = None


@dataclass(frozen=True)
class Reader:
    """`refused` says, for each other column of the table, why a rule cannot ask about it and what to do."""

    inputs: Mapping[str, Input]
    refused: Mapping[str, str]
    classes: tuple[str, ...]

    def find_column(self, name: Name) -> tuple[str | None, Role | None]:
        """Return the column that a name means, if any, and the part of a date that it asks for."""
        names = {*self.inputs, *self.refused}
        if not name.before and (found := values.match(name.text, names)):
            return found, None
        whole = f"{name.before} {name.text}".strip()
        for words, role in _PARTS.items():
            if whole.lower().startswith(f"{words} "):
                return values.match(whole[len(words) + 1 :], names), role
        return None, None

    def _column(self, name: Name) -> tuple[Input, Role]:
        found, part = self.find_column(name)
        found = found or values.named(
            f"{name.before} {name.text}".strip(), self.inputs, "There is no column", "columns"
        )
        if found in self.refused:
            raise InputError(f"{quote(found)} {self.refused[found]}")
        source = self.inputs[found]
        if part and source.kind != "date":
            raise InputError(f"{quote(found)} holds no dates, so it has no {part}. Name the column alone.")
        roles: dict[str, Role] = {"categorical": "set", "date": "date", "numeric": "value"}
        return source, part or roles[source.kind]

    def _among(self, column: Name, given: list[Name], negated: bool) -> ColumnTest:
        source, role = self._column(column)
        if role == "set":
            levels = tuple(dict.fromkeys(values.level(each, source) for each in given))
            return ColumnTest(Bands(source.name, role, groups=(levels,)), frozenset([int(negated)]))
        found = {values.value(each, source, role) for each in given}
        edges = tuple(sorted(found | {values.next_value(each, role) for each in found}))
        passing = (answer for answer, low in enumerate((-math.inf, *edges)) if (low in found) != negated)
        return ColumnTest(Bands(source.name, role, edges), frozenset(passing))

    def _compared(self, column: Name, sign: str, given: Name) -> ColumnTest:
        if (sign := _SIGNS.get(sign, sign)) in ("=", "!="):
            return self._among(column, [given], sign == "!=")
        (source, role), is_in_the_lower = self._column(column), sign in ("<=", ">")
        if role != "set":
            edge = values.value(given, source, role)
            edges = (values.next_value(edge, role) if is_in_the_lower else edge,)
            return ColumnTest(Bands(source.name, role, edges), frozenset([int(">" in sign)]))
        if not source.ordered:
            raise InputError(
                f'The levels of {quote(source.name)} have no order. Use "is" or "is one of", or give their order first.'
            )
        place = source.levels.index(values.level(given, source)) + is_in_the_lower
        levels = source.levels[place:] if ">" in sign else source.levels[:place]
        return ColumnTest(Bands(source.name, role, groups=(levels,) * bool(levels)), frozenset([0] * bool(levels)))

    def _is(self, column: Name, negation: str | None, given: Name) -> ColumnTest:
        """A level may itself begin with "not"."""
        levels, whole = self._column(column)[0].levels, f"not {given.text}"
        if negation and not given.is_quoted and values.match(whole, levels):
            if values.match(given.text, levels) and len(levels) > 2:
                raise InputError(
                    f"{quote(whole)} and {quote(given.text)} are both levels. Put the one you mean in quotes."
                )
            return self._among(column, [Name(whole, True)], False)
        return self._among(column, [given], bool(negation))

    def _includes(self, column: Name, given: Name) -> ColumnTest:
        listing = self.find_column(column)[0]
        if items := {
            own.format.item: name for name, own in self.inputs.items() if own.format and own.format.listed_in == listing
        }:
            item = values.named(given.text, items, f"{quote(str(listing))} lists no item", "items")
            return self._among(Name(items[item], True), [Name("yes", True)], False)
        source, role = self._column(column)
        if role != "set":
            raise InputError(f"{quote(source.name)} holds no text, so it includes none. Compare it with < or >.")
        levels = [Name(each, True) for each in source.levels if given.text.casefold() in each.casefold()]
        return self._among(column, levels or [given], False)

    def _tests(self, node: Any) -> list[ColumnTest]:
        parts: list[Any] = [name_of(each) if hasattr(each, "children") else each for each in node.children]
        first, *rest = parts
        if stray := next(
            (each for each in rest if isinstance(each, Name) and each.before and node.data != "compares"), None
        ):
            raise InputError(f"{quote(stray.before)} stands before a name in quotes. Put all of it in the quotes.")
        match node.data, rest:
            case "is_missing", [negation, _]:
                source, role = self._column(first)
                return [ColumnTest(Bands(source.name, role), frozenset([int(not negation)]))]
            case "is_among", [negation, words, *given]:
                return [self._among(first, given, bool(negation) != words.lower().startswith("none"))]
            case "is_value", [negation, given]:
                return [self._is(first, negation, given)]
            case "includes", [given]:
                return [self._includes(first, given)]
        sign, second, last_sign, last = rest
        if last:
            return [self._compared(second, _turned(sign), first), self._compared(second, last_sign, last)]
        if not self.find_column(first)[0] and self.find_column(second)[0]:
            return [self._compared(second, _turned(sign), first)]
        return [self._compared(first, sign, second)]

    def _label(self, node: Any) -> str:
        if not self.classes:
            raise InputError("The target is a number, so points are for no class. Name none.")
        return values.named(name_of(node).text, self.classes, "There is no class", "classes")

    def _points(self, node: Any) -> tuple[int, ...] | None:
        """One number, or one for each class."""
        if (first := node.children[0]) == "?":
            return None
        if isinstance(first, str):
            return (_whole(first),)
        shares = [(self._label(share.children[1]), _whole(share.children[0])) for share in node.children]
        if len(self.classes) == 2:
            raise InputError('With two classes a line has one number. Name the class once, as in "points for Yes".')
        return tuple(sum(points for label, points in shares if label == each) for each in self.classes)

    def _rule(self, node: Any) -> Line:
        has_points = node.children[-1].data == "points"
        tests = joined(test for each in node.children[: -1 if has_points else None] for test in self._tests(each))
        if never := [test.bands.column for test in tests if not test.passing]:
            raise InputError(
                f"No value of {quote(never[0])} passes it. Check the signs, or write a line for each test."
            )
        return Line(tests, self._points(node.children[-1]) if has_points else (1,))

    def _closing(self, words: str, given: Name) -> tuple[str, float]:
        name = {"act": "act_from", "start": "start_at", "each": "each_point"}[words.split()[0].lower()]
        sets_chances = name == "each_point" and len(self.classes) > 2
        if bool(self.classes) != (name == "act_from") and not sets_chances:
            own = 'Use "act from".' if self.classes else 'Use "start at" and "each point adds".'
            raise InputError(
                f"{quote(words)} does not suit a target of {'classes' if self.classes else 'numbers'}. {own}"
            )
        text = re.sub(r"\s+points?( on)?$", "", given.text, flags=re.IGNORECASE)
        if name == "act_from":
            return name, _whole(text, 10 * MOST_POINTS)
        if not abs(found := values.plain_number(text)) < 1e100 or (name == "each_point" and found <= 0):
            raise InputError(
                f"{quote(text)} will not do there. Give a plain number{' above 0' * (name == 'each_point')}."
            )
        return name, found

    def _cut(self, node: Any) -> Cut:
        amount, label = node.children
        per_cent = amount.strip().replace(",", ".")
        if math.isnan(values.plain_number(per_cent)):
            raise InputError(f"{quote(amount)} is no chance. Write one such as 20.5%.")
        return Cut(self._label(label), float(Decimal(per_cent) / 100))  # In floating point, 20.7 / 100 is not 0.207.

    def _offsets(self, node: Any) -> tuple[float, ...]:
        given = {}
        for share in node.children:
            amount, label = share.children
            given[self._label(label)] = values.plain_number(re.sub(r"\s", "", amount))
        if not all(abs(offset) < 1e6 for offset in given.values()):
            raise InputError('Give a plain number for each class, as in "start at -0.5 for a, 0.2 for b".')
        return tuple(given.get(label, 0.0) for label in self.classes)

    def _statement(self, node: Any) -> tuple[str, object]:
        """The field of `RulesFile` that a line which is no rule sets, and its value."""
        if node.data == "closing":
            return self._closing(node.children[0], name_of(node.children[1]))
        if node.data in ("chance", "offsets") and len(self.classes) < 3:
            raise InputError("This line is for more than two classes. Give a plain number, and name no class.")
        if node.data == "chance":
            return "cut", self._cut(node)
        if node.data == "offsets":
            return "offsets", self._offsets(node)
        if node.data == "towards":
            return "towards", self._label(node.children[0])
        if len(starts := self._points(node.children[0]) or self.classes) < 3:
            raise InputError('"start with" gives points to more than two classes, as in "start with 3 for a".')
        return "starts", None if starts is self.classes else starts

    def read(self, text: str) -> RulesFile:
        found, numbers = RulesFile(), list[int]()
        for number, node in statements(text):
            with on_line(number):
                if node.data == "rule":
                    found.lines.append(self._rule(node))
                    numbers.append(number)
                    continue
                name, said = self._statement(node)
                if getattr(found, name) is not None:
                    raise InputError("An earlier line says this already. Remove one of them.")
                setattr(found, name, said)
        if found.cut and found.act_from is not None:
            raise InputError('The rules have two lines that start with "act from". Remove one of them.')
        found.by_class = bool(found.starts) or any(len(line.points or ()) > 1 for line in found.lines)
        for place, line in enumerate(found.lines):
            if found.by_class and line.points and len(line.points) == 1:
                if line.points != (0,):
                    with on_line(numbers[place]):
                        raise InputError('Other lines name their classes. Do so here too, as in "2 for a, 1 for b".')
                found.lines[place] = Line(line.tests, (0,) * len(self.classes))
        return found


def _turned(sign: str) -> str:
    return _SIGNS.get(sign, sign).translate(_TURNED)


def _whole(text: str, most: int = MOST_POINTS) -> int:
    found = values.plain_number(re.sub(r"\s", "", text))
    if not abs(found) <= most or not found.is_integer() or values.GROUPED.fullmatch(text):
        raise InputError(
            f"{quote(text)} is no whole number from −{most} to {most}. Points are whole, so scale them all."
        )
    return int(found)
