"""A sheet's true numbers that stand among texts or are shown as per cents. No decimal mark may change them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.reading.cell_types.context import Context, Reading
from ndt_core.reading.cell_types.distinct import Cells, is_textual, sample_texts
from ndt_core.reading.grid import Grid
from ndt_core.reading.spellings import numbers


def typed_texts(grid: Grid, name: str, cells: Cells) -> Cells:
    """The cells that were typed as text, which alone can tell of a decimal mark."""
    return pc.if_else(np.isnan(grid.numbers[name]), cells, None) if name in grid.numbers else cells


def respelt(grid: Grid, name: str, cells: Cells, context: Context) -> Cells:
    """The column as text, with each true number in a spelling that reads one way, and agrees with the typed cells."""
    values, texts = grid.numbers[name], cells if is_textual(cells) else pa.nulls(len(cells), pa.string())
    evidence = numbers.decimal_evidence(sample_texts(typed_texts(grid, name, texts)))
    decimal = context.options.decimal or evidence or context.decimal
    written = pa.array(values, from_pandas=True).cast(pa.string())
    written = pc.replace_substring(pc.replace_substring_regex(written, r"\.(\d{3})$", r".\10"), ".", decimal)
    return pc.coalesce(pc.binary_join_element_wise(written, "%" * (name in grid.percents), ""), texts)


def read_with_numbers(
    grid: Grid, name: str, cells: Cells, context: Context, read: Callable[[Cells], Reading]
) -> Reading:
    """What `read` makes of a column. Labels keep the sheet's own spelling."""
    if name not in grid.numbers:
        return read(cells)
    reading = read(respelt(grid, name, cells, context))
    if reading.values.dtype == "category":
        return read(cells)
    return (
        replace(reading, format=replace(reading.format, notation="percent cells")) if name in grid.percents else reading
    )
