"""Picks the reader for a file by its content."""

from collections.abc import Collection

from ndt_core.reading.formats.delimited import read_delimited
from ndt_core.reading.formats.frames import read_parquet
from ndt_core.reading.formats.workbook import read_workbook
from ndt_core.reading.grid import Grid
from ndt_core.reading.source import Source, fetch
from ndt_core.tables.read_options import ReadOptions


def read_grid(source: Source, options: ReadOptions, known: Collection[str] = ()) -> Grid:
    """The file's cells. `known` names columns that it is expected to have, which helps to find its header."""
    data, form = fetch(source)
    if form == "parquet":
        return read_parquet(data, options)
    return (read_workbook if form == "xlsx" else read_delimited)(data, options, known)
