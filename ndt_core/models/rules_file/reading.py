"""What the lines of a rules file mean for one table."""

import math
import re
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, NamedTuple

from ndt_core.errors import InputError
from ndt_core.formulas.names import GROUPED, Name, name_of, plain_number
from ndt_core.models.description.score_scale import USUAL_SCALE, ScoreScale
from ndt_core.models.rules_file import values
from ndt_core.models.rules_file.lines import LinePoints, RuleLine, join_by_column
from ndt_core.models.rules_file.reading_tests import ColumnTestReader
from ndt_core.models.rules_file.syntax import on_line, points_of, statements, tests_of
from ndt_core.wording import quote

MOST_POINTS = 10_000  # on one line
_HIGHEST_PASS_MARK = 10 * MOST_POINTS
_LARGEST_NUMBER = 1e100  # after "start at" and "each point adds"
_LARGEST_OFFSET = 1e6  # of a class's log-odds
_FIELD_BY_FIRST_WORD = {"act": "act_from", "start": "start_at", "each": "each_point"}


class Cut(NamedTuple):
    """The class to act on, and the chance from which to do so."""

    event: str
    cutoff: float


@dataclass
class RulesFile:
    """All that a rules file says. What it does not say is None."""

    lines: list[RuleLine] = field(default_factory=list)
    by_class: bool = False  # whether each of more than two classes has its own points
    towards: str | None = None  # the class that single points speak for
    starts: tuple[int, ...] | None = None
    act_from: float | None = None
    start_at: float | None = None
    each_point: float | None = None
    adds_percent: bool = False  # whether `each_point` is a percentage, so that the card multiplies
    # With more than two classes: each one's log-odds at a total of 0, and any cut-off.
    offsets: tuple[float, ...] | None = None
    cut: Cut | None = None
    fitted_on_all_rows: bool | None = None  # True if the card has learnt from the held-out rows too
    # On the lenders' scale, where points count towards the good class.
    scale: ScoreScale | None = None
    base_points: int | None = None
    act_below: int | None = None


@dataclass(frozen=True)
class RulesReader(ColumnTestReader):
    """Reads a whole rules file, for a target with these `classes`, or for a number if there are none."""

    classes: tuple[str, ...]

    def read(self, text: str) -> RulesFile:
        """Return what a file says, or raise an `InputError` that names the first line which cannot be read."""
        rules = RulesFile()
        line_numbers = []
        for number, node in statements(text):
            with on_line(number):
                if node.data == "rule":
                    rules.lines.append(self._read_rule(node))
                    line_numbers.append(number)
                    continue
                field_name, value = self._read_setting(node)
                if getattr(rules, field_name) is not None:
                    raise InputError("An earlier line says this already. Remove one of them.")
                setattr(rules, field_name, value)
                if field_name == "each_point":
                    rules.adds_percent = name_of(node.children[1]).text.endswith("%")

        if rules.cut and rules.act_from is not None:
            raise InputError('The rules have two lines that start with "act from". Remove one of them.')
        rules.scale = self._completed_scale(rules)
        rules.by_class = bool(rules.starts) or any(len(line.points or ()) > 1 for line in rules.lines)
        if rules.by_class:
            for place, number in enumerate(line_numbers):
                with on_line(number):
                    rules.lines[place] = self._for_each_class(rules.lines[place])
        return rules

    def _completed_scale(self, rules: RulesFile) -> ScoreScale | None:
        """Return the file's scale with its bad class, and refuse lines that do not go with its having one or none."""
        if rules.scale is None:
            if rules.act_below is not None or rules.base_points is not None:
                raise InputError(
                    'With two classes, "start with" and "act below" are for a scaled card. Add its scale, as in '
                    f'"scaled {USUAL_SCALE}", or give only "act from".'
                )
            return None
        if rules.act_from is not None:
            raise InputError('On a scale a high score is good. Write "act below" in place of "act from".')
        if rules.towards is None:
            raise InputError(
                'A scaled card must say which class a high score speaks for. Add a line "points for" with the good '
                f"one: {quote(self.classes[0])} or {quote(self.classes[1])}."
            )
        return replace(rules.scale, bad=1 - self.classes.index(rules.towards))

    def _for_each_class(self, line: RuleLine) -> RuleLine:
        """Return a line of a file that names its classes. Only points of 0 may go without those."""
        if line.points is None or len(line.points) != 1:
            return line
        if line.points != (0,):
            raise InputError('Other lines name their classes. Do so here too, as in "2 for a, 1 for b".')
        return RuleLine(line.tests, (0,) * len(self.classes))

    def _read_rule(self, node: Any) -> RuleLine:
        typed_tests = []
        for test_node in tests_of(node):
            typed_tests += self.read_test(test_node)
        tests = join_by_column(typed_tests)
        for test in tests:
            if not test.passing:
                raise InputError(
                    f"No value of {quote(test.column)} passes it. Check the signs, or write a line for each test."
                )
        points = points_of(node)
        if points is None:
            return RuleLine(tests, (1,))
        return RuleLine(tests, self._read_points(points))

    def _read_class(self, node: Any) -> str:
        if not self.classes:
            raise InputError("The target is a number, so points are for no class. Name none.")
        return values.named(name_of(node).text, self.classes, "There is no class", "classes")

    def _read_points(self, node: Any) -> LinePoints:
        first = node.children[0]
        if first == "?":
            return None
        if isinstance(first, str):
            return (_read_whole(first),)
        points_by_class = dict.fromkeys(self.classes, 0)
        for share in node.children:
            amount, label = share.children
            points_by_class[self._read_class(label)] += _read_whole(amount)
        if len(self.classes) == 2:
            raise InputError('With two classes a line has one number. Name the class once, as in "points for Yes".')
        return tuple(points_by_class.values())

    def _read_setting(self, node: Any) -> tuple[str, object]:
        """Return the field of `RulesFile` that a line which is no rule sets, and its value."""
        if node.data in ("chance", "offsets") and len(self.classes) < 3:
            raise InputError("This line is for more than two classes. Give a plain number, and name no class.")
        if node.data == "scaled" and len(self.classes) != 2:
            raise InputError("A scale is for a target of two classes. Remove this line.")
        match node.data:
            case "scaled":
                return "scale", ScoreScale.parse(node.children[0])
            case "starts" if len(self.classes) == 2:
                return "base_points", _read_base_points(node.children[0])
            case "closing" if node.children[0].lower().split()[-1].startswith("below"):
                return "act_below", self._read_act_below(name_of(node.children[1]))
            case "closing":
                return self._read_closing(node.children[0], name_of(node.children[1]))
            case "chance":
                return "cut", self._read_cut(node)
            case "offsets":
                return "offsets", self._read_offsets(node)
            case "all_rows":
                return "fitted_on_all_rows", True
            case "towards":
                return "towards", self._read_class(node.children[0])
            case _:
                return "starts", self._read_starts(node)

    def _read_closing(self, words: str, given: Name) -> tuple[str, float]:
        """Read a line that opens with "act from", "start at" or "each point adds"."""
        field_name = _FIELD_BY_FIRST_WORD[words.split()[0].lower()]
        if not self.classes and field_name == "act_from":
            raise InputError(f'{quote(words)} does not suit a target of numbers. Use "start at" and "each point adds".')
        sets_chances = field_name == "each_point" and len(self.classes) > 2
        if self.classes and field_name != "act_from" and not sets_chances:
            raise InputError(f'{quote(words)} does not suit a target of classes. Use "act from".')

        text = re.sub(r"\s+points?( on)?$", "", given.text, flags=re.IGNORECASE)
        if field_name == "act_from":
            return field_name, _read_whole(text, _HIGHEST_PASS_MARK)
        if field_name == "each_point" and not self.classes:
            text = text.removesuffix("%").rstrip()
        number = plain_number(text)  # NaN fails either comparison below
        if field_name == "each_point" and not 0 < number < _LARGEST_NUMBER:
            raise InputError(f"{quote(text)} will not do there. Give a plain number above 0.")
        if not abs(number) < _LARGEST_NUMBER:
            raise InputError(f"{quote(text)} will not do there. Give a plain number.")
        return field_name, number

    def _read_act_below(self, given: Name) -> int:
        if len(self.classes) != 2:
            raise InputError('"act below" is for a scaled card, which needs a target of two classes. Remove this line.')
        return _read_whole(re.sub(r"\s+points?$", "", given.text, flags=re.IGNORECASE), _HIGHEST_PASS_MARK)

    def _read_cut(self, node: Any) -> Cut:
        amount, label = node.children
        per_cent = amount.strip().replace(",", ".")
        if math.isnan(plain_number(per_cent)):
            raise InputError(f"{quote(amount)} is no chance. Write one such as 20.5%.")
        cutoff = float(Decimal(per_cent) / 100)  # In floating point, 20.7 / 100 is not 0.207.
        return Cut(self._read_class(label), cutoff)

    def _read_offsets(self, node: Any) -> tuple[float, ...]:
        offsets = dict.fromkeys(self.classes, 0.0)
        for share in node.children:
            amount, label = share.children
            offsets[self._read_class(label)] = _read_amount(amount)
        if not all(abs(offset) < _LARGEST_OFFSET for offset in offsets.values()):
            raise InputError('Give a plain number for each class, as in "start at -0.5 for a, 0.2 for b".')
        return tuple(offsets.values())

    def _read_starts(self, node: Any) -> LinePoints:
        starts = self._read_points(node.children[0])
        if len(starts or self.classes) < 3:
            raise InputError('"start with" gives points to more than two classes, as in "start with 3 for a".')
        return starts


def _read_base_points(node: Any) -> int | None:
    """Return the points after "start with" on a card of two classes, or None if they are to be fitted."""
    amount = node.children[0]
    if amount == "?":
        return None
    if not isinstance(amount, str):
        raise InputError('With two classes, "start with" takes one number: the base points of a scaled card.')
    return _read_whole(amount, _HIGHEST_PASS_MARK)


def _read_amount(text: str) -> float:
    """Return a plain number that may have a space after its sign, or NaN."""
    return plain_number(re.sub(r"\s", "", text))


def _read_whole(text: str, most: int = MOST_POINTS) -> int:
    number = _read_amount(text)
    if not number.is_integer() or abs(number) > most or GROUPED.fullmatch(text):
        raise InputError(
            f"{quote(text)} is no whole number from −{most} to {most}. Points are whole, so scale them all."
        )
    return int(number)
