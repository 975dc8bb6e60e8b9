"""Reads separated text into a grid: with Arrow where it is regular, record by record where it is not."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from ndt_core.arrays import Ints
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.reading.formats.decoding import to_utf8
from ndt_core.reading.formats.records import COMMENT_SIGNS, Dialect, Record, find_dialect, split_records
from ndt_core.reading.grid import Grid, tidy
from ndt_core.reading.layout.layout import Layout, find_layout
from ndt_core.reading.source import MEGABYTE, check_cells, check_shape
from ndt_core.tables.read_options import ReadOptions
from ndt_core.tables.wording import count, quote

_SAMPLE_LINES = 500
_BATCH_CELLS = 500_000
_SEPARATOR_HINT = re.compile(rb'"?sep=([\t -~])"?[,;\t]*\n', re.IGNORECASE)
_FAULTS = {
    "blank": "Left out {rows} with nothing in, {where}.",
    "comment": "Left out {rows} of comment, {where}.",
    "short": "Found too few cells in {rows}, {where}. The cells lacking at the end count as missing.",
    "long": "Left out {rows} with too many cells, {where}: {text}. Quote cells that hold the separator.",
    "tail": "Left out {rows} with too few cells at the end, {where}: {text} is cut off or is a note.",
    "quote": "Found a stray quote in {rows}, {where}. Check that those cells are read as meant.",
}
_SPARE_ROWS = 20  # footers and the like, which the limit on rows does not count

Body = tuple[list[pa.ChunkedArray], Ints, list[str]]


def read_delimited(data: bytes, options: ReadOptions, known: Collection[str] = ()) -> Grid:
    data, encoding, notices = to_utf8(data, options.encoding)
    skipped, separator = options.skip_lines or 0, options.separator
    if hint := _SEPARATOR_HINT.match(data):  # Excel's way to name the separator
        skipped, separator = max(skipped, 1), separator or hint[1].decode()
    sample = _sample(data, _offset(data, skipped))
    dialect = find_dialect(sample, separator)
    records = list(split_records(sample, dialect, skipped + 1))
    check_shape(0, min((len(record.cells) - 1 for record in records[-2:]), default=0))
    layout = find_layout(records, options, known)
    check_shape(0, layout.width - 1)  # the last may be a trailing separator's

    cells, lines, faults = _read_body(data, dialect, layout)
    if layout.width == 1 and not known:
        faults.append("The file reads as a single column. If it has more, set the separator.")
    detected = replace(
        options,
        separator=dialect.separator,
        encoding=encoding,
        header=layout.header is not None,
        skip_lines=layout.start - 1,
        sheet=None,
    )
    names = layout.header or [""] * layout.width
    grid = Grid(names, cells, lines, "line", notices + layout.notices + faults, detected, typed_names=layout.typed or names)
    return tidy(grid, layout.header is not None, known)


def _offset(data: bytes, lines: int, position: int = 0) -> int:
    """Where the text goes on after so many lines."""
    for _ in range(lines):
        position = data.find(b"\n", position) + 1
        if not position:
            return len(data)
    return position


def _sample(data: bytes, start: int) -> str:
    """Whole lines from the top: hundreds of short ones, or dozens of long ones."""
    end = min(_offset(data, _SAMPLE_LINES, start), _offset(data, 1, start + MEGABYTE // 4))
    end = max(end, _offset(data, 25, start))
    return data[start : min(end, start + 4 * MEGABYTE)].decode(errors="ignore")


def _read_body(data: bytes, dialect: Dialect, layout: Layout) -> Body:
    start, end = _offset(data, layout.body - 1), len(data)
    while end > max(start, len(data) - 100) and data[end - 1] == ord("\n"):
        end -= 1
    if whole := _read_regular(data, start, end, dialect, layout):
        return whole
    # Most often only the end is irregular: a note, a total or a row that is cut off.
    for _ in range(_SPARE_ROWS):
        end = max(start, _last_line(data, end) - 1)
    head = _read_regular(data, start, end, dialect, layout) if end > start else None
    if head is None:
        return _read_irregular(data[start:].decode(), dialect, layout)
    cells, lines, notices = _read_irregular(data[end + 1 :].decode(), dialect, layout, len(head[1]))
    joined = [pa.chunked_array(top.chunks + rest.chunks) for top, rest in zip(head[0], cells, strict=True)]
    return joined, np.concatenate([head[1], lines]), notices


def _read_regular(data: bytes, start: int, end: int, dialect: Dialect, layout: Layout) -> Body | None:
    """None unless every line is exactly one row of the right width."""
    lines = _count_lines(data, start, end)
    quotes = data.find(dialect.quote.encode(), start) >= 0
    if lines > limit("MAX_ROWS") and not quotes:
        check_shape(lines - 2 * data.count(b"\n\n") - _SPARE_ROWS, 0)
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
            arrow_csv.ParseOptions(delimiter=dialect.separator, quote_char=dialect.quote, ignore_empty_lines=False),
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
    return table.columns, np.arange(layout.body, layout.body + lines, dtype=np.int32), []


def _count_lines(data: bytes, start: int, end: int) -> int:
    """Several times quicker than `bytes.count`."""
    text = np.frombuffer(data, np.uint8)[start:end]
    blocks = (text[at : at + MEGABYTE // 4] for at in range(0, len(text), MEGABYTE // 4))
    return 1 + sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _last_line(data: bytes, end: int) -> int:
    return data.rfind(b"\n", 0, end) + 1


class _Faults:
    """Counts irregular rows, and remembers the first of each sort."""

    def __init__(self) -> None:
        self.counts: dict[str, int] = defaultdict(int)
        self.first: dict[str, Record] = {}

    def add(self, sort: str, record: Record) -> None:
        self.counts[sort] += 1
        self.first.setdefault(sort, record)
        if not self.counts[sort] % 10_000:  # rows that are left out cost time as well
            check_shape(self.counts[sort] - _SPARE_ROWS, 0)

    def notices(self, separator: str) -> list[str]:
        return [
            _FAULTS[sort].format(
                rows=count(self.counts[sort], "row"),
                where=f"{'the first ' * (self.counts[sort] > 1)}on line {record.line:,}",
                text=quote(separator.join(record.cells)),
            )
            for sort, record in self.first.items()
        ]


def _read_irregular(text: str, dialect: Dialect, layout: Layout, rows_above: int = 0) -> Body:
    faults = _Faults()
    rows = _regular_rows(split_records(text.rstrip("\n"), dialect, layout.body + rows_above), layout.width, faults)
    chunks: list[list[pa.Array]] = [[] for _ in range(layout.width)]
    lines: list[int] = []
    while batch := list(islice(rows, _BATCH_CELLS // layout.width)):
        lines.extend(record.line for record in batch)
        check_shape(len(lines) - _SPARE_ROWS, 0)
        check_cells(len(lines) * layout.width)
        for column, cells in zip(chunks, zip(*(record.cells for record in batch), strict=True), strict=True):
            column.append(pa.array([cell or None for cell in cells], pa.string()))
    if faults.counts["long"] > max(2, 0.1 * (len(lines) + rows_above)):
        record = faults.first["long"]
        raise InputError(
            f"{count(faults.counts['long'], 'line')} have more cells than the table's "
            f"{count(layout.width, 'column')}; line {record.line:,} has {len(record.cells):,}. Set the "
            "separator or the lines to skip, or put quotes around cells that hold the separator."
        )
    columns = [pa.chunked_array(column, pa.string()) for column in chunks]
    return columns, np.array(lines, dtype=np.int32), faults.notices(dialect.separator)


def _regular_rows(records: Iterator[Record], width: int, faults: _Faults) -> Iterator[Record]:
    held: list[Record] = []  # short rows: data if the table goes on below them, else its torn end
    for record in records:
        cells = record.cells
        if len(cells) != width and not any(cell.strip() for cell in cells):
            faults.add("blank", record)
        elif len(cells) != width and cells[0].startswith(COMMENT_SIGNS):
            faults.add("comment", record)
        elif len(cells) > width and any(cell.strip() for cell in cells[width:]):
            faults.add("long", record)
        elif len(cells) < width:
            held.append(record)
            if len(held) > 10:
                yield _padded(held.pop(0), width, faults)
        else:
            while held:
                yield _padded(held.pop(0), width, faults)
            if record.stray_quote:
                faults.add("quote", record)
            del cells[width:]
            yield record
    habit = faults.counts["short"] > 1  # some programs leave off the empty cells that end a row
    for record in held:
        if habit and len(record.cells) > 1:
            yield _padded(record, width, faults)
        else:
            faults.add("tail", record)


def _padded(record: Record, width: int, faults: _Faults) -> Record:
    faults.add("short", record)
    return Record(record.line, record.cells + [""] * (width - len(record.cells)))
