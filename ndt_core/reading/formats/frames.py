"""Reads sources that have types of their own, Parquet files and data frames, into a grid."""

import datetime as dt
import io
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from ndt_core.errors import InputError
from ndt_core.reading.formats.sideways import transposed_grid
from ndt_core.reading.grid import Grid, name_columns, require_rows
from ndt_core.reading.records import Record
from ndt_core.reading.source import check_cells, check_shape, check_size
from ndt_core.tables.read_options import ReadOptions
from ndt_core.wording import number_label


def read_parquet(data: bytes, options: ReadOptions) -> Grid:
    try:
        header = parquet.ParquetFile(io.BytesIO(data))
        _check_unpacked(header.metadata)
        schema = header.schema_arrow
        # As dictionaries, so that a long text repeated on every row is held once.
        texts = [each.name for each in schema if _is_text(each.type)]
        table = parquet.ParquetFile(io.BytesIO(data), read_dictionary=texts, coerce_int96_timestamp_unit="us").read()
        table.validate(full=True)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError("The Parquet file is damaged or cut off. Export it again.") from error
    kept = [index for index, name in enumerate(schema.names) if not name.startswith("__index_level_")]
    return typed_grid(
        [schema.names[index] for index in kept],
        [table.column(index) for index in kept],
        [pa.types.is_dictionary(schema.types[index]) for index in kept],
        options,
    )


def _is_text(dtype: pa.DataType) -> bool:
    return dtype in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _check_unpacked(metadata: parquet.FileMetaData) -> None:
    check_shape(metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    check_size(sum(chunk.total_uncompressed_size for chunk in chunks), unpacked=True)
    check_cells(sum(chunk.num_values for chunk in chunks))


def read_frame(frame: pd.DataFrame, options: ReadOptions) -> Grid:
    check_shape(*frame.shape)
    columns = [series for _, series in frame.items()]
    return typed_grid(
        [_name(name) for name in frame.columns],
        [to_arrow(series) for series in columns],
        [isinstance(series.dtype, pd.CategoricalDtype) for series in columns],
        options,
    )


def typed_grid(header: list[str], cells: list[pa.Array], labelled: list[bool], options: ReadOptions) -> Grid:
    """The grid of a source whose columns have types. `labelled` says which of them it declares to be categories."""
    detected = replace(options, separator=None, encoding=None, header=None, skip_lines=None, sheet=None)
    if options.transpose:
        check_shape(0, len(cells[0]) if cells else 0)
        texts = [[cell_text(cell) or "" for cell in _simplified(column).to_pylist()] for column in cells]
        lines = [header, *map(list, zip(*texts, strict=True))]
        return transposed_grid([Record(line, row) for line, row in enumerate(lines, 1)], detected)
    rows = len(cells[0]) if cells else 0
    require_rows(rows, len(cells))
    names, notices = name_columns(header)
    simple = [_simplified(column) for column in cells]
    ordered = [pa.types.is_dictionary(column.type) and column.type.ordered for column in cells]
    return Grid(
        names,
        simple,
        np.arange(1, rows + 1),
        "row",
        notices,
        detected,
        labelled=frozenset(name for name, flag in zip(names, labelled, strict=True) if flag),
        typed_names=header,
        level_orders={name: _levels(column) for name, column, flag in zip(names, simple, ordered, strict=True) if flag},
    )


def _levels(cells: pa.Array | pa.ChunkedArray) -> tuple[str, ...]:
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    return tuple(dict.fromkeys(level for chunk in chunks for level in chunk.dictionary.drop_null().to_pylist()))


def _name(label: Any) -> str:
    if isinstance(label, tuple):
        return " ".join(filter(None, map(_name, label)))
    return cell_text(label) or ""


def cell_text(cell: Any) -> str | None:
    """A cell of any type as a CSV file would have it, or None for a gap."""
    if cell is None or (pd.api.types.is_scalar(cell) and pd.isna(cell)):
        return None
    if isinstance(cell, dt.timedelta):
        return _duration_text(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    text = number_label(float(cell)) if isinstance(cell, float | np.floating) else str(cell)
    return text if text.isascii() else text.encode(errors="replace").decode()


def _duration_text(duration: dt.timedelta) -> str:
    """Hours, minutes and seconds, as in 26:02:33, where Python would write "1 day, 2:02:33"."""
    seconds, fraction = divmod(abs(duration) // dt.timedelta(microseconds=1), 10**6)
    clock = f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}.{fraction:06}".rstrip("0").rstrip(".")
    return "-" * (duration < dt.timedelta(0)) + clock


def to_arrow(series: pd.Series) -> pa.Array:
    """The column as an Arrow array of its own type, or of texts where Arrow has no such type."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.cat.codes.to_numpy()
        levels = series.cat.categories
        texts = pa.array(levels if levels.dtype == "str" else list(map(cell_text, levels)), pa.large_string())
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), texts, ordered=series.cat.ordered)
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if not isinstance(series.dtype, pd.IntervalDtype):
        try:
            if series.dtype != object or pd.api.types.infer_dtype(series) in _UNIFORM:
                return pa.array(series, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError, ValueError):
            pass  # what Arrow has no type for is read as its text
    return pa.array(list(map(cell_text, series)), pa.large_string())


_UNIFORM = ("string", "floating", "integer", "mixed-integer-float", "decimal", "boolean")


def _simplified(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Cells as numbers, timestamps, strings or a dictionary of strings."""
    types, dtype = pa.types, cells.type
    if types.is_dictionary(dtype) and dtype.value_type in (pa.string(), pa.large_string()):
        return cells
    if types.is_dictionary(dtype):
        whole = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
        levels = pa.array(list(map(cell_text, whole.dictionary.to_pylist())), pa.large_string())
        return pa.DictionaryArray.from_arrays(whole.indices, levels)
    if types.is_integer(dtype) or dtype in (pa.float64(), pa.string(), pa.large_string()):
        return cells
    if dtype == pa.float32() or types.is_decimal(dtype):
        return cells.cast(pa.string()).cast(pa.float64())  # 0.1 stays 0.1, as it would in a CSV
    if types.is_floating(dtype):
        return cells.cast(pa.float64())
    if types.is_timestamp(dtype) or types.is_date(dtype):
        return cells.cast(pa.timestamp("us"), safe=False)
    if types.is_duration(dtype):
        return pa.array(cells.to_pandas().dt.total_seconds(), from_pandas=True)
    if types.is_boolean(dtype):
        return pa.array(["False", "True"]).take(cells.cast(pa.int8()))
    return pa.array(list(map(cell_text, cells.to_pylist())), pa.large_string())
