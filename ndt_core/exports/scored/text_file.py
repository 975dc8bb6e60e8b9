"""Adds columns to separated text by lengthening its own lines, so that all else stays as it was written."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Ints, blocks
from ndt_core.exports.scored.csv_cells import TEXT, formulas_in, guarded, joined, new_texts, quoted, text_bytes
from ndt_core.exports.scored.plain_table import table_csv
from ndt_core.exports.scored.scoring import Pieces, Scoring
from ndt_core.exports.spreadsheets import is_formula
from ndt_core.reading.formats.decoding import bare
from ndt_core.reading.formats.frames import to_arrow
from ndt_core.reading.formats.uneven import fitted
from ndt_core.reading.layout.layout import Layout
from ndt_core.reading.records import COMMENT_SIGNS, NO_QUOTE, Dialect, Record, split_records
from ndt_core.tables.names import clean_name

_LINE_FEED, _RETURN = ord("\n"), ord("\r")


def extended_text(scoring: Scoring, layout: Layout, dialect: Dialect) -> Pieces:
    """The file with the new cells at the end of each row, in its own separator, quotes, line ends and encoding."""
    grid, data, encoding = scoring.grid, scoring.content.data, _encoding(scoring)
    lines = _Lines(bare(data if encoding.startswith("utf-8") else data.decode(encoding).encode()))
    editor = _Editor(scoring, layout, dialect, lines)

    # Even lines need no parsing here, unless they were left out or hold something to guard.
    uneven = layout.body + grid.origin.even_lines
    to_guard = np.zeros(len(grid.lines), dtype=bool)
    for cells in () if scoring.raw else grid.cells:
        to_guard |= formulas_in(cells)
    odd_lines = np.concatenate([grid.lines[to_guard], *(rows.lines for rows in grid.origin.left_out)])
    above, below = lines.parse(1, layout.body, dialect), lines.parse(uneven, len(lines) + 1, dialect)
    records = above + below
    for line in odd_lines[odd_lines < uneven].tolist():
        records += lines.parse(line, line + 1, dialect)
    starts = np.r_[[each.line for each in above], layout.body : uneven, [each.line for each in below]].astype(np.intp)

    texts = lines.records(starts)
    place_of = np.zeros(len(lines) + 2, dtype=np.intp)
    place_of[starts] = np.arange(len(starts))
    rows = place_of[grid.lines]
    row_of = np.full(len(starts), -1)
    row_of[rows] = np.arange(len(rows))

    edits = {}
    for record in records:
        place = place_of[record.line]
        row = row_of[place]
        in_order = len(record.cells) == layout.width and not (record.stray_quote or record.wrapped)
        if row >= 0 and in_order and not to_guard[row]:
            continue
        if (edited := editor.edit(record, texts[2 * place].as_py(), scored=row >= 0)) is not None:
            edits[place] = edited
    order = np.arange(len(starts))
    if scoring.order is not None:
        unscored = np.flatnonzero((starts >= layout.body) & (row_of < 0))
        order = np.concatenate([np.arange(len(above)), rows[scoring.order], unscored])
    is_edited = np.isin(order, list(edits))
    editor.report()

    def pieces() -> Iterator[bytes]:
        for block in blocks(len(order)):
            places, own = order[block], row_of[order[block]]
            mended = pa.array([edits[place] for place in places[is_edited[block]].tolist()], TEXT)
            contents = pc.replace_with_mask(texts.take(2 * places), is_edited[block], mended)
            additions = pc.if_else(own < 0, "", editor.additions(np.where(own < 0, max(own.max(), 0), own)))
            yield text_bytes(joined([contents, additions, texts.take(2 * np.arange(block.start, block.stop) + 1)]))

    return _encoded(pieces, scoring)


def transposed_text(scoring: Scoring, dialect: Dialect) -> Pieces:
    """A transposed table, which has no lines to lengthen, in its file's separator, decimal mark and encoding."""
    texts = {name: new_texts(column, scoring.decimal).to_pandas() for name, column in scoring.added.items()}
    as_written = replace(scoring, numeric=frozenset(), added=pd.DataFrame(texts))
    return _encoded(table_csv(as_written, "\t" if dialect.separator == " " else dialect.separator), scoring)


def _places(text: Ints, byte: int) -> Ints:
    return np.concatenate([each.start + np.flatnonzero(text[each] == byte) for each in blocks(len(text), 2**20)])


class _Lines:
    """Where each line of a text starts and stops. Lines count from 1, and may end in LF, CR or both."""

    def __init__(self, text: bytes) -> None:
        self.data = text
        array = np.frombuffer(text, np.uint8)
        feeds = _places(array, _LINE_FEED)
        stops, nexts = feeds, feeds + 1
        if b"\r" in text:
            returns = _places(array, _RETURN)
            lone = returns[array.take(returns + 1, mode="clip") != _LINE_FEED]
            paired = array.take(feeds - 1, mode="clip") == _RETURN
            stops, nexts = np.sort(np.r_[feeds - paired, lone]), np.sort(np.r_[feeds, lone]) + 1
        if not len(nexts) or nexts[-1] < len(text):
            stops, nexts = np.r_[stops, len(text)], np.r_[nexts, len(text)]
        self.starts, self.stops = np.r_[0, nexts], stops

    def __len__(self) -> int:
        return len(self.stops)

    def text(self, first: int, after: int) -> str:
        """These lines as the reader saw them, with line feeds for their ends."""
        part = self.data[self.starts[min(first - 1, len(self))] : self.starts[min(after - 1, len(self))]]
        return part.decode().replace("\r\n", "\n").replace("\r", "\n")

    def parse(self, first: int, after: int, dialect: Dialect) -> list[Record]:
        """The records in these lines."""
        return list(split_records(self.text(first, after), dialect, first))

    def records(self, first_lines: Ints) -> pa.Array:
        """By turns, the text of each record that starts on one of these lines, and the line end after it."""
        offsets = np.full(2 * len(first_lines) + 1, len(self.data), dtype=np.int64)
        offsets[:-1:2] = self.starts[first_lines - 1]
        offsets[1::2] = self.stops[np.r_[first_lines[1:] - 2, len(self) - 1]]
        return pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(self.data))


class _Editor:
    """Writes the new cells in the file's dialect, and mends the records to which they cannot simply be added."""

    def __init__(self, scoring: Scoring, layout: Layout, dialect: Dialect, lines: _Lines) -> None:
        self.scoring, self.layout, self.dialect = scoring, layout, dialect
        self.mark = '"' if dialect.quote == NO_QUOTE else dialect.quote
        self.spaced = dialect.separator == " "
        self.separator = "  " if dialect.wide_gaps else dialect.separator
        self.guards = self.overlong = 0
        first_row = lines.text(line := int(scoring.grid.lines[0]), line + 1)
        self.quotes_texts = self.quotes_numbers = False
        if dialect.quote in first_row:
            cells = [cell for cell in next(split_records(first_row, dialect)).cells if cell]
            plain = [cell for cell in cells if not self._needs_quotes(cell)]
            self.quotes_texts = any(self._was_quoted(cell, first_row) for cell in plain)
            self.quotes_numbers = self.quotes_texts and all(self._was_quoted(cell, first_row) for cell in cells)

    def additions(self, rows: Ints) -> pa.Array:
        """What each of these rows of the grid gains: its new cells, each with a separator before it."""
        columns, first = [], int(rows.min())
        for _, column in self.scoring.added.iloc[first : rows.max() + 1].take(rows - first).items():
            texts = new_texts(column, self.scoring.decimal)
            texts = texts if self.scoring.raw else guarded(texts)
            always = self.quotes_numbers if column.dtype.kind in "iuf" else self.quotes_texts
            texts = quoted(texts, self.dialect.separator, self.mark, always=always)
            columns.append(pc.if_else(pc.equal(texts, ""), 2 * self.mark, texts) if self.spaced else texts)
        return joined(["", *columns], self.separator)

    def edit(self, record: Record, written: str, scored: bool) -> str | None:
        """The record's new text, or None if it stays. A scored row gets its new cells afterwards."""
        layout, cells = self.layout, record.cells
        in_header = layout.start <= record.line < layout.body
        is_comment = len(cells) != layout.width and cells[0].startswith(COMMENT_SIGNS) and not in_header
        in_table = scored or (record.line >= layout.start and bool(written.strip()) and not is_comment)
        if in_table:
            width = layout.width - layout.shift * (record.line == layout.start)
            self.overlong += not in_header and any(cell.strip() for cell in cells[width:])
            cells = fitted(cells, width, self.dialect.separator)
        if in_header:
            cells = self._renamed(cells)
        if not self.scoring.raw:
            risky = list(map(is_formula, cells))
            self.guards += sum(risky)
            cells = ["'" * guard + cell for guard, cell in zip(risky, cells, strict=True)]
        intact = cells == record.cells and not (in_table and (record.stray_quote or record.wrapped))
        if intact and (scored or not in_table):
            return None
        text = written if intact else self.separator.join(self._cell(cell, written) for cell in cells)
        return text if scored or not in_table else text + self._names_or_gaps(record, written)

    def report(self) -> None:
        """Adds the notices of what was changed."""
        texts = self.scoring.added.select_dtypes(exclude="number")
        new = 0 if self.scoring.raw else sum(int(formulas_in(to_arrow(column)).sum()) for _, column in texts.items())
        self.scoring.note_guarded(self.guards + new)
        if self.overlong:
            self.scoring.note(
                "In $rows with too many cells, the last cells are joined into one, "
                "so that they do not fall under the new columns.",
                rows=self.overlong,
            )
        if self.layout.header is None:
            self.scoring.note_unnamed()

    def _names_or_gaps(self, record: Record, written: str) -> str:
        names = [str(name) for name in self.scoring.added]
        if record.line != self.layout.start or self.layout.header is None:
            return (self.separator + self._cell("", "")) * len(names)
        names = ["'" * (not self.scoring.raw and is_formula(name)) + name for name in names]
        always = all(self._was_quoted(cell, written) for cell in record.cells if cell)
        return "".join(self.separator + self._cell(name, "", always) for name in names)

    def _renamed(self, header: list[str]) -> list[str]:
        header, grid = list(header), self.scoring.grid
        for name, spare in self.scoring.renamed.items():
            place = grid.origin.first_column + grid.names.index(name) + len(header) - self.layout.width
            if clean_name(header[place]).removeprefix("# ") == name:
                header[place] = header[place].replace(name, spare)
        return header

    def _cell(self, cell: str, written: str, always: bool = False) -> str:
        if always or self._needs_quotes(cell) or (cell and self._was_quoted(cell.removeprefix("'"), written)):
            return self.mark + cell.replace(self.mark, 2 * self.mark) + self.mark
        return cell

    def _needs_quotes(self, cell: str) -> bool:
        return any(sign in cell for sign in (self.dialect.separator, self.mark, "\n")) or (self.spaced and not cell)

    def _was_quoted(self, cell: str, written: str) -> bool:
        return self.mark + cell.replace(self.mark, 2 * self.mark) + self.mark in written


def _encoding(scoring: Scoring) -> str:
    return codecs.lookup(scoring.grid.detected.encoding or "utf-8").name


def _encoded(pieces: Pieces, scoring: Scoring) -> Pieces:
    """Pieces of UTF-8 in the file's own encoding, behind its own byte-order mark."""
    original, encoding = scoring.content.data, _encoding(scoring)
    if encoding in ("utf-8", "utf-8-sig"):
        return lambda: chain([codecs.BOM_UTF8] * original.startswith(codecs.BOM_UTF8), pieces())
    if encoding in ("utf-16", "utf-32"):
        encoding += "-be" if original.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le"
    mark = ["\ufeff"] * (encoding.startswith("utf") and original.startswith("\ufeff".encode(encoding)))

    def recoded() -> Iterator[bytes]:
        return codecs.iterencode(chain(mark, map(bytes.decode, pieces())), encoding)

    try:
        for _ in recoded():  # nothing may be written before it is known that all of it can be
            pass
    except UnicodeEncodeError:
        scoring.note(f"The scored file is in UTF-8, as it has letters that {encoding} lacks.")
        return lambda: chain([codecs.BOM_UTF8], pieces())
    return recoded
