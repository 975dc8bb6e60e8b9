"""Cells that are unlike the rest of their column: how many may pass as slips, and the notices that point to them.

A stray is a cell that is no gap, and cannot be read as its column's kind.
"""

from typing import NamedTuple

from ndt_core.arrays import Mask
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.context import ReadingContext
from ndt_core.reading.cell_types.distinct import DistinctTexts

# A column with no more different values than this may be a set of codes rather than a measurement.
FEW_VALUES = 12

STRAYS_KIND = "cells that do not fit their kind"


class OddCells(NamedTuple):
    """Some cells of one column, as a notice points to them."""

    n_cells: int
    place: str  # of the first, as in "line 212"
    example: str  # the text of the first


def find_odd_cells(distinct: DistinctTexts, chosen: Mask, context: ReadingContext) -> OddCells:
    """Return the number of cells that hold one of the chosen texts, with the place and the text of the first."""
    row = distinct.first_row_with(chosen)
    example = distinct.texts[int(distinct.codes[row])].as_py()
    return OddCells(distinct.count_cells(chosen), context.place(row), example)


def odd_cells_notice(kind: str, template: str, name: str, cells: OddCells, *more_quoted: str) -> Notice:
    """Return a notice in which {cells} stands for words such as '3 cells, such as "n/a yet" on line 212'."""
    if cells.n_cells > 1:
        words = f"$cells<, such as $quoted[0]|, the first> on {cells.place}"
    else:
        words = f"$cells<, $quoted[0]> on {cells.place}"
    quoted = (cells.example, *more_quoted)
    return Notice(kind, template.format(cells=words), name, counts={"cells": cells.n_cells}, quoted=quoted)


def strays_notice(name: str, what: str, strays: OddCells, for_a_model: bool) -> Notice:
    """Return the notice of the strays in a column that is `what`, such as "a date".

    A model has fixed the kinds of its columns, so for a model the notice does not offer to change the kind.
    """
    if for_a_model:
        ending = ", read as gaps."
    elif strays.n_cells > 1:
        ending = ". They count as missing; set the column to categorical to keep them."
    else:
        ending = ". It counts as missing; set the column to categorical to keep it."
    return odd_cells_notice(STRAYS_KIND, f"Column $column is {what} except for {{cells}}{ending}", name, strays)


def notices_of_strays(
    name: str, what: str, distinct: DistinctTexts, is_stray: Mask, context: ReadingContext
) -> list[Notice]:
    """Return one notice if some of the column's texts are strays, and else none."""
    if not is_stray.any():
        return []
    strays = find_odd_cells(distinct, is_stray, context)
    return [strays_notice(name, what, strays, context.for_a_model)]


def strays_are_slips(distinct: DistinctTexts, is_parsed: Mask, is_stray: Mask) -> bool:
    """Return whether some cells could be parsed, and those that could not are few enough to be slips.

    The bar is higher among a handful of values, where an odd one such as "3+" is likely a level.
    """
    n_parsed_cells = distinct.count_cells(is_parsed)
    n_stray_cells = distinct.count_cells(is_stray)
    if not n_parsed_cells:
        return False
    parsed_share = n_parsed_cells / (n_parsed_cells + n_stray_cells)
    n_parsed_texts = int(is_parsed.sum())
    n_stray_texts = int(is_stray.sum())
    if n_parsed_texts > FEW_VALUES:
        return parsed_share >= 0.9 or (parsed_share >= 0.6 and n_stray_texts <= 3)
    return parsed_share >= 0.98 or (parsed_share >= 0.8 and n_stray_cells == 1 and n_parsed_texts > 3)
