"""Finds where a table starts among the first rows of a file, and whether it has a header."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ndt_core.errors import InputError
from ndt_core.tables.dates import is_date
from ndt_core.tables.grid import clean_name
from ndt_core.tables.markers import NUMBER_GAPS
from ndt_core.tables.numbers import is_number
from ndt_core.tables.records import COMMENT_SIGNS, Record, content, usual_width
from ndt_core.tables.table import ReadOptions
from ndt_core.tables.wording import count, quote

_COLUMNS_SEEN = 80


@dataclass(frozen=True)
class Layout:
    start: int  # the line of the header, or of the first row where there is none
    body: int  # the line after the header
    width: int
    header: list[str] | None
    notices: list[str] = field(default_factory=list)


def find_layout(records: Sequence[Record], options: ReadOptions, known: Collection[str] = ()) -> Layout:
    """`records` are the first few hundred; `known` are column names that the file is expected to have."""
    rows = [Record(each.line, [cell.strip() for cell in each.cells]) for each in records]
    rows = [row for row in rows if any(row.cells)]
    if not rows:
        advice = "Skip fewer lines." if options.skip_lines else "Choose a file that holds a table."
        raise InputError(f"The file is empty. {advice}")
    width = usual_width(rows)
    named = _known_header(rows, known) if options.header is not False else None
    if options.skip_lines is not None:
        index = 0
    else:
        index = named if named is not None else _first_table_row(rows, width)
    first, below = rows[index], rows[index + 1 :]

    notices = []
    if index:
        notices.append(
            f"Skipped {count(index, 'line')} of text above the table, starting with "
            f"{quote(' '.join(rows[0].cells))}. If that is wrong, set the lines to skip."
        )
    has_header = options.header
    if has_header is None:
        has_header = named == index or _is_header(_aligned(first.cells, below, width), _body(below, width))
        if not has_header and _expects_no_header(known):
            pass
        elif not has_header:
            notices.append(
                "The first row looks like data, so the columns are named column_1, column_2 and so on. "
                "If it holds names, say that the file has a header."
            )
        elif named != index and sum(map(is_number, first.cells)) > len(first.cells) / 2:
            notices.append(
                "The first row is mostly numbers, and is taken as the column names. "
                "If it is data, say that the file has no header."
            )
    if not has_header:
        return Layout(first.line, first.line, width, None, notices)

    header = _aligned(first.cells, below, width)
    body = next((each.line for each in records if each.line > first.line), first.line + 10**9)
    if len(below) > 3 and _is_units_row(below[0].cells, _body(below[1:], width)):
        notices.append(
            f"Line {below[0].line:,}, {quote(' '.join(below[0].cells))}, looks like a second header "
            "of units or descriptions, and is left out."
        )
        body = below[1].line
    return Layout(first.line, body, len(header), header, notices)


def _expects_no_header(known: Collection[str]) -> bool:
    return bool(known) and all(re.fullmatch(r"column_\d+", name) for name in known)


def _known_header(rows: Sequence[Record], known: Collection[str]) -> int | None:
    wanted = set(known)
    if not wanted:
        return None
    hits = [len(wanted.intersection(map(clean_name, row.cells))) for row in rows[:100]]
    best = max(hits)
    return (
        hits.index(best) if best and 2 * best >= min(len(wanted), len(rows[hits.index(best)].cells)) else None
    )


def _aligned(cells: list[str], below: Sequence[Record], width: int) -> list[str]:
    """Header cells, placed over the columns that they name."""
    if len(cells) == width + 1 and cells[0] == "#":
        cells = cells[1:]
    elif cells[0].startswith("# ") and len(cells[0]) > 2 and not cells[0].startswith("# of"):
        cells = [cells[0][2:], *cells[1:]]
    body = _body(below, width)
    if len(cells) == width - 1 and body and all(row[-1] for row in body):
        firsts = [row[0] for row in body]
        if len(set(firsts)) == len(firsts):
            return ["", *cells]  # R writes no name above its row names
    while len(cells) > width and not cells[-1]:
        cells = cells[:-1]
    return cells + [""] * (width - len(cells))


def _body(rows: Sequence[Record], width: int) -> list[list[str]]:
    return [row.cells for row in content(rows) if len(row.cells) == width]


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _is_value(cell: str) -> bool:
    return is_number(cell) or is_date(cell)


def _is_word(cell: str) -> bool:
    return cell.lower() not in NUMBER_GAPS and not _is_value(cell)


def _columns(body: Sequence[list[str]]) -> dict[int, list[str]]:
    """The cells that are not gaps, for the outermost columns: labels stand at either end of a wide table."""
    width = len(body[0]) if body else 0
    seen = [index for index in range(width) if min(index, width - 1 - index) < _COLUMNS_SEEN // 2]
    columns = {index: [row[index] for row in body if row[index].lower() not in NUMBER_GAPS] for index in seen}
    return {index: cells for index, cells in columns.items() if cells}


def _value_columns(columns: dict[int, list[str]]) -> list[int]:
    return [
        index
        for index, cells in columns.items()
        if sum(map(_is_value, cells[-40:])) >= 0.7 * len(cells[-40:])
    ]


def _first_table_row(rows: Sequence[Record], width: int) -> int:
    body = _body(rows, width)
    fills = sorted(map(_filled, body))
    usual = fills[len(fills) // 2] if fills else 1
    values = _value_columns(_columns(body[len(body) // 4 :]))

    def words(cells: list[str]) -> int:
        return sum(_is_word(cells[index]) for index in values if index < len(cells))

    def fits(cells: list[str]) -> bool:
        if (
            cells[0].startswith(("# ", "##"))
            or cells[0].rstrip("#") == "" != cells[0]
            and len(cells) != width
        ):
            return False
        if len(cells) != width and (cells[0].startswith(COMMENT_SIGNS) or len(cells) == 1):
            return False
        sparse_data = len(cells) == width and any(
            _is_value(cells[index]) for index in values[:1] if index == 0
        )
        unnamed_index = len(cells) == width and not cells[0] and all(cells[1:])
        return 2 * _filled(cells) > usual or sparse_data or unnamed_index

    start = next((index for index, row in enumerate(rows) if fits(row.cells)), 0)
    # A title can have as many cells as a row. A better header close below it shows that it is one.
    for index in range(start + 1, min(start + 12, len(rows) - 1)):
        best, cells = rows[start].cells, rows[index].cells
        if not fits(cells):
            continue
        if values and 2 * words(cells) <= len(values):
            if len(best) == width and rows[index].line > rows[index - 1].line + 1:
                break
            continue
        fuller = len(cells) == width and _filled(cells) > _filled(best) + (not best[0])
        misfit = len(best) != width == len(cells) and _filled(best) != _filled(cells)
        apart = bool(values) and rows[index].line > rows[index - 1].line + 1
        if (values and (fuller or misfit or apart)) or (
            misfit and index == start + 1 and len(best) != width - 1
        ):
            start = index
    return _commented_header(rows, start, width)


def _commented_header(rows: Sequence[Record], start: int, width: int) -> int:
    """NumPy and many instruments write the header as the last comment."""
    above = rows[start - 1].cells if start else [""]
    if not above[0].startswith("#") or len(above) - (above[0] == "#" and len(above) > width) != width:
        return start
    if _filled(above) < width - 1 or _is_header(rows[start].cells, _body(rows[start + 1 :], width)):
        return start
    return start - 1


def _is_header(first: list[str], body: Sequence[list[str]]) -> bool:
    columns = {index: cells for index, cells in _columns(body).items() if index < len(first)}
    if not columns:
        return 2 * sum(map(_is_value, first)) < _filled(first)
    values = _value_columns(columns)
    named = sum(_is_word(first[index]) for index in values)
    numbered = [index for index in values if _is_value(first[index])]
    labelled = {index: set(cells) for index, cells in columns.items() if index not in values and first[index]}
    repeated = sum(first[index] in levels for index, levels in labelled.items())
    novel = sum(
        first[index] not in levels and 3 * len(levels) <= len(columns[index])
        for index, levels in labelled.items()
    )
    if named > len(numbered) or not numbered:
        return named > 0 or repeated <= novel / 2
    if repeated > novel:
        return False
    if named and 3 * (named + novel) >= len(numbered):
        return True
    return _is_scale(first, body, numbered, hinted=bool(named or novel or not first[0]))


def _is_scale(first: list[str], body: Sequence[list[str]], numbered: list[int], hinted: bool) -> bool:
    """Wavelengths, years and channel numbers run in order, and are unlike the values below them."""
    heads = _sort_keys(first, numbered)
    if not _in_order(heads):
        return False
    rows = [keys for row in body[:100] if len(keys := _sort_keys(row, numbered)) == len(heads)]
    if not rows:
        return hinted
    outside = sum(
        not 2 * min(below) - max(below) <= head <= 2 * max(below) - min(below)
        for head, below in zip(heads, zip(*rows, strict=True), strict=True)
    )
    if outside > 0.7 * len(heads) and (hinted or (len(heads) >= 3 and len(rows) >= 5)):
        return True
    even_steps = len({round(after - before, 6) for before, after in pairwise(heads)}) == 1
    enough = (3 if hinted else 4) if even_steps else (6 if hinted else 8)
    return len(heads) >= enough and sum(map(_in_order, rows)) < 0.2 * len(rows)


def _sort_keys(cells: list[str], indexes: list[int]) -> list[float]:
    """Rough values, good enough to compare: ISO dates count by their digits."""
    keys = []
    for index in indexes:
        try:
            keys.append(float(re.sub(r"(?<=\d)-", "", cells[index]).replace(",", ".")))
        except ValueError:
            return []
    return keys


def _in_order(values: Sequence[float]) -> bool:
    steps = [after - before for before, after in pairwise(values)]
    return bool(values) and (all(step > 0 for step in steps) or all(step < 0 for step in steps))


def _is_units_row(cells: list[str], body: Sequence[list[str]]) -> bool:
    values = [index for index in _value_columns(_columns(body[:40])) if index < len(cells)]
    words = sum(_is_word(cells[index]) for index in values)
    return words >= max(2, len(values) / 2) and not any(map(_is_value, cells))
