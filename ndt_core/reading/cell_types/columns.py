"""Types a whole grid: reads each column by the file's habits, decides its kind, and gathers the notices."""

from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.notices import Notice
from ndt_core.reading.cell_types.cells import read_cells
from ndt_core.reading.cell_types.centuries import century_around
from ndt_core.reading.cell_types.context import Context, Reading
from ndt_core.reading.cell_types.distinct import Cells
from ndt_core.reading.cell_types.habits import find_context
from ndt_core.reading.cell_types.lists import item_columns
from ndt_core.reading.cell_types.sheet_numbers import read_with_numbers
from ndt_core.reading.grid import Grid
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.kinds import are_row_names, judge
from ndt_core.tables.level_order import in_order
from ndt_core.tables.levels import settle_levels
from ndt_core.tables.read_options import USABLE_KINDS, Kind, ReadOptions
from ndt_core.tables.table import Column, Table

_NOTES_SHOWN = 5
_ROWS_FOR_THREADS = 20_000

T = TypeVar("T")


def type_grid(grid: Grid, options: ReadOptions, *, guess_levels: bool = True) -> Table:
    """The typed table. Empties `grid.cells` as it goes, so that text and values are never both held whole."""
    context = find_context(grid, options, guess_levels)

    def type_column(index: int) -> tuple[Reading, Column]:
        cells, grid.cells[index] = grid.cells[index], None
        return _type_column(grid, index, cells, context.for_column(grid.names[index]))

    typed = map_columns(type_column, len(grid.names), len(grid.lines))
    pa.default_memory_pool().release_unused()
    typed = [each for reading, column in typed for each in _with_items(reading, column, grid, options)]
    readings = {column.name: reading for reading, column in typed}

    notices = [*grid.notices, *gap_notices(readings), *folded_notes(readings)]
    if context.decimal == "," and options.decimal is None and not context.decimal_is_guess:
        words = "Numbers are read with a decimal comma. If that is wrong, set the decimal mark."
        notices.append(Notice("decimal comma", words))
    orders = [reading.day_first for reading in readings.values() if reading.day_first is not None]
    has_text = grid.detected.separator is not None or context.decimal == ","
    detected = replace(
        grid.detected, decimal=context.decimal if has_text else options.decimal, day_first=orders[0] if orders else None
    )
    frame = pd.DataFrame({name: reading.values for name, reading in readings.items()}, copy=False)
    return Table(frame, tuple(column for _, column in typed), tuple(notices), detected, grid.sheets)


def _with_items(reading: Reading, column: Column, grid: Grid, options: ReadOptions) -> list[tuple[Reading, Column]]:
    """A column of lists is left out, and followed by one column for each of its items."""
    is_open = column.name not in {*options.kinds, *options.order} and reading.values.dtype == "category"
    items = item_columns(column, reading.values) if is_open and column.kind != "empty" else []
    if len(items) < 2 or any(own.name in grid.names for _, own in items):
        return [(reading, column)]
    words = (
        "Column $column lists several items in a cell, so a rule can ask for each on its own, as in $names[0]. "
        "Set it to categorical to take each cell as one level."
    )
    note = Notice("lists of items", words, column.name, names=(items[0][1].name,))
    whole = replace(column, kind="text", reason="It lists several items, each of which has a column of its own.")
    found = [(Reading(values, format=own.format), own) for values, own in items]
    return [(replace(reading, notes=[*reading.notes, note]), whole), *found]


def map_columns(work: Callable[[int], T], columns: int, rows: int) -> list[T]:
    """Calls `work` with each column's index. Arrow releases the interpreter's lock, so long columns get threads."""
    if rows <= _ROWS_FOR_THREADS:
        return list(map(work, range(columns)))
    with ThreadPoolExecutor(min(4, pa.cpu_count())) as pool:
        return list(pool.map(work, range(columns)))


def _type_column(grid: Grid, index: int, cells: Cells, context: Context) -> tuple[Reading, Column]:
    name, options = grid.names[index], context.options
    chosen = options.kinds.get(name, "categorical" if name in options.order else None)
    wanted: Kind | None = chosen if chosen in USABLE_KINDS else "categorical" if name in grid.labelled else None
    reading = read_with_numbers(grid, name, cells, context, lambda own: read_cells(name, own, wanted, context))
    kind, reason = judge(name, reading.values) if chosen is None else (chosen, "")
    if kind == "categorical":
        values, merged = settle_levels(reading.values, merge_codes=context.guess_levels)
        notes = reading.notes + _merge_note(name, reading, merged)
        values = in_order(name, values, options.order.get(name, ()), grid.level_orders.get(name, ()))
        if values.cat.ordered and name not in options.order and name not in grid.level_orders:
            first, *_, last = values.cat.categories
            words = "The levels of column $column are read as a scale<, from $quoted[0] to $quoted[1]>."
            notes.append(Notice("levels that are read in order", words, name, quoted=(first, last)))
        reading = replace(reading, values=values, notes=notes)
        if merged and chosen is None:
            kind, reason = judge(name, values)
    elif chosen is not None and chosen not in USABLE_KINDS:
        reason = f"It was set to {chosen}."
    if index == 0 and name == "column_1" and grid.detected.header and not chosen and are_row_names(reading.values):
        kind, reason = "identifier", "It has no name, and numbers the rows."
    gaps = int(np.count_nonzero(pd.isna(reading.values.array)))
    century = options.century or century_around(reading.values.to_numpy()) if kind == "date" else None
    found = replace(reading.format, century=century, codes=grid.codes.get(name, ()) * (kind == "categorical"))
    return reading, Column(name, kind, gaps, reason, _whole_format(grid, index, found, options))


def _whole_format(grid: Grid, index: int, found: ColumnFormat, options: ReadOptions) -> ColumnFormat:
    """Adds the header and the declared gap codes to what the cells showed."""
    typed_name = grid.typed_names[index] if grid.typed_names else ""
    if typed_name != grid.names[index] and typed_name:
        found = replace(found, typed_name=typed_name)
    if options.missing:
        found = replace(found, gap_codes=tuple(sorted({code.strip() for code in options.missing} - {""})))
    return found


def _merge_note(name: str, before: Reading, merged: dict[str, str]) -> list[Notice]:
    if not merged:
        return []
    words = (
        "In column $column, spellings that differ only in letter case, spacing or a final point are merged"
        "<, such as $quoted[0] into $quoted[1]>. That changes $cells."
    )
    counts = {"cells": int(before.values.isin(list(merged)).sum())}
    return [Notice("spellings that were merged", words, name, counts, next(iter(merged.items())))]


def gap_notices(readings: dict[str, Reading]) -> list[Notice]:
    """One notice for each text that was read as a gap."""
    cells: Counter[str] = Counter()
    names = defaultdict(list)
    for name, reading in readings.items():
        cells.update(reading.gaps)
        for marker in reading.gaps:
            names[marker].append(name)
    notices = []
    for marker, number in cells.most_common():
        labelled = any(readings[name].values.dtype == "category" for name in names[marker])
        words = "<$quoted|A text> counts as missing in $cells of $names[:3]."
        words += " If it is a real level, add it to the texts to keep." * labelled
        notices.append(Notice("gap marker", words, None, {"cells": number}, (marker,), tuple(names[marker])))
    return notices


def folded_notes(readings: dict[str, Reading]) -> list[Notice]:
    """The columns' notes by kind. Past the first few on one kind, the rest become a single notice."""
    kinds: dict[str, dict[str, Notice]] = defaultdict(dict)
    for name, reading in readings.items():
        for note in reading.notes:
            kinds[note.kind][name] = note
    notices = []
    for kind, notes in kinds.items():
        shown = len(notes) if len(notes) <= _NOTES_SHOWN + 1 else _NOTES_SHOWN
        notices += list(notes.values())[:shown]
        if rest := list(notes)[shown:]:
            cells = sum(int(readings[name].values.isna().sum()) for name in rest)
            words = f"Another $columns have {kind}: $names." + " Together they have $gaps." * kind.startswith("cells")
            notices.append(Notice(kind, words, None, {"columns": len(rest), "gaps": cells}, names=tuple(rest)))
    return notices
