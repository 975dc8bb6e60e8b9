"""Finds the totals and subtotals among a table's rows.

A row is a total only on two independent signs: it is marked as unlike the other rows, and it adds up several of them
to the printed rounding. Either sign alone is common in clean tables, so in doubt a row stays.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from ndt_core.arrays import Floats, Mask
from ndt_core.reading.layout.total_marks import Mark, find_marks
from ndt_core.reading.spellings import numbers
from ndt_core.tables.levels import clean_texts

_OUTER_COLUMNS = 16  # Of a wide table, only so many columns at the left are examined, and the last two.
_SCREENED_ROWS = 1_000
_ENDS = slice(-3, None)  # A table that has totals has one among its last rows, or its first.
_MOST_ROUNDING = 0.02  # As a share of what is added. Small whole numbers must thus add up exactly.
_PLAIN_NUMBER = re.compile(r"-?[0-9]*(\.([0-9]{1,2}|[0-9]{4,}))?")  # Three digits after a point may be thousands.


def _parse_numbers(cells: pa.Array) -> Floats:
    if pa.types.is_floating(cells.type):
        return cells.to_numpy(zero_copy_only=False)
    if all(_PLAIN_NUMBER.fullmatch(text or "") for text in cells[-5:].to_pylist()):
        with suppress(pa.ArrowInvalid):  # This is the quick way, which fails on any other spelling.
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    texts = clean_texts(cells.fill_null(""))
    return numbers.parse_numbers(texts, numbers.decimal_evidence(texts[-100:]) or ".")


def _is_numeric(cells: pa.Array) -> bool:
    middle = cells[max(len(cells) // 2 - 6, 0) :][:12].drop_null().to_pylist()
    number_count = sum(isinstance(cell, float) or numbers.is_number(cell.strip()) for cell in middle)
    return 2 * number_count > len(middle)


def _numeric_values(columns: list[pa.Array]) -> Floats:
    """Return `[row, column]` for the columns of numbers, with NaN for a cell that is no finite number."""
    parsed = [_parse_numbers(cells) for cells in columns if _is_numeric(cells)]
    values = np.array(parsed).reshape(len(parsed), len(columns[0])).T
    return np.where(np.isfinite(values), values, np.nan)


def _printed_units(values: Floats) -> Floats:
    """Return the worth of each column's last printed digit, such as 0.01 for cents, or 0 where nothing is rounded."""
    sample = np.nan_to_num(values[-_SCREENED_ROWS:])
    units = np.zeros(values.shape[1])
    for decimals in range(6, -1, -1):
        units[(sample.round(decimals) == sample).all(axis=0)] = 10.0**-decimals
    return units


def _running_sums(values: Floats | Mask) -> Floats:
    """Return the sums of the first 0, 1, 2… rows, so that the sum of any stretch is a difference of two."""
    return np.vstack([np.zeros(values.shape[1]), values.cumsum(axis=0)])


class _Arithmetic:
    """Checks the marked rows of a table against the unmarked rows above them."""

    def __init__(self, values: Floats, marks: list[Mark]) -> None:
        self._values = values
        self._marks = marks
        self.is_marked = np.any([mark.rows for mark in marks], axis=0)
        data = np.where(self.is_marked[:, None], np.nan, values)
        self._sums = _running_sums(np.nan_to_num(data))
        self._magnitudes = _running_sums(np.abs(np.nan_to_num(data)))
        self._filled = _running_sums(~np.isnan(data))
        self._nonzero = _running_sums(np.nan_to_num(data) != 0)
        self._data_units = _printed_units(data)
        self._total_units = _printed_units(values[self.is_marked])

    def _rows_added(self, row: int, start: int) -> int | None:
        """Count the rows from `start` on that `row` adds up, or return None if it is not their total.

        Rows of zeros are not counted, as adding those proves nothing.
        """
        cells = self._values[row]
        filled = self._filled[row] - self._filled[start]
        if not filled.any():
            return None
        nonzero = self._nonzero[row] - self._nonzero[start]
        sums = self._sums[row] - self._sums[start]
        magnitudes = self._magnitudes[row] - self._magnitudes[start]
        marks = [mark for mark in self._marks if mark.rows[row]]

        # Each cell was rounded by up to half a unit, with a variance of 1/12. Allow four standard deviations.
        rounding = self._data_units * np.minimum(filled / 2, 4 * np.sqrt(filled / 12))
        divisor = 1.0
        if any(mark.says_mean for mark in marks):
            divisor = np.maximum(filled, 1)
        tolerance = np.minimum(rounding / divisor + self._total_units / 2, _MOST_ROUNDING * magnitudes / divisor)
        tolerance += 1e-12 * self._magnitudes[row]  # for the error of floating point
        is_telling = ~np.isnan(cells) & ((nonzero > 0) | (cells != 0))
        # In a series that doubles, as dilutions do, every row is about the sum of those before it.
        is_telling &= (nonzero < 4) | ~(np.abs(2 * self._values[row - 1] - sums) <= tolerance)
        fits = is_telling & (np.abs(cells - sums / divisor) <= tolerance)

        if not is_telling.any():
            return 1 if (cells == 0).any() and not nonzero.any() else None  # It may be the total of a group of zeros.
        rows_added = int(nonzero[fits].max(initial=0))
        if fits.sum() == is_telling.sum():
            return rows_added
        # A total may hold rates or means in some columns. One that says what it is needs only one column of sums.
        if rows_added >= 3 and any(mark.is_a_word for mark in marks):
            return rows_added
        if 2 * fits.sum() < is_telling.sum():
            return None
        if rows_added >= 3 and 2 * fits.sum() > is_telling.sum():
            return rows_added
        return 1  # It may be a subtotal among others, but it proves nothing.

    def check(self) -> tuple[int | None, int]:
        """Return the first marked row that is no total, if any, and the number of additions that the others bear out.

        A total covers the rows since the total before it, or those of several whole groups.
        """
        group_starts = [0]
        additions = 0
        totals_seen = set()
        for row in np.flatnonzero(self.is_marked).tolist():
            rows_added = None
            while group_starts and rows_added is None:
                start = group_starts.pop()
                rows_added = self._rows_added(row, start)
            if rows_added is None:
                return row, additions
            # A pattern that repeats, as 1, 2, 3 may, is no further proof.
            if self._values[row].tobytes() not in totals_seen:
                totals_seen.add(self._values[row].tobytes())
                additions += rows_added - 1
            group_starts += [start, row + 1]
        return None, additions


def _totals_below(values: Floats, marks: list[Mark]) -> Mask:
    """Find the totals that stand below their rows."""
    while marks:
        arithmetic = _Arithmetic(values, marks)
        ordinary_row, additions = arithmetic.check()
        if ordinary_row is None:
            # A small number is often the sum of a few others by chance. The vaguer the mark, the more must add up.
            needed = 2 if any(mark.is_a_word for mark in marks) else 4
            return arithmetic.is_marked & (additions >= needed)
        # A mark that an ordinary row has too, such as a gap, sets nothing apart.
        marks = [mark for mark in marks if not mark.rows[ordinary_row]]
    return np.zeros(len(values), bool)


def _may_end_with_a_total(last_rows: list[pa.Array]) -> bool:
    """Judge by a table's last rows alone, which spares nearly every large table the rest of the work."""
    marks = find_marks(last_rows, _ENDS)
    if not marks or any(mark.is_a_word for mark in marks):
        return bool(marks)
    values = _numeric_values(last_rows)
    above = np.nan_to_num(values[-2::-1])
    last = values[-1]
    towers = np.abs(last) > 1.5 * np.abs(above).max(axis=0)
    is_near_a_sum = np.isclose(above.cumsum(axis=0), last, rtol=_MOST_ROUNDING, atol=0)
    return bool(towers.any() or (2 * is_near_a_sum.sum(axis=1) >= np.count_nonzero(~np.isnan(last))).any())


def _in_one_piece(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def total_rows(columns: Sequence[pa.Array | pa.ChunkedArray]) -> Mask:
    """Find a table's totals and subtotals, which stand either all below their rows or all above."""
    rows = len(columns[0])
    columns = [*columns[:_OUTER_COLUMNS], *columns[_OUTER_COLUMNS:][-2:]]
    if rows < 3:
        return np.zeros(rows, bool)

    # Totals that stand above their rows are found by turning the table upside down.
    for step, end in ((1, slice(-_SCREENED_ROWS, None)), (-1, slice(_SCREENED_ROWS))):
        with np.errstate(all="ignore"):  # Sums of huge numbers may overflow, and then fit nothing.
            if not _may_end_with_a_total([_in_one_piece(cells[end])[::step] for cells in columns]):
                continue
            whole = [_in_one_piece(cells)[::step] for cells in columns]
            is_total = _totals_below(_numeric_values(whole), find_marks(whole, _ENDS))
        if is_total.any():
            return is_total[::step]
    return np.zeros(rows, bool)
