"""Runs pyreadstat as a program of its own, because its C parser can crash or hang on a damaged file.

It takes a request on standard input and answers on standard output. It imports nothing of the package, nor pandas,
so that it starts quickly.
"""

import io
import pickle
import re
import sys
from datetime import timedelta
from typing import Any

_TIME = re.compile(r"([DM]?TIME|HHMM|MMSS|HOUR|TOD|TIMEAMPM|[EB]8601TM|IS8601TM)[0-9.]*$")


def read(
    data: bytes, form: str, catalog: bytes | None, encoding: str | None, raw: bool, limits: tuple[int, ...]
) -> tuple[dict[str, Any], Any, int, int]:
    """The columns, pyreadstat's description of them, the number of rows, and the bytes that a row unpacks to.

    `limits` are the most rows, columns and bytes. A file that declares more comes back without columns. Times
    come as durations. With `raw`, they and dates are the numbers that the file holds, and its declared gaps are codes.
    """
    import numpy as np
    import pyreadstat

    most_rows, most_columns, most_bytes = limits
    reader = getattr(pyreadstat, "read_xport" if form == "xpt" else f"read_{form}")
    settings: dict[str, Any] = {"encoding": encoding, "output_format": "dict"}
    meta = reader(io.BytesIO(data), metadataonly=True, **settings)[1]
    texts = [name for name, kind in meta.readstat_variable_types.items() if kind == "string"]
    row_bytes = max(1, 2 * meta.number_columns + sum(meta.variable_storage_width[name] for name in texts))
    most_rows = min(most_rows, most_bytes // row_bytes)
    if (meta.number_rows or 0) > most_rows or meta.number_columns > most_columns:
        return {}, meta, meta.number_rows or 0, row_bytes

    # Not every file says how many rows it has, so the reading stops just past the limits.
    extra = {"row_limit": most_rows + 1} | ({"user_missing": True} if form == "sav" or (raw and form == "dta") else {})
    times = [
        name for name, code in meta.original_variable_types.items() if _TIME.match(code or "") and name not in texts
    ]
    columns, meta = reader(io.BytesIO(data), disable_datetime_conversion=raw or bool(times), **settings, **extra)
    if times and not raw:  # pyreadstat would make times of day of them, which start again after 24 hours
        if others := [name for name in columns if name not in times]:
            columns |= reader(io.BytesIO(data), usecols=others, **settings, **extra)[0]
        for name in times:
            columns[name] = [
                timedelta(seconds=each) if abs(each or 0) < 1e12 and each is not None else None
                for each in columns[name]
            ]
    for name, cells in columns.items():
        if name not in texts and set(map(type, cells)) <= {float, type(None)}:
            columns[name] = np.array(cells, dtype=float)
    if catalog is not None:  # SAS keeps value labels there, under the names of the columns' formats
        formats = pyreadstat.read_sas7bcat(io.BytesIO(catalog), **settings)[1].value_labels
        meta.variable_value_labels = {
            name: formats[key] for name, key in meta.variable_to_label.items() if key in formats
        }
    return columns, meta, max(map(len, columns.values()), default=0), row_bytes


if __name__ == "__main__":
    pickle.dump(read(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
