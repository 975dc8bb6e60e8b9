"""Reads sources that have types of their own, Parquet files and data frames, into a grid."""

import datetime as dt
import io
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from ndt_core.errors import InputError
from ndt_core.reading.formats.sideways import transposed_grid
from ndt_core.reading.grid import Grid, name_columns, require_rows
from ndt_core.reading.records import TextRecord
from ndt_core.reading.size_limits import check_cell_count, check_column_count, check_shape, check_unpacked_size
from ndt_core.tables.read_options import ReadOptions
from ndt_core.wording import number_label, quote

_STRING_TYPES = (pa.string(), pa.large_string())
_TEXT_TYPES = (*_STRING_TYPES, pa.binary(), pa.large_binary())
# What pandas infers for a column of Python objects that Arrow can hold in one type.
_UNIFORM_OBJECTS = ("string", "floating", "integer", "mixed-integer-float", "decimal", "boolean")
_PANDAS_INDEX_PREFIX = "__index_level_"  # pandas saves a frame's unnamed index as such a column of a Parquet file


class _SourceColumn(NamedTuple):
    name: str
    cells: pa.Array | pa.ChunkedArray
    is_category: bool  # as the source declares


def read_parquet(data: bytes, options: ReadOptions) -> Grid:
    """Read a Parquet file, unless its metadata show it to be over the limits."""
    try:
        file = parquet.ParquetFile(io.BytesIO(data))
        _check_parquet_size(file.metadata)
        schema = file.schema_arrow
        # Texts are read as dictionaries, so that a long one that is repeated on every row is held once.
        text_names = [field.name for field in schema if field.type in _TEXT_TYPES]
        file = parquet.ParquetFile(io.BytesIO(data), read_dictionary=text_names, coerce_int96_timestamp_unit="us")
        table = file.read()
        table.validate(full=True)
    except InputError:  # It is a ValueError, which the next clause would reword.
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError("The Parquet file is damaged or cut off. Export it again.") from error

    columns = []
    for index, field in enumerate(schema):
        if not field.name.startswith(_PANDAS_INDEX_PREFIX):
            is_category = pa.types.is_dictionary(field.type)
            columns.append(_SourceColumn(field.name, table.column(index), is_category))
    return _columns_to_grid(columns, options)


def _check_parquet_size(metadata: parquet.FileMetaData) -> None:
    check_shape(metadata.num_rows, metadata.num_columns)
    chunks: list[parquet.ColumnChunkMetaData] = []
    for group_index in range(metadata.num_row_groups):
        group = metadata.row_group(group_index)
        chunks.extend(group.column(index) for index in range(group.num_columns))
    check_unpacked_size(sum(chunk.total_uncompressed_size for chunk in chunks))
    check_cell_count(sum(chunk.num_values for chunk in chunks))


def read_frame(frame: pd.DataFrame, options: ReadOptions) -> Grid:
    """Read a data frame's columns. Its index is not one of them."""
    check_shape(n_rows=len(frame), n_columns=len(frame.columns))
    columns = []
    for label, series in frame.items():
        is_category = isinstance(series.dtype, pd.CategoricalDtype)
        columns.append(_SourceColumn(_label_text(label), to_arrow(series), is_category))
    return _columns_to_grid(columns, options)


def _label_text(label: Any) -> str:
    """Return a frame's column label as a name. The parts of a label of several levels are joined."""
    if isinstance(label, tuple):
        parts = [_label_text(part) for part in label]
        return " ".join(part for part in parts if part)
    return cell_text(label) or ""


def _columns_to_grid(columns: list[_SourceColumn], options: ReadOptions) -> Grid:
    detected = replace(options, separator=None, encoding=None, header=None, skip_lines=None, sheet=None)
    n_rows = len(columns[0].cells) if columns else 0
    if options.transpose:
        check_column_count(n_rows)
        return transposed_grid(_to_records(columns), detected)

    require_rows(n_rows, len(columns))
    header = [column.name for column in columns]
    names, notices = name_columns(header)
    cells_by_column = []
    category_names = set()
    level_orders = {}
    for name, column in zip(names, columns, strict=True):
        cells = _to_basic_type(column.cells)
        cells_by_column.append(cells)
        if column.is_category:
            category_names.add(name)
        if pa.types.is_dictionary(column.cells.type) and column.cells.type.ordered:
            level_orders[name] = _declared_levels(cells)
    return Grid(
        names=names,
        cells=cells_by_column,
        lines=np.arange(1, n_rows + 1),
        unit="row",
        notices=notices,
        detected=detected,
        labelled=frozenset(category_names),
        typed_names=header,
        level_orders=level_orders,
    )


def _to_records(columns: list[_SourceColumn]) -> list[TextRecord]:
    """Return the header and the rows of some columns, as a CSV file would have them."""
    texts_by_column = []
    for column in columns:
        cells = _to_basic_type(column.cells).to_pylist()
        texts_by_column.append([cell_text(cell) or "" for cell in cells])
    records = [TextRecord(1, [column.name for column in columns])]
    for line, row in enumerate(zip(*texts_by_column, strict=True), 2):
        records.append(TextRecord(line, list(row)))
    return records


def _declared_levels(cells: pa.Array | pa.ChunkedArray) -> tuple[str, ...]:
    """Return the levels of a dictionary column in their order, each once. Every chunk has its own dictionary."""
    chunks = cells.chunks if isinstance(cells, pa.ChunkedArray) else [cells]
    levels = []
    for chunk in chunks:
        levels += chunk.dictionary.drop_null().to_pylist()
    return tuple(dict.fromkeys(levels))


def cell_text(cell: Any) -> str | None:
    """Return a cell of any type as a CSV file would have it, or None for a gap."""
    if cell is None or (pd.api.types.is_scalar(cell) and pd.isna(cell)):
        return None
    if isinstance(cell, dt.timedelta):
        return _duration_text(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, float | np.floating):
        return number_label(float(cell))
    text = str(cell)
    if text.isascii():
        return text
    return text.encode(errors="replace").decode()  # Python's strings can hold lone surrogates, and Arrow's cannot.


def _duration_text(duration: dt.timedelta) -> str:
    """Write a duration as hours, minutes and seconds, as in 26:02:33, where Python would write "1 day, 2:02:33"."""
    seconds, microseconds = divmod(abs(duration) // dt.timedelta(microseconds=1), 1_000_000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    text = f"{hours}:{minutes:02}:{seconds:02}"
    if microseconds:
        text += f".{microseconds:06}".rstrip("0")
    if duration < dt.timedelta(0):
        return "-" + text
    return text


def _to_texts(cells: Any) -> pa.Array:
    return pa.array(list(map(cell_text, cells)), pa.large_string())


def to_arrow(series: pd.Series) -> pa.Array:
    """Return a column as an Arrow array of its own type, or of texts where Arrow has no such type."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _categories_to_arrow(series)
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if isinstance(series.dtype, pd.IntervalDtype):
        return _to_texts(series)
    try:
        if series.dtype != object or pd.api.types.infer_dtype(series) in _UNIFORM_OBJECTS:
            return pa.array(series, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        pass  # What Arrow has no type for is read as its text.
    return _to_texts(series)


def _levels_to_texts(levels: pd.Index) -> pa.Array:
    if levels.dtype == "str":
        return pa.array(levels, pa.large_string())
    return _to_texts(levels)


def _categories_to_arrow(series: pd.Series) -> pa.DictionaryArray:
    levels = _levels_to_texts(series.cat.categories)
    codes = series.cat.codes.to_numpy()
    is_gap = codes < 0
    return pa.DictionaryArray.from_arrays(pa.array(codes, mask=is_gap), levels, ordered=series.cat.ordered)


def _check_time_zone(dtype: pa.TimestampType) -> None:
    """Refuse timestamps in a zone that is not known here, since their clock cannot be told."""
    if dtype.tz is None:
        return
    try:
        pa.scalar(0, dtype).as_py()
    except (ValueError, LookupError, OSError) as error:
        raise InputError(
            f"A column is in the time zone {quote(dtype.tz)}, which is not known here. Export it with a zone such as "
            "Europe/Berlin, or with none."
        ) from error


def _to_basic_type(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """Convert cells to one of the types that a grid holds: numbers, timestamps, strings or a dictionary of strings."""
    dtype = cells.type
    if pa.types.is_dictionary(dtype):
        if dtype.value_type in _STRING_TYPES:
            return cells
        if isinstance(cells, pa.ChunkedArray):
            cells = cells.combine_chunks()
        return pa.DictionaryArray.from_arrays(cells.indices, _to_texts(cells.dictionary.to_pylist()))
    if pa.types.is_integer(dtype) or dtype == pa.float64() or dtype in _STRING_TYPES:
        return cells
    if dtype == pa.float32() or pa.types.is_decimal(dtype):
        return cells.cast(pa.string()).cast(pa.float64())  # By way of its text 0.1 stays 0.1, as it would in a CSV.
    if pa.types.is_floating(dtype):
        return cells.cast(pa.float64())
    if pa.types.is_timestamp(dtype):
        _check_time_zone(dtype)
        return cells.cast(pa.timestamp("us", dtype.tz), safe=False)
    if pa.types.is_date(dtype):
        return cells.cast(pa.timestamp("us"), safe=False)
    if pa.types.is_duration(dtype):
        return pa.array(cells.to_pandas().dt.total_seconds(), from_pandas=True)
    if pa.types.is_boolean(dtype):
        return pa.array(["False", "True"]).take(cells.cast(pa.int8()))
    return _to_texts(cells.to_pylist())
