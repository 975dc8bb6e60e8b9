"""The scored table alone, without the file around it, for standard output and for other formats."""

from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Ints, blocks
from ndt_core.exports.scored.csv_cells import TEXT, as_texts, formulas, guarded, holds, joined, quoted, text_bytes
from ndt_core.exports.scored.scoring import Pieces, Scoring, whole
from ndt_core.reading.formats.frames import to_arrow

_DECIMAL_COMMA = r"^[^,]*,\d[^.,]*\.?$"
_GROUPED_BY_POINTS = r"^\D*[1-9]\d{0,2}(\.\d{3})+\D*$"
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?$"


def _table_and_order(scoring: Scoring) -> tuple[pa.Table, Ints]:
    """The table as it lies, with as few copies as can be, and the order in which its rows are to be written."""
    grid, left_out = scoring.grid, scoring.grid.origin.left_out
    columns = []
    for index, (name, cells) in enumerate(zip(grid.names, grid.cells, strict=True)):
        if left_out:
            cells = pa.concat_arrays([whole(cells), *(whole(rows.cells[index]) for rows in left_out)])
        if name in scoring.numeric and scoring.decimal == "," and (cells := whole(cells)).type == TEXT:
            cells = _with_decimal_points(cells, from_text=grid.origin.form == "text")
        columns.append(cells)
    unread = sum(len(rows.lines) for rows in left_out)
    for _, column in scoring.added.items():
        cells = (
            pa.chunked_array(to_arrow(column)) if column.dtype == "str" else pa.chunked_array([whole(to_arrow(column))])
        )
        columns.append(pa.chunked_array([*cells.chunks, pa.nulls(unread, cells.type)]))
    table = pa.table(columns, names=[*scoring.names, *scoring.added])
    if scoring.order is not None:
        return table, np.concatenate([scoring.order, np.arange(len(grid.lines), len(table))])
    return table, np.concatenate([grid.lines, *(rows.lines for rows in left_out)]).argsort(kind="stable")


def _taken(table: pa.Table, rows: Ints) -> list[pa.Array]:
    near = table.slice(first := int(rows.min()), int(rows.max()) + 1 - first)
    return [whole(cells).take(rows - first) for cells in near.columns]


def plain_table(scoring: Scoring) -> pa.Table:
    """Every row of the file with the new columns, and with decimal points. A row that was left out gets gaps."""
    table, order = _table_and_order(scoring)
    return pa.table(_taken(table, order), names=table.column_names)


def typed_table(scoring: Scoring) -> pa.Table:
    """`plain_table`, with true numbers in each numeric column whose texts are all plain numbers."""
    table = plain_table(scoring)
    for index, name in enumerate(scoring.grid.names):
        if name in scoring.numeric and table[index].type == TEXT:
            texts = pc.utf8_trim_whitespace(table[index])
            texts = pc.if_else(pc.equal(texts, ""), None, texts)
            if pc.all(are_plain_numbers(texts)).as_py():
                table = table.set_column(index, table.column_names[index], texts.cast(pa.float64()))
    return table


def are_plain_numbers(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Which texts lose nothing by becoming numbers, as a code such as 007 would."""
    return pc.match_substring_regex(texts, _PLAIN_NUMBER)


def table_csv(scoring: Scoring, separator: str = ",") -> Pieces:
    """`plain_table` as separated text in UTF-8."""
    table, order = _table_and_order(scoring)
    header, guards, line_end = [pa.array([name], TEXT) for name in table.column_names], 0, "\n"
    for block in chain([header], (map(whole, table[each].columns) for each in blocks(len(table)))):
        for texts in (as_texts(cells) for cells in block if not pa.types.is_floating(cells.type)):
            guards += int(formulas(texts).sum())
            line_end = "\r\n" if holds(texts, "\r") else line_end
    scoring.note_guarded(0 if scoring.raw else guards)
    # These formats hold every number as a float, so 3.0 is no more than 3.
    bare = len(scoring.names) * (scoring.grid.origin.form not in ("text", "parquet"))

    def lines(block: list[pa.Array]) -> bytes:
        spelt = (as_texts(cells, bare_integers=index < bare) for index, cells in enumerate(block))
        *columns, last = (quoted(texts if scoring.raw else guarded(texts), separator) for texts in spelt)
        return text_bytes(joined([*columns, joined([last, line_end])], separator))

    return lambda: map(lines, chain([header], (_taken(table, order[each]) for each in blocks(len(order)))))


def _with_decimal_points(texts: pa.Array, from_text: bool) -> pa.Array:
    """Turns 1.234,5 into 1234.5. In a sheet, 1.234 may be a true number, and stays."""
    chosen = pc.match_substring_regex(texts, _DECIMAL_COMMA)
    if from_text and holds(texts, "."):
        grouped = pc.match_substring_regex(texts, _GROUPED_BY_POINTS)
        pointed = pc.and_not(pc.match_substring_regex(texts, r"\d\.\d"), pc.or_(grouped, chosen))
        chosen = chosen if pointed.true_count else pc.or_(chosen, grouped)
    plain = pc.replace_substring_regex(texts, r"\.(\d{3})", r"\1") if holds(texts, ".") else texts
    return pc.if_else(chosen, pc.replace_substring(plain, ",", "."), texts)
