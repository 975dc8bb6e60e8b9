"""Reads separated text record by record, for files in which a line is not always one row of the right width."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import pyarrow as pa

from ndt_core.arrays import Ints
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.reading.grid import LeftOut
from ndt_core.reading.layout.layout import Layout
from ndt_core.reading.records import COMMENT_SIGNS, Dialect, Record, split_records
from ndt_core.reading.source import check_cells, check_shape
from ndt_core.tables.names import clean_name
from ndt_core.wording import count

SPARE_ROWS = 20  # footers and the like, which the limit on rows does not count
_BATCH_CELLS = 500_000
_FAULTS = {
    "blank": "Left out $rows with nothing in, {where}.",
    "comment": "Left out $rows of comment, {where}.",
    "short": "Found too few cells in $rows, {where}. The cells lacking at the end count as missing.",
    "long": "Left out $rows with too many cells, {where}<: $quoted>. Quote cells that hold the separator.",
    "tail": "Left out $rows with too few cells at the end, {where}: <$quoted|it> is cut off or is a note.",
    "quote": "Found a stray quote in $rows, {where}. Check that those cells are read as meant.",
}


@dataclass(frozen=True)
class Body:
    """What is below the header of a text file."""

    cells: list[pa.ChunkedArray]
    lines: Ints
    notices: list[Notice] = field(default_factory=list)
    left_out: tuple[LeftOut, ...] = ()
    even_lines: int = 0  # so many lines at the top are each one row of the right width


def fitted(cells: list[str], width: int, separator: str) -> list[str]:
    """Exactly `width` cells: empty ones are added, or those that are too many are joined into the last."""
    if len(cells) > width and any(cell.strip() for cell in cells[width:]):
        return [*cells[: width - 1], separator.join(cells[width - 1 :])]
    return cells[:width] + [""] * (width - len(cells))


class _Faults:
    """Counts irregular rows, and remembers the first of each sort."""

    def __init__(self) -> None:
        self.counts: dict[str, int] = defaultdict(int)
        self.first: dict[str, Record] = {}
        self.unread: list[Record] = []

    def add(self, sort: str, record: Record) -> None:
        self.counts[sort] += 1
        self.first.setdefault(sort, record)
        if sort in ("long", "tail"):
            self.unread.append(record)
        if not self.counts[sort] % 10_000:  # rows that are left out cost time as well
            check_shape(self.counts[sort] - SPARE_ROWS, 0)

    def notices(self, separator: str) -> list[Notice]:
        notices = []
        for sort, record in self.first.items():
            rows, line = self.counts[sort], separator.join(record.cells)
            words = _FAULTS[sort].format(where=f"{'the first ' * (rows > 1)}on line #line")
            notices.append(Notice(f"{sort} rows", words, None, {"rows": rows, "line": record.line}, (line,)))
        return notices


def read_uneven(text: str, dialect: Dialect, layout: Layout, known: Collection[str], rows_above: int = 0) -> Body:
    """Reads `text`, which starts `rows_above` lines below the header, and counts the rows that do not fit."""
    faults = _Faults()
    records = split_records(text.rstrip("\n"), dialect, layout.body + rows_above)
    rows = _regular_rows(records, layout.width, _cells_needed(layout, known), faults)
    chunks: list[list[pa.Array]] = [[] for _ in range(layout.width)]
    lines: list[int] = []
    while batch := list(islice(rows, _BATCH_CELLS // layout.width)):
        lines.extend(record.line for record in batch)
        check_shape(len(lines) - SPARE_ROWS, 0)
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
    unread = [fitted(record.cells, layout.width, dialect.separator) for record in faults.unread]
    left_out = LeftOut(
        np.array([record.line for record in faults.unread]),
        [pa.array(cells, pa.string()) for cells in zip(*unread, strict=True)],
    )
    return Body(columns, np.array(lines, dtype=np.int32), faults.notices(dialect.separator), (left_out,) * bool(unread))


def _cells_needed(layout: Layout, known: Collection[str]) -> int:
    """Count the cells up to the last `known` column, which a model reads. With no model, every cell is needed."""
    places = [place for place, name in enumerate(layout.header or (), 1) if clean_name(name) in known]
    return max(places, default=layout.width)


def _is_comment(cells: list[str], width: int) -> bool:
    """Tell a comment from a short row that starts with a ticket such as #17, or a name such as @ann."""
    if len(cells) == width or not cells[0].startswith(COMMENT_SIGNS):
        return False
    is_mostly_there = max(1, width / 2) < len(cells) < width
    return cells[0].split()[0] in COMMENT_SIGNS or not is_mostly_there


def _regular_rows(records: Iterator[Record], width: int, cells_needed: int, faults: _Faults) -> Iterator[Record]:
    held: list[Record] = []  # short rows: data if the table goes on below them, else its torn end
    for record in records:
        cells = record.cells
        if len(cells) != width and not any(cell.strip() for cell in cells):
            faults.add("blank", record)
        elif _is_comment(cells, width):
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
        # Wherever it was cut off, a row can be scored if it goes on past the last cell that the model reads.
        can_be_scored = len(record.cells) > max(cells_needed, width / 2)
        if can_be_scored or (habit and len(record.cells) > 1):
            yield _padded(record, width, faults)
        else:
            faults.add("tail", record)


def _padded(record: Record, width: int, faults: _Faults) -> Record:
    faults.add("short", record)
    return Record(record.line, record.cells + [""] * (width - len(record.cells)))
