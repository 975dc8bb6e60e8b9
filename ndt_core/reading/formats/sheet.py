"""Turns a sheet's cells into a grid, with what its workbook says about them."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from ndt_core.arrays import Floats, Mask, blocks
from ndt_core.notices import Notice
from ndt_core.reading.formats.frames import cell_text
from ndt_core.reading.formats.merged_cells import fill_merged_cells
from ndt_core.reading.formats.sheet_facts import SheetFacts
from ndt_core.reading.formats.sideways import transposed_grid
from ndt_core.reading.grid import Grid, Origin
from ndt_core.reading.layout.layout import Layout, find_layout
from ndt_core.reading.layout.stacked import MergedSpan
from ndt_core.reading.records import TextRecord
from ndt_core.reading.size_limits import SPARE_LINES, check_shape
from ndt_core.reading.spellings.numbers import matches, parse_either_way
from ndt_core.reading.spellings.percents import are_fractions, as_percents, fractions_notice
from ndt_core.reading.tidying import tidy
from ndt_core.tables.read_options import ReadOptions
from ndt_core.wording import number_label

# The layout is found from a sample at the top of the sheet.
_SAMPLE_CELLS = 100_000
_FEWEST_SAMPLE_ROWS = 30
_MOST_SAMPLE_ROWS = 500

_ROWS_PER_BLOCK = 1_024
_DECIMAL_OR_PERCENT = r"^-?[0-9]+\.[0-9]|%$"
_TYPED_PERCENT = "[0-9] ?%$"


@dataclass(frozen=True)
class Worksheet:
    """The cells of a workbook's sheet or of a web page's table, with the types that they have there."""

    rows: list[list[Any]]  # from A1, all of one length, with "" for an empty cell
    facts: SheetFacts

    @property
    def width(self) -> int:
        return len(self.rows[0])


def sheet_grid(sheet: Worksheet, options: ReadOptions, known_names: Collection[str]) -> Grid:
    """Find the table in a sheet, and read it into a grid. The sheet's rows are changed on the way."""
    options = replace(options, separator=None, encoding=None)
    n_skipped = options.skip_lines or 0
    _blank_uncalculated_cells(sheet)
    if options.transpose:
        return transposed_grid(_to_records(sheet.rows[n_skipped:], first_line=n_skipped + 1), options, known_names)

    check_shape(len(sheet.rows) - SPARE_LINES, sheet.width - 1)
    layout = _find_sheet_layout(sheet, options, known_names)
    notices = list(layout.notices)
    n_filled = fill_merged_cells(sheet.rows, sheet.facts.merges, layout.body)
    if n_filled:
        template = "A merged cell holds for all its rows and columns, which fills $cells."
        notices.append(Notice("merged cells", template, counts={"cells": n_filled}))

    body = sheet.rows[layout.body - 1 :]
    cells = np.fromiter(chain.from_iterable(body), object, len(body) * sheet.width).reshape(len(body), sheet.width)
    grid = Grid(
        names=layout.names,
        cells=_to_columns(cells[:, : layout.width]),
        lines=np.arange(layout.body, layout.body + len(body)),
        unit="row",
        notices=notices,
        detected=layout.fill_in(options),
        typed_names=layout.typed_names,
        origin=Origin(layout=layout),
    )
    grid = tidy(grid, layout.has_header, known_names)
    grid = _add_true_numbers(grid, sheet)
    return replace(grid, notices=grid.notices + _fact_notices(grid, sheet.facts))


def _blank_uncalculated_cells(sheet: Worksheet) -> None:
    """Empty the cells of formulas that were never calculated, which may have been saved as 0."""
    for column, rows in sheet.facts.uncalculated_rows.items():
        for row in rows:
            if row < len(sheet.rows) and column < sheet.width:
                sheet.rows[row][column] = ""


def _to_text(cell: Any) -> str:
    # `cell_text` gives the same for these two, which are nearly all cells, but takes longer.
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        return number_label(cell)
    return cell_text(cell) or ""


def _to_records(rows: list[list[Any]], first_line: int) -> Iterator[TextRecord]:
    for line, row in enumerate(rows, first_line):
        yield TextRecord(line, list(map(_to_text, row)))


def _find_sheet_layout(sheet: Worksheet, options: ReadOptions, known_names: Collection[str]) -> Layout:
    n_skipped = options.skip_lines or 0
    n_sample_rows = max(_FEWEST_SAMPLE_ROWS, min(_MOST_SAMPLE_ROWS, _SAMPLE_CELLS // sheet.width))
    sample = sheet.rows[n_skipped : n_skipped + n_sample_rows]
    records = list(_to_records(sample, first_line=n_skipped + 1))
    spans = [MergedSpan(merge.row + 1, merge.column, merge.last_column) for merge in sheet.facts.merges]
    return find_layout(records, options, known_names, spans)


def _to_columns(cells: NDArray[np.object_]) -> list[pa.Array]:
    """Turn `cells[row, column]` into a column of floats where it holds only numbers, and else into one of strings."""
    text_columns = _convert_text_columns(cells)
    columns = []
    for index in range(cells.shape[1]):
        if index in text_columns:
            columns.append(text_columns[index])
        else:
            columns.append(_convert_column(cells[:, index]))
    return columns


def _convert_text_columns(cells: NDArray[np.object_]) -> dict[int, pa.Array]:
    """Convert the columns that hold nothing but texts, and return them by their index.

    The cells lie in memory row by row, so taking a few rows at a time is thrice as quick as taking whole columns.
    """
    chunks_by_column = {index: [pa.array([], pa.string())] for index in range(cells.shape[1])}
    for rows in blocks(len(cells), _ROWS_PER_BLOCK):
        for index in list(chunks_by_column):
            try:
                chunks_by_column[index].append(pa.array(cells[rows, index], pa.string()))
            except pa.ArrowTypeError:  # The column holds something else too.
                del chunks_by_column[index]
    return {index: pa.concat_arrays(chunks) for index, chunks in chunks_by_column.items()}


def _convert_column(cells: NDArray[np.object_]) -> pa.Array:
    types = set(map(type, cells))
    if types <= {int, float}:
        return pa.array(np.array(cells, dtype=float))
    # An empty cell is "", so a column of numbers with gaps has strings in it.
    if types <= {int, float, str} and not any(type(cell) is str and cell for cell in cells):
        return pa.array(_true_numbers(cells), from_pandas=True)
    return pa.array(list(map(_to_text, cells)), pa.string())


def _true_numbers(cells: Iterable[Any]) -> Floats:
    """Return the cells that the sheet stores as numbers, with NaN for the others."""
    return np.array([cell if type(cell) in (int, float) else np.nan for cell in cells], dtype=float)


def _add_true_numbers(grid: Grid, sheet: Worksheet) -> Grid:
    """Fill in a grid's `numbers` and `percents`, for the columns whose cells alone could be misread."""
    rows = grid.lines - 1
    numbers = {}
    percent_names = set()
    notices = list(grid.notices)
    for index, (name, cells) in enumerate(zip(grid.names, grid.cells, strict=True)):
        column = grid.origin.first_column + index
        has_percent_format = np.isin(rows, sheet.facts.percent_rows.get(column, ()))
        if not has_percent_format.any() and not _has_decimals_or_percents_as_text(cells):
            continue
        values = _true_numbers(sheet.rows[row][column] for row in rows.tolist())
        if np.isnan(values).all():
            continue
        is_percent = _find_percents(values, has_percent_format, cells)
        if is_percent.any():
            percent_names.add(name)
        n_unformatted = int((is_percent & ~has_percent_format).sum())
        if n_unformatted:
            notices.append(fractions_notice(name, n_unformatted))
        numbers[name] = np.where(is_percent, as_percents(values), values)
    return replace(grid, numbers=numbers, percents=frozenset(percent_names), notices=notices)


def _has_decimals_or_percents_as_text(cells: pa.Array) -> bool:
    return cells.type == pa.string() and bool(matches(cells.unique(), _DECIMAL_OR_PERCENT).any())


def _find_percents(values: Floats, has_percent_format: Mask, cells: pa.Array) -> Mask:
    """Find which of a column's true numbers are per cents. `cells` is the same column as the grid has it."""
    is_number = ~np.isnan(values)
    is_percent = is_number & has_percent_format
    percents = 100 * values[is_percent]
    if cells.type == pa.string():
        typed = cells.filter(matches(cells, _TYPED_PERCENT))
        percents = np.append(percents, parse_either_way(typed.to_pylist(), "."))
    if not len(percents):
        return is_percent

    # Beside per cents, fractions that have lost their format are per cents too.
    others = values[is_number & ~has_percent_format]
    others_are_fractions = are_fractions(others, percents)
    if others_are_fractions is None:
        others_are_fractions = not (np.abs(others) > 1).any()
    if others_are_fractions:
        return is_number
    return is_percent


def _fact_notices(grid: Grid, facts: SheetFacts) -> list[Notice]:
    """Tell of the hidden rows and the uncalculated formulas that lie within a grid."""
    rows = grid.lines - 1
    notices = []
    n_hidden = int(np.isin(rows, facts.hidden_rows).sum())
    if n_hidden:
        template = (
            "The sheet hides $rows, as a filter does. They are read like the others; delete them to leave them out."
        )
        notices.append(Notice("hidden rows", template, counts={"rows": n_hidden}))

    n_uncalculated_by_name = {}
    for column, name in enumerate(grid.names, grid.origin.first_column):
        n_uncalculated = int(np.isin(rows, facts.uncalculated_rows.get(column, ())).sum())
        if n_uncalculated:
            n_uncalculated_by_name[name] = n_uncalculated
    if n_uncalculated_by_name:
        template = (
            "The formulas in $cells of $names were never calculated, so they are gaps. "
            "Open the workbook in a spreadsheet program, and save it again."
        )
        n_cells = sum(n_uncalculated_by_name.values())
        notices.append(Notice("formulas", template, counts={"cells": n_cells}, names=tuple(n_uncalculated_by_name)))
    return notices
