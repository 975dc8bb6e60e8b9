"""What every writer of a scored file starts from: the file, its grid and the new columns."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.reading.grid import Grid
from ndt_core.reading.source import UnpackedFile, fetch

# Makes a file a piece at a time, so that a large one is never held whole. Its notices are given before that.
Pieces = Callable[[], Iterable[bytes]]

_NOTICE_KIND = "scored file"


@dataclass(frozen=True)
class Scoring:
    """A file that was read, the columns to add to it, and how to write the two together."""

    content: UnpackedFile  # the file's bytes, unpacked
    grid: Grid  # with its cells
    added: pd.DataFrame  # the new columns, with a row for each of the grid's
    renamed: dict[str, str]  # for each of the file's own columns that had a new column's name, the name that it gets
    numeric: frozenset[str]  # the file's own columns that were read as numbers
    decimal: str  # the file's decimal mark
    order: Ints | None  # the grid's rows as they are to be written, if not as they came
    raw: bool  # whether text that a spreadsheet might run is left bare
    notices: list[Notice] = field(default_factory=list)  # writers add to these

    @property
    def names(self) -> list[str]:
        """The names of the file's own columns in the scored file."""
        return [self.renamed.get(name, name) for name in self.grid.names]

    def note(self, template: str, names: Iterable[str] = (), **counts: int) -> None:
        """Tell the analyst of something about the scored file. The arguments are those of a `Notice`."""
        self.notices.append(Notice(_NOTICE_KIND, template, counts=counts, names=tuple(names)))

    def note_guarded_cells(self, n_cells: int) -> None:
        """Tell the analyst how many cells got an apostrophe, if any did."""
        if n_cells:
            self.note("Put an apostrophe before $cells that a spreadsheet might run.", cells=n_cells)

    def note_missing_header(self) -> None:
        """Name the new columns of a file that has no header to name them in."""
        self.note("The file has no header. Its new columns are $names[:10].", self.added)


def prepare_scoring(
    data: bytes,
    grid: Grid,
    added: pd.DataFrame,
    numeric: Collection[str],
    decimal: str | None,
    order: Ints | None,
    raw: bool,
) -> Scoring:
    """Unpack the file `data`, which was read as `grid`, and rename its columns that have a name in `added`."""
    taken = {*grid.names, *added}
    renamed = {name: _find_spare_name(name, taken) for name in added if name in grid.names}
    notices = [
        Notice(_NOTICE_KIND, "The file's own column $column is now $names.", column=old_name, names=(new_name,))
        for old_name, new_name in renamed.items()
    ]
    return Scoring(
        content=fetch(data),
        grid=grid,
        added=added.reset_index(drop=True),
        renamed=renamed,
        numeric=frozenset(numeric),
        decimal=decimal or ".",
        order=order,
        raw=raw,
        notices=notices,
    )


def _find_spare_name(name: str, taken: Collection[str]) -> str:
    """Return the first of `name_1`, `name_2` and so on that is not taken."""
    number = 1
    while f"{name}_{number}" in taken:
        number += 1
    return f"{name}_{number}"
