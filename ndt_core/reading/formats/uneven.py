"""Reads separated text record by record, for files in which a line is not always one row of the right width."""

from collections import Counter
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
from ndt_core.reading.records import (
    COMMENT_SIGNS,
    Dialect,
    TextRecord,
    is_blank,
    pad_or_cut,
    split_records,
    starts_like_a_comment,
)
from ndt_core.reading.size_limits import check_cell_count, check_row_count
from ndt_core.tables.names import clean_name
from ndt_core.wording import count

SPARE_ROWS = 20  # footers and the like, which the limit on rows does not count
_CELLS_PER_BATCH = 500_000
_FAULTS_BETWEEN_CHECKS = 10_000
_LONGEST_TORN_END = 10  # rows
# A file is refused if more rows than this have too many cells, and also more than this share of them.
_MOST_LONG_ROWS = 2
_MOST_SHARE_OF_LONG_ROWS = 0.1

_FAULT_TEMPLATES = {
    "blank": "Left out $rows with nothing in, {where}.",
    "comment": "Left out $rows of comment, {where}.",
    "short": "Found too few cells in $rows, {where}. The cells lacking at the end count as missing.",
    "long": "Left out $rows with too many cells, {where}<: $quoted>. Quote cells that hold the separator.",
    "tail": "Left out $rows with too few cells at the end, {where}: <$quoted|it> is cut off or is a note.",
    "quote": "Found a stray quote in $rows, {where}. Check that those cells are read as meant.",
}


@dataclass(frozen=True)
class TextBody:
    """What is below the header of a text file."""

    cells: list[pa.ChunkedArray]  # by column
    lines: Ints  # where each row is in the file, counting from 1
    notices: list[Notice] = field(default_factory=list)
    left_out: tuple[LeftOut, ...] = ()
    even_lines: int = 0  # so many lines at the top are each one row of the right width


class _RowFaults:
    """Counts the irregular rows by their fault, which is a key of `_FAULT_TEMPLATES`."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.first_records: dict[str, TextRecord] = {}
        self._unread_records: list[TextRecord] = []  # those that are left out, though they hold more than a comment

    def add(self, fault: str, record: TextRecord) -> None:
        self.counts[fault] += 1
        self.first_records.setdefault(fault, record)
        if fault in ("long", "tail"):
            self._unread_records.append(record)
        # Rows that are left out cost time as well, so the limit holds for them too.
        if self.counts[fault] % _FAULTS_BETWEEN_CHECKS == 0:
            check_row_count(self.counts[fault] - SPARE_ROWS)

    def notices(self, separator: str) -> list[Notice]:
        """Return a notice for each fault, with the first line that has it."""
        notices = []
        for fault, record in self.first_records.items():
            n_rows = self.counts[fault]
            where = "the first on line #line" if n_rows > 1 else "on line #line"
            notice = Notice(
                f"{fault} rows",
                _FAULT_TEMPLATES[fault].format(where=where),
                counts={"rows": n_rows, "line": record.line},
                quoted=(separator.join(record.cells),),
            )
            notices.append(notice)
        return notices

    def left_out(self, width: int, separator: str) -> tuple[LeftOut, ...]:
        """Return the rows that are too long or cut off, each fitted to the table's width."""
        if not self._unread_records:
            return ()
        lines = np.array([record.line for record in self._unread_records])
        rows = [fit_to_width(record.cells, width, separator) for record in self._unread_records]
        columns = [pa.array(cells, pa.string()) for cells in zip(*rows, strict=True)]
        return (LeftOut(lines, columns),)


def fit_to_width(cells: list[str], width: int, separator: str) -> list[str]:
    """Return exactly `width` cells: empty ones are added, or those that are too many are joined into the last."""
    if _has_too_many_cells(cells, width):
        return [*cells[: width - 1], separator.join(cells[width - 1 :])]
    return pad_or_cut(cells, width)


def read_uneven(
    text: str, dialect: Dialect, layout: Layout, known_names: Collection[str], n_rows_above: int = 0
) -> TextBody:
    """Read `text`, which starts `n_rows_above` lines below the header, and count the rows that do not fit."""
    faults = _RowFaults()
    records = split_records(text.rstrip("\n"), dialect, first_line=layout.body + n_rows_above)
    rows = _even_out_rows(records, layout.width, _count_cells_needed(layout, known_names), faults)

    # The rows go into Arrow's columns a batch at a time, and the limits are checked on the way.
    chunks_by_column: list[list[pa.Array]] = [[] for _ in range(layout.width)]
    lines: list[int] = []
    while True:
        batch = list(islice(rows, _CELLS_PER_BATCH // layout.width))
        if not batch:
            break
        lines.extend(record.line for record in batch)
        check_row_count(len(lines) - SPARE_ROWS)
        check_cell_count(len(lines) * layout.width)
        batch_columns = zip(*(record.cells for record in batch), strict=True)
        for chunks, cells in zip(chunks_by_column, batch_columns, strict=True):
            chunks.append(pa.array([cell or None for cell in cells], pa.string()))

    _refuse_many_long_rows(faults, n_rows=len(lines) + n_rows_above, width=layout.width)
    return TextBody(
        cells=[pa.chunked_array(chunks, pa.string()) for chunks in chunks_by_column],
        lines=np.array(lines, dtype=np.int32),
        notices=faults.notices(dialect.separator),
        left_out=faults.left_out(layout.width, dialect.separator),
    )


def _refuse_many_long_rows(faults: _RowFaults, n_rows: int, width: int) -> None:
    n_long_rows = faults.counts["long"]
    if n_long_rows > max(_MOST_LONG_ROWS, _MOST_SHARE_OF_LONG_ROWS * n_rows):
        record = faults.first_records["long"]
        raise InputError(
            f"{count(n_long_rows, 'line')} have more cells than the table's "
            f"{count(width, 'column')}; line {record.line:,} has {len(record.cells):,}. Set the "
            "separator or the lines to skip, or put quotes around cells that hold the separator."
        )


def _count_cells_needed(layout: Layout, known_names: Collection[str]) -> int:
    """Count the cells up to the last known column, which a model reads. With no model, every cell is needed."""
    positions = [position for position, name in enumerate(layout.header or (), 1) if clean_name(name) in known_names]
    return max(positions, default=layout.width)


def _has_too_many_cells(cells: list[str], width: int) -> bool:
    """Tell whether a row holds anything beyond the table's width. Empty cells there do no harm."""
    return len(cells) > width and not is_blank(cells[width:])


def _is_comment(cells: list[str], width: int) -> bool:
    """Tell a comment from a short row that starts with a ticket such as #17, or a name such as @ann."""
    if not starts_like_a_comment(cells):
        return False
    sign_stands_alone = cells[0].split()[0] in COMMENT_SIGNS
    is_mostly_there = max(1, width / 2) < len(cells) < width
    return sign_stands_alone or not is_mostly_there


def _reason_to_leave_out(cells: list[str], width: int) -> str | None:
    """Return the fault for which a row of the wrong width is left out, or None if it may be data."""
    if is_blank(cells):
        return "blank"
    if _is_comment(cells, width):
        return "comment"
    if _has_too_many_cells(cells, width):
        return "long"
    return None


def _even_out_rows(
    records: Iterator[TextRecord], width: int, n_cells_needed: int, faults: _RowFaults
) -> Iterator[TextRecord]:
    """Yield the records that are data, each with exactly `width` cells, and add the irregular ones to `faults`."""
    # Short rows wait here. They are data if the table goes on below them, and else its torn end.
    waiting: list[TextRecord] = []
    for record in records:
        if len(record.cells) != width:
            fault = _reason_to_leave_out(record.cells, width)
            if fault is not None:
                faults.add(fault, record)
                continue
            if len(record.cells) < width:
                waiting.append(record)
                if len(waiting) > _LONGEST_TORN_END:
                    yield _pad_short_row(waiting.pop(0), width, faults)
                continue
            del record.cells[width:]  # These are all blank.

        while waiting:
            yield _pad_short_row(waiting.pop(0), width, faults)
        if record.stray_quote:
            faults.add("quote", record)
        yield record

    # The rows that still wait end the file. Some programs leave off the empty cells that end any row.
    short_rows_are_usual = faults.counts["short"] > 1
    for record in waiting:
        # Wherever it was cut off, a row can be scored if it goes on past the last cell that the model reads.
        can_be_scored = len(record.cells) > max(n_cells_needed, width / 2)
        if can_be_scored or (short_rows_are_usual and len(record.cells) > 1):
            yield _pad_short_row(record, width, faults)
        else:
            faults.add("tail", record)


def _pad_short_row(record: TextRecord, width: int, faults: _RowFaults) -> TextRecord:
    faults.add("short", record)
    return TextRecord(record.line, pad_or_cut(record.cells, width))
