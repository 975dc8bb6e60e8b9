"""Finds the totals and subtotals among a table's rows.

A row is a total only on two independent signs: it is marked as unlike the other rows, and it adds up several of them
to the printed rounding. Either sign alone is common in clean tables, so in doubt a row stays.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.reading.layout.total_marks import Mark, find_marks, is_a_totals_label
from ndt_core.reading.spellings import numbers
from ndt_core.tables.levels import clean_texts

# Of a wide table, only the outer columns are examined.
_FIRST_COLUMNS_SEEN = 16
_LAST_COLUMNS_SEEN = 2
_CELLS_SEEN_FOR_TYPE = 12
_MOST_DECIMALS = 6  # Numbers with more are taken to be unrounded.
_SCREENED_ROWS = 1_000
_ENDS = slice(-6, None)  # A table that has totals has one among its last rows, or its first.
_MOST_ROUNDING = 0.02  # As a share of what is added. Small whole numbers must thus add up exactly.
# A total may hold rates or means in some columns. The fewer columns add up, the more rows they must add.
_FEWEST_ROWS_IF_MOST_FIT = 3
_FEWEST_ROWS_IF_SOME_FIT = 5
# A small number is often the sum of a few others by chance. The vaguer the mark, the more must add up.
_FEWEST_ADDITIONS_WITH_A_WORD = 2
_FEWEST_ADDITIONS_WITHOUT = 4
_SHORTEST_DOUBLING_SERIES = 4
_PLAIN_NUMBER = re.compile(r"-?[0-9]*(\.([0-9]{1,2}|[0-9]{4,}))?")  # Three digits after a point may be thousands.


def _parse_numbers(cells: pa.Array) -> Floats:
    """Return a column's numbers, with NaN for its other cells. Its last cells show how they are spelt."""
    if pa.types.is_floating(cells.type):
        return cells.to_numpy(zero_copy_only=False)
    if all(_PLAIN_NUMBER.fullmatch(text or "") for text in cells[-5:].to_pylist()):
        with suppress(pa.ArrowInvalid):  # This is the quick way, which fails on any other spelling.
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    texts = clean_texts(cells.fill_null(""))
    decimal_mark = numbers.decimal_evidence(texts[-100:]) or "."
    return numbers.parse_numbers(texts, decimal_mark)


def _is_numeric(cells: pa.Array) -> bool:
    """Tell whether most of a few cells in the middle of a column are numbers."""
    start = max(len(cells) // 2 - _CELLS_SEEN_FOR_TYPE // 2, 0)
    middle = cells[start : start + _CELLS_SEEN_FOR_TYPE].drop_null().to_pylist()
    n_numbers = sum(isinstance(cell, float) or numbers.is_number(cell.strip()) for cell in middle)
    return 2 * n_numbers > len(middle)


def _numeric_values(columns: list[pa.Array]) -> Floats:
    """Return `[row, column]` for the columns of numbers, with NaN for a cell that is no finite number."""
    parsed = [_parse_numbers(cells) for cells in columns if _is_numeric(cells)]
    values = np.array(parsed).reshape(len(parsed), len(columns[0])).T
    values[np.isinf(values)] = np.nan
    return values


def _printed_units(values: Floats) -> Floats:
    """Return the worth of each column's last printed digit, such as 0.01 for cents, or 0 where nothing is rounded."""
    sample = np.nan_to_num(values[-_SCREENED_ROWS:])
    units = np.zeros(values.shape[1])
    # The coarsest rounding that changes nothing is tried last, and so stays.
    for decimals in range(_MOST_DECIMALS, -1, -1):
        is_unchanged = (sample.round(decimals) == sample).all(axis=0)
        units[is_unchanged] = 10.0**-decimals
    return units


def _running_sums(values: Floats | Mask, rows: Ints) -> Floats:
    """Return 0, and then the sums down to each of `rows`, so that the sum of a stretch is a difference of two."""
    stretch_starts = np.append(0, rows[:-1] + 1)
    stretch_sums = np.add.reduceat(values[: rows[-1] + 1], stretch_starts, dtype=float)
    return np.vstack([np.zeros(values.shape[1]), stretch_sums.cumsum(axis=0)])


class _StretchFit(NamedTuple):
    """How well a marked row matches a stretch of rows above it."""

    n_telling: int  # the columns in which a fit would mean something
    n_fitting: int  # those of them that fit
    n_rows_added: int  # the most rows, zeros aside, that a fitting column adds up


class _TotalChecker:
    """Checks the marked rows of a table against the unmarked rows above them.

    A stretch of rows goes by two boundaries. Boundary 0 is the top of the table, and boundary n its nth marked row.
    """

    def __init__(self, values: Floats, marks: list[Mark]) -> None:
        self._values = values
        self._marks = marks
        self.is_marked = np.any([mark.rows for mark in marks], axis=0)
        self._rows = np.flatnonzero(self.is_marked)

        # All of these are `[boundary, column]`, and run over the unmarked rows alone.
        is_filled = ~np.isnan(values) & ~self.is_marked[:, None]
        data = np.where(is_filled, values, 0)
        self._sums = _running_sums(data, self._rows)
        self._magnitudes = _running_sums(np.abs(data), self._rows)
        self._filled = _running_sums(is_filled, self._rows)
        self._nonzero = _running_sums(data != 0, self._rows)

        self._data_units = _printed_units(data)
        self._total_units = _printed_units(values[self._rows])

    def _compare(self, start: int, end: int, is_a_mean: bool) -> _StretchFit:
        """Compare the numbers of the marked row that ends a stretch with the stretch's sums, or its means."""
        row = self._rows[end - 1]
        cells = self._values[row]
        filled = self._filled[end] - self._filled[start]
        nonzero = self._nonzero[end] - self._nonzero[start]
        sums = self._sums[end] - self._sums[start]
        magnitudes = self._magnitudes[end] - self._magnitudes[start]
        divisor = np.maximum(filled, 1) if is_a_mean else 1.0

        # Each cell was rounded by up to half a unit, with a variance of 1/12. Allow four standard deviations.
        rounding = self._data_units * np.minimum(filled / 2, 4 * np.sqrt(filled / 12))
        tolerance = np.minimum(rounding / divisor + self._total_units / 2, _MOST_ROUNDING * magnitudes / divisor)
        tolerance += 1e-12 * self._magnitudes[end]  # for the error of floating point

        is_telling = ~np.isnan(cells) & ((nonzero > 0) | (cells != 0))
        # In a series that doubles, as dilutions do, every row is about the sum of those before it.
        is_doubling = (nonzero >= _SHORTEST_DOUBLING_SERIES) & (np.abs(2 * self._values[row - 1] - sums) <= tolerance)
        is_telling &= ~is_doubling
        fits = is_telling & (np.abs(cells - sums / divisor) <= tolerance)
        proves = fits
        if is_a_mean:  # An ordinary score or year often equals its column's mean. A true mean has more decimals.
            proves = fits & ((self._total_units < self._data_units) | (self._data_units < 1))
        return _StretchFit(
            n_telling=int(is_telling.sum()),
            n_fitting=int(fits.sum()),
            n_rows_added=int(nonzero[proves].max(initial=0)),
        )

    def _count_additions(self, start: int, end: int) -> int | None:
        """Count the additions that show the marked row which ends a stretch to be its total.

        With 0 it could be the total, but proves nothing. With None it cannot be.
        """
        row = self._rows[end - 1]
        stretch_has_numbers = (self._filled[end] > self._filled[start]).any()
        if not stretch_has_numbers or np.isnan(self._values[row]).all():
            return None
        marks = [mark for mark in self._marks if mark.rows[row]]
        says_sum = any(mark.says_sum for mark in marks)
        says_mean = any(mark.says_mean for mark in marks)
        fit = self._compare(start, end, is_a_mean=says_mean)

        additions = max(fit.n_rows_added - 1, 0)
        n_misfitting = fit.n_telling - fit.n_fitting
        if n_misfitting == 0:
            return additions
        if fit.n_fitting > n_misfitting and fit.n_rows_added >= _FEWEST_ROWS_IF_MOST_FIT:
            return additions
        if says_sum and fit.n_rows_added >= _FEWEST_ROWS_IF_SOME_FIT:
            return additions
        if fit.n_fitting >= n_misfitting or (says_sum and fit.n_fitting > 0):
            return 0
        return None

    def check(self) -> tuple[int | None, int]:
        """Return the first marked row that is no total, if any, and the number of additions that the others bear out.

        A total covers the rows since the total before it, or those of several whole groups.
        """
        group_starts = [0]
        all_additions = 0
        totals_seen = set()
        for end, row in enumerate(self._rows.tolist(), 1):
            # Try the rows since the last total, and then take in one more group above them at a time.
            additions = None
            while group_starts and additions is None:
                start = group_starts.pop()
                additions = self._count_additions(start, end)
            if additions is None:
                return row, all_additions
            # A pattern that repeats, as 1, 2, 3 may, is no further proof.
            total = self._values[row].tobytes()
            if total not in totals_seen:
                totals_seen.add(total)
                all_additions += additions
            group_starts += [start, end]
        return None, all_additions


def _totals_below(values: Floats, marks: list[Mark]) -> Mask:
    """Find the totals that stand below their rows."""
    while marks:
        checker = _TotalChecker(values, marks)
        ordinary_row, additions = checker.check()
        if ordinary_row is None:
            has_a_word = any(mark.is_a_word for mark in marks)
            needed = _FEWEST_ADDITIONS_WITH_A_WORD if has_a_word else _FEWEST_ADDITIONS_WITHOUT
            if additions >= needed:
                return checker.is_marked
            break
        # A mark that an ordinary row has too, such as a gap, sets nothing apart.
        marks = [mark for mark in marks if not mark.rows[ordinary_row]]
    return np.zeros(len(values), bool)


def _may_end_with_a_total(last_rows: list[pa.Array]) -> bool:
    """Judge by a table's last rows alone, which spares nearly every large table the rest of the work."""
    marks = find_marks(last_rows, _ENDS)
    if not marks:
        return False
    if any(mark.is_a_word for mark in marks):
        return True

    values = _numeric_values(last_rows)
    above = np.nan_to_num(values[-2::-1])  # from the last row but one upwards
    last = values[-1]
    # The total of more rows than are seen here is well beyond any one of them.
    if (np.abs(last) > 1.5 * np.abs(above).max(axis=0)).any():
        return True
    # A subtotal is near the sum of some of the rows just above it, in half of its columns.
    columns_near = np.isclose(above.cumsum(axis=0), last, rtol=_MOST_ROUNDING, atol=0).sum(axis=1)
    return bool(2 * columns_near.max() >= np.count_nonzero(~np.isnan(last)))


def _in_one_piece(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(cells, pa.ChunkedArray):
        return cells.combine_chunks()
    return cells


def _totals_on_one_side(columns: list[pa.Array | pa.ChunkedArray]) -> Mask:
    """Find totals that stand either all below their rows or all above."""
    n_rows = len(columns[0])
    if n_rows < 3:
        return np.zeros(n_rows, bool)

    # Totals that stand above their rows are found by turning the table upside down.
    for step, screened_rows in ((1, slice(-_SCREENED_ROWS, None)), (-1, slice(_SCREENED_ROWS))):
        with np.errstate(all="ignore"):  # Sums of huge numbers may overflow, and then fit nothing.
            last_rows = [_in_one_piece(cells[screened_rows])[::step] for cells in columns]
            if not _may_end_with_a_total(last_rows):
                continue
            whole = [_in_one_piece(cells)[::step] for cells in columns]
            is_total = _totals_below(_numeric_values(whole), find_marks(whole, _ENDS))
        if is_total.any():
            return is_total[::step]
    return np.zeros(n_rows, bool)


def find_total_rows(columns: Sequence[pa.Array | pa.ChunkedArray]) -> Mask:
    """Find a table's totals and subtotals."""
    columns = [*columns[:_FIRST_COLUMNS_SEEN], *columns[_FIRST_COLUMNS_SEEN:][-_LAST_COLUMNS_SEEN:]]
    is_total = _totals_on_one_side(columns)
    if is_total.any():
        return is_total

    # A pivot table has its subtotals above their rows and its grand total below. Either end may hide the other.
    for end_row, other_rows in ((-1, slice(-1)), (0, slice(1, None))):
        label = str(columns[0][end_row].as_py()).strip()
        if not is_a_totals_label(label):
            continue
        # Find the subtotals without the row at that end, and then the grand total without the subtotals.
        is_total[other_rows] = _totals_on_one_side([cells[other_rows] for cells in columns])
        if is_total.any():
            is_total[~is_total] = _totals_on_one_side([cells.filter(~is_total) for cells in columns])
            break
    return is_total
