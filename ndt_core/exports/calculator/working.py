"""The steps that take one case from its typed cells to its results, and the lists in which they look things up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from xlsxwriter.utility import xl_range_abs

LISTS_SHEET = "Lists"
GAP = '""'  # what a step gives for a missing value, as a formula writes it

# A formula without its "=". It names a typed cell or an earlier step in braces, which `str.format_map` replaces with an
# address. No text of the analyst's ever stands in one: it is in a list, where it cannot be taken for anything else.
Formula = str
ListCell = str | float
# How a cell is typed. A `choice` is picked from a list, and a `text` is free.
FieldKind = Literal["number", "percent", "duration", "time_of_day", "date", "choice", "text"]


def literal(value: float) -> Formula:
    """Return a number as a formula writes it, with all its digits.

    >>> literal(2.0), literal(-0.25), literal(1e-20)
    ('2', '(-0.25)', '1E-20')
    """
    digits = repr(float(value) + 0.0).removesuffix(".0").upper()
    if value < 0:
        return f"({digits})"
    return digits


def exact_difference(left: Formula, right: Formula) -> Formula:
    """Return `left - right` as Python has it, for two single cells or numbers.

    A spreadsheet takes numbers that agree in 15 digits for equal, so 0.1 + 0.2 - 0.3 is 0 there, but not in `predict`.
    Taking most of `right` off both leaves two small numbers, whose digits differ early enough to be seen.
    """
    most = f"{right}*0.9999"
    return f"IF({left}={right},(({left}-{most})-({right}-{most})),({left}-{right}))"


@dataclass(frozen=True)
class Step:
    """One cell of working. `key` is its name between the braces of later formulas."""

    key: str
    title: str
    formula: Formula


class Working:
    """Collects steps in the order in which they are needed, and lists. Asking twice for the same gives the first."""

    def __init__(self) -> None:
        self._steps: dict[Formula, Step] = {}
        self._ranges: dict[tuple[tuple[ListCell, ...], ...], list[Formula]] = {}
        self.list_rows: list[Sequence[ListCell]] = []  # all the lists, one below the other
        self.heading_rows: set[int] = set()  # the places of their headings

    @property
    def steps(self) -> list[Step]:
        return list(self._steps.values())

    def add_step(self, title: str, formula: Formula) -> Formula:
        """Give a formula a cell of its own, and return the reference to that."""
        if formula not in self._steps:
            self._steps[formula] = Step(f"step{len(self._steps)}", title, formula)
        return f"{{{self._steps[formula].key}}}"

    def add_table(self, headings: Sequence[str], columns: Sequence[Sequence[ListCell]]) -> list[Formula]:
        """Put columns of equal length side by side on the sheet of lists, and return the range of each."""
        key = tuple(tuple(column) for column in columns)
        if key not in self._ranges:
            self.heading_rows.add(len(self.list_rows))
            self.list_rows.append(headings)
            first_row = len(self.list_rows)
            self.list_rows += zip(*columns, strict=True)
            last_row = len(self.list_rows) - 1
            self.list_rows.append(())
            ranges = [xl_range_abs(first_row, place, last_row, place) for place in range(len(columns))]
            self._ranges[key] = [f"{LISTS_SHEET}!{cells}" for cells in ranges]
        return self._ranges[key]

    def add_list(self, heading: str, cells: Sequence[ListCell]) -> Formula:
        """Put one column on the sheet of lists, and return its range."""
        return self.add_table([heading], [cells])[0]

    def add_text(self, heading: str, text: str) -> Formula:
        """Put one text on the sheet of lists, and return its address."""
        return self.add_list(heading, [text])
