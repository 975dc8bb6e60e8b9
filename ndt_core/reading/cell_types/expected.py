"""Reads the columns that a saved model expects, each by the format that the model remembers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.notices import Notice
from ndt_core.reading.cell_types.cells import read_cells
from ndt_core.reading.cell_types.columns import map_columns
from ndt_core.reading.cell_types.context import Context, Reading
from ndt_core.reading.cell_types.distinct import Cells, code_keys, is_textual, sample_texts
from ndt_core.reading.cell_types.habits import sample_columns
from ndt_core.reading.cell_types.lists import includes
from ndt_core.reading.cell_types.sheet_numbers import read_with_numbers, typed_texts
from ndt_core.reading.grid import Grid
from ndt_core.reading.spellings import dates, markers, numbers
from ndt_core.reading.spellings.notations import BOOLEANS
from ndt_core.reading.spellings.numbers import MARK_NAMES
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.levels import clean_texts, settle_levels, spelling_key, to_category
from ndt_core.wording import number_label

# With fewer rows, a column may by chance show nothing of a habit that sets it apart from its neighbours.
_ROWS_TO_TRUST_OTHERS = 10
_FRACTION = re.compile(r"-?(?:0|[1-9][0-9]{0,14})[.,][0-9]+")
_CLOCK = re.compile("([0-9][0-9]?)(:[0-9][0-9])(:[0-9][0-9])?")
# The labels that databases and pandas turn into each boolean.
BOOLEAN_SPELLINGS = {"true": ("true", "t", "yes", "y"), "false": ("false", "f", "no", "n")}
_CURRENCIES = {"USD": "$", "US$": "$", "EUR": "€", "GBP": "£", "JPY": "¥", "INR": "₹", "lbs": "lb"}
_ROUTINE_KINDS = (
    "numbers with words",
    "units, currency or percent signs",
    "durations or times of day",
    "dates that are read as numbers",
)
_THAT_WAY = "so it is read that way. If that is wrong,"

InputKind = Literal["numeric", "categorical", "date"]
T = TypeVar("T")


@dataclass(frozen=True)
class ExpectedColumn:
    """A column that a saved model reads. A model of format version 1 has no `format`.

    With `case_matters`, the training table had another column of this name in other letter case.
    """

    name: str
    kind: InputKind
    levels: tuple[str, ...] = ()
    format: ColumnFormat | None = None
    case_matters: bool = False

    @property
    def in_files(self) -> str:
        """Its own name, or that of the column which lists its item."""
        return (self.format and self.format.listed_in) or self.name


@dataclass(frozen=True)
class GapTexts:
    """The texts that mean a gap in one column, once `names.BLANKS` are trimmed from both ends.

    Among numbers and dates, whatever cannot be read is a gap as well.
    """

    markers: frozenset[str]  # in lower case, and matched in any case of A to Z
    codes: frozenset[str]  # in lower case, and matched in any case, spacing, and with a final "." or ".0"
    levels: frozenset[str]  # matched exactly, and never gaps, though they look like one of the above
    numbers: tuple[float, ...]  # gaps in a column of numbers or dates, however they are written

    def __contains__(self, text: str) -> bool:
        cleaned = clean_texts(pa.array([text], pa.string()))
        text = cleaned[0].as_py()
        is_marker = text.encode().lower().decode() in self.markers
        return text not in self.levels and (is_marker or code_keys(cleaned)[0].as_py() in self.codes)


def gap_texts(kind: InputKind, levels: Sequence[str] = (), format: ColumnFormat | None = None) -> GapTexts:
    """What a model reads as a gap in a column, for a program that has to agree with it.

    >>> gaps = gap_texts("categorical", ("NA", "EU"), ColumnFormat(gap_codes=("unknown",)))
    >>> [text in gaps for text in ("NA", "na", " Unknown", "EU")]
    [False, True, True, False]
    """
    format = format or ColumnFormat()
    codes = frozenset(code_keys(clean_texts(pa.array(format.gap_codes, pa.string()))).to_pylist())
    if kind == "categorical":
        gaps = GapTexts(markers.GAPS, codes, frozenset(), ())
        return replace(gaps, levels=frozenset(text for text in (*levels, *format.kept_markers) if text in gaps))
    values = numbers.parse_either_way(format.gap_codes if format.display == "number" else (), format.decimal or ".")
    return GapTexts(markers.NUMBER_GAPS, codes, frozenset(), tuple(values[~np.isnan(values)].tolist()))


def read_expected(grid: Grid, places: list[int], expected: Sequence[ExpectedColumn], context: Context) -> list[Reading]:
    """Reads each expected column from its place in the grid, which is left as it is."""
    decimal, day_first = _new_habits(grid, places, expected)
    all_levels = tuple(sorted({level for column in expected if not column.format for level in column.levels}))

    def read(index: int) -> Reading:
        column, name = expected[index], grid.names[places[index]]
        own, cells = context.for_column(name), _as_in_training(column, grid, places[index])
        if column.format is None:
            options = replace(own.options, keep=(*own.options.keep, *all_levels * (column.kind == "categorical")))
            reading = read_cells(column.name, cells, column.kind, replace(own, options=options, version_1=True))
            is_labels = column.kind == "categorical"
            return (
                replace(reading, values=settle_levels(reading.values, merge_codes=False)[0]) if is_labels else reading
            )
        learned = _with_format(own, column, decimal, day_first)
        reading = read_with_numbers(
            grid, name, cells, learned, lambda each: read_cells(column.name, each, column.kind, learned)
        )
        if column.format.item and name.casefold() != column.name.casefold():
            return replace(reading, values=includes(reading.values, column.format))
        if column.kind == "categorical":
            return replace(reading, values=_match_levels(reading.values, column.levels, dict(column.format.codes)))
        if name in grid.percents and column.kind == "numeric" and column.format.unit != "%":  # it learnt from fractions
            reading = replace(reading, values=(reading.values / 100).round(12), format=replace(reading.format, unit=""))
        notes = [note for note in reading.notes if note.kind not in _ROUTINE_KINDS]
        return replace(reading, notes=notes + _contradictions(column.name, column.format, reading, own))

    return map_columns(read, len(expected), len(grid.lines))


def _as_in_training(column: ExpectedColumn, grid: Grid, place: int) -> Cells:
    """A column's cells, or the numbers behind its labels or dates if the model learnt from those."""
    name = grid.names[place]
    labels = {label for _, label in grid.codes.get(name, ())}
    wants_codes = column.kind == "numeric" or (
        column.kind == "categorical" and labels and labels.isdisjoint(column.levels)
    )
    return grid.stored[name] if wants_codes and name in grid.stored else grid.cells[place]


def _new_habits(
    grid: Grid, places: list[int], expected: Sequence[ExpectedColumn]
) -> tuple[numbers.Decimal | None, bool | None]:
    """The decimal mark and day order that the file shows throughout, where that is news to the model.

    They settle columns that read both ways, such as one with only 1,234 and 2,500. An expected column
    that keeps to its own format is no news, for the training table may have mixed habits too.
    """
    formats = {
        grid.names[place]: column.format for place, column in zip(places, expected, strict=True) if column.format
    }
    if not formats:
        return None, None
    samples = sample_columns(grid)
    for place in places[:60]:
        if grid.names[place] not in samples and is_textual(grid.cells[place]):
            samples[grid.names[place]] = sample_texts(typed_texts(grid, grid.names[place], grid.cells[place]))
    marks, orders = [], []
    for name, sample in samples.items():
        known, order = formats.get(name, ColumnFormat()), dates.find_order(sample)
        trusted = len(grid.lines) >= _ROWS_TO_TRUST_OTHERS
        if not dates.are_dotted_months(sample) and (mark := numbers.decimal_evidence(sample)):
            marks.append((mark, known.decimal != mark if known.decimal else trusted))
        if order and order.day_first is not None:
            orders.append((order.day_first, trusted if known.day_first is None else known.day_first != order.day_first))
    return _unanimous_news(marks), _unanimous_news(orders)


def _unanimous_news(votes: list[tuple[T, bool]]) -> T | None:
    """The habit that all columns show, if for some column it is news."""
    return votes[0][0] if len({habit for habit, _ in votes}) == 1 and any(news for _, news in votes) else None


def _with_format(
    context: Context, column: ExpectedColumn, decimal: numbers.Decimal | None, day_first: bool | None
) -> Context:
    """The context for one column: the options, then the file's new habits, then the model's format."""
    learned, options = column.format or ColumnFormat(), context.options
    declared = {spelling_key(text) for text in options.missing}
    kept = [text for text in (*column.levels, *learned.kept_markers) if spelling_key(text) not in declared]
    codes = [code for code in learned.gap_codes if code not in options.keep]
    clues = (day_first, learned.day_first, context.day_first)
    return replace(
        context,
        options=replace(options, missing=(*options.missing, *codes), keep=(*options.keep, *kept)),
        decimal=options.decimal or decimal or learned.decimal or context.decimal,
        decimal_is_guess=context.decimal_is_guess and not learned.decimal,
        against_habit=context.against_habit and not learned.decimal,
        day_first=next((clue for clue in clues if clue is not None), None),
        learned=learned,
    )


def _contradictions(name: str, learned: ColumnFormat, reading: Reading, context: Context) -> list[Notice]:
    """Notices of where the new cells were not read as the training table's were."""
    found, notes = reading.format, []
    if found.decimal and learned.decimal and found.decimal != learned.decimal and not context.options.decimal:
        before, now = MARK_NAMES[learned.decimal], MARK_NAMES[found.decimal]
        words = f"Column $column had a decimal {before} in training, but this table has a decimal {now}, "
        notes.append(Notice("another decimal mark than in training", f"{words}{_THAT_WAY} set the decimal mark.", name))
    if {reading.day_first, learned.day_first} == {True, False} and context.options.day_first is None:
        before, now = ("day", "month") if learned.day_first else ("month", "day")
        words = f"Column $column had the {before} first in training, but this table has the {now} first, "
        notes.append(Notice("another day order than in training", f"{words}{_THAT_WAY} set the order.", name))
    if found.unit and _CURRENCIES.get(found.unit, found.unit) != _CURRENCIES.get(learned.unit, learned.unit):
        words = (
            f"Column $column {'was in $names' if learned.unit else 'had no unit'} in training, but here it is in "
            "<$quoted|a new unit>. The numbers are read as they stand. Convert them first if the scale differs."
        )
        notes.append(Notice("another unit than in training", words, name, quoted=(found.unit,), names=(learned.unit,)))
    return notes


def _match_levels(values: pd.Series, levels: tuple[str, ...], codes: dict[str, str]) -> pd.Series:
    """Respells each label as the level that it is a spelling or the code of, if there is exactly one."""
    spellings: dict[str, set[str]] = {}
    for level in levels:
        spellings.setdefault(_level_key(level), set()).add(level)
    for code, label in codes.items():
        spellings.setdefault(_level_key(code), {label})
    for boolean, digit in BOOLEANS.items():
        answers = (digit, *BOOLEAN_SPELLINGS["true" if digit == "1" else "false"])
        same = (level for level in levels if level.lower() in answers or BOOLEANS.get(level.lower()) == digit)
        spellings.setdefault(boolean, set(same) if len(levels) <= 2 else {each for each in same if each != digit})
    known, labels = set(levels), values.cat.categories.tolist()
    for index, label in enumerate(labels):
        if label not in known and len(found := spellings.get(_level_key(label), set())) == 1:
            [labels[index]] = found
    return to_category(values.cat.codes.to_numpy(), pa.array([*labels, None], pa.string()))


def _level_key(label: str) -> str:
    """What the spellings of a level share. A spreadsheet drops the zeros of 00501, and a capital İ its dot."""
    if clock := _CLOCK.fullmatch(label):  # a database writes 9:30 as 09:30:00
        return f"{int(clock[1])}{clock[2]}{clock[3] or ':00'}"
    if _FRACTION.fullmatch(label):
        return number_label(float(label.replace(",", ".")))
    return (label.lstrip("0") or "0") if label.isdecimal() else spelling_key(label.replace("İ", "I"))
