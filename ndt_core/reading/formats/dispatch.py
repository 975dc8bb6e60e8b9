"""Picks the reader for a file by its content."""

import re
from collections.abc import Collection
from dataclasses import replace

from ndt_core.reading.formats.arff import is_arff, read_arff
from ndt_core.reading.formats.decoding import to_utf8
from ndt_core.reading.formats.delimited import read_delimited
from ndt_core.reading.formats.frames import read_parquet
from ndt_core.reading.formats.json_records import is_json, read_json
from ndt_core.reading.formats.markup import read_markup
from ndt_core.reading.formats.printed import read_printed
from ndt_core.reading.formats.statistical import read_statistical
from ndt_core.reading.formats.workbook import read_workbook
from ndt_core.reading.grid import Grid
from ndt_core.reading.source import WORKBOOKS, FileSource, fetch
from ndt_core.reading.tidying import drop_totals, note_totals
from ndt_core.tables.read_options import ReadOptions

_MARKUP_START = re.compile(rb"\s*<(!doctype|!--|html|head|meta|style|body|div|\?xml|table)\b", re.IGNORECASE)
# The other formats are written for programs, and hold no totals.
_FORMATS_WITH_TOTALS = ("text", "html", *WORKBOOKS)


def read_grid(source: FileSource, options: ReadOptions, known: Collection[str] = (), keep_totals: bool = False) -> Grid:
    """Read a file's cells. `known` names columns that the file is expected to have, which helps to find its header."""
    grid = _read_any_format(source, options, known_names=known)
    if grid.origin.form not in _FORMATS_WITH_TOTALS:
        return grid
    if keep_totals:
        return note_totals(grid)
    return drop_totals(grid)


def _read_any_format(source: FileSource, options: ReadOptions, known_names: Collection[str]) -> Grid:
    content = fetch(source)
    if content.form == "text":
        return _read_text(content.data, options, known_names)

    if content.form in WORKBOOKS:
        grid = read_workbook(content.data, options, known_names)
    elif content.form == "parquet":
        grid = read_parquet(content.data, options)
    else:
        grid = read_statistical(content, options)
    return replace(grid, origin=replace(grid.origin, form=content.form))


def _read_text(data: bytes, options: ReadOptions, known_names: Collection[str]) -> Grid:
    """Read one of the formats that can only be told apart once the text is decoded."""
    data, encoding, notices = to_utf8(data, options.encoding)
    if is_json(data):
        grid = read_json(data, options, known_names)
    elif _MARKUP_START.match(data):
        grid = read_markup(data, options, known_names)
    elif is_arff(data):
        grid = read_arff(data, options)
    else:
        grid = read_printed(data, options, known_names) or read_delimited(data, options, known_names)
    return replace(grid, notices=notices + grid.notices, detected=replace(grid.detected, encoding=encoding))
