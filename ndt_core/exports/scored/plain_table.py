"""The scored table alone, without the file around it, for standard output and for other formats."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Ints, blocks
from ndt_core.exports.scored.csv_cells import (
    TEXT,
    as_one_array,
    concatenate_bytes,
    contains_any,
    find_formulas,
    guard_formulas,
    join_by_row,
    quote_texts,
    spell_cells,
)
from ndt_core.exports.scored.scoring import Pieces, Scoring
from ndt_core.reading.formats.frames import to_arrow
from ndt_core.reading.spellings.dates import dates_from_timestamps

_DECIMAL_COMMA = r"^[^,]*,\d[^.,]*\.?$"  # as in 1,5 and 1.234,5
_GROUPED_BY_POINTS = r"^\D*[1-9]\d{0,2}(\.\d{3})+\D*$"  # as in 1.234 and 1.234.567
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?$"  # no leading zero, and at most 15 whole digits


def plain_table(scoring: Scoring) -> pa.Table:
    """Return every row of the file with the new columns, and with decimal points. A row that was left out gets gaps.

    It is for formats that know no time zones, so a time with one is the time that its clock shows.
    """
    table = _assemble_table(scoring)
    columns = _take_rows(table, _order_rows(scoring, len(table)))
    for index, cells in enumerate(columns):
        if pa.types.is_timestamp(cells.type):
            columns[index] = pa.array(dates_from_timestamps(cells, keeps_clock=True))
    return pa.table(columns, names=table.column_names)


def typed_table(scoring: Scoring) -> pa.Table:
    """Return `plain_table`, with true numbers in each numeric column whose texts are all plain numbers."""
    table = plain_table(scoring)
    for index in numbers_held_as_text(scoring, table):
        texts = pc.utf8_trim_whitespace(table[index])
        texts = pc.if_else(pc.equal(texts, ""), None, texts)
        if pc.all(are_plain_numbers(texts)).as_py():
            table = table.set_column(index, table.column_names[index], texts.cast(pa.float64()))
    return table


def numbers_held_as_text(scoring: Scoring, table: pa.Table) -> list[int]:
    """Return the places of the columns of a `plain_table` that were read as numbers, but whose cells are texts."""
    names = scoring.grid.names
    return [index for index, name in enumerate(names) if name in scoring.numeric and table[index].type == TEXT]


def are_plain_numbers(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Tell for each text whether it loses nothing by becoming a number. A code such as 007 would lose its zeros."""
    return pc.match_substring_regex(texts, _PLAIN_NUMBER)


def table_csv(scoring: Scoring, separator: str = ",") -> Pieces:
    """Return `plain_table` as separated text in UTF-8."""
    table = _assemble_table(scoring)
    order = _order_rows(scoring, len(table))
    header = [pa.array([name], TEXT) for name in table.column_names]

    # The notice and the line end depend on every cell, and both must be settled before the first piece is made.
    n_formulas = 0
    line_end = "\n"
    for texts in _iterate_texts(header, table):
        n_formulas += int(find_formulas(texts).sum())
        if contains_any(texts, "\r"):
            line_end = "\r\n"
    if not scoring.raw:
        scoring.note_guarded_cells(n_formulas)

    # The formats other than text and Parquet hold every number as a float, so there 3.0 is no more than 3.
    has_only_floats = scoring.grid.origin.form not in ("text", "parquet")
    n_file_columns = len(scoring.grid.names)

    def write_lines(columns: list[pa.Array]) -> bytes:
        fields = []
        for index, cells in enumerate(columns):
            texts = spell_cells(cells, bare_integers=has_only_floats and index < n_file_columns)
            if not scoring.raw:
                texts = guard_formulas(texts)
            fields.append(quote_texts(texts, separator))
        fields[-1] = join_by_row([fields[-1], line_end])
        return concatenate_bytes(join_by_row(fields, separator))

    def make_pieces() -> Iterator[bytes]:
        yield write_lines(header)
        for block in blocks(len(order)):
            yield write_lines(_take_rows(table, order[block]))

    return make_pieces


def _iterate_texts(header: list[pa.Array], table: pa.Table) -> Iterator[pa.Array]:
    """Yield the header, and then the table's cells as texts, a block of one column at a time. Floats are skipped."""
    yield from header
    for block in blocks(len(table)):
        for column in table[block].columns:
            cells = as_one_array(column)
            if not pa.types.is_floating(cells.type):
                yield spell_cells(cells)


def _assemble_table(scoring: Scoring) -> pa.Table:
    """Return the grid's rows and then those that were left out, with the new columns and as few copies as can be."""
    grid = scoring.grid
    left_out = grid.origin.left_out

    columns = []
    for index, name in enumerate(grid.names):
        cells = grid.cells[index]
        if left_out:
            parts = [cells, *(rows.cells[index] for rows in left_out)]
            cells = pa.concat_arrays([as_one_array(part) for part in parts])
        if name in scoring.numeric and scoring.decimal == ",":
            cells = as_one_array(cells)
            if cells.type == TEXT:
                cells = _convert_to_decimal_points(cells, from_text=grid.origin.form == "text")
        columns.append(cells)

    n_left_out = sum(len(rows.lines) for rows in left_out)
    for _, column in scoring.added.items():
        columns.append(_append_gaps(column, n_left_out))
    return pa.table(columns, names=[*scoring.names, *scoring.added])


def _append_gaps(column: pd.Series, n_gaps: int) -> pa.ChunkedArray:
    """Return a new column in Arrow's form, with so many gaps after its last row."""
    if column.dtype == "str":
        # Arrow holds these texts already, so their chunks are used as they are.
        cells = pa.chunked_array(to_arrow(column))
    else:
        cells = pa.chunked_array([as_one_array(to_arrow(column))])
    return pa.chunked_array([*cells.chunks, pa.nulls(n_gaps, cells.type)])


def _order_rows(scoring: Scoring, n_rows: int) -> Ints:
    """Return the order in which the rows of `_assemble_table` are to be written."""
    grid = scoring.grid
    if scoring.order is not None:
        # The rows that were left out have no rank, and come last.
        return np.concatenate([scoring.order, np.arange(len(grid.lines), n_rows)])
    lines = np.concatenate([grid.lines, *(rows.lines for rows in grid.origin.left_out)])
    return lines.argsort(kind="stable")


def _take_rows(table: pa.Table, rows: Ints) -> list[pa.Array]:
    """Return each column's cells at these rows."""
    # Only the stretch that holds the rows is brought into one piece.
    first = int(rows.min())
    last = int(rows.max())
    stretch = table.slice(first, last + 1 - first)
    return [as_one_array(cells).take(rows - first) for cells in stretch.columns]


def _convert_to_decimal_points(texts: pa.Array, from_text: bool) -> pa.Array:
    """Turn 1.234,5 into 1234.5.

    1.234 becomes 1234 only in a column that is `from_text`. In a sheet it may be a true number, and stays.
    """
    to_convert = pc.match_substring_regex(texts, _DECIMAL_COMMA)
    has_points = contains_any(texts, ".")

    if from_text and has_points:
        # A point that can only be a decimal mark, as in 1.5, casts doubt on all those that seem to group thousands.
        is_grouped = pc.match_substring_regex(texts, _GROUPED_BY_POINTS)
        is_grouped_or_comma = pc.or_(to_convert, is_grouped)
        has_decimal_point = pc.and_not(pc.match_substring_regex(texts, r"\d\.\d"), is_grouped_or_comma)
        if not has_decimal_point.true_count:
            to_convert = is_grouped_or_comma

    ungrouped = texts
    if has_points:
        ungrouped = pc.replace_substring_regex(texts, r"\.(\d{3})", r"\1")
    return pc.if_else(to_convert, pc.replace_substring(ungrouped, ",", "."), texts)
