"""Turns a sheet's cells into a grid, with what its workbook says about them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa

from ndt_core.arrays import Floats, blocks
from ndt_core.notices import Notice
from ndt_core.reading.formats.frames import cell_text
from ndt_core.reading.formats.sheet_facts import Merge, SheetFacts
from ndt_core.reading.formats.sideways import transposed_grid
from ndt_core.reading.grid import Grid, Origin
from ndt_core.reading.layout.layout import find_layout
from ndt_core.reading.records import Record
from ndt_core.reading.source import check_shape
from ndt_core.reading.spellings.numbers import matches
from ndt_core.reading.tidying import tidy
from ndt_core.tables.read_options import ReadOptions
from ndt_core.wording import number_label

_HIDDEN = "The sheet hides $rows, as a filter does. They are read like the others; delete them to leave them out."
_MERGED = "A merged cell holds for all its rows, which fills $cells."
_UNCALCULATED = (
    "The formulas in $cells of $names were never calculated, so they are gaps. "
    "Open the workbook in a spreadsheet program, and save it again."
)


@dataclass(frozen=True)
class Sheet:
    rows: list[list[Any]]  # from A1, all of one length, with "" for an empty cell
    facts: SheetFacts


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    return number_label(cell) if isinstance(cell, float) else cell_text(cell) or ""


def fill_down(rows: list[list[Any]], merges: list[Merge], body: int) -> int:
    """Repeats each merged cell below the header in all its rows, and counts the cells that this fills."""
    filled = 0
    for merge in merges:
        if body - 1 <= merge.row < len(rows) and merge.column < len(rows[0]):
            for row in rows[merge.row + 1 : merge.last_row + 1]:
                filled, row[merge.column] = filled + 1, rows[merge.row][merge.column]
    return filled


def sheet_grid(sheet: Sheet, options: ReadOptions, known: Collection[str]) -> Grid:
    rows, facts, skipped = sheet.rows, sheet.facts, options.skip_lines or 0
    options = replace(options, separator=None, encoding=None)
    for column, own in facts.uncalculated.items():
        for row in (rows[each] for each in own if each < len(rows) and column < len(rows[0])):
            row[column] = ""
    if options.transpose:
        records = (Record(line, list(map(_text, row))) for line, row in enumerate(rows[skipped:], skipped + 1))
        return transposed_grid(records, options, known)
    check_shape(len(rows) - 100, len(rows[0]) - 1)
    top = enumerate(rows[skipped : skipped + max(30, min(500, 100_000 // len(rows[0])))], skipped + 1)
    spans = [(each.row + 1, each.column, each.last_column) for each in facts.merges]
    layout = find_layout([Record(line, list(map(_text, row))) for line, row in top], options, known, spans)
    filled, body = fill_down(rows, facts.merges, layout.body), rows[layout.body - 1 :]
    block = np.fromiter(chain.from_iterable(body), object, len(body) * len(rows[0])).reshape(len(body), len(rows[0]))
    texts = _columns_of_texts(block[:, : layout.width])
    cells = [texts[index] if index in texts else _column(block[:, index]) for index in range(layout.width)]
    detected = replace(options, header=layout.header is not None, skip_lines=layout.start - 1)
    lines, names = np.arange(layout.body, layout.body + len(body)), layout.header or [""] * layout.width
    notices = layout.notices + [Notice("merged cells", _MERGED, counts={"cells": filled})] * bool(filled)
    grid = Grid(
        names, cells, lines, "row", notices, detected, typed_names=layout.typed or names, origin=Origin(layout=layout)
    )
    return _with_facts(tidy(grid, layout.header is not None, known), sheet)


def _columns_of_texts(cells: Any) -> dict[int, pa.Array]:
    """Those that hold nothing else. The cells lie in memory row by row, so a few rows at a time is thrice as quick."""
    parts = {index: [pa.array([], pa.string())] for index in range(cells.shape[1])}
    for rows in blocks(len(cells), 1_024):
        for index in list(parts):
            try:
                parts[index].append(pa.array(cells[rows, index], pa.string()))
            except pa.ArrowTypeError:
                del parts[index]
    return {index: pa.concat_arrays(own) for index, own in parts.items()}


def _column(cells: Any) -> pa.Array:
    kinds = set(map(type, cells))
    if kinds <= {int, float}:
        return pa.array(np.array(cells, dtype=float))
    if kinds <= {int, float, str} and not any(type(cell) is str and cell for cell in cells):
        return pa.array(_true_numbers(cells), from_pandas=True)
    return pa.array(list(map(_text, cells)), pa.string())


def _true_numbers(cells: list[Any]) -> Floats:
    return np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], dtype=float)


def _with_facts(grid: Grid, sheet: Sheet) -> Grid:
    facts, rows, notices = sheet.facts, grid.lines - 1, list(grid.notices)
    numbers, percents, lacking = dict[str, Floats](), set[str](), dict[str, int]()
    for column, (name, cells) in enumerate(zip(grid.names, grid.cells, strict=True), grid.origin.first_column):
        if missing := int(np.isin(rows, facts.uncalculated.get(column, ())).sum()):
            lacking[name] = missing
        is_text, shown = cells.type == pa.string(), np.isin(rows, facts.percents.get(column, ()))
        if not shown.any() and not (is_text and matches(cells.unique(), r"^-?[0-9]+\.[0-9]|%$").any()):
            continue
        values = _true_numbers([sheet.rows[row][column] for row in rows.tolist()])
        known, typed = ~np.isnan(values), is_text and matches(cells, "[0-9] ?%$").any()
        # Beside per cents, fractions that have lost their format are per cents too.
        if ((shown & known).any() or typed) and not (np.abs(values[~shown]) > 1).any():
            shown = known
        if (shown & known).any():
            percents.add(name)
        if known.any():
            numbers[name] = np.where(shown, np.round(100 * values, 10), values)
    if hidden := int(np.isin(rows, facts.hidden_rows).sum()):
        notices.append(Notice("hidden rows", _HIDDEN, counts={"rows": hidden}))
    if lacking:
        notices.append(Notice("formulas", _UNCALCULATED, None, {"cells": sum(lacking.values())}, names=tuple(lacking)))
    return replace(grid, notices=notices, numbers=numbers, percents=frozenset(percents))
