"""The one way in for tables: files and data frames."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal

import pandas as pd
from python_calamine import SheetTypeEnum

from ndt_core.errors import InputError
from ndt_core.reading.cell_types.columns import type_grid
from ndt_core.reading.formats.dispatch import read_grid
from ndt_core.reading.formats.frames import read_frame
from ndt_core.reading.formats.workbook import opened_workbook
from ndt_core.reading.provenance import Provenance, frame_with_provenance
from ndt_core.reading.source import WORKBOOKS, FileSource, fetch
from ndt_core.setting import values_for
from ndt_core.tables.read_options import Kind, ReadOptions, check_options, match_column_names
from ndt_core.tables.table import Table

_DETECT = ReadOptions()


def load_table(source: FileSource, options: ReadOptions = _DETECT) -> Table:
    """Read a file into a typed table. Its format is told by its content."""
    check_options(options)
    grid = read_grid(source, options)
    return type_grid(grid, match_column_names(options, grid.names))


def load_where_options_fit(source: FileSource, options: ReadOptions) -> tuple[Table, ReadOptions]:
    """Read a file into a typed table, and return it with the options that were applied.

    The options for columns that the file lacks are passed over. A change of separator or header renames the columns,
    and must not be refused for a kind that was set before it.
    """
    check_options(options)
    grid = read_grid(source, options)
    names = set(grid.names)
    applied = replace(
        options,
        kinds={name: kind for name, kind in options.kinds.items() if name in names},
        order={name: levels for name, levels in options.order.items() if name in names},
        missing_in={name: codes for name, codes in options.missing_in.items() if name in names},
        century_in={name: century for name, century in options.century_in.items() if name in names},
    )
    return type_grid(grid, applied), applied


def sheet_names(source: FileSource) -> tuple[str, ...]:
    """Return the sheets of a workbook, even if one of them cannot be read. Other files have none."""
    content = fetch(source)
    if content.form not in WORKBOOKS:
        return ()
    with opened_workbook(content.data) as book:
        return tuple(sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet)


def table_from_frame(frame: pd.DataFrame, options: ReadOptions = _DETECT) -> Table:
    """Type a data frame by the rules for files. The index is not a column."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"A {type(frame).__name__} is not a table. Give a pandas DataFrame.")
    bare = pd.DataFrame(frame, copy=False)  # without `attrs`, which pandas would copy for every column
    grid = read_frame(bare, options)
    options = match_column_names(options, grid.names)

    # A frame from `read_table` keeps what was settled when it was read, and its levels are not guessed again.
    provenance = Provenance(bare, frame.attrs)
    extended_options = provenance.extend_options(options)
    check_options(extended_options)
    table = type_grid(grid, extended_options, guess_levels="reading" not in frame.attrs)
    if not options.transpose:
        table = _mark_durations(table, bare, grid.names)
    return provenance.restore(table, options)


def _mark_durations(table: Table, frame: pd.DataFrame, names: list[str]) -> Table:
    """Mark the columns of seconds that were timedeltas in the frame, so that they are shown as times."""
    timedeltas = {name for name, dtype in zip(names, frame.dtypes, strict=True) if dtype.kind == "m"}
    columns = []
    for column in table.columns:
        if column.name in timedeltas and column.kind == "numeric":
            column = replace(column, format=replace(column.format, display="duration"))
        columns.append(column)
    return replace(table, columns=tuple(columns))


def read_table(
    source: FileSource,
    *,
    separator: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    skip_lines: int | None = None,
    decimal: Literal[".", ","] | None = None,
    day_first: bool | None = None,
    sheet: str | None = None,
    missing: Iterable[str] = (),
    keep: Iterable[str] = (),
    kinds: Mapping[str, Kind] | None = None,
    quote: str | None = None,
    transpose: bool = False,
    order: Mapping[str, Iterable[str]] | None = None,
    missing_in: Mapping[str, Iterable[str]] | None = None,
    century: int | None = None,
    century_in: Mapping[str, int] | None = None,
) -> pd.DataFrame:
    r"""Read a file into a typed data frame, as the dashboard and the command line do.

    Whatever is left at `None` is detected. The frame remembers how it was read, and a model that
    `analyze` fits to it reads new rows in the same way.

    Parameters
    ----------
    source : str, path, bytes or binary file
        The table. Its format is told by its content.
    separator : str, default=None
        The character between cells. " " stands for any run of spaces.
    encoding : str, default=None
        The text encoding, such as "utf-8" or "cp1252".
    header : bool, default=None
        Whether the first row names the columns.
    skip_lines : int, default=None
        The number of lines above the table.
    decimal : {".", ","}, default=None
        The decimal mark.
    day_first : bool, default=None
        Whether 03/04/2024 is in April.
    sheet : str, default=None
        The name of a workbook's sheet.
    missing : list of str, default=()
        Further texts or numbers that mean a gap, in every column.
    keep : list of str, default=()
        Texts such as "NA" that are real levels.
    kinds : dict of str to str, default=None
        The kind of a column, such as "numeric", "categorical", "date" or "identifier".
    quote : str, default=None
        The character around a cell that holds a separator.
    transpose : bool, default=False
        Whether the file has a column for each sample, rather than a row.
    order : dict of str to list of str, default=None
        The levels of a column, lowest first.
    missing_in : dict of str to list of str, default=None
        Texts or numbers that mean a gap in one column only.
    century : int, default=None
        The first of the hundred years in which a year of two digits lies. With 1930, 54 is 1954 and 12 is 2012.
    century_in : dict of str to int, default=None
        The same for one column only.

    Returns
    -------
    pandas.DataFrame
        Columns of floats, datetimes or categories. `attrs["notices"]` says what was changed or left
        out, and `attrs["kinds"]` gives each column's kind.

    Examples
    --------
    >>> frame = read_table(b"price;sold\n1,5;yes\n2,25;no\n")
    >>> frame["price"].tolist(), frame.attrs["kinds"]
    ([1.5, 2.25], {'price': 'numeric', 'sold': 'categorical'})
    """
    # Every parameter but `source` is a field of `ReadOptions`.
    options = ReadOptions(**values_for(ReadOptions, locals()))
    return frame_with_provenance(load_table(source, options), options)
