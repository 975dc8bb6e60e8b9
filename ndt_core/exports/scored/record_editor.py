"""Writes cells in a text file's own dialect, and mends the records to which new cells cannot simply be added."""

import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Ints
from ndt_core.exports.scored.csv_cells import (
    find_formulas_in_column,
    guard_formulas,
    join_by_row,
    quote_texts,
    spell_new_column,
)
from ndt_core.exports.scored.scoring import Scoring
from ndt_core.exports.spreadsheets import guard_formula
from ndt_core.reading.formats.frames import to_arrow
from ndt_core.reading.formats.uneven import fit_to_width
from ndt_core.reading.layout.layout import Layout
from ndt_core.reading.records import COMMENT_SIGNS, NO_QUOTE, Dialect, TextRecord, split_records
from ndt_core.tables.names import clean_name


def has_faulty_quotes(record: TextRecord) -> bool:
    """Tell whether a record's quotes would spoil cells that were added after it."""
    return record.stray_quote or record.wrapped


class RecordEditor:
    """Writes the new cells of one text file, and rewrites those of its records that need it.

    `first_row` is the line on which the grid's first row starts. The new cells are quoted as the cells there are.
    Throughout, `written` is the text of a record as the file has it.
    """

    def __init__(self, scoring: Scoring, layout: Layout, dialect: Dialect, first_row: str) -> None:
        self._scoring = scoring
        self._layout = layout
        self._dialect = dialect
        self._quote_mark = '"' if dialect.quote == NO_QUOTE else dialect.quote
        self._separator = "  " if dialect.wide_gaps else dialect.separator
        # Between spaces, an empty cell is lost unless it is in quotes.
        self._quotes_empty_cells = dialect.separator == " "

        # What `edit` has done, for the notices.
        self._n_guarded_cells = 0
        self._n_overlong_rows = 0

        # A file that quotes a cell with no need is taken to quote all texts. If it quotes every cell, numbers too.
        self._quotes_texts = False
        self._quotes_numbers = False
        if dialect.quote in first_row:
            record = next(split_records(first_row, dialect))
            filled_cells = [cell for cell in record.cells if cell]
            plain_cells = [cell for cell in filled_cells if not self._needs_quotes(cell)]
            self._quotes_texts = any(self._was_quoted(cell, first_row) for cell in plain_cells)
            self._quotes_numbers = self._quotes_texts and self._were_all_quoted(record, first_row)

    def write_new_cells(self, rows: Ints) -> pa.Array:
        """Return what each of these rows of the grid gains: its new cells, each with a separator before it."""
        first = int(rows.min())
        stretch = self._scoring.added.iloc[first : rows.max() + 1]

        fields = []
        for _, column in stretch.take(rows - first).items():
            texts = spell_new_column(column, self._scoring.decimal)
            if not self._scoring.raw:
                texts = guard_formulas(texts)
            is_numeric = column.dtype.kind in "iuf"
            always = self._quotes_numbers if is_numeric else self._quotes_texts
            texts = quote_texts(texts, self._dialect.separator, self._quote_mark, always=always)
            if self._quotes_empty_cells:
                texts = pc.if_else(pc.equal(texts, ""), self._quote(""), texts)
            fields.append(texts)
        return join_by_row(["", *fields], self._separator)

    def edit(self, record: TextRecord, written: str, is_scored: bool) -> str | None:
        """Return the record's new text, or None if it stays as it is.

        A scored row gets its new cells afterwards, from `write_new_cells`. Any other record of the table gets its
        share here: the new names for the header, and else empty cells.
        """
        in_table = is_scored or self._is_in_table(record, written)

        cells = record.cells
        if in_table:
            cells = self._fit_to_width(record)
        if self._is_in_header(record):
            cells = self._rename_columns(cells)
        if not self._scoring.raw:
            cells = self._guard_cells(cells)

        text = None
        if cells != record.cells or (in_table and has_faulty_quotes(record)):
            text = self._separator.join(self._rewrite_cell(cell, written) for cell in cells)
        if is_scored or not in_table:
            return text

        if text is None:
            text = written
        if record.line == self._layout.start and self._layout.header is not None:
            return text + self._write_new_names(record, written)
        return text + self._write_empty_cells()

    def note_changes(self) -> None:
        """Tell the analyst what `edit` has changed, and what `write_new_cells` is going to."""
        scoring = self._scoring
        n_guarded_cells = self._n_guarded_cells
        if not scoring.raw:
            for _, column in scoring.added.select_dtypes(exclude="number").items():
                n_guarded_cells += int(find_formulas_in_column(to_arrow(column)).sum())
        scoring.note_guarded_cells(n_guarded_cells)

        if self._n_overlong_rows:
            scoring.note(
                "In $rows with too many cells, the last cells are joined into one, "
                "so that they do not fall under the new columns.",
                rows=self._n_overlong_rows,
            )
        if self._layout.header is None:
            scoring.note_missing_header()

    def _is_in_header(self, record: TextRecord) -> bool:
        return self._layout.start <= record.line < self._layout.body

    def _is_in_table(self, record: TextRecord, written: str) -> bool:
        """Tell whether a record belongs to the table, which a title, a blank line and a comment do not."""
        if record.line < self._layout.start or not written.strip():
            return False
        if self._is_in_header(record):
            return True
        is_comment = len(record.cells) != self._layout.width and record.cells[0].startswith(COMMENT_SIGNS)
        return not is_comment

    def _fit_to_width(self, record: TextRecord) -> list[str]:
        """Return the record's cells, padded or joined so that whatever is added falls under the new columns."""
        width = self._layout.width
        if record.line == self._layout.start:
            # A header may have a cell fewer than the rows, as above R's row names, or one more for a leading "#".
            width -= self._layout.shift
        is_overlong = any(cell.strip() for cell in record.cells[width:])
        if is_overlong and not self._is_in_header(record):
            self._n_overlong_rows += 1
        return fit_to_width(record.cells, width, self._dialect.separator)

    def _rename_columns(self, header: list[str]) -> list[str]:
        """Return a row of the header, with other names for the columns that had a new column's name."""
        grid = self._scoring.grid
        header = list(header)
        # The places count from the right, as the header may have a cell more or fewer at its left.
        offset = grid.origin.first_column + len(header) - self._layout.width
        for old_name, new_name in self._scoring.renamed.items():
            place = offset + grid.names.index(old_name)
            if clean_name(header[place]).removeprefix("# ") == old_name:
                header[place] = header[place].replace(old_name, new_name)
        return header

    def _guard_cells(self, cells: list[str]) -> list[str]:
        """Put an apostrophe before each cell that a spreadsheet might run, and count those cells."""
        guarded_cells = []
        for cell in cells:
            guarded = guard_formula(cell)
            if guarded != cell:
                self._n_guarded_cells += 1
            guarded_cells.append(guarded)
        return guarded_cells

    def _write_new_names(self, header: TextRecord, written: str) -> str:
        """Return the new columns' names, each with a separator before it, and in quotes if all the header's are."""
        always_quotes = self._were_all_quoted(header, written)
        text = ""
        for name in map(str, self._scoring.added):
            if not self._scoring.raw:
                name = guard_formula(name)
            if always_quotes or self._needs_quotes(name):
                name = self._quote(name)
            text += self._separator + name
        return text

    def _write_empty_cells(self) -> str:
        """Return an empty cell for each new column, each with a separator before it."""
        empty_cell = self._quote("") if self._quotes_empty_cells else ""
        return (self._separator + empty_cell) * len(self._scoring.added.columns)

    def _rewrite_cell(self, cell: str, written: str) -> str:
        """Return one of the file's own cells, in quotes if it needs them or had them."""
        if self._needs_quotes(cell):
            return self._quote(cell)
        # The file has the cell without the apostrophe that may have been put before it.
        if cell and self._was_quoted(cell.removeprefix("'"), written):
            return self._quote(cell)
        return cell

    def _quote(self, cell: str) -> str:
        mark = self._quote_mark
        return mark + cell.replace(mark, 2 * mark) + mark

    def _needs_quotes(self, cell: str) -> bool:
        if not cell:
            return self._quotes_empty_cells
        return self._dialect.separator in cell or self._quote_mark in cell or "\n" in cell

    def _was_quoted(self, cell: str, written: str) -> bool:
        return self._quote(cell) in written

    def _were_all_quoted(self, record: TextRecord, written: str) -> bool:
        """Tell whether every cell of the record that is not empty was in quotes."""
        return all(self._was_quoted(cell, written) for cell in record.cells if cell)
