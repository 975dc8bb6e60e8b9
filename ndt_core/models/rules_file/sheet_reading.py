"""What the entries of a rate sheet's rules file mean for one table."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ndt_core.errors import InputError
from ndt_core.models.description.bands import Bands
from ndt_core.models.description.column_tests import ColumnTest
from ndt_core.models.description.rate_lines import RateLine, Stretch, effect_of, printed_amount
from ndt_core.models.rules_file.lines import join_by_column, joint_bands, passing_among, plainest
from ndt_core.models.rules_file.reading_tests import ColumnTestReader
from ndt_core.models.rules_file.sheet_syntax import OPEN, Entry, SheetText
from ndt_core.models.rules_file.syntax import on_line, statements, tests_of
from ndt_core.models.rules_file.values import read_value
from ndt_core.tables.encoding.features import Role
from ndt_core.wording import quote

_LARGEST_RISE = 1e200  # over one stretch


@dataclass(frozen=True)
class TypedSheet:
    """A rate sheet as the analyst wrote it. Any of its numbers may be `OPEN`."""

    start: float
    lines: tuple[RateLine, ...]
    multiplies: bool
    fitted_on_all_rows: bool = False


class LineKey(NamedTuple):
    """What the entries of one line share, and by which the line is known again on another sheet."""

    column: str
    role: Role
    only_if: frozenset[ColumnTest]

    @classmethod
    def of(cls, line: RateLine) -> "LineKey":
        return cls(line.column, line.bands.role, frozenset(map(plainest, line.only_if)))


class _ReadEntry(NamedTuple):
    only_if: tuple[ColumnTest, ...]
    test: ColumnTest
    amount: float
    stretch: Stretch | None


def read_sheet(text: SheetText, reader: ColumnTestReader) -> TypedSheet:
    """Return the sheet that a file describes. Entries on one column under the same "only if" make one line."""
    entries_by_line: dict[LineKey, list[_ReadEntry]] = {}
    fitted_on_all_rows = False
    for number, node in statements(text.card_text):
        if node.data == "all_rows":
            fitted_on_all_rows = True
        if number not in text.entries:
            continue
        with on_line(number):
            entry = _read_entry(node, text.entries[number], reader)
        key = LineKey(entry.test.column, entry.test.role, frozenset(entry.only_if))
        entries_by_line.setdefault(key, []).append(entry)

    lines = tuple(_join_entries(entries, text.multiplies) for entries in entries_by_line.values())
    start = OPEN if text.start is None else text.start
    return TypedSheet(start, lines, text.multiplies, fitted_on_all_rows)


def _read_entry(node: Any, entry: Entry, reader: ColumnTestReader) -> _ReadEntry:
    if node.data != "rule":
        raise InputError("This line belongs on a card, and means nothing on a rate sheet. Remove it.")
    typed_tests = [test for test_node in tests_of(node) for test in reader.read_test(test_node)]
    last = typed_tests[-1]
    own_tests = [test for test in typed_tests if (test.column, test.role) == (last.column, last.role)]
    only_if = join_by_column(test for test in typed_tests if test not in own_tests)
    (own_test,) = join_by_column(own_tests)
    for test in (*only_if, own_test):
        if not test.passing:
            raise InputError(f"No value of {quote(test.column)} passes it. Check the signs.")
    if entry.stretch is None:
        return _ReadEntry(only_if, own_test, entry.amount, None)

    if last.role not in ("value", "date"):
        raise InputError(
            f"Only a number or a date has a rate. Give {quote(last.column)} an amount for each of its answers."
        )
    if len(own_tests) > 1:
        raise InputError(f"The stretch says already which values of {quote(last.column)} count. Remove the test on it.")
    low = read_value(entry.stretch.low, reader.inputs[last.column], last.role)
    high = read_value(entry.stretch.high, reader.inputs[last.column], last.role)
    if low >= high:
        raise InputError("A stretch runs from a lower value to a higher one. Turn its ends round.")
    n_units = (high - low) / entry.stretch.unit
    if n_units > _LARGEST_RISE or abs(entry.amount) * n_units > _LARGEST_RISE:
        raise InputError("This rate comes to more than can be worked with. Check it and its unit.")
    return _ReadEntry(only_if, own_test, 0.0, Stretch(low, high, entry.stretch.unit, entry.amount))


def _join_entries(entries: Sequence[_ReadEntry], multiplies: bool) -> RateLine:
    bands: Bands = joint_bands([entry.test for entry in entries])
    amounts = [0.0] * len(bands)
    for entry in entries:
        for answer in passing_among(entry.test, bands):
            amounts[answer] = _combine(amounts[answer], entry.amount, multiplies)

    stretches = sorted((entry.stretch for entry in entries if entry.stretch), key=lambda stretch: stretch.low)
    for place in range(1, len(stretches)):
        if stretches[place].low < stretches[place - 1].high:
            raise InputError(
                f"Two stretches of {quote(bands.column)} overlap. Let none begin before the one below it ends."
            )
    return RateLine(bands, tuple(amounts), tuple(stretches), entries[0].only_if, multiplies)


def _combine(first: float, second: float, multiplies: bool) -> float:
    """Return the one amount that does what two do for a row that gets both. It is open if either is."""
    if first == 0 or second == 0 or math.isnan(first + second):
        return first + second
    together = printed_amount(effect_of(first, multiplies) + effect_of(second, multiplies), multiplies)
    together = float(f"{together:.12g}")
    if multiplies and together <= -100:
        raise InputError("Two entries that hold for the same rows come to −100% together. Check their percentages.")
    return together
