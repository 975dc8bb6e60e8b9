"""What every writer of a scored file starts from: the file, its grid and the new columns."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import count as count_from

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from ndt_core.arrays import Ints
from ndt_core.reading.formats.dispatch import read_grid
from ndt_core.reading.grid import Grid
from ndt_core.reading.source import Content, fetch
from ndt_core.wording import count, listing, quote


@dataclass(frozen=True)
class Scoring:
    content: Content
    grid: Grid  # with its cells
    added: pd.DataFrame  # the new columns, with a row for each of the grid's
    renamed: dict[str, str]  # the file's own columns that had a new column's name
    numeric: frozenset[str]
    decimal: str
    order: Ints | None
    raw: bool
    notices: list[str] = field(default_factory=list)  # writers add to these

    @property
    def names(self) -> list[str]:
        """The names of the file's own columns in the scored file."""
        return [self.renamed.get(name, name) for name in self.grid.names]

    def note_guarded(self, cells: int) -> None:
        """Tells the analyst of the cells that got an apostrophe."""
        if cells:
            self.notices.append(f"Put an apostrophe before {count(cells, 'cell')} that a spreadsheet might run.")

    def note_unnamed(self) -> None:
        """Names the new columns of a file that has no header to name them in."""
        self.notices.append(f"The file has no header. Its new columns are {listing(list(self.added), most=10)}.")


def prepare(
    data: bytes,
    grid: Grid,
    added: pd.DataFrame,
    numeric: Collection[str],
    decimal: str | None,
    order: ArrayLike | None,
    raw: bool,
) -> Scoring:
    """Checks the arguments of a writer, reads the cells again if typing has emptied them, and settles the names."""
    rows = len(grid.lines)
    if len(added) != rows:
        raise ValueError(f"The new columns have {len(added):,} rows, but the grid has {rows:,}.")
    ranks = None if order is None else np.asarray(order, dtype=np.intp)
    if ranks is not None and not np.array_equal(np.sort(ranks), np.arange(rows)):
        raise ValueError("The order must name each row of the grid once.")
    if any(cells is None for cells in grid.cells):
        grid = replace(grid, cells=read_grid(data, grid.origin.options, grid.origin.known).cells)

    taken = {*grid.names, *added}
    renamed = {
        name: next(spare for number in count_from(1) if (spare := f"{name}_{number}") not in taken)
        for name in added
        if name in grid.names
    }
    notices = [f"The file's own column {quote(name)} is now {quote(spare)}." for name, spare in renamed.items()]
    added = added.reset_index(drop=True)
    return Scoring(fetch(data), grid, added, renamed, frozenset(numeric), decimal or ".", ranks, raw, notices)


def whole(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column in one piece, with its dictionary spelt out and room for any length of text."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if cells.type in (pa.string(), pa.null()):
        cells = cells.cast(pa.large_string())
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
