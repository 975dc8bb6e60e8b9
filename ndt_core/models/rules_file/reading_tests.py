"""What the tests on a line of a rules file mean for one table."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ndt_core.errors import InputError
from ndt_core.formulas.names import USUAL_SIGNS, Name, match, name_of, turn_round
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.rules_file import values
from ndt_core.tables.encoding.features import Input, Role
from ndt_core.wording import quote

_DATE_PARTS: dict[str, Role] = {"month of": "month", "weekday of": "weekday", "hour of": "hour"}
_ROLE_OF_KIND: dict[str, Role] = {"categorical": "set", "date": "date", "numeric": "value"}


@dataclass(frozen=True)
class ColumnTestReader:
    """Reads tests on `inputs`. `refused` says, for each other column, why a rule cannot ask about it and what to do."""

    inputs: Mapping[str, Input]
    refused: Mapping[str, str]

    def find_column(self, name: Name) -> tuple[str | None, Role | None]:
        """Return the column that a name means, if any, and the part of a date that it asks for."""
        columns = {*self.inputs, *self.refused}
        if not name.before:
            column = match(name.text, columns)
            if column:
                return column, None
        whole = _whole_text(name)
        for words, role in _DATE_PARTS.items():
            if whole.lower().startswith(f"{words} "):
                return match(whole[len(words) + 1 :], columns), role
        return None, None

    def read_test(self, node: Any) -> list[ColumnTest]:
        """Return what one test of the grammar means. One with two signs, as in "1 < x < 5", is two tests."""
        # A part is a name, a word or sign of the grammar, or None for an optional one that is absent.
        parts: list[Any] = [name_of(part) if hasattr(part, "children") else part for part in node.children]
        first, *rest = parts
        if node.data == "compares":
            return self._read_comparison(first, *rest)

        for part in rest:
            if isinstance(part, Name) and part.before:
                raise InputError(f"{quote(part.before)} stands before a name in quotes. Put all of it in the quotes.")
        match node.data, rest:
            case "is_missing", [negation, _]:
                return [self._is_missing(first, negated=bool(negation))]
            case "is_among", [negation, one_of, *given]:
                says_none = str(one_of).lower().startswith("none")
                return [self._is_among(first, given, negated=bool(negation) != says_none)]
            case "is_value", [negation, given]:
                return [self._is_value(first, given, negated=bool(negation))]
            case _:
                return [self._includes(first, *rest)]

    def _read_comparison(
        self, first: Name, sign: str, second: Name, last_sign: str | None, last: Name | None
    ) -> list[ColumnTest]:
        if last_sign and last:
            return [self._compare(second, turn_round(sign), first), self._compare(second, last_sign, last)]
        if not self._is_column(first) and self._is_column(second):
            return [self._compare(second, turn_round(sign), first)]
        return [self._compare(first, sign, second)]

    def _is_column(self, name: Name) -> bool:
        column, _ = self.find_column(name)
        return bool(column)

    def _read_column(self, name: Name) -> tuple[Input, Role]:
        """Return the input that a name means and what is asked of it, or say why it cannot be asked about."""
        column, date_part = self.find_column(name)
        if not column:
            column = values.named(_whole_text(name), self.inputs, "There is no column", "columns")
        if column in self.refused:
            raise InputError(f"{quote(column)} {self.refused[column]}")
        source = self.inputs[column]
        if date_part and source.kind != "date":
            raise InputError(f"{quote(column)} holds no dates, so it has no {date_part}. Name the column alone.")
        return source, date_part or _ROLE_OF_KIND[source.kind]

    def _is_missing(self, column: Name, *, negated: bool) -> ColumnTest:
        source, role = self._read_column(column)
        bands = Bands(source.name, role)
        return ColumnTest.for_answer(bands, 0 if negated else bands.gap_answer)

    def _is_among(self, column: Name, given: Sequence[Name], *, negated: bool) -> ColumnTest:
        source, role = self._read_column(column)
        if role == "set":
            levels = tuple(dict.fromkeys(values.read_level(name, source) for name in given))
            bands = Bands(source.name, role, groups=(levels,))
            return ColumnTest.for_answer(bands, bands.other_answer if negated else 0)

        # Each listed value gets a band that holds no other.
        listed = {values.read_value(name, source, role) for name in given}
        edges = tuple(sorted(listed | {values.next_value(value, role) for value in listed}))
        passing = (answer for answer, low in enumerate((-math.inf, *edges)) if (low in listed) != negated)
        return ColumnTest(Bands(source.name, role, edges), frozenset(passing))

    def _is_value(self, column: Name, given: Name, *, negated: bool) -> ColumnTest:
        source, _ = self._read_column(column)
        # The "not" may be the first word of a level.
        with_not = f"not {given.text}"
        if negated and not given.is_quoted and match(with_not, source.levels):
            if match(given.text, source.levels) and len(source.levels) > 2:
                raise InputError(
                    f"{quote(with_not)} and {quote(given.text)} are both levels. Put the one you mean in quotes."
                )
            return self._is_among(column, [Name(with_not, is_quoted=True)], negated=False)
        return self._is_among(column, [given], negated=negated)

    def _compare(self, column: Name, sign: str, given: Name) -> ColumnTest:
        sign = USUAL_SIGNS.get(sign, sign)
        if sign in ("=", "!="):
            return self._is_among(column, [given], negated=sign == "!=")
        source, role = self._read_column(column)
        upper_side_passes = ">" in sign
        given_is_on_lower_side = sign in ("<=", ">")
        if role != "set":
            edge = values.read_value(given, source, role)
            if given_is_on_lower_side:
                edge = values.next_value(edge, role)
            return ColumnTest.for_answer(Bands(source.name, role, (edge,)), int(upper_side_passes))

        if not source.ordered:
            raise InputError(
                f'The levels of {quote(source.name)} have no order. Use "is" or "is one of", or give their order first.'
            )
        n_lower = source.levels.index(values.read_level(given, source)) + given_is_on_lower_side
        levels = source.levels[n_lower:] if upper_side_passes else source.levels[:n_lower]
        if not levels:
            return ColumnTest(Bands(source.name, role), passing=frozenset())
        return ColumnTest.for_answer(Bands(source.name, role, groups=(levels,)), 0)

    def _includes(self, column: Name, given: Name) -> ColumnTest:
        # A column of lists has been read as a column of yes and no for each item.
        list_column, _ = self.find_column(column)
        columns_by_item = {
            source.format.item: name
            for name, source in self.inputs.items()
            if source.format and source.format.listed_in == list_column
        }
        if columns_by_item:
            item = values.named(given.text, columns_by_item, f"{quote(str(list_column))} lists no item", "items")
            item_column = Name(columns_by_item[item], is_quoted=True)
            return self._is_among(item_column, [Name("yes", is_quoted=True)], negated=False)

        # In any other category, the levels that hold the text pass.
        source, role = self._read_column(column)
        if role != "set":
            raise InputError(f"{quote(source.name)} holds no text, so it includes none. Compare it with < or >.")
        levels = [Name(level, is_quoted=True) for level in source.levels if given.text.casefold() in level.casefold()]
        return self._is_among(column, levels or [given], negated=False)


def _whole_text(name: Name) -> str:
    return f"{name.before} {name.text}".strip()
