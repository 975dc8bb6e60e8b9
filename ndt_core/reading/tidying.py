"""Leaves out what is in a text file or a sheet, but not of its table: margins, blank rows, notes and totals."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Mask
from ndt_core.notices import Notice
from ndt_core.reading.grid import Grid, LeftOut, name_columns, require_rows
from ndt_core.reading.layout.header import is_value
from ndt_core.reading.layout.total_marks import is_a_totals_label
from ndt_core.reading.layout.totals import find_total_rows
from ndt_core.tables.names import BLANKS

_MOST_CLOSING_ROWS = 10
_FEWEST_ROWS_KEPT = 3  # above any notes
_ROWS_COMPARED = 1_000  # with a row that may be a note
_LONGEST_NAME = 4  # words
_NOTE_SIGNS = re.compile(
    r"""
      ^[*\#(†©]     # * estimated
    | :[ ]          # Source: our books
    | \w{5}[.!]$    # the end of a sentence, but not of "Acme Inc."
    """,
    re.VERBOSE,
)


def tidy(grid: Grid, has_header: bool, known: Collection[str] = ()) -> Grid:
    """Leave out the margins and the rows that hold no data, and settle the names.

    A column that is `known` to a model is no margin, even if it is empty and has no header.
    """
    grid = _drop_margins(grid, known)
    grid = _drop_rows(grid, _rows_equal_to(grid, [""] * len(grid.names)), "blank_rows")
    # Under a header of numbers, a row like it may be data.
    if has_header and len(grid.names) > 1 and any(name[:1].isalpha() for name in grid.names):
        grid = _drop_rows(grid, _rows_equal_to(grid, grid.names), "repeated_header_rows")
    grid = _drop_closing_notes(grid)
    require_rows(len(grid.lines), len(grid.names))
    names, notices = name_columns(grid.names)
    if has_header:
        grid = replace(grid, notices=grid.notices + notices)
    return replace(grid, names=names)


def drop_totals(grid: Grid) -> Grid:
    """Leave out the rows that add up others, from which no model should learn."""
    grid = _drop_rows(
        grid, find_total_rows(grid.cells), "total_rows", ". A total is marked as one, and adds up other rows"
    )

    # The last row may still be labelled as a total. If other rows have that label too, it is a level.
    label = str(grid.cells[0][-1].as_py() or "")
    if not is_a_totals_label(label) or _equals(grid.cells[0][-_ROWS_COMPARED:], label).sum() > 1:
        return grid
    template = (
        f"Kept the last row, on {grid.place(-1)}, as it does not add up the others. "
        "If <$quoted|it> is a total all the same, delete it from the file."
    )
    return replace(grid, notices=[*grid.notices, Notice("doubtful total", template, quoted=(label,))])


def note_totals(grid: Grid) -> Grid:
    """Keep every row, for a file that is to be scored, and say which of them are totals."""
    is_total = find_total_rows(grid.cells)
    if not is_total.any():
        return grid
    template = f"Found $total_rows, {_first_place(grid, is_total)}. A total is scored like any other row."
    notice = Notice("total rows", template, counts={"total_rows": int(is_total.sum())})
    return replace(grid, notices=[*grid.notices, notice])


def _equals(cells: pa.Array | pa.ChunkedArray, text: str) -> Mask:
    """Return which cells are this text, once both are trimmed. An empty cell is the empty text."""
    seeks_empty_cells = not text
    if cells.type == pa.float64():  # a sheet's column of true numbers
        return np.asarray(cells.is_null()) & seeks_empty_cells
    is_equal = pc.equal(pc.utf8_trim(cells, BLANKS), text.strip(BLANKS))
    return np.asarray(is_equal.fill_null(seeks_empty_cells))


def _drop_margins(grid: Grid, known: Collection[str]) -> Grid:
    """Leave out nameless empty columns at either edge, such as a separator at the end of every line makes."""

    def is_margin(index: int) -> bool:
        if grid.names[index] or f"column_{index + 1}" in known:
            return False
        cells = grid.cells[index]
        # The first cells settle it quickly for most columns.
        return bool(_equals(cells[:50], "").all() and _equals(cells, "").all())

    first = 0
    last = len(grid.names)
    while last > 1 and is_margin(last - 1):
        last -= 1
    # Without a header, position is all that names a column of a text file.
    is_named_by_position = grid.unit == "line" and not any(grid.names)
    while not is_named_by_position and first < last - 1 and is_margin(first):
        first += 1

    notices = list(grid.notices)
    n_dropped = len(grid.names) - (last - first)
    if n_dropped:
        template = "Left out $empty_columns with no name at the edge of the table."
        notices.append(Notice("empty columns", template, counts={"empty_columns": n_dropped}))
    left_out = tuple(LeftOut(rows.lines, rows.cells[first:last]) for rows in grid.origin.left_out)
    return replace(
        grid,
        names=grid.names[first:last],
        typed_names=grid.typed_names[first:last],
        cells=grid.cells[first:last],
        origin=replace(grid.origin, first_column=first, left_out=left_out),
        notices=notices,
    )


def _rows_equal_to(grid: Grid, texts: Sequence[str]) -> Mask:
    """Find the rows whose cells are these texts."""
    is_equal = np.array(_equals(grid.cells[0], texts[0]))
    for cells, text in zip(grid.cells[1:], texts[1:], strict=True):
        if not is_equal.any():
            break
        is_equal[is_equal] = _equals(cells.filter(is_equal), text)
    return is_equal


def _first_place(grid: Grid, chosen: Mask) -> str:
    """Return where the chosen rows begin, in words such as "the first on line 12"."""
    place = f"on {grid.place(int(chosen.argmax()))}"
    if chosen.sum() > 1:
        return f"the first {place}"
    return place


def _drop_rows(grid: Grid, unwanted: Mask, noun: str, reason: str = "", quoted: tuple[str, ...] = ()) -> Grid:
    """Leave out some rows. The notice counts them as `noun`, and ends with `reason`, which may use `quoted`."""
    if not unwanted.any():
        return grid
    template = f"Left out ${noun}, {_first_place(grid, unwanted)}{reason}."
    notice = Notice("rows left out", template, counts={noun: int(unwanted.sum())}, quoted=quoted)
    dropped = LeftOut(grid.lines[unwanted], [cells.filter(unwanted) for cells in grid.cells])
    return replace(
        grid,
        origin=replace(grid.origin, left_out=(*grid.origin.left_out, dropped)),
        cells=[cells.filter(~unwanted) for cells in grid.cells],
        numbers={name: values[~unwanted] for name, values in grid.numbers.items()},
        lines=grid.lines[~unwanted],
        notices=[*grid.notices, notice],
    )


def _lone_text(grid: Grid, row: int) -> str:
    """Return a row's first cell if it is text and the row has nothing else, and otherwise an empty text."""
    texts = [str(cells[row].as_py()).strip() if cells[row].is_valid else "" for cells in grid.cells]
    if any(texts[1:]) or is_value(texts[0]):
        return ""
    return texts[0]


def _drop_closing_notes(grid: Grid) -> Grid:
    """Leave out the notes below a table.

    A note shows two signs: its row is otherwise empty, and its text is unlike the cells above. The first alone could
    be a country or a person of whom nothing is known.
    """
    if len(grid.names) < 2:
        return grid

    # Find where the last rows begin that have nothing but a text in their first cell.
    n_rows = len(grid.lines)
    start = n_rows
    while start > max(_FEWEST_ROWS_KEPT, n_rows - _MOST_CLOSING_ROWS) and _lone_text(grid, start - 1):
        start -= 1

    # The first of them that is a note takes the rows below it along.
    above = [str(cell) for cell in grid.cells[0][:start][-_ROWS_COMPARED:].drop_null().to_pylist()]
    for row in range(start, n_rows):
        follows_a_blank_line = grid.lines[row] > grid.lines[row - 1] + 1
        text = _lone_text(grid, row)
        if text in above:
            continue
        is_phrase = " " in text and len(grid.names) > 2
        if is_a_totals_label(text) or (is_phrase and (follows_a_blank_line or _is_unlike(text, above))):
            return _drop_rows(grid, np.arange(n_rows) >= row, "closing_rows", ": <$quoted|it> is a note", (text,))
    return grid


def _is_unlike(phrase: str, cells: list[str]) -> bool:
    """Tell whether a phrase has the signs of a note where these cells have none, or far more words than any of them."""
    if _NOTE_SIGNS.search(phrase) and not any(map(_NOTE_SIGNS.search, cells)):
        return True
    if all(map(is_value, cells[-20:])):
        return True
    most_words = max(len(cell.split()) for cell in cells)
    return len(phrase.split()) > max(most_words + 1, _LONGEST_NAME)
