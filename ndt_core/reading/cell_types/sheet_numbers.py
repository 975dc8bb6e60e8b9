"""A sheet's true numbers that stand among texts or are shown as per cents. No decimal mark may change them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.reading.cell_types.context import ColumnReading, ReadingContext
from ndt_core.reading.cell_types.distinct import Cells, is_textual, sample_texts
from ndt_core.reading.grid import Grid
from ndt_core.reading.spellings import numbers


def sample_typed_texts(grid: Grid, name: str, cells: Cells) -> pa.Array:
    """Return a sample of the cells that were typed as text, which alone can tell of a decimal mark."""
    if name in grid.numbers:
        is_text = np.isnan(grid.numbers[name])
        cells = pc.if_else(is_text, cells, None)
    return sample_texts(cells)


def read_with_sheet_numbers(
    grid: Grid, name: str, cells: Cells, context: ReadingContext, read: Callable[[Cells], ColumnReading]
) -> ColumnReading:
    """Return what `read` makes of a column, with any true numbers at their value. Labels keep the sheet's spelling."""
    if name not in grid.numbers:
        return read(cells)
    reading = read(_spell_out_numbers(grid, name, cells, context))
    if reading.is_labels:
        return read(cells)
    if name in grid.percents:
        return replace(reading, format=replace(reading.format, notation="percent cells"))
    return reading


def _spell_out_numbers(grid: Grid, name: str, cells: Cells, context: ReadingContext) -> Cells:
    """Return the column as text, with each true number spelt so that it reads one way and agrees with the texts."""
    texts = cells if is_textual(cells) else pa.nulls(len(cells), pa.string())
    shown_decimal = numbers.decimal_evidence(sample_typed_texts(grid, name, texts))
    decimal = context.options.decimal or shown_decimal or context.decimal

    spelt = pa.array(grid.numbers[name], from_pandas=True).cast(pa.string())
    # A fourth decimal keeps 1.965 from being taken for thousands. The replacement is group 1, and then a zero.
    spelt = pc.replace_substring_regex(spelt, r"\.(\d{3})$", r".\10")
    spelt = pc.replace_substring(spelt, ".", decimal)
    if name in grid.percents:
        spelt = pc.binary_join_element_wise(spelt, "%", "")
    return pc.coalesce(spelt, texts)
