"""Adds columns to separated text by lengthening its own lines, so that all else stays as it was written."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Ints, Mask, blocks
from ndt_core.exports.scored.csv_cells import (
    TEXT,
    concatenate_bytes,
    find_formulas_in_column,
    join_by_row,
    spell_new_column,
)
from ndt_core.exports.scored.plain_table import table_csv
from ndt_core.exports.scored.record_editor import RecordEditor, has_faulty_quotes
from ndt_core.exports.scored.scoring import Pieces, Scoring
from ndt_core.exports.scored.text_lines import TextLines
from ndt_core.reading.formats.decoding import strip_marks_and_padding
from ndt_core.reading.layout.layout import Layout
from ndt_core.reading.records import Dialect, TextRecord

_NOT_SCORED = -1  # in place of a row of the grid, for a record that is none
_BYTE_ORDER_MARK = "\ufeff"


def extend_text(scoring: Scoring, layout: Layout, dialect: Dialect) -> Pieces:
    """Return the file with the new cells at the end of each row.

    It keeps its own separator, quotes, line ends and encoding.
    """
    extender = _TextExtender(scoring, layout, dialect)
    return _encode_like_source(extender.make_pieces, scoring)


def write_transposed_text(scoring: Scoring, dialect: Dialect) -> Pieces:
    """Return a transposed table, which has no lines to lengthen, in its file's separator, decimal mark and encoding."""
    # `table_csv` gives decimal points to whatever it knows to be numbers, so here it is given only texts.
    texts = {name: spell_new_column(column, scoring.decimal).to_pandas() for name, column in scoring.added.items()}
    as_written = replace(scoring, numeric=frozenset(), added=pd.DataFrame(texts))
    separator = "\t" if dialect.separator == " " else dialect.separator
    return _encode_like_source(table_csv(as_written, separator), scoring)


class _RecordSurvey(NamedTuple):
    """Where a file's records start, and the cells of those that may need an edit."""

    first_lines: Ints  # of every record
    n_above_body: int  # the records of the titles and the header
    parsed: list[TextRecord]


class _TextExtender:
    """A text file as a list of records, ready to be written in UTF-8 with the new cells.

    A record is whatever starts on a line of its own: a title, the header, a row, a comment or a blank line. Its
    `place` is its number among all records, from 0. Only some records are a `row` of the grid.
    """

    def __init__(self, scoring: Scoring, layout: Layout, dialect: Dialect) -> None:
        grid = scoring.grid
        lines = TextLines(_source_as_utf8(scoring))
        first_row_line = int(grid.lines[0])
        self._editor = RecordEditor(scoring, layout, dialect, lines.read(first_row_line, first_row_line + 1))

        # Cut the text into records.
        has_formula = _find_rows_to_guard(scoring)
        survey = _survey_records(scoring, layout, dialect, lines, has_formula)
        n_records = len(survey.first_lines)
        self._records_and_line_ends = lines.cut_into_records(survey.first_lines)

        # Match the records with the grid's rows, by the lines on which they start.
        place_of_line = np.zeros(len(lines) + 2, dtype=np.intp)
        place_of_line[survey.first_lines] = np.arange(n_records)
        place_of_row = place_of_line[grid.lines]
        self._row_of_place = np.full(n_records, _NOT_SCORED)
        self._row_of_place[place_of_row] = np.arange(len(place_of_row))

        # Edit every record but the rows that can take their new cells as they are.
        self._edits: dict[int, str] = {}
        for record in survey.parsed:
            place = place_of_line[record.line]
            row = self._row_of_place[place]
            is_scored = row != _NOT_SCORED
            is_regular = len(record.cells) == layout.width and not has_faulty_quotes(record)
            if is_scored and is_regular and not has_formula[row]:
                continue
            written = self._records_and_line_ends[2 * place].as_py()
            edited = self._editor.edit(record, written, is_scored)
            if edited is not None:
                self._edits[place] = edited
        self._editor.note_changes()

        # In a ranked file the titles and the header stay on top, and whatever else was not scored comes last.
        self._order = np.arange(n_records)
        if scoring.order is not None:
            unscored = np.flatnonzero((survey.first_lines >= layout.body) & (self._row_of_place == _NOT_SCORED))
            self._order = np.concatenate([np.arange(survey.n_above_body), place_of_row[scoring.order], unscored])
        self._is_edited_in_order = np.isin(self._order, list(self._edits))

    def make_pieces(self) -> Iterator[bytes]:
        """Yield the file in UTF-8, a block of records at a time."""
        for block in blocks(len(self._order)):
            places = self._order[block]
            is_edited = self._is_edited_in_order[block]
            records = self._records_and_line_ends.take(2 * places)
            edits = pa.array([self._edits[place] for place in places[is_edited].tolist()], TEXT)
            records = pc.replace_with_mask(records, is_edited, edits)

            new_cells = self._write_new_cells(self._row_of_place[places])
            # The line ends do not move with ranked records, as the file's last line may have none.
            line_ends = self._records_and_line_ends.take(2 * np.arange(block.start, block.stop) + 1)
            yield concatenate_bytes(join_by_row([records, new_cells, line_ends]))

    def _write_new_cells(self, rows: Ints) -> pa.Array:
        """Return the new cells for each of these rows, and an empty text for each that is `_NOT_SCORED`."""
        # A record that was not scored borrows a row from the same block, whose cells are then dropped.
        not_scored = rows == _NOT_SCORED
        stand_in = max(rows.max(), 0)
        new_cells = self._editor.write_new_cells(np.where(not_scored, stand_in, rows))
        return pc.if_else(not_scored, "", new_cells)


def _find_rows_to_guard(scoring: Scoring) -> Mask:
    """Tell for each row of the grid whether one of its cells must get an apostrophe."""
    has_formula = np.zeros(len(scoring.grid.lines), dtype=bool)
    if not scoring.raw:
        for cells in scoring.grid.cells:
            has_formula |= find_formulas_in_column(cells)
    return has_formula


def _survey_records(
    scoring: Scoring, layout: Layout, dialect: Dialect, lines: TextLines, has_formula: Mask
) -> _RecordSurvey:
    """Find where each record starts, and parse as few as can be."""
    # The reader found that the body begins with even lines, each of which is one record of the right width. Only what
    # lies above and below those must be parsed to find its records.
    grid = scoring.grid
    after_even_lines = layout.body + grid.origin.even_lines
    above = lines.parse(1, layout.body, dialect)
    below = lines.parse(after_even_lines, len(lines) + 1, dialect)
    first_lines = np.concatenate(
        [
            np.array([record.line for record in above], np.intp),
            np.arange(layout.body, after_even_lines),
            np.array([record.line for record in below], np.intp),
        ]
    )

    # An even line is parsed only if it holds something to guard, or was left out.
    parsed = above + below
    lines_to_edit = np.concatenate([grid.lines[has_formula], *(rows.lines for rows in grid.origin.left_out)])
    for line in lines_to_edit[lines_to_edit < after_even_lines].tolist():
        parsed += lines.parse(line, line + 1, dialect)
    return _RecordSurvey(first_lines, len(above), parsed)


def _source_encoding(scoring: Scoring) -> str:
    """Return the encoding of the file that was read, under the name that Python gives it."""
    return codecs.lookup(scoring.grid.detected.encoding or "utf-8").name


def _source_as_utf8(scoring: Scoring) -> bytes:
    """Return the text of the file that was read in UTF-8, as the reader saw it."""
    data = scoring.content.data
    encoding = _source_encoding(scoring)
    if not encoding.startswith("utf-8"):
        data = data.decode(encoding).encode()
    return strip_marks_and_padding(data)


def _encode_like_source(pieces: Pieces, scoring: Scoring) -> Pieces:
    """Turn pieces of UTF-8 into the encoding of the file that was read, behind a byte-order mark if it had one."""
    source = scoring.content.data
    encoding = _source_encoding(scoring)
    if encoding in ("utf-8", "utf-8-sig"):
        if source.startswith(codecs.BOM_UTF8):
            return _prepend_utf8_mark(pieces)
        return pieces

    # Without "-be" or "-le", these two would write in the byte order of this machine, and always with a mark.
    if encoding in ("utf-16", "utf-32"):
        is_big_endian = source.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE))
        encoding += "-be" if is_big_endian else "-le"
    has_mark = encoding.startswith("utf") and source.startswith(_BYTE_ORDER_MARK.encode(encoding))

    def decode_pieces() -> Iterator[str]:
        if has_mark:
            yield _BYTE_ORDER_MARK
        for piece in pieces():
            yield piece.decode()

    def encode_pieces() -> Iterator[bytes]:
        return codecs.iterencode(decode_pieces(), encoding)

    # Nothing may be written before it is known that all of it can be, so the whole file is made once as a trial.
    try:
        for _ in encode_pieces():
            pass
    except UnicodeEncodeError:
        scoring.note(f"The scored file is in UTF-8, as it has letters that {encoding} lacks.")
        return _prepend_utf8_mark(pieces)
    return encode_pieces


def _prepend_utf8_mark(pieces: Pieces) -> Pieces:
    return lambda: chain([codecs.BOM_UTF8], pieces())
