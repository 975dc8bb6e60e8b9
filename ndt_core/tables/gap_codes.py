"""Finds values such as -99 or 1900-01-01 that probably stand for a gap, though nobody has said so."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.tables.table import Table, find_column
from ndt_core.wording import number_label

_NINES = [float("9" * size + last) for size in range(1, 12) for last in "987"] + [999.9, 9999.9, 9999.99, 99999.99]
_REPEATS = [float(digit * size) for digit in "78" for size in range(2, 7)]
_CODES = np.array([*_NINES, *_REPEATS, *(-code for code in (*_NINES, *_REPEATS, 1, 2, 7, 8, 9, 1000, 32_768))])
_DATE_CODES = np.array(
    [
        "1753-01-01",
        "1899-12-30",
        "1899-12-31",
        "1900-01-01",
        "1970-01-01",
        "2099-12-31",
        "2999-12-31",
        "9999-01-01",
        "9999-12-31",
    ],
    "datetime64[D]",
).astype(float)


def _warning(column: str, codes: list[str], cells: int) -> Notice:
    it, a_code = ("it", "a code") if len(codes) == 1 else ("them", "codes")
    words = (
        f"Column $column has <$quoted|{'one value' if len(codes) == 1 else 'a few values'}> in $cells, apart from its "
        f"other values, like {a_code} for a gap. If so, add {it} to the texts that mean missing in this column."
    )
    return Notice("gap codes", words, column, {"cells": cells}, tuple(codes), remedy="missing_in")


def suspected_gaps(table: Table, names: Iterable[str] | None = None) -> list[Notice]:
    """A notice for each column, or each of `names`, that seems to hold gap codes. It quotes them for `missing_in`."""
    columns = table.columns if names is None else [find_column(table, name) for name in names]
    found = []
    for column in columns:
        if column.kind not in ("numeric", "date") or column.format.display != "number":
            continue
        values = table.frame[column.name].to_numpy()
        if is_date := values.dtype.kind == "M":
            values = (values - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        if codes := _codes_apart(values, _DATE_CODES if is_date else _CODES):
            texts = [str(np.datetime64(int(code), "D")) if is_date else number_label(code) for code in codes]
            found.append(_warning(column.name, texts, sum(codes.values())))
    return found


def _codes_apart(values: Floats, usual_codes: Floats) -> dict[float, int]:
    """The usual codes that lie beyond all other values and are out of keeping with them, with their counts."""
    if np.fmin.reduce(values) not in usual_codes and np.fmax.reduce(values) not in usual_codes:
        return {}
    tally = pd.Series(values).value_counts().sort_index()
    is_code = tally.index.isin(usual_codes)
    rest = tally[~is_code]
    if len(rest) < 2:
        return {}
    low, high = float(rest.index[0]), float(rest.index[-1])
    codes = {}
    for code, cells in zip(tally.index[is_code].tolist(), tally[is_code].tolist(), strict=True):
        distance = max(low - code, code - high)
        # -1 beside 0 and 1 is a value. It is a code below amounts that are never negative, if it is common.
        below_zero = code < 0 <= low and len(rest) > 10 and cells > 3 * rest.median()
        is_far = distance > max((high - low) / 2, 3) and (cells > 1 or abs(code) >= 99)
        if below_zero or is_far:
            codes[code] = cells
    return codes
