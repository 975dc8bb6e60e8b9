"""Reads the columns that a saved model expects, each by the format that the model remembers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import pandas as pd

from ndt_core.notices import Notice
from ndt_core.reading.cell_types.cells import read_cells
from ndt_core.reading.cell_types.columns import map_columns
from ndt_core.reading.cell_types.context import ColumnReading, ReadingContext
from ndt_core.reading.cell_types.distinct import Cells, is_textual
from ndt_core.reading.cell_types.expected import ExpectedColumn, match_levels
from ndt_core.reading.cell_types.habits import MOST_COLUMNS_SAMPLED, find_shown_decimal, sample_columns
from ndt_core.reading.cell_types.mixed_units import units_of
from ndt_core.reading.cell_types.sheet_numbers import read_with_sheet_numbers, sample_typed_texts
from ndt_core.reading.grid import Grid
from ndt_core.reading.spellings import dates
from ndt_core.reading.spellings.numbers import MARK_NAMES, Decimal
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.derived import ListItem
from ndt_core.tables.levels import settle_levels, spelling_key
from ndt_core.tables.mended_cells import codes_as_levels, filled_down, without_codes
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.units import unit_key

FILLED_DOWN = "values that were filled down"  # a kind of notice

# With fewer rows, a column may by chance show nothing of a habit that sets it apart from its neighbours.
_ROWS_TO_TRUST_OTHERS = 10

# A new table is filled down if its share of gaps is at least this much of training's, and they are not just one.
_LEAST_SHARE_OF_FILLED_GAPS = 0.5
_FEWEST_FILLED_GAPS = 2

# Notices of these kinds say how a column is read, which for new rows is no news.
_ROUTINE_KINDS = (
    "numbers with words",
    "units, currency or percent signs",
    "durations or times of day",
    "dates that are read as numbers",
)

Habit = TypeVar("Habit")


@dataclass(frozen=True)
class _NewHabits:
    """The decimal mark and the day order that a file shows throughout, each only if it is news to the model."""

    decimal: Decimal | None = None
    day_first: bool | None = None


def read_expected(
    grid: Grid, places: list[int], expected: Sequence[ExpectedColumn], context: ReadingContext
) -> list[ColumnReading]:
    """Read each expected column from its place in the grid, which is left as it is."""
    context = replace(context, for_a_model=True)
    new_habits = _find_new_habits(grid, places, expected)
    if context.commas_are_fractions:  # The points in such a file tell nothing of its other columns.
        new_habits = replace(new_habits, decimal=None)
    shared_levels = {level for column in expected if column.format is None for level in column.levels}

    def read_column(index: int) -> ColumnReading:
        column = expected[index]
        place = places[index]
        column_context = context.for_column(grid.names[place])
        if column.must_be_finite and column.kind == "numeric":
            missing = (*column_context.options.missing, "inf", "-inf")
            column_context = replace(column_context, options=replace(column_context.options, missing=missing))
        name_in_grid = grid.names[place]
        as_written = _column_as_written(column, name_in_grid)
        cells = _cells_as_in_training(as_written, grid, place)
        if column.format is None:
            return _read_without_format(column, cells, shared_levels, column_context)

        column_context = _apply_format(column_context, column.format, as_written.levels, new_habits)
        reading = _read_by_format(as_written, cells, grid, name_in_grid, column_context)
        if column.format.part == "unit" and as_written is not column:
            reading = replace(reading, values=units_of(reading))
        reading = _fill_as_in_training(as_written.name, reading, column.format)
        return _take_codes_as_in_training(reading, column.format)

    return map_columns(read_column, n_columns=len(expected), n_rows=len(grid.lines))


def _column_as_written(column: ExpectedColumn, name_in_grid: str) -> ExpectedColumn:
    """Return the column that a table holds in the place of an expected one: the whole, if that is a part of a cell."""
    learned = column.format
    if learned is None or not learned.part or name_in_grid.casefold() == column.name.casefold():
        return column
    return ExpectedColumn(learned.part_of, learned.kind_of_whole, format=learned)


def has_gaps_to_fill(values: pd.Series, filled_share: float) -> bool:
    """Return whether new cells have about as many gaps as training's, of which this share was filled down."""
    n_expected_gaps = filled_share * len(values)
    return bool(values.isna().sum() >= max(_LEAST_SHARE_OF_FILLED_GAPS * n_expected_gaps, _FEWEST_FILLED_GAPS))


def _fill_as_in_training(name: str, reading: ColumnReading, learned: ColumnFormat) -> ColumnReading:
    """Fill a column down if training's was, and if it has about as many gaps. A few are real ones, and stay."""
    if not learned.filled_share or not has_gaps_to_fill(reading.values, learned.filled_share):
        return reading

    n_gaps = int(reading.values.isna().sum())
    values = filled_down(reading.values)
    n_filled = n_gaps - int(values.isna().sum())
    if not n_filled:
        return reading
    template = "As in training, $column stands only on the first row of each block, so it is filled down in $rows."
    notice = Notice(FILLED_DOWN, template, name, counts={"rows": n_filled})
    return replace(reading, values=values, gaps=Counter()).with_notices(notice)


def _take_codes_as_in_training(reading: ColumnReading, learned: ColumnFormat) -> ColumnReading:
    """Return a reading with gaps for the codes that were found in training, or else with those codes as its levels."""
    if learned.is_of_codes:
        return replace(reading, values=codes_as_levels(reading.values, learned.found_codes), gaps=Counter())
    if learned.found_codes:
        return replace(reading, values=without_codes(reading.values, learned.found_codes))
    return reading


def _cells_as_in_training(column: ExpectedColumn, grid: Grid, place: int) -> Cells:
    """Return a column's cells, or the numbers behind its labels or dates if the model learnt from those."""
    name = grid.names[place]
    if name not in grid.stored:
        return grid.cells[place]
    labels = {label for _, label in grid.codes.get(name, ())}
    knows_no_label = bool(labels) and labels.isdisjoint(column.levels)
    if column.kind == "numeric" or (column.kind == "categorical" and knows_no_label):
        return grid.stored[name]
    return grid.cells[place]


def _read_without_format(
    column: ExpectedColumn, cells: Cells, shared_levels: set[str], context: ReadingContext
) -> ColumnReading:
    """Read a column of which no format is known, by the analyst's options and the file's own habits.

    Only plain spellings are read, since any other may have been a gap in training. `shared_levels` are the levels of
    all such columns, none of which is a gap among labels.
    """
    context = replace(context, plain_spellings_only=True, literal_gap_codes=True, commas_are_fractions=False)
    if column.kind != "categorical":
        return read_cells(column.name, cells, column.kind, context)
    options = replace(context.options, keep=(*context.options.keep, *sorted(shared_levels)))
    reading = read_cells(column.name, cells, column.kind, replace(context, options=options))
    values, _ = settle_levels(reading.values, merge_codes=False)
    return replace(reading, values=values)


def _read_by_format(
    column: ExpectedColumn, cells: Cells, grid: Grid, name_in_grid: str, context: ReadingContext
) -> ColumnReading:
    """Read a column by the format that its context has learned."""
    learned = context.learned
    assert learned is not None
    read = partial(read_cells, column.name, wanted=column.kind, context=context)
    reading = read_with_sheet_numbers(grid, name_in_grid, cells, context, read)

    # For an item of a list, the table has either the lists or the item's own column of yes and no.
    list_item = ListItem.of(column.name, learned)
    if list_item and name_in_grid.casefold() != column.name.casefold():
        return replace(reading, values=pd.Series(list_item.from_cells(reading.values.array)))
    if column.kind == "categorical":
        return replace(reading, values=match_levels(reading.values, column.levels, dict(learned.codes)))

    # A sheet may show as per cents what the model learnt from fractions.
    if name_in_grid in grid.percents and column.kind == "numeric" and learned.unit != "%":
        fractions = (reading.values / 100).round(12)
        reading = replace(reading, values=fractions, format=replace(reading.format, unit=""))
    notices = [notice for notice in reading.notices if notice.kind not in _ROUTINE_KINDS]
    notices += _notices_of_differences(column.name, learned, reading, context.options)
    return replace(reading, notices=notices)


def _find_new_habits(grid: Grid, places: list[int], expected: Sequence[ExpectedColumn]) -> _NewHabits:
    """Return the habits that the file shows throughout, where they are news to the model.

    They settle columns that read both ways, such as one with only 1,234 and 2,500. An expected column
    that keeps to its own format is no news, for the training table may have mixed habits too.
    """
    formats = {}
    for place, column in zip(places, expected, strict=True):
        if column.format:
            formats[grid.names[place]] = column.format
    if not formats:
        return _NewHabits()

    # The sample of a wide table may have passed over the model's own columns.
    samples = sample_columns(grid)
    for place in places[:MOST_COLUMNS_SAMPLED]:
        name = grid.names[place]
        if name not in samples and is_textual(grid.cells[place]):
            samples[name] = sample_typed_texts(grid, name, grid.cells[place])

    # For each column that shows a habit, pair it with the one that the model remembers, if any.
    decimals = []
    day_orders = []
    for name, sample in samples.items():
        learned = formats.get(name, ColumnFormat())
        shown_decimal = find_shown_decimal(sample)
        if shown_decimal:
            decimals.append((shown_decimal, learned.decimal))
        order = dates.find_day_order(sample)
        if order and order.day_first is not None:
            day_orders.append((order.day_first, learned.day_first))
    trust_others = len(grid.lines) >= _ROWS_TO_TRUST_OTHERS
    return _NewHabits(_unanimous_news(decimals, trust_others), _unanimous_news(day_orders, trust_others))


def _unanimous_news(shown_and_learned: list[tuple[Habit, Habit | None]], trust_others: bool) -> Habit | None:
    """Return the habit that all the columns show, if for some column it is news.

    It is news where the model remembers another. With `trust_others`, it is also news where the model remembers none.
    """
    if len({shown for shown, _ in shown_and_learned}) != 1:
        return None
    for shown, learned in shown_and_learned:
        is_news = trust_others if learned is None else learned != shown
        if is_news:
            return shown
    return None


def _apply_format(
    context: ReadingContext, learned: ColumnFormat, levels: tuple[str, ...], new_habits: _NewHabits
) -> ReadingContext:
    """Return the context for one column: the options win, then the file's new habits, then the model's format."""
    options = context.options
    declared_gaps = {spelling_key(text) for text in options.missing}
    kept = [text for text in (*levels, *learned.kept_markers) if spelling_key(text) not in declared_gaps]
    gap_codes = [code for code in learned.gap_codes if code not in options.keep]

    day_first = new_habits.day_first
    if day_first is None:
        day_first = learned.day_first
    if day_first is None:
        day_first = context.day_first
    return replace(
        context,
        options=replace(options, missing=(*options.missing, *gap_codes), keep=(*options.keep, *kept)),
        decimal=options.decimal or new_habits.decimal or learned.decimal or context.decimal,
        decimal_is_guess=context.decimal_is_guess and not learned.decimal,
        point_is_unexpected=context.point_is_unexpected and not learned.decimal,
        commas_are_fractions=context.commas_are_fractions and not learned.decimal,
        day_first=day_first,
        learned=learned,
    )


def _notices_of_differences(
    name: str, learned: ColumnFormat, reading: ColumnReading, options: ReadOptions
) -> list[Notice]:
    """Return notices of where the new cells were not read as the training table's were."""
    notices = []
    decimal = reading.format.decimal
    if decimal and learned.decimal and decimal != learned.decimal and not options.decimal:
        template = (
            f"Column $column had a decimal {MARK_NAMES[learned.decimal]} in training, but this table has a decimal "
            f"{MARK_NAMES[decimal]}, so it is read that way. If that is wrong, set the decimal mark."
        )
        notices.append(Notice("another decimal mark than in training", template, name))

    both_have_an_order = reading.day_first is not None and learned.day_first is not None
    if both_have_an_order and reading.day_first != learned.day_first and options.day_first is None:
        part_then = "day" if learned.day_first else "month"
        part_now = "day" if reading.day_first else "month"
        template = (
            f"Column $column had the {part_then} first in training, but this table has the {part_now} first, "
            "so it is read that way. If that is wrong, set the order."
        )
        notices.append(Notice("another day order than in training", template, name))

    return notices + _notices_of_new_units(name, learned, reading.format)


def _notices_of_new_units(name: str, learned: ColumnFormat, shown: ColumnFormat) -> list[Notice]:
    """Return a notice if the new cells have a currency or unit that training's did not."""
    known_units = learned.units or (learned.unit,)
    known_keys = set(map(unit_key, known_units))
    new_units = [unit for unit in (shown.unit, *shown.units) if unit and unit_key(unit) not in known_keys]
    if not new_units:
        return []
    unit_then = "was in $names[or]" if any(known_units) else "had no unit"
    template = (
        f"Column $column {unit_then} in training, but here it is in <$quoted|a new unit>. "
        "The numbers are read as they stand. Convert them first if the scale differs."
    )
    return [Notice("another unit than in training", template, name, quoted=(new_units[0],), names=known_units)]
