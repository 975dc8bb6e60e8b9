"""The one way in for tables: files, files to score, and data frames."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Literal, get_args

import pandas as pd
import pyarrow as pa

from ndt_core.errors import InputError
from ndt_core.reading.cell_types.columns import type_grid
from ndt_core.reading.formats.dispatch import read_grid
from ndt_core.reading.formats.frames import read_frame
from ndt_core.reading.grid import Grid
from ndt_core.reading.provenance import Memory, annotated
from ndt_core.reading.source import Source
from ndt_core.tables.read_options import Kind, ReadOptions
from ndt_core.tables.table import Table
from ndt_core.tables.wording import listing, quote, suggest

_DETECT = ReadOptions()


def load_table(source: Source, options: ReadOptions = _DETECT) -> Table:
    """Reads separated text, gzip, xlsx or Parquet, told apart by content."""
    grid = _read_grid(source, options)
    _check_names(options.kinds, grid.names)
    return type_grid(grid, options)


def load_for_scoring(
    source: Source, kinds: dict[str, Kind], options: ReadOptions = _DETECT
) -> tuple[Table, pd.DataFrame]:
    """Reads new rows for a saved model, whose columns have these kinds whatever they look like here.

    Also gives the same rows with every cell as the file wrote it.
    """
    options = replace(options, kinds=options.kinds | kinds)
    grid = _read_grid(source, options, known=kinds)
    as_text = grid.detected.separator is not None
    cells = [column.fill_null("") if as_text else column for column in grid.cells]
    written = pa.table(cells, names=grid.names).to_pandas(integer_object_nulls=True)
    return type_grid(grid, options, guess_levels=False), written


def table_from_frame(frame: pd.DataFrame, options: ReadOptions = _DETECT) -> Table:
    """Types a data frame by the rules for files. The index is not a column."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(f"A {type(frame).__name__} is not a table. Give a pandas DataFrame.")
    bare = pd.DataFrame(frame, copy=False)  # without `attrs`, which pandas would copy for every column
    memory = Memory(bare, frame.attrs)
    remembered = memory.options(options)
    _check_options(remembered)
    grid = read_frame(bare, options)
    _check_names(options.kinds, grid.names)
    return memory.restore(type_grid(grid, remembered, guess_levels="reading" not in frame.attrs), options)


def read_table(
    source: Source,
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
) -> pd.DataFrame:
    r"""Reads a file into a typed data frame. Whatever is left at `None` is detected.

    `missing` names further texts that mean a gap, and `keep` texts such as "NA" that are real levels.
    `attrs["notices"]` says what was changed or left out, and `attrs["kinds"]` gives each column's kind.

    >>> frame = read_table(b"price;sold\n1,5;yes\n2,25;no\n")
    >>> frame["price"].tolist(), frame.attrs["kinds"]
    ([1.5, 2.25], {'price': 'numeric', 'sold': 'categorical'})
    """
    options = ReadOptions(
        separator=separator,
        encoding=encoding,
        header=header,
        skip_lines=skip_lines,
        decimal=decimal,
        day_first=day_first,
        sheet=sheet,
        missing=_texts(missing),
        keep=_texts(keep),
        kinds=dict(kinds or {}),
    )
    return annotated(load_table(source, options), options)


def _texts(texts: Iterable[str]) -> tuple[str, ...]:
    return (texts,) if isinstance(texts, str) else tuple(map(str, texts))


def _read_grid(source: Source, options: ReadOptions, known: Collection[str] = ()) -> Grid:
    _check_options(options)
    return read_grid(source, options, known)


def _check_options(options: ReadOptions) -> None:
    if options.decimal not in (None, ".", ","):
        raise InputError(f"{quote(str(options.decimal))} cannot be the decimal mark. Set a point or a comma.")
    if options.skip_lines is not None and options.skip_lines < 0:
        raise InputError(f"The lines to skip cannot be {options.skip_lines}. Set 0 or more.")
    for name, kind in options.kinds.items():
        if kind not in get_args(Kind):
            raise InputError(
                f"Column {quote(name)} cannot have the kind {quote(str(kind))}. "
                f"Choose {listing(get_args(Kind), most=7, last='or')}."
            )


def _check_names(wanted: Iterable[str], names: list[str]) -> None:
    for name in sorted(set(wanted).difference(names), key=str):
        hint = suggest(str(name), names, "columns")
        raise InputError(f"There is no column {quote(str(name))} to set the kind of. {hint}")
