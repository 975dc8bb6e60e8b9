"""What the tree of a formula means for some columns. Every name is looked up, and every kind is checked."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any

from ndt_core.errors import InputError
from ndt_core.formulas import expressions as ex
from ndt_core.formulas.expressions import Expression
from ndt_core.formulas.literals import read_literal, read_value_for
from ndt_core.formulas.names import USUAL_SIGNS, loosely, match, match_level, name_of, refuse_doubtful_mark, turn_round
from ndt_core.formulas.syntax import MOST_OPERATIONS, PlacedError, parse, place_of
from ndt_core.tables.encoding.features import Input
from ndt_core.wording import quote, suggest

_KIND_OF_CELLS: dict[str, ex.Kind] = {"numeric": "number", "date": "date", "categorical": "label"}
_KIND_IN_WORDS = {"number": "a number", "date": "a date", "test": "a test", "label": "a column of labels"}
# The middle of "1 < x < 5" is read twice, so such tests within each other could double the work at each level.
_MOST_PARTS = 10 * MOST_OPERATIONS


def read_expression(text: str, inputs: Mapping[str, Input]) -> Expression:
    """Return what a formula means for these columns, or raise a `PlacedError`. It is a number, a date or a test."""
    expression = _Reader(inputs).read_result(parse(text))
    if next(islice(ex.walk(expression), _MOST_PARTS, None), None) is not None:
        raise PlacedError("It holds too many tests within each other. Give a part a name of its own.", 0)
    return expression


class _Reader:
    """Has a method `_read_X` for each rule X of the grammar, which takes the children of that rule's node."""

    def __init__(self, inputs: Mapping[str, Input]) -> None:
        self._inputs = inputs

    def _at(self, node: Any, read: Callable[..., Any], *arguments: Any) -> Any:
        """Return what a function does, and give any fault that has no place yet that of the node."""
        try:
            return read(*arguments)
        except PlacedError:
            raise
        except InputError as error:
            raise PlacedError(str(error), place_of(node)) from None

    def _read(self, node: Any) -> Expression:
        if node.data in ("name", "item"):
            return self._at(node, self._read_name, node)
        return self._at(node, getattr(self, f"_read_{node.data}"), *node.children)

    def read_result(self, node: Any) -> Expression:
        """Return a number, a date or a test. Of the columns of labels, only one of yes and no can stand as such."""
        expression = self._read(node)
        if not isinstance(expression, ex.Cell) or expression.kind != "label":
            return expression
        source = self._inputs[expression.column]
        if not source.is_yes_or_no:
            cause = (
                f'{quote(source.name)} holds labels, which can only be tested, as with "is" or "is one of". If they '
                "are numbers or dates, set its kind."
            )
            raise PlacedError(cause, place_of(node))
        return self._says_yes(source)

    @staticmethod
    def _says_yes(source: Input) -> Expression:
        yes = match_level("true", source)
        assert yes is not None
        return ex.HasLevel(source.name, (yes,))

    def _read_as(self, node: Any, kind: ex.Kind) -> Expression:
        """Return an expression that must be of one kind. A test may stand for the number 1 or 0."""
        expression = self.read_result(node)
        if expression.kind == kind or (kind, expression.kind) == ("number", "test"):
            return expression
        about = quote(expression.column) if isinstance(expression, ex.Cell) else "This"
        cause = f"{about} is {_KIND_IN_WORDS[expression.kind]}, but {_KIND_IN_WORDS[kind]} is needed here."
        remedy = "Compare it with something." if kind == "test" else "Take another column, or set its kind."
        raise PlacedError(f"{cause} {remedy}", place_of(node))

    # Names and arithmetic

    def _read_name(self, node: Any) -> Expression:
        name = name_of(node)
        column = match(name.text, self._inputs)
        if not name.is_quoted or column is None:
            literal = read_literal(name.text)
            # A number in quotes is a column's name, so that a wrong one is not taken for a value.
            if literal and (not name.is_quoted or literal.kind == "date"):
                return literal
        if column is None:
            raise InputError(f"There is no column {quote(name.text)}. {suggest(name.text, self._inputs, 'columns')}")
        return ex.Cell(column, _KIND_OF_CELLS[self._inputs[column].kind])

    def _read_brackets(self, inner: Any) -> Expression:
        return self._read(inner)

    def _read_signed(self, sign: str, node: Any) -> Expression:
        operand = self._read_as(node, "number")
        if sign == "+":
            return ex.Arithmetic("+", ex.Constant(0.0), operand)
        if isinstance(operand, ex.Constant):
            return ex.Constant(0.0 - operand.value)
        return ex.Arithmetic("-", ex.Constant(0.0), operand)

    def _read_arithmetic(self, left_node: Any, typed_sign: Any, right_node: Any) -> Expression:
        sign = USUAL_SIGNS.get(typed_sign, str(typed_sign))
        left = self.read_result(left_node)
        right = self.read_result(right_node)
        match left.kind == "date", sign, right.kind == "date":
            case (False, _, False) | (True, "-", True):
                return ex.Arithmetic(sign, left, right)
            case (True, "+" | "-", False) | (False, "+", True):
                return ex.Arithmetic(sign, left, right, "date")
        cause = 'A date can only be moved by a number of days. For the span between two, write "days from A to B".'
        raise PlacedError(cause, typed_sign.start_pos)

    # Dates

    def _read_days_between(self, start: Any, end: Any) -> Expression:
        first_day = self._read_as(start, "date")
        return ex.Arithmetic("-", self._read_as(end, "date"), first_day)

    def _read_date_part(self, words: Any, date: Any) -> Expression:
        return ex.PartOfDate(words.split()[0].lower(), self._read_as(date, "date"))

    def _read_date_of(self, year_node: Any, month_node: Any, day_node: Any) -> Expression:
        year = self._read_as(year_node, "number")
        month = self._read(month_node)
        if isinstance(month, ex.Cell) and month.kind == "label":
            month = ex.MonthName(month.column)
        elif month.kind == "date":
            raise PlacedError('This is a date, but a month is needed here. Write "month of".', place_of(month_node))
        if day_node is None:
            return ex.JoinedDate(year, month, ex.Constant(1.0))
        return ex.JoinedDate(year, month, self._read_as(day_node, "number"))

    # Tests

    def _read_either(self, *nodes: Any) -> Expression:
        return ex.Junction("or", tuple(self._read_as(node, "test") for node in nodes))

    def _read_both(self, *nodes: Any) -> Expression:
        return ex.Junction("and", tuple(self._read_as(node, "test") for node in nodes))

    def _read_negation(self, node: Any) -> Expression:
        return ex.Negation(self._read_as(node, "test"))

    def _read_is_missing(self, node: Any, negation: str | None, _: str) -> Expression:
        return _negated_if(bool(negation), ex.IsMissing(self._read(node)))

    def _read_is_among(self, node: Any, negation: str | None, one_of: str, *items: Any) -> Expression:
        operand = self._read(node)
        is_negated = bool(negation) != one_of.lower().startswith("none")
        if isinstance(operand, ex.Cell) and operand.kind == "label":
            levels = [self._read_level(item, operand.column) for item in items]
            return _negated_if(is_negated, ex.HasLevel(operand.column, tuple(levels)))

        values = []
        for item in items:
            value = self._at(item, self._read_value, item, operand)
            if value is None:
                raise PlacedError(_no_value(name_of(item).text, operand), place_of(item))
            _check_comparable(operand, value, item)
            values.append(value.value)
        return _negated_if(is_negated, ex.IsAmong(operand, tuple(values)))

    def _read_is_value(self, node: Any, negation: str | None, item: Any) -> Expression:
        operand = self._read(node)
        given = name_of(item)
        # The "not" may be the first word of a level.
        if negation and isinstance(operand, ex.Cell) and not given.is_quoted:
            levels = self._inputs[operand.column].levels
            with_not = match(f"not {given.text}", levels)
            if with_not and match(given.text, levels) and len(levels) > 2:
                both = f"{quote(with_not)} and {quote(given.text)}"
                raise PlacedError(f"{both} are both levels. Put the one you mean in quotes.", place_of(item))
            if with_not:
                return ex.HasLevel(operand.column, (with_not,))
        return self._compare(operand, "!=" if negation else "=", item)

    def _read_includes(self, node: Any, item: Any) -> Expression:
        text = name_of(item).text
        # A column of lists has been read as a column of yes and no for each item.
        columns_by_item = self._item_columns(node)
        if columns_by_item:
            listed = match(text, columns_by_item)
            if listed is None:
                cause = f"It lists no item {quote(text)}. {suggest(text, columns_by_item, 'items')}"
                raise PlacedError(cause, place_of(item))
            return ex.HasLevel(columns_by_item[listed], ("yes",))

        operand = self._read(node)
        if not isinstance(operand, ex.Cell) or operand.kind != "label" or not text.strip():
            raise InputError('"includes" needs a column of text before it, and some text after it.')
        self._check_holds_text(operand.column)
        return ex.Includes(operand.column, text)

    def _check_holds_text(self, column: str) -> None:
        """Refuse to read the text of a column that no file has, such as a test or the currency of an amount."""
        learned = self._inputs[column].format
        if learned is None or learned.formulas or learned.part or learned.item:
            raise InputError(f'{quote(column)} is no column of text in the file. Test it with "is" and a level.')

    def _item_columns(self, node: Any) -> dict[str, str]:
        """Return the column for each item of the list that a node names. There are none if it names no list."""
        if node.data != "name":
            return {}
        wanted = loosely(name_of(node).text)
        columns_by_item = {}
        for name, source in self._inputs.items():
            if source.format and source.format.item and loosely(source.format.listed_in) == wanted:
                columns_by_item[source.format.item] = name
        return columns_by_item

    def _read_compares(self, first: Any, sign: str, second: Any, last_sign: str | None, last: Any) -> Expression:
        sign = USUAL_SIGNS.get(sign, str(sign))
        if last_sign:
            middle = self._read(second)
            last_sign = USUAL_SIGNS.get(last_sign, str(last_sign))
            tests = (self._compare(middle, turn_round(sign), first), self._compare(middle, last_sign, last))
            return ex.Junction("and", tests)
        if self._is_value(first) and not self._is_value(second):
            return self._compare(self._read(second), turn_round(sign), first)
        return self._compare(self._read(first), sign, second)

    def _is_value(self, node: Any) -> bool:
        """Return whether a node is a single name that is not that of a column."""
        return node.data == "name" and match(name_of(node).text, self._inputs) is None

    def _compare(self, left: Expression, sign: str, node: Any) -> Expression:
        """Return the comparison of an expression with a node, which may be a value, a column or a formula."""
        if isinstance(left, ex.Cell) and left.kind == "label":
            source = self._inputs[left.column]
            if not (source.is_yes_or_no and self._is_a_number(node, beside=source)):
                return self._compare_labels(left, sign, node)
            left = self._says_yes(source)
        right: Expression | None = None
        if node.data in ("name", "item"):
            name = name_of(node)
            if not (name.is_quoted and match(name.text, self._inputs)):
                right = self._at(node, self._read_value, node, left)
            if right is None and name.text[:1].isdecimal() and not match(name.text, self._inputs):
                raise PlacedError(_no_value(name.text, left), place_of(node))
        if right is None:
            right = self.read_result(node)
        _check_comparable(left, right, node)
        return ex.Comparison(sign, left, right)

    def _is_a_number(self, node: Any, beside: Input) -> bool:
        """Return whether what a column of yes and no is compared with is a number, and not one of its levels."""
        if node.data not in ("name", "item"):
            return True
        text = name_of(node).text
        column = match(text, self._inputs)
        if column:
            return match(text, beside.levels) is None
        return read_literal(text) is not None

    def _read_value(self, node: Any, other: Expression) -> ex.Constant | None:
        name = name_of(node)
        if isinstance(other, ex.Cell):
            column_format = self._inputs[other.column].format
            if column_format and column_format.decimal == ",":
                refuse_doubtful_mark(name.text, ",")
        return read_value_for(name, other)

    def _compare_labels(self, left: ex.Cell, sign: str, node: Any) -> Expression:
        source = self._inputs[left.column]
        if node.data not in ("name", "item"):
            cause = f"{quote(source.name)} holds labels. Put the level in double quotes, or set the column's kind."
            raise PlacedError(cause, place_of(node))
        if sign not in ("=", "!="):
            if not source.ordered:
                raise InputError(
                    f'The levels of {quote(source.name)} have no order. Use "is" or "is one of", or give their order '
                    "first. If they are numbers or dates, set its kind."
                )
            return ex.StepComparison(sign, source.name, self._read_level(node, source.name))

        # A level comes before a column of the same name.
        text = name_of(node).text
        other = match(text, self._inputs)
        if other and match_level(text, source) is None and self._inputs[other].kind == "categorical":
            self._check_holds_text(source.name)
            self._check_holds_text(other)
            return _negated_if(sign == "!=", ex.SameLabel(left, ex.Cell(other, "label")))
        return _negated_if(sign == "!=", ex.HasLevel(source.name, (self._read_level(node, source.name),)))

    def _read_level(self, node: Any, column: str) -> str:
        source = self._inputs[column]
        text = name_of(node).text
        level = match_level(text, source)
        if level is None:
            cause = f"{quote(column)} has no level {quote(text)}. {_suggest_level(text, source.levels)}"
            raise PlacedError(cause, place_of(node))
        return level


def _suggest_level(text: str, levels: Sequence[str]) -> str:
    if not levels:
        return "It has no values."
    return suggest(text, levels, "levels")


def _negated_if(is_negated: bool, test: Expression) -> Expression:
    if is_negated:
        return ex.Negation(test)
    return test


def _no_value(text: str, other: Expression) -> str:
    if other.kind == "date":
        return f"{quote(text)} is no day. Write one as 2024-01-31."
    return f'{quote(text)} is no number. Write it plainly, such as 1500.5, and a time as "14:05:00".'


def _check_comparable(left: Expression, right: Expression, node: Any) -> None:
    if (left.kind == "date") != (right.kind == "date"):
        cause = 'A date can be compared only with a date. Write one as 2024-01-31, or compare "year of" the column.'
        raise PlacedError(cause, place_of(node))
