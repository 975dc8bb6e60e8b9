"""Gives the value of a sheet's merged cell to all the cells that it covers."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from ndt_core.reading.formats.sheet_facts import MergedRange
from ndt_core.reading.layout.header import is_word
from ndt_core.reading.layout.total_marks import is_a_totals_label


def fill_merged_cells(rows: list[list[Any]], merges: Sequence[MergedRange], body: int) -> int:
    """Repeat each merged cell below the header in its rows and columns, and count the cells that this fills.

    `body` is the first row below the header, counting from 1.
    """
    width = len(rows[0])
    merges = [merge for merge in merges if body - 1 <= merge.row < len(rows) and merge.column < width]

    @cache
    def own_cells(column: int) -> set[Any]:
        return {row[column] for row in rows[body - 1 :]} - {""}

    @cache
    def has_words(column: int) -> bool:
        return any(map(_is_a_word, own_cells(column)))

    # The columns are settled first, as each is judged by its own cells.
    columns_by_merge = []
    for merge in merges:
        columns = [merge.column]
        if merge.last_column > merge.column and not _is_a_caption(rows[merge.row], merge):
            is_a_word = _is_a_word(rows[merge.row][merge.column])
            for column in range(merge.column + 1, min(merge.last_column + 1, width)):
                # A column with no cell of its own only widens its neighbour. Among numbers, a word is a gap anyway.
                if own_cells(column) and (has_words(column) or not is_a_word):
                    columns.append(column)
        columns_by_merge.append(columns)

    n_filled = 0
    for merge, columns in zip(merges, columns_by_merge, strict=True):
        value = rows[merge.row][merge.column]
        if value == "":
            continue
        covered_rows = rows[merge.row : merge.last_row + 1]
        for row in covered_rows:
            for column in columns:
                row[column] = value
        n_filled += len(covered_rows) * len(columns) - 1
    return n_filled


def _is_a_word(cell: Any) -> bool:
    return isinstance(cell, str) and is_word(cell.strip())


def _is_a_caption(row: list[Any], merge: MergedRange) -> bool:
    """Tell whether a merged cell is wide to make room for its text: a heading, a note or the label of a total."""
    n_filled = len(row) - row.count("")
    return n_filled <= 1 or is_a_totals_label(str(row[merge.column]))
