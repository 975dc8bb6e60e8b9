"""The scored table alone, without the file around it, for standard output and for other formats."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.exports.scored.csv_cells import TEXT, as_texts, guarded, holds, joined, quoted, text_bytes
from ndt_core.exports.scored.scoring import Scoring, whole
from ndt_core.reading.formats.frames import to_arrow

_DECIMAL_COMMA = r"^[^,]*,\d[^.,]*\.?$"
_GROUPED_BY_POINTS = r"^\D*[1-9]\d{0,2}(\.\d{3})+\D*$"
_PLAIN_NUMBER = r"^-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?$"


def plain_table(scoring: Scoring) -> pa.Table:
    """Every row of the file with the new columns, and with decimal points. A row that was left out gets gaps."""
    grid, left_out = scoring.grid, scoring.grid.origin.left_out
    columns = []
    for index, name in enumerate(grid.names):
        parts = [whole(cells[index]) for cells in (grid.cells, *(rows.cells for rows in left_out))]
        cells = pa.concat_arrays(parts) if left_out else parts[0]
        if name in scoring.numeric and scoring.decimal == "," and cells.type == TEXT:
            cells = _with_decimal_points(cells, from_text=grid.origin.form == "text")
        columns.append(cells)
    unread = sum(len(rows.lines) for rows in left_out)
    for _, column in scoring.added.items():
        cells = whole(to_arrow(column))
        columns.append(pa.concat_arrays([cells, pa.nulls(unread, cells.type)]))
    table = pa.table(columns, names=[*scoring.names, *scoring.added])
    if scoring.order is not None:
        return table.take(np.concatenate([scoring.order, np.arange(len(grid.lines), len(table))]))
    if left_out:
        return table.take(np.concatenate([grid.lines, *(rows.lines for rows in left_out)]).argsort(kind="stable"))
    return table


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


def table_csv(scoring: Scoring, separator: str = ",") -> bytes:
    """`plain_table` as separated text in UTF-8."""
    table = plain_table(scoring)
    # These formats hold every number as a float, so 3.0 is no more than 3.
    bare = len(scoring.names) * (scoring.grid.origin.form not in ("text", "parquet"))
    columns, guards = [], 0
    for index, (name, cells) in enumerate(zip(table.column_names, table.columns, strict=True)):
        texts = pa.concat_arrays([pa.array([name], TEXT), as_texts(whole(cells), bare_integers=index < bare)])
        if not scoring.raw:
            texts, changed = guarded(texts)
            guards += changed
        columns.append(quoted(texts, separator))
    scoring.note_guarded(guards)
    line_end = "\r\n" if any(holds(texts, "\r") for texts in columns) else "\n"
    return text_bytes(joined([*columns[:-1], joined([columns[-1], line_end])], separator))


def _with_decimal_points(texts: pa.Array, from_text: bool) -> pa.Array:
    """Turns 1.234,5 into 1234.5. In a sheet, 1.234 may be a true number, and stays."""
    chosen = pc.match_substring_regex(texts, _DECIMAL_COMMA)
    if from_text and holds(texts, "."):
        grouped = pc.match_substring_regex(texts, _GROUPED_BY_POINTS)
        pointed = pc.and_not(pc.match_substring_regex(texts, r"\d\.\d"), pc.or_(grouped, chosen))
        chosen = chosen if pointed.true_count else pc.or_(chosen, grouped)
    plain = pc.replace_substring_regex(texts, r"\.(\d{3})", r"\1") if holds(texts, ".") else texts
    return pc.if_else(chosen, pc.replace_substring(plain, ",", "."), texts)
