"""Picks the reader for a file by its content."""

from collections.abc import Collection
from dataclasses import replace

from ndt_core.reading.formats.delimited import read_delimited
from ndt_core.reading.formats.frames import read_parquet
from ndt_core.reading.formats.statistical import read_statistical
from ndt_core.reading.formats.workbook import read_workbook
from ndt_core.reading.grid import Grid
from ndt_core.reading.source import WORKBOOKS, Source, fetch
from ndt_core.tables.read_options import ReadOptions


def read_grid(source: Source, options: ReadOptions, known: Collection[str] = ()) -> Grid:
    """The file's cells. `known` names columns that it is expected to have, which helps to find its header."""
    content = fetch(source)
    if content.form == "text":
        grid = read_delimited(content.data, options, known)
    elif content.form in WORKBOOKS:
        grid = read_workbook(content.data, options, known)
    elif content.form == "parquet":
        grid = read_parquet(content.data, options)
    else:
        grid = read_statistical(content, options)
    return replace(grid, origin=replace(grid.origin, form=content.form))
