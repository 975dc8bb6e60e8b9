"""Reads separated text into a grid: with Arrow where it is regular, record by record where it is not."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ndt_core.arrays import blocks
from ndt_core.limits import limit
from ndt_core.notices import Notice
from ndt_core.reading.formats.dialects import find_dialect
from ndt_core.reading.formats.sideways import transposed_grid
from ndt_core.reading.formats.uneven import SPARE_ROWS, TextBody, read_uneven
from ndt_core.reading.grid import Grid, Origin
from ndt_core.reading.layout.layout import Layout, find_layout
from ndt_core.reading.records import NO_QUOTE, Dialect, split_records
from ndt_core.reading.size_limits import MEGABYTE, check_column_count, check_row_count
from ndt_core.reading.tidying import tidy
from ndt_core.tables.read_options import ReadOptions

# The dialect and the layout are found from a sample at the top of the file.
_USUAL_SAMPLE_LINES = 500
_USUAL_SAMPLE_BYTES = MEGABYTE // 4
_FEWEST_SAMPLE_LINES = 25
_MOST_SAMPLE_BYTES = 4 * MEGABYTE

_LINE_FEED = ord("\n")
_MOST_FINAL_LINE_FEEDS = 100  # that are trimmed before Arrow gets the text
_SEPARATOR_HINT = re.compile(rb'"?sep=([\t -~])"?[,;\t]*\n', re.IGNORECASE)
_QUOTED_CELL = re.compile(rb'(?<![^\n,;\t|])"(?:[^"]++|"")*+"(?![^\n,;\t|])')


def read_delimited(data: bytes, options: ReadOptions, known_names: Collection[str] = ()) -> Grid:
    """Read separated text in UTF-8, after finding its dialect and the table inside it."""
    n_skipped = options.skip_lines or 0
    separator = options.separator
    hint = _SEPARATOR_HINT.match(data)
    if hint:  # A first line such as "sep=;" is Excel's way to name the separator.
        n_skipped = max(n_skipped, 1)
        separator = separator or hint[1].decode()
    start = _skip_lines(data, n_skipped)

    sample = _take_sample(data, start)
    dialect = find_dialect(sample, separator, options.quote)
    detected = replace(options, separator=dialect.separator, sheet=None)
    if options.quote is None and dialect.quote != '"':
        detected = replace(detected, quote=dialect.quote)

    if options.transpose:
        all_records = split_records(data[start:].decode(), dialect, first_line=n_skipped + 1)
        grid = transposed_grid(all_records, detected, known_names)
        return replace(grid, origin=replace(grid.origin, dialect=dialect))

    # Too many columns are refused before the search for the header, and again after it. One is allowed beyond the
    # limit, as a separator at the end of each line makes an empty one.
    records = list(split_records(sample, dialect, first_line=n_skipped + 1))
    last_widths = [len(record.cells) for record in records[-2:]]
    check_column_count(min(last_widths, default=1) - 1)
    layout = find_layout(records, options, known_names)
    check_column_count(layout.width - 1)

    body = _read_body(data, dialect, layout, known_names)
    notices = layout.notices + body.notices
    if layout.width == 1 and not known_names:
        notices.append(Notice("one column", "The file reads as a single column. If it has more, set the separator."))
    grid = Grid(
        names=layout.names,
        cells=body.cells,
        lines=body.lines,
        unit="line",
        notices=notices,
        detected=layout.fill_in(detected),
        typed_names=layout.typed_names,
        origin=Origin(layout=layout, dialect=dialect, even_lines=body.even_lines, left_out=body.left_out),
    )
    return tidy(grid, layout.has_header, known_names)


def _skip_lines(data: bytes, n_lines: int, start: int = 0) -> int:
    """Return the position after the next `n_lines` line ends from `start`, or the end of the text if it has fewer."""
    position = start
    for _ in range(n_lines):
        line_end = data.find(b"\n", position)
        if line_end < 0:
            return len(data)
        position = line_end + 1
    return position


def _start_of_line(data: bytes, end: int) -> int:
    """Return the position at which the line that goes up to `end` starts."""
    return data.rfind(b"\n", 0, end) + 1


def _count_lines(data: bytes, start: int, end: int) -> int:
    """Count the lines from `start` to `end`, several times more quickly than `bytes.count` would."""
    text = np.frombuffer(data, np.uint8)[start:end]
    n_line_feeds = 0
    for block in blocks(len(text), MEGABYTE // 4):
        n_line_feeds += int(np.count_nonzero(text[block] == _LINE_FEED))
    return n_line_feeds + 1


def _take_sample(data: bytes, start: int) -> str:
    """Return whole records from `start` on: hundreds of short ones, or dozens of long ones."""
    end = _skip_lines(data, _USUAL_SAMPLE_LINES, start)
    end = min(end, _skip_lines(data, 1, start + _USUAL_SAMPLE_BYTES))
    end = max(end, _skip_lines(data, _FEWEST_SAMPLE_LINES, start))
    end = min(end, start + _MOST_SAMPLE_BYTES)

    # An odd number of quotes in a line means that a cell may go on in the next.
    if any(line.count(b'"') % 2 for line in data[start:end].split(b"\n")):
        end = _extend_past_quoted_cells(data, start, end)
    return data[start:end].decode(errors="ignore")  # The limit on bytes may cut a character in two.


def _extend_past_quoted_cells(data: bytes, start: int, end: int) -> int:
    """Move the end of a sample, so that it cuts no quoted cell and line breaks in cells do not use it up."""
    extensions_left = _USUAL_SAMPLE_LINES
    for cell in _QUOTED_CELL.finditer(data, start):
        if cell.start() >= end:
            break
        # The sample gets a further line for each line break inside the cell.
        n_line_breaks = cell[0].count(b"\n")
        if n_line_breaks and extensions_left and end - start < _MOST_SAMPLE_BYTES:
            end = _skip_lines(data, n_line_breaks, end)
            extensions_left -= 1
        if cell.end() >= end:
            end = _skip_lines(data, 1, cell.end())
    return end


def _read_body(data: bytes, dialect: Dialect, layout: Layout, known_names: Collection[str]) -> TextBody:
    """Read all that is below the header, and as much of it as can be with Arrow, which is far quicker."""
    start = _skip_lines(data, layout.body - 1)
    end = len(data)
    earliest_end = max(start, len(data) - _MOST_FINAL_LINE_FEEDS)
    while end > earliest_end and data[end - 1] == _LINE_FEED:
        end -= 1
    body = _read_regular(data, start, end, dialect, layout)
    if body is not None:
        return body

    # Most often only the end is irregular: a note, a total or a row that is cut off. So try without the last lines.
    for _ in range(SPARE_ROWS):
        end = max(start, _start_of_line(data, end) - 1)
    head = None
    if end > start:
        head = _read_regular(data, start, end, dialect, layout)
    if head is None:
        return read_uneven(data[start:].decode(), dialect, layout, known_names)

    tail = read_uneven(data[end + 1 :].decode(), dialect, layout, known_names, n_rows_above=len(head.lines))
    columns = []
    for head_column, tail_column in zip(head.cells, tail.cells, strict=True):
        columns.append(pa.chunked_array(head_column.chunks + tail_column.chunks))
    return replace(tail, cells=columns, lines=np.concatenate([head.lines, tail.lines]), even_lines=head.even_lines)


def _read_regular(data: bytes, start: int, end: int, dialect: Dialect, layout: Layout) -> TextBody | None:
    """Read the text from `start` to `end` with Arrow. Return None unless every line is one row of the right width."""
    n_lines = _count_lines(data, start, end)
    quote = dialect.quote.encode()
    has_quotes = data.find(quote, start) >= 0
    # Without quotes, each line that is not blank is a row, so too many can be refused before any is parsed.
    if n_lines > limit("MAX_ROWS") and not has_quotes:
        most_blank_lines = 2 * data.count(b"\n\n")
        check_row_count(n_lines - most_blank_lines - SPARE_ROWS)

    if dialect.separator == " ":  # Arrow cannot split on runs of spaces.
        return None
    # Arrow fills a blank line out to the full width, so a file of them would grow without bound.
    if n_lines * layout.width > 2 * (end - start):
        return None
    if has_quotes and _has_nonstandard_quotes(data, start, dialect):
        return None

    try:
        table = _parse_with_arrow(pa.py_buffer(data)[start:end], dialect, layout.width)
    except pa.ArrowInvalid:
        return None
    if table.num_rows != n_lines:
        return None
    # A quote that never closes swallows the lines below it, which the count of rows shows, except on the last line.
    if has_quotes and data.count(quote, _start_of_line(data, end), end) % 2:
        return None
    lines = np.arange(layout.body, layout.body + n_lines, dtype=np.int32)
    return TextBody(table.columns, lines, even_lines=n_lines)


def _has_nonstandard_quotes(data: bytes, start: int, dialect: Dialect) -> bool:
    """Tell whether a quote follows a separator and a space, or a backslash. Arrow would misread either."""
    after_space = f"{dialect.separator} {dialect.quote}".encode()
    after_backslash = f"\\{dialect.quote}".encode()
    return data.find(after_space, start) >= 0 or data.find(after_backslash, start) >= 0


def _parse_with_arrow(text: pa.Buffer, dialect: Dialect, width: int) -> pa.Table:
    """Parse rows of `width` cells into columns of strings, with null for an empty cell."""
    names = [str(index) for index in range(width)]
    # Blocks grow with the width, so that a wide file does not come in thousands of tiny pieces.
    block_size = min(32, 1 + width // 16) * MEGABYTE
    quote_char = False if dialect.quote == NO_QUOTE else dialect.quote
    return arrow_csv.read_csv(
        pa.BufferReader(text),
        arrow_csv.ReadOptions(column_names=names, block_size=block_size),
        arrow_csv.ParseOptions(delimiter=dialect.separator, quote_char=quote_char, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            check_utf8=False,  # Decoding has checked it.
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
