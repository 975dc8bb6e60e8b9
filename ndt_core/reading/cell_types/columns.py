"""Types a whole grid: reads each column by the file's habits, decides its kind, and gathers the notices."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.notices import Notice
from ndt_core.reading.cell_types.cells import read_cells
from ndt_core.reading.cell_types.centuries import century_around, chosen_century
from ndt_core.reading.cell_types.context import ColumnReading, ReadingContext
from ndt_core.reading.cell_types.distinct import Cells
from ndt_core.reading.cell_types.habits import find_context
from ndt_core.reading.cell_types.lists import find_item_columns
from ndt_core.reading.cell_types.mixed_units import units_of
from ndt_core.reading.cell_types.sheet_numbers import read_with_sheet_numbers
from ndt_core.reading.cell_types.table_notices import gather_notices
from ndt_core.reading.grid import Grid
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.derived import ListItem
from ndt_core.tables.infinities import with_stand_ins
from ndt_core.tables.kinds import are_row_names, judge_kind
from ndt_core.tables.level_order import order_levels
from ndt_core.tables.levels import settle_levels
from ndt_core.tables.names import unused_name
from ndt_core.tables.read_options import USABLE_KINDS, Kind, ReadOptions
from ndt_core.tables.table import Column, Table
from ndt_core.tables.units import noun_for

_MOST_ROWS_WITHOUT_THREADS = 20_000
_MOST_THREADS = 4

T = TypeVar("T")


class _TypedColumn(NamedTuple):
    """A column's description for the table, and the reading that holds its values."""

    column: Column
    reading: ColumnReading


def type_grid(grid: Grid, options: ReadOptions, *, guess_levels: bool = True) -> Table:
    """Return the typed table. Empties `grid.cells` as it goes, so that text and values are never both held whole."""
    context = find_context(grid, options, guess_levels)

    def take_and_type(index: int) -> _TypedColumn:
        cells = grid.cells[index]
        grid.cells[index] = None
        return _type_column(grid, index, cells, context.for_column(grid.names[index]))

    file_columns = map_columns(take_and_type, n_columns=len(grid.names), n_rows=len(grid.lines))
    pa.default_memory_pool().release_unused()
    typed_columns = []
    for typed in file_columns:
        typed_columns += _expand_lists(typed, grid, options)
        typed_columns += _unit_column(typed, grid)
    readings = {typed.column.name: typed.reading for typed in typed_columns}

    notices = [*grid.notices, *gather_notices(readings)]
    if context.decimal == "," and options.decimal is None and not context.decimal_is_guess:
        template = "Numbers are read with a decimal comma. If that is wrong, set the decimal mark."
        notices.append(Notice("decimal comma", template))
    return Table(
        frame=pd.DataFrame({name: reading.values for name, reading in readings.items()}, copy=False),
        columns=tuple(typed.column for typed in typed_columns),
        notices=tuple(notices),
        detected=_detected_options(grid, readings, context),
        sheets=grid.sheets,
    )


def map_columns(work: Callable[[int], T], n_columns: int, n_rows: int) -> list[T]:
    """Call `work` with each column's index. Arrow releases the interpreter's lock, so long columns get threads."""
    if n_rows <= _MOST_ROWS_WITHOUT_THREADS:
        return [work(index) for index in range(n_columns)]
    with ThreadPoolExecutor(min(_MOST_THREADS, pa.cpu_count())) as pool:
        return list(pool.map(work, range(n_columns)))


def _detected_options(grid: Grid, readings: dict[str, ColumnReading], context: ReadingContext) -> ReadOptions:
    """Return what was detected of the file, with the decimal mark and the day order where they played a part."""
    is_text_file = grid.detected.separator is not None
    decimal = context.options.decimal
    if is_text_file or context.decimal == ",":
        decimal = context.decimal
    orders = [reading.day_first for reading in readings.values() if reading.day_first is not None]
    return replace(grid.detected, decimal=decimal, day_first=orders[0] if orders else None)


def _type_column(grid: Grid, index: int, cells: Cells, context: ReadingContext) -> _TypedColumn:
    """Read one column, and decide its kind and its format."""
    name = grid.names[index]
    chosen_kind = _chosen_kind(name, context.options)
    wanted: Kind | None = None
    if chosen_kind in USABLE_KINDS:
        wanted = chosen_kind
    elif name in grid.labelled:
        wanted = "categorical"
    read = partial(read_cells, name, wanted=wanted, context=context)
    reading = read_with_sheet_numbers(grid, name, cells, context, read)

    if chosen_kind is None:
        kind, reason = judge_kind(name, _finite(reading.values))
    else:
        kind = chosen_kind
        reason = "" if kind in USABLE_KINDS else f"It was set to {kind}."
    if kind == "categorical":
        reading, has_merged = _merge_spellings(name, reading, context)
        reading = _order_levels(name, reading, grid, context.options)
        if has_merged and chosen_kind is None:  # a single level may be left
            kind, reason = judge_kind(name, reading.values)
    is_nameless_first_column = index == 0 and name == "column_1" and grid.detected.header
    if is_nameless_first_column and chosen_kind is None and are_row_names(_finite(reading.values)):
        kind = "identifier"
        reason = "It has no name, and numbers the rows."

    n_gaps = int(np.count_nonzero(pd.isna(reading.values.array)))
    column_format = _complete_format(grid, index, kind, reading, context)
    is_chosen = chosen_kind is not None or name in grid.level_orders
    column = Column(name, kind, n_gaps, reason, column_format, is_chosen=is_chosen)
    return _TypedColumn(column, reading)


def _finite(values: pd.Series) -> pd.Series:
    """Return a column with a stand-in for any infinity, so that it can be judged by arithmetic."""
    if values.dtype.kind != "f":
        return values
    return pd.Series(with_stand_ins(values.to_numpy()), copy=False)


def _chosen_kind(name: str, options: ReadOptions) -> Kind | None:
    """Return the kind that the analyst set for a column, if any. To order its levels is to make it categorical."""
    if name in options.kinds:
        return options.kinds[name]
    if name in options.order:
        return "categorical"
    return None


def _merge_spellings(name: str, reading: ColumnReading, context: ReadingContext) -> tuple[ColumnReading, bool]:
    """Return a reading of labels with sorted levels of one spelling each, and whether any spellings were merged."""
    values, merged_into = settle_levels(reading.values, merge_codes=context.guess_levels)
    settled = replace(reading, values=values)
    if not merged_into:
        return settled, False
    template = (
        "In column $column, spellings that differ only in letter case, spacing or a final point are merged"
        "<, such as $quoted[0] into $quoted[1]>. That changes $cells."
    )
    n_cells = int(reading.values.isin(list(merged_into)).sum())
    example = next(iter(merged_into.items()))
    notice = Notice("spellings that were merged", template, name, counts={"cells": n_cells}, quoted=example)
    return settled.with_notices(notice), True


def _order_levels(name: str, reading: ColumnReading, grid: Grid, options: ReadOptions) -> ColumnReading:
    """Return a reading of labels with its levels in any order that they have, and a notice if nobody declared it."""
    values = order_levels(name, reading.values, options.order.get(name, ()), grid.level_orders.get(name, ()))
    reading = replace(reading, values=values)
    is_declared = name in options.order or name in grid.level_orders
    if is_declared or not values.cat.ordered:
        return reading
    levels = values.cat.categories
    template = "The levels of column $column are read as a scale<, in the order $quoted[:40]>."
    return reading.with_notices(Notice("levels that are read in order", template, name, quoted=tuple(levels)))


def _complete_format(
    grid: Grid, index: int, kind: Kind, reading: ColumnReading, context: ReadingContext
) -> ColumnFormat:
    """Add the century, the source's codes, the header and the declared gap codes to the format that the cells show."""
    name = grid.names[index]
    column_format = reading.format
    if kind == "date":
        century = chosen_century(name, context) or century_around(reading.values.to_numpy())
        column_format = replace(column_format, century=century)
    if kind == "categorical" and name in grid.codes:
        column_format = replace(column_format, codes=grid.codes[name])
    typed_name = grid.typed_names[index] if grid.typed_names else ""
    if typed_name and typed_name != name:
        column_format = replace(column_format, typed_name=typed_name)
    if context.gap_codes:
        column_format = replace(column_format, gap_codes=tuple(sorted(set(context.gap_codes) - {""})))
    return column_format


def _expand_lists(typed: _TypedColumn, grid: Grid, options: ReadOptions) -> list[_TypedColumn]:
    """Return the column as it is, unless it holds lists: then it is left out, and followed by one for each item."""
    column = typed.column
    reading = typed.reading
    if _chosen_kind(column.name, options) or not reading.is_labels or column.kind == "empty":
        return [typed]
    item_columns = find_item_columns(column, reading.values)
    if len(item_columns) < 2 or any(item_column.name in grid.names for item_column in item_columns):
        return [typed]

    template = (
        "Column $column lists several items in a cell, so a rule can ask for each on its own, as in $names[0]. "
        "Set it to categorical to take each cell as one level."
    )
    notice = Notice("lists of items", template, column.name, names=(item_columns[0].name,))
    left_out = replace(column, kind="text", reason="It lists several items, each of which has a column of its own.")
    expanded = [_TypedColumn(left_out, reading.with_notices(notice))]
    for item_column in item_columns:
        list_item = ListItem.of(item_column.name, item_column.format)
        assert list_item is not None
        answers = pd.Series(list_item.from_cells(reading.values.array))
        expanded.append(_TypedColumn(item_column, ColumnReading(answers, format=item_column.format)))
    return expanded


def _unit_column(typed: _TypedColumn, grid: Grid) -> list[_TypedColumn]:
    """Return a column with the currency or unit of each amount, if they have several. The audit makes it a feature."""
    amounts = typed.column
    if not amounts.format.units:
        return []
    noun = noun_for(amounts.format.units)
    units, _ = settle_levels(units_of(typed.reading))
    column = Column(
        name=unused_name(f"{amounts.name} {noun}", grid.names),
        kind="text",
        missing=int(units.isna().sum()),
        reason=f"It is the {noun} of an amount, and is used only where the two are taken apart.",
        format=replace(amounts.format, part_of=amounts.name, part="unit"),
    )
    return [_TypedColumn(column, ColumnReading(units, format=column.format))]
