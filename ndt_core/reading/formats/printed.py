"""Reads a table that a program has printed for people, with a frame, ruled lines or pages.

SAP's lists are such, and so is what the clients of MySQL, PostgreSQL, Oracle and SQL Server show. What is no part of
the table is blanked rather than cut out, so that each row keeps the number of its line. The rest is separated text.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from ndt_core.notices import Notice
from ndt_core.reading.formats.delimited import read_delimited
from ndt_core.reading.grid import Grid, LeftOut, Origin
from ndt_core.reading.layout.header import is_value
from ndt_core.tables.read_options import ReadOptions

_BYTES_SEARCHED = 32_000  # for a ruled line
_LINES_SEARCHED = 60  # for the header
_LINES_SAMPLED = 200
_MOST_HEADER_LINES = 3
_LEAST_SHARE_IN_COLUMNS = 0.7  # of the sampled lines, among which are the titles of pages

_RULE_PIECES = tuple(piece.encode() for piece in ("---", "===", "___", "───", "═══", "━━━"))
_RULE = re.compile(r"(?=.*(?:-{3}|={3}|_{3}|[─═━]{3}))[-=_+|:;,\s\u2500-\u257f]+")
_BARS = str.maketrans({"│": "|", "┃": "|", "║": "|", "\f": None})  # A form feed starts a page.
_SEPARATOR_SIGN = re.compile(r"[|;,\t]")
_ANY_SEPARATOR = re.compile(r"[|;,\t]|\s\s+")
_FOOTER = re.compile(
    r"""
      \(? \d+ [ ] (rows?|records?) ( [ ] (selected|affected|in[ ]set\b.*|\(s\)[ ]selected) )? \)? \.?  # (180 rows)
    | \(? \d+ [ ] (row|record)\(s\) [ ] \w+ \)? \.?
    | (page|seite) [ :]+ \d+ ( [ ]? (of|von|/) [ ]? \d+ )?
    | completion[ ]time: .*
    """,
    re.VERBOSE | re.IGNORECASE,
)


@dataclass(frozen=True)
class _Printout:
    """How a printed table is laid out. Lines count from 0."""

    header: range  # the lines of the first page's header
    bars: tuple[int, ...] = ()  # where its bars are, if it has a frame
    gaps: tuple[int, ...] = ()  # where its ruled line is broken, if that shows the columns, as "---- ---" does

    def cut(self, line: str) -> list[str] | None:
        """Return a line's cells, or None if it does not keep to the columns."""
        if self.bars:
            return _cut_at_bars(line, self.bars)
        return _cut_at_gaps(line, self.gaps)


def read_printed(data: bytes, options: ReadOptions, known_names: Collection[str] = ()) -> Grid | None:
    """Read a printed table in UTF-8. Return None for any other text, also if it merely underlines its header."""
    opening = data[:_BYTES_SEARCHED]
    if options.transpose or options.header is False or not any(piece in opening for piece in _RULE_PIECES):
        return None
    n_skipped = options.skip_lines or 0
    printout = _find_printout(_split_lines(opening, n_skipped))
    if printout is None:
        return None

    lines = _split_lines(data, n_skipped)
    page_tops = _find_page_tops(lines, printout.header)
    has_columns = bool(printout.bars or printout.gaps) and options.separator in (None, "|", "bar", " ", "space")
    if not has_columns and not page_tops:
        return None

    # Blank what is no part of the table, and put tabs between the cells of the rest.
    left_out = []
    for index, line in enumerate(lines):
        is_outside_frame = bool(printout.bars) and "|" not in line
        is_title = has_columns and index < printout.header.start
        if index in page_tops or is_outside_frame or is_title or _is_rule(line) or _FOOTER.fullmatch(line.strip()):
            if line.strip():
                left_out.append(index)
            lines[index] = ""
        elif has_columns and line.strip():
            cells = printout.cut(line) or [line]
            lines[index] = "\t".join(cell.replace("\t", " ").strip() for cell in cells)

    cell_options = options
    if has_columns:
        cell_options = replace(options, separator="\t", quote="none", header=True, skip_lines=printout.header.start)
    grid = read_delimited("\n".join(lines).encode(), cell_options, known_names)
    if has_columns:
        separator = "|" if printout.bars else " "
        grid = replace(grid, detected=replace(grid.detected, separator=separator, quote=options.quote))
    return _without_blanked_lines(grid, lines, left_out)


def _split_lines(data: bytes, n_skipped: int) -> list[str]:
    """Return the lines with plain bars, and with those that are to be skipped blank."""
    lines = data.decode(errors="ignore").translate(_BARS).split("\n")  # The opening may cut a character in two.
    return [""] * min(n_skipped, len(lines)) + lines[n_skipped:]


def _is_rule(line: str) -> bool:
    return _RULE.fullmatch(line) is not None


def _is_text(line: str) -> bool:
    return bool(line.strip()) and not _is_rule(line)


def _find_printout(lines: Sequence[str]) -> _Printout | None:
    """Find the first ruled line that has names above it and a row below."""
    for rule in range(1, min(len(lines), _LINES_SEARCHED)):
        names = lines[rule - 1]
        if not _is_rule(lines[rule]) or not _is_text(names):
            continue
        rows = [line for line in lines[rule + 1 : rule + _LINES_SAMPLED] if _is_text(line)]
        printout = _lay_out(lines, rule, rows)
        if printout is not None:
            return printout
    return None


def _lay_out(lines: Sequence[str], rule: int, rows: Sequence[str]) -> _Printout | None:
    """Return the layout of a table whose header ends at this ruled line, or None if what is above it is no header."""
    names = lines[rule - 1]
    cells = [cell.strip() for cell in _ANY_SEPARATOR.split(names) if cell.strip()]
    if not rows or 2 * sum(map(is_value, cells)) >= len(cells):
        return None
    printout = _Printout(range(rule - 1, rule))
    has_frame = names.lstrip().startswith("|") and names.rstrip().endswith("|")
    separators = _SEPARATOR_SIGN.findall(names)
    if separators and not has_frame and any(_SEPARATOR_SIGN.findall(line) == separators for line in lines[: rule - 1]):
        return None  # It is a row, as the table has begun above it.

    if "|" in names or "|" in rows[0]:
        if names.count("|") != rows[0].count("|"):  # It is a title, perhaps in a frame of its own.
            return None
        if not has_frame:
            return printout
        bars = tuple(place for place, character in enumerate(names) if character == "|")
        if len(bars) < 3 and any(row.count("|") > len(bars) for row in rows):  # a title of several parts
            return None
        printout = replace(printout, bars=bars)
        return _with_whole_header(printout, lines)

    # Each run of dashes stands under one column.
    gaps = tuple(gap.end() - 1 for gap in re.finditer(r"(?<=\S) +(?=\S)", lines[rule].expandtabs()))
    if gaps and _cut_at_gaps(names, gaps):
        n_in_columns = sum(_cut_at_gaps(row, gaps) is not None for row in rows)
        if n_in_columns >= _LEAST_SHARE_IN_COLUMNS * len(rows) or len(rows) - n_in_columns <= 1:
            return replace(printout, gaps=gaps)

    has_rule_below_next_line = any(map(_is_rule, lines[rule + 2 : rule + 4])) and not is_value(rows[0].split()[-1])
    if len(cells) < 2 or has_rule_below_next_line:  # It is a title, and the header is still to come.
        return None
    return printout


def _with_whole_header(printout: _Printout, lines: Sequence[str]) -> _Printout | None:
    """Return a layout with all the lines of its header, or None if there are so many that they are rows."""
    start = printout.header.start
    while start > 0 and _is_text(lines[start - 1]) and lines[start - 1].count("|") == len(printout.bars):
        start -= 1
    header = range(start, printout.header.stop)
    if len(header) > _MOST_HEADER_LINES:
        return None
    return replace(printout, header=header)


def _cut_at_bars(line: str, bars: Sequence[int]) -> list[str]:
    """Return the cells within a frame. A cell may hold a bar itself, if those of the frame are in their places."""
    if line.count("|") > len(bars) and all(line[place : place + 1] == "|" for place in bars):
        return [line[left + 1 : right] for left, right in pairwise(bars)]
    return line.strip().removeprefix("|").removesuffix("|").split("|")


def _cut_at_gaps(line: str, gaps: Sequence[int]) -> list[str] | None:
    """Return the cells between the gaps, or None if the line has anything but a space in one of those."""
    line = line.expandtabs()
    if any(line[place : place + 1].strip() for place in gaps):
        return None
    return [line[left:right] for left, right in zip([0, *gaps], [*gaps, None], strict=True)]


def _find_page_tops(lines: Sequence[str], header: range) -> set[int]:
    """Return the lines that repeat the header, and those just above them that repeat the first page's title."""
    names = [lines[index].split() for index in header]
    titles = {_title_key(line) for line in lines[: header.start] if _is_text(line)}
    page_tops: set[int] = set()
    for start in range(header.stop, len(lines) - len(header)):
        stop = start + len(header)
        # It takes two signs: the names, and the ruled line below them.
        if not _is_rule(lines[stop]) or [line.split() for line in lines[start:stop]] != names:
            continue
        page_tops.update(range(start, stop))
        above = start - 1
        titles_left = set(titles)
        while above > header.stop and (not _is_text(lines[above]) or _title_key(lines[above]) in titles_left):
            titles_left.discard(_title_key(lines[above]))
            page_tops.add(above)
            above -= 1
    return page_tops


def _title_key(line: str) -> str:
    """Return what the titles of all pages share, whatever their numbers and times."""
    return "".join(re.sub(r"\d+", "0", line).split())


def _without_blanked_lines(grid: Grid, lines: Sequence[str], left_out: Sequence[int]) -> Grid:
    """Return the grid with one notice of the lines that were left out, and with no trace of them as blank rows."""
    notices = [notice for notice in grid.notices if notice.kind != "blank rows" and "blank_rows" not in notice.counts]
    template = "The file is a printed report. Left out $lines of its titles, rules and repeated headers."
    notices.insert(0, Notice("lines skipped", template, counts={"lines": len(left_out)}))

    other_rows = []
    for rows in grid.origin.left_out:
        is_filled = np.array([bool(lines[line - 1].strip()) for line in rows.lines], dtype=bool)
        other_rows.append(LeftOut(rows.lines[is_filled], [cells.filter(is_filled) for cells in rows.cells]))
    # With no dialect, the scored file is the table alone.
    return replace(grid, notices=notices, origin=Origin(left_out=tuple(other_rows)))
