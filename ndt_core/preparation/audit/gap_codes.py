"""Finds values such as -99 or 1900-01-01 that probably stand for a gap, though nobody has said so."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.notices import Notice
from ndt_core.preparation.audit.subjects import AuditedTable
from ndt_core.preparation.cell_steps import MarkGapCodes
from ndt_core.preparation.repair import Repair
from ndt_core.tables.table import Table, dates_to_numbers, find_column
from ndt_core.wording import number_label


def _list_number_codes() -> Floats:
    """Return the numbers that are often written in place of a gap."""
    positive = [999.9, 9999.9, 9999.99, 99999.99]
    for n_nines in range(1, 12):  # 99, 98, 97, 999, 998, 997 and so on
        positive += [float("9" * n_nines + last_digit) for last_digit in "987"]
    for n_digits in range(2, 7):  # 77, 88, 777, 888 and so on
        positive += [float(digit * n_digits) for digit in "78"]
    negative = [-code for code in positive] + [-1, -2, -7, -8, -9, -1000, -32_768]
    return np.array(positive + negative)


_NUMBER_CODES = _list_number_codes()
# The dates that are often written in place of a gap, as days since 1970.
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


def suspected_gaps(table: Table, names: Iterable[str] | None = None) -> list[Notice]:
    """Return a warning for each column, or each of `names`, that seems to hold gap codes."""
    columns = table.columns
    if names is not None:
        columns = tuple(find_column(table, name) for name in names)

    notices = []
    for column in columns:
        if column.kind not in ("numeric", "date") or column.format.display != "number":
            continue
        cells = table.frame[column.name].to_numpy()
        if cells.dtype.kind == "M":
            days = dates_to_numbers(cells, np.timedelta64(1, "D"))
            code_counts = _count_outlying_codes(days, _DATE_CODES)
            texts = [str(np.datetime64(int(code), "D")) for code in code_counts]
        else:
            code_counts = _count_outlying_codes(cells, _NUMBER_CODES)
            texts = [number_label(code) for code in code_counts]
        if code_counts:
            notices.append(_gap_code_notice(column.name, texts, sum(code_counts.values())))
    return notices


def gap_code_repairs(subject: AuditedTable) -> list[Repair]:
    """Return a repair for each column that holds gap codes."""
    repairs = []
    for suspect in suspected_gaps(subject.table, [column.name for column in subject.open_columns if column.used]):
        name = str(suspect.column)
        finding = Notice("gap codes", "$column has $names far from its other values", name, names=suspect.quoted)
        repairs.append(Repair((name,), finding, "those count as gaps", (MarkGapCodes(name, suspect.quoted),)))
    return repairs


def _count_outlying_codes(values: Floats, usual_codes: Floats) -> dict[float, int]:
    """Return the number of cells of each usual code that lies beyond the other values and is out of keeping with them.

    A code is out of keeping if it lies further from the other values than half of their range, or if it is a common
    negative number below values that are never negative.
    """
    # Most columns have no code at either end, and are spared the counting.
    if np.fmin.reduce(values) not in usual_codes and np.fmax.reduce(values) not in usual_codes:
        return {}

    value_counts = pd.Series(values).value_counts().sort_index()
    is_code = value_counts.index.isin(usual_codes)
    other_counts = value_counts[~is_code]
    if len(other_counts) < 2:
        return {}
    low = float(other_counts.index[0])
    high = float(other_counts.index[-1])

    code_counts = {}
    for code, n_cells in zip(value_counts.index[is_code].tolist(), value_counts[is_code].tolist(), strict=True):
        distance = max(low - code, code - high)
        is_far = distance > max((high - low) / 2, 3)
        # One cell alone counts only if its code is 99 or more in size.
        is_convincing = n_cells > 1 or abs(code) >= 99
        # -1 beside 0 and 1 is a value. It is a code below amounts that are never negative, if it is common.
        is_below_amounts = code < 0 <= low and len(other_counts) > 10
        if (is_far and is_convincing) or (is_below_amounts and n_cells > 3 * other_counts.median()):
            code_counts[code] = n_cells
    return code_counts


def _gap_code_notice(column: str, codes: list[str], n_cells: int) -> Notice:
    """Return the warning that `n_cells` cells of a column hold these codes."""
    if len(codes) == 1:
        template = (
            "Column $column has <$quoted|one value> in $cells, apart from its other values, like a code for a gap. "
            "If so, add it to the texts that mean missing in this column."
        )
    else:
        template = (
            "Column $column has <$quoted|a few values> in $cells, apart from its other values, like codes for a gap. "
            "If so, add them to the texts that mean missing in this column."
        )
    return Notice("gap codes", template, column, counts={"cells": n_cells}, quoted=tuple(codes))
