"""Reads a table that has a column for each sample into a grid that has a row for each."""

from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.grid import Grid
from ndt_core.reading.layout.header import filled
from ndt_core.reading.layout.layout import filled_rows
from ndt_core.reading.records import COMMENT_SIGNS, Record, usual_width
from ndt_core.reading.source import check_cells, check_shape
from ndt_core.reading.tidying import tidy
from ndt_core.tables.read_options import ReadOptions

_SPARE_LINES = 100  # titles and notes, which the limit on columns does not count
_SHORT = "Found too few cells in $lines, starting with line #first. The cells lacking at the end count as missing."


def transposed_grid(records: Iterable[Record], options: ReadOptions, known: Collection[str] = ()) -> Grid:
    """Each record becomes a column, named by its first cell unless `options` says that there is no header."""
    rows = []
    for record in records:
        if any(record.cells):
            rows.append(record)
            check_shape(0, len(rows) - _SPARE_LINES)
    rows = filled_rows(rows, options)
    width = usual_width(rows)
    table = _without_notes(rows, width, titles=options.skip_lines is None)
    check_shape(width - _SPARE_LINES, len(table))
    check_cells(width * len(table))
    if len(table[0].cells) == width - 1:  # R writes no name above its row names
        table[0] = Record(table[0].line, ["", *table[0].cells])
    for row in table:
        if any(row.cells[width:]):
            raise InputError(
                f"Line {row.line:,} has {len(row.cells):,} cells where the others have {width:,}, so the table cannot "
                "be transposed. Set the separator, or put quotes around cells that hold it."
            )

    notices = []
    if notes := [row for row in rows if not table[0].line <= row.line <= table[-1].line]:
        words = "Skipped $lines of text<, starting with $quoted>."
        notices.append(Notice("lines skipped", words, None, {"lines": len(notes)}, (" ".join(notes[0].cells),)))
    if short := [row for row in table if len(row.cells) < width]:
        notices.append(Notice("short rows", _SHORT, None, {"lines": len(short), "first": short[0].line}))
    padded = [(row.cells + [""] * width)[:width] for row in table]
    margin = next(index for index in range(width) if any(row[index] for row in padded))
    has_header = options.header is not False
    start = margin + has_header
    names = [row[margin] if has_header else "" for row in padded]
    cells = [pa.array([cell or None for cell in row[start:]], pa.string()) for row in padded]
    detected = replace(options, header=has_header, skip_lines=table[0].line - 1)
    grid = Grid(names, cells, np.arange(start + 1, width + 1), "column", notices, detected, typed_names=names)
    return tidy(grid, has_header, known)


def _without_notes(rows: list[Record], width: int, titles: bool) -> list[Record]:
    """The rows of the table itself, without the comments and the lines of one or two cells around it."""

    def is_note(row: Record) -> bool:
        comment = len(row.cells) != width and row.cells[0].startswith(COMMENT_SIGNS)
        return comment or filled(row.cells) < 2 or 2 * len(row.cells) < width

    kept = [index for index, row in enumerate(rows) if not is_note(row)] or [0, len(rows) - 1]
    return rows[kept[0] if titles else 0 : kept[-1] + 1]
