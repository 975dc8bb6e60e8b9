"""Reads separated text into a grid: with Arrow where it is regular, record by record where it is not."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ndt_core.limits import limit
from ndt_core.notices import Notice
from ndt_core.reading.formats.dialects import find_dialect
from ndt_core.reading.formats.sideways import transposed_grid
from ndt_core.reading.formats.uneven import SPARE_ROWS, Body, read_uneven
from ndt_core.reading.grid import Grid, Origin
from ndt_core.reading.layout.layout import Layout, find_layout
from ndt_core.reading.records import NO_QUOTE, Dialect, split_records
from ndt_core.reading.source import MEGABYTE, check_shape
from ndt_core.reading.tidying import tidy
from ndt_core.tables.read_options import ReadOptions

_SAMPLE_LINES = 500
_SEPARATOR_HINT = re.compile(rb'"?sep=([\t -~])"?[,;\t]*\n', re.IGNORECASE)
_QUOTED_CELL = re.compile(rb'(?<![^\n,;\t|])"(?:[^"]++|"")*+"(?![^\n,;\t|])')


def read_delimited(data: bytes, options: ReadOptions, known: Collection[str] = ()) -> Grid:
    """Reads separated text in UTF-8, finding its dialect and the table inside it."""
    skipped, separator = options.skip_lines or 0, options.separator
    if hint := _SEPARATOR_HINT.match(data):  # Excel's way to name the separator
        skipped, separator = max(skipped, 1), separator or hint[1].decode()
    sample = _sample(data, _offset(data, skipped))
    dialect = find_dialect(sample, separator, options.quote)
    mark = options.quote if options.quote is not None or dialect.quote == '"' else dialect.quote
    detected = replace(options, separator=dialect.separator, quote=mark, sheet=None)
    if options.transpose:
        every_record = split_records(data[_offset(data, skipped) :].decode(), dialect, skipped + 1)
        grid = transposed_grid(every_record, detected, known)
        return replace(grid, origin=replace(grid.origin, dialect=dialect))
    records = list(split_records(sample, dialect, skipped + 1))
    check_shape(0, min((len(record.cells) - 1 for record in records[-2:]), default=0))
    layout = find_layout(records, options, known)
    check_shape(0, layout.width - 1)  # the last may be a trailing separator's

    body = _read_body(data, dialect, layout, known)
    notices = layout.notices + body.notices
    if layout.width == 1 and not known:
        notices.append(Notice("one column", "The file reads as a single column. If it has more, set the separator."))
    detected = replace(detected, header=layout.header is not None, skip_lines=layout.start - 1)
    names = layout.header or [""] * layout.width
    origin = Origin(layout=layout, dialect=dialect, even_lines=body.even_lines, left_out=body.left_out)
    grid = Grid(
        names, body.cells, body.lines, "line", notices, detected, typed_names=layout.typed or names, origin=origin
    )
    return tidy(grid, layout.header is not None, known)


def _offset(data: bytes, lines: int, position: int = 0) -> int:
    """Where the text goes on after so many lines."""
    for _ in range(lines):
        position = data.find(b"\n", position) + 1
        if not position:
            return len(data)
    return position


def _sample(data: bytes, start: int) -> str:
    """Whole records from the top: hundreds of short ones, or dozens of long ones."""
    end = min(_offset(data, _SAMPLE_LINES, start), _offset(data, 1, start + MEGABYTE // 4))
    end = min(max(end, _offset(data, 25, start)), start + 4 * MEGABYTE)
    if any(line.count(b'"') % 2 for line in data[start:end].split(b"\n")):
        end = _past_quoted_cells(data, start, end)
    return data[start:end].decode(errors="ignore")


def _past_quoted_cells(data: bytes, start: int, end: int) -> int:
    """Moves the end of the sample, so that it cuts no quoted cell and line breaks in cells do not use it up."""
    spare = _SAMPLE_LINES  # the cells that may lengthen the sample
    for cell in _QUOTED_CELL.finditer(data, start):
        if cell.start() >= end:
            break
        breaks = cell[0].count(b"\n") if spare and end - start < 4 * MEGABYTE else 0
        spare -= bool(breaks)
        end = _offset(data, breaks, end)
        if cell.end() >= end:
            end = _offset(data, 1, cell.end())
    return end


def _read_body(data: bytes, dialect: Dialect, layout: Layout, known: Collection[str]) -> Body:
    start, end = _offset(data, layout.body - 1), len(data)
    while end > max(start, len(data) - 100) and data[end - 1] == ord("\n"):
        end -= 1
    if whole := _read_regular(data, start, end, dialect, layout):
        return whole
    # Most often only the end is irregular: a note, a total or a row that is cut off.
    for _ in range(SPARE_ROWS):
        end = max(start, _last_line(data, end) - 1)
    head = _read_regular(data, start, end, dialect, layout) if end > start else None
    if head is None:
        return read_uneven(data[start:].decode(), dialect, layout, known)
    tail = read_uneven(data[end + 1 :].decode(), dialect, layout, known, len(head.lines))
    joined = [pa.chunked_array(top.chunks + rest.chunks) for top, rest in zip(head.cells, tail.cells, strict=True)]
    return replace(tail, cells=joined, lines=np.concatenate([head.lines, tail.lines]), even_lines=head.even_lines)


def _read_regular(data: bytes, start: int, end: int, dialect: Dialect, layout: Layout) -> Body | None:
    """None unless every line is exactly one row of the right width."""
    lines = _count_lines(data, start, end)
    quotes = data.find(dialect.quote.encode(), start) >= 0
    if lines > limit("MAX_ROWS") and not quotes:
        check_shape(lines - 2 * data.count(b"\n\n") - SPARE_ROWS, 0)
    # Arrow fills a blank line out to the full width, so a file of them would grow without bound.
    if dialect.separator == " " or lines * layout.width > 2 * (end - start):
        return None
    odd_quotes = (f"{dialect.separator} {dialect.quote}", f"\\{dialect.quote}")
    if quotes and any(data.find(text.encode(), start) >= 0 for text in odd_quotes):
        return None
    names = [str(index) for index in range(layout.width)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:end]),
            # Blocks grow with the width, so that a wide file does not come in thousands of tiny pieces.
            arrow_csv.ReadOptions(column_names=names, block_size=min(32, 1 + layout.width // 16) * MEGABYTE),
            arrow_csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote != NO_QUOTE and dialect.quote,
                ignore_empty_lines=False,
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()),
                check_utf8=False,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
    except pa.ArrowInvalid:
        return None
    if table.num_rows != lines or (quotes and data.count(dialect.quote.encode(), _last_line(data, end), end) % 2):
        return None
    return Body(table.columns, np.arange(layout.body, layout.body + lines, dtype=np.int32), even_lines=lines)


def _count_lines(data: bytes, start: int, end: int) -> int:
    """Several times quicker than `bytes.count`."""
    text = np.frombuffer(data, np.uint8)[start:end]
    blocks = (text[at : at + MEGABYTE // 4] for at in range(0, len(text), MEGABYTE // 4))
    return 1 + sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _last_line(data: bytes, end: int) -> int:
    return data.rfind(b"\n", 0, end) + 1
