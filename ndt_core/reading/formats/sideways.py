"""Reads a table that has a column for each sample into a grid that has a row for each."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.grid import Grid
from ndt_core.reading.layout.header import count_filled
from ndt_core.reading.layout.layout import trim_records
from ndt_core.reading.records import TextRecord, pad_or_cut, starts_like_a_comment, usual_width
from ndt_core.reading.size_limits import SPARE_LINES, check_cell_count, check_column_count, check_shape
from ndt_core.reading.tidying import tidy
from ndt_core.tables.read_options import ReadOptions


def transposed_grid(records: Iterable[TextRecord], options: ReadOptions, known_names: Collection[str] = ()) -> Grid:
    """Make a column of each record, named by its first cell unless `options` says that there is no header."""
    all_rows = trim_records(_collect_within_limit(records), options)
    width = usual_width(all_rows)
    rows = _without_titles_and_notes(all_rows, width, find_titles=options.skip_lines is None)
    check_shape(n_rows=width - SPARE_LINES, n_columns=len(rows))
    check_cell_count(width * len(rows))
    if len(rows[0].cells) == width - 1:  # R writes no name above its row names.
        rows[0] = TextRecord(rows[0].line, ["", *rows[0].cells])
    _refuse_long_rows(rows, width)

    # From here on each row of the file is a column. The empty margin at the file's left is passed over.
    columns = [pad_or_cut(row.cells, width) for row in rows]
    margin = next(index for index in range(width) if any(column[index] for column in columns))
    has_header = options.header is not False
    if has_header:
        names = [column[margin] for column in columns]
        first_sample = margin + 1
    else:
        names = [""] * len(columns)
        first_sample = margin
    cells = []
    for column in columns:
        cells.append(pa.array([cell or None for cell in column[first_sample:]], pa.string()))

    grid = Grid(
        names=names,
        cells=cells,
        lines=np.arange(first_sample + 1, width + 1),
        unit="column",
        notices=_irregular_row_notices(all_rows, rows, width),
        detected=replace(options, header=has_header, skip_lines=rows[0].line - 1),
        typed_names=names,
    )
    return tidy(grid, has_header, known_names)


def _collect_within_limit(records: Iterable[TextRecord]) -> list[TextRecord]:
    """List the records that are not empty, and stop as soon as they would make too many columns."""
    rows = []
    for record in records:
        if any(record.cells):
            rows.append(record)
            check_column_count(len(rows) - SPARE_LINES)
    return rows


def _is_note(cells: list[str], width: int) -> bool:
    """Tell whether a row is a comment, or has too few cells to belong to the table."""
    is_comment = len(cells) != width and starts_like_a_comment(cells)
    return is_comment or count_filled(cells) < 2 or 2 * len(cells) < width


def _without_titles_and_notes(rows: list[TextRecord], width: int, find_titles: bool) -> list[TextRecord]:
    """Return the rows of the table itself. Unless `find_titles` is set, it starts with the first row."""
    table_indexes = [index for index, row in enumerate(rows) if not _is_note(row.cells, width)]
    if not table_indexes:
        return list(rows)
    first = table_indexes[0] if find_titles else 0
    return rows[first : table_indexes[-1] + 1]


def _refuse_long_rows(rows: list[TextRecord], width: int) -> None:
    for row in rows:
        if any(row.cells[width:]):
            raise InputError(
                f"Line {row.line:,} has {len(row.cells):,} cells where the others have {width:,}, so the table cannot "
                "be transposed. Set the separator, or put quotes around cells that hold it."
            )


def _irregular_row_notices(all_rows: list[TextRecord], table_rows: list[TextRecord], width: int) -> list[Notice]:
    """Tell of the rows that lie outside the table, and of those inside it that are too short."""
    notices = []
    skipped = [row for row in all_rows if not table_rows[0].line <= row.line <= table_rows[-1].line]
    if skipped:
        template = "Skipped $lines of text<, starting with $quoted>."
        first_text = " ".join(skipped[0].cells)
        notices.append(Notice("lines skipped", template, counts={"lines": len(skipped)}, quoted=(first_text,)))
    short = [row for row in table_rows if len(row.cells) < width]
    if short:
        template = (
            "Found too few cells in $lines, starting with line #first. The cells lacking at the end count as missing."
        )
        notices.append(Notice("short rows", template, counts={"lines": len(short), "first": short[0].line}))
    return notices
