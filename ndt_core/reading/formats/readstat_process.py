"""Runs pyreadstat as a program of its own, because its C parser can crash or hang on a damaged file.

It takes the keywords of `read_file` on standard input and answers on standard output, both as pickles. It imports
nothing of the package, nor pandas, so that it starts quickly.
"""

import io
import pickle
import re
import sys
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, TypedDict

_TIME_FORMAT = re.compile(r"([DM]?TIME|HHMM|MMSS|HOUR|TOD|TIMEAMPM|[EB]8601TM|IS8601TM)[0-9.]*$")
_LONGEST_DURATION = 1e12  # seconds
_BYTES_PER_CELL = 2  # besides its text, as in the smallest cell of a CSV


class ReadstatAnswer(TypedDict):
    """What this program writes. It is a plain dict, as a class from a script could not be unpickled elsewhere."""

    columns: dict[str, Any]  # empty if the file declares more rows, columns or bytes than the limits allow
    metadata: Any  # pyreadstat's description of the file
    n_rows: int
    bytes_per_row: int  # once unpacked


def read_file(
    *,
    data: bytes,
    form: str,
    catalog: bytes | None,
    encoding: str | None,
    raw: bool,
    max_rows: int,
    max_columns: int,
    max_bytes: int,
) -> ReadstatAnswer:
    """Read an SPSS, Stata or SAS file, with its times as durations.

    With `raw`, times and dates are the numbers that the file holds, and its declared gaps are codes.
    """
    import numpy as np
    import pyreadstat

    readers = {
        "sav": pyreadstat.read_sav,
        "dta": pyreadstat.read_dta,
        "sas7bdat": pyreadstat.read_sas7bdat,
        "xpt": pyreadstat.read_xport,
    }

    def parse(**settings: Any) -> Any:
        reader: Any = readers[form]
        return reader(io.BytesIO(data), encoding=encoding, output_format="dict", **settings)

    # The description alone shows whether most files are within the limits.
    _, metadata = parse(metadataonly=True)
    text_names = {name for name, kind in metadata.readstat_variable_types.items() if kind == "string"}
    text_bytes = sum(metadata.variable_storage_width[name] for name in text_names)
    bytes_per_row = max(1, _BYTES_PER_CELL * metadata.number_columns + text_bytes)
    max_rows = min(max_rows, max_bytes // bytes_per_row)
    n_declared_rows = metadata.number_rows or 0
    if n_declared_rows > max_rows or metadata.number_columns > max_columns:
        return ReadstatAnswer(columns={}, metadata=metadata, n_rows=n_declared_rows, bytes_per_row=bytes_per_row)

    # Not every file says how many rows it has, so the reading stops just past the limits.
    parse_rows = partial(parse, row_limit=max_rows + 1)
    if form == "sav" or (raw and form == "dta"):
        parse_rows = partial(parse_rows, user_missing=True)  # The declared gaps keep their codes.
    time_names = _find_time_columns(metadata, text_names)
    if time_names and not raw:
        columns, metadata = _parse_with_durations(parse_rows, time_names)
    else:
        columns, metadata = parse_rows(disable_datetime_conversion=raw)

    for name, cells in columns.items():
        if name not in text_names and set(map(type, cells)) <= {float, type(None)}:
            columns[name] = np.array(cells, dtype=float)
    if catalog is not None:
        metadata.variable_value_labels = _read_catalog(catalog, encoding, metadata.variable_to_label)
    n_rows = max(map(len, columns.values()), default=0)
    return ReadstatAnswer(columns=columns, metadata=metadata, n_rows=n_rows, bytes_per_row=bytes_per_row)


def _find_time_columns(metadata: Any, text_names: set[str]) -> list[str]:
    formats = metadata.original_variable_types
    return [name for name in formats if name not in text_names and _TIME_FORMAT.match(formats[name] or "")]


def _parse_with_durations(parse_rows: Callable[..., Any], time_names: list[str]) -> tuple[dict[str, Any], Any]:
    """Return a file's columns and its description, with the columns of `time_names` as durations.

    pyreadstat would make times of day of them, which start again after 24 hours. It converts all columns or none, so
    the file is read without conversion, and the other columns once more with it.
    """
    columns, metadata = parse_rows(disable_datetime_conversion=True)
    other_names = [name for name in columns if name not in time_names]
    if other_names:
        converted_columns, _ = parse_rows(usecols=other_names)
        columns.update(converted_columns)
    for name in time_names:
        columns[name] = list(map(_to_duration, columns[name]))
    return columns, metadata


def _to_duration(seconds: float | None) -> timedelta | None:
    if seconds is not None and abs(seconds) < _LONGEST_DURATION:
        return timedelta(seconds=seconds)
    return None


def _read_catalog(catalog: bytes, encoding: str | None, format_of_column: dict[str, str]) -> dict[str, Any]:
    """Return the value labels of each column from a SAS catalog, which keeps them under the name of its format."""
    import pyreadstat

    _, metadata = pyreadstat.read_sas7bcat(io.BytesIO(catalog), encoding=encoding, output_format="dict")
    labels_of_column = {}
    for name, format_name in format_of_column.items():
        if format_name in metadata.value_labels:
            labels_of_column[name] = metadata.value_labels[format_name]
    return labels_of_column


if __name__ == "__main__":
    request = pickle.load(sys.stdin.buffer)
    pickle.dump(read_file(**request), sys.stdout.buffer)
