"""What every writer of a scored file starts from: the file, its grid and the new columns."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import count as count_from

import pandas as pd
import pyarrow as pa

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.reading.grid import Grid
from ndt_core.reading.source import Content, fetch

# Makes a file a piece at a time, so that a large one is never held whole. Its notices are given before that.
Pieces = Callable[[], Iterable[bytes]]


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
    notices: list[Notice] = field(default_factory=list)  # writers add to these

    @property
    def names(self) -> list[str]:
        """The names of the file's own columns in the scored file."""
        return [self.renamed.get(name, name) for name in self.grid.names]

    def note(self, words: str, names: Iterable[str] = (), **counts: int) -> None:
        """Tells the analyst of something about the scored file. `words` is the template of a `Notice`."""
        self.notices.append(Notice("scored file", words, None, counts, names=tuple(names)))

    def note_guarded(self, cells: int) -> None:
        """Tells the analyst of the cells that got an apostrophe."""
        if cells:
            self.note("Put an apostrophe before $cells that a spreadsheet might run.", cells=cells)

    def note_unnamed(self) -> None:
        """Names the new columns of a file that has no header to name them in."""
        self.note("The file has no header. Its new columns are $names[:10].", self.added)


def prepare(
    data: bytes,
    grid: Grid,
    added: pd.DataFrame,
    numeric: Collection[str],
    decimal: str | None,
    order: Ints | None,
    raw: bool,
) -> Scoring:
    """Settles the names, for the file `data` that was read as `grid`, with its `numeric` columns and `decimal` mark.

    `order` lists the grid's rows as they are to be written. With `raw`, text that a spreadsheet might run is left bare.
    """

    taken = {*grid.names, *added}
    renamed = {
        name: next(spare for number in count_from(1) if (spare := f"{name}_{number}") not in taken)
        for name in added
        if name in grid.names
    }
    notices = [
        Notice("scored file", "The file's own column $column is now $names.", old, names=(new,))
        for old, new in renamed.items()
    ]
    added = added.reset_index(drop=True)
    return Scoring(fetch(data), grid, added, renamed, frozenset(numeric), decimal or ".", order, raw, notices)


def whole(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column in one piece, with its dictionary spelt out and room for any length of text."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if cells.type in (pa.string(), pa.null()):
        cells = cells.cast(pa.large_string())
    if isinstance(cells, pa.ChunkedArray):
        return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
    return cells
