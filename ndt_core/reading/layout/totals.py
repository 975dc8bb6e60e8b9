"""Finds the rows of a table that add up other rows, by arithmetic and so in any language."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.reading.spellings import numbers
from ndt_core.tables.levels import clean_texts

_MOST_COLUMNS, _SCREENED_ROWS = 8, 1_000
_FEWEST_ADDED = 5  # rows that are not zero, for a total that stands alone
_ROUNDING = 0.002  # the share by which a sum of rounded cells may miss
_ROUGHLY = 0.25  # and a total of more rows than the file has, or one that was rounded itself


def _values(cells: pa.Array | pa.ChunkedArray) -> Floats:
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    if cells.type == pa.float64():
        return cells.to_numpy(zero_copy_only=False)
    if all(re.fullmatch(r"-?[0-9]*(\.([0-9]{1,2}|[0-9]{4,}))?", each or "") for each in cells[-5:].to_pylist()):
        with suppress(pa.ArrowInvalid):  # the quick way, for plain numbers
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    texts = clean_texts(cells.fill_null(""))
    return numbers.parse_numbers(texts, numbers.decimal_evidence(texts[-100:]) or ".")


def _is_numeric(cells: pa.Array | pa.ChunkedArray) -> bool:
    middle = cells[len(cells) // 2 :][:12].drop_null().to_pylist()
    return 2 * sum(isinstance(each, float) or numbers.is_number(each.strip()) for each in middle) > len(middle)


def _adds_up(totals: Floats, sums: Floats, rows: Ints | int) -> Mask:
    """Whether half of a row's numbers are the sums of so many `rows`, along the last axis. Few rows need all to be."""
    filled = ~np.isnan(totals)
    fits = np.abs(totals - sums) <= _ROUNDING * np.abs(sums)
    enough = np.where(np.asarray(rows) < 10, 1, 0.5) * filled.sum(axis=-1)
    return (fits & (sums != 0)).any(axis=-1) & (fits.sum(axis=-1) >= enough)


def _towers(values: Floats) -> bool:
    """Whether the last row is about the sum of many above it, and far beyond each of them."""
    last, above = values[-1], np.nan_to_num(values[:-1])
    near = (np.abs(last - above.sum(axis=0)) <= _ROUGHLY * np.abs(last)) & (last > 5 * np.abs(above).max(axis=0))
    return bool(near.sum() >= max(2, np.count_nonzero(~np.isnan(last)) / 2))


def _may_end_with_a_total(values: Floats) -> bool:
    """From some of the last rows alone, which spares nearly every table the rest of the work."""
    above = np.nan_to_num(values[-2::-1])
    sums = above.cumsum(axis=0)
    return bool((values[-1] > 1.5 * above.max(axis=0)).any() or _adds_up(values[-1], sums, 10).any())


def _totals_below(values: Floats) -> list[int]:
    """The rows that add up those since the total before, or all the rows of several groups. The last row is one."""
    found, starts, start = list[int](), [np.zeros(values.shape[1])], 0  # the running sum as each group began
    while start < len(values):
        reach, hits = 64, np.zeros(0, int)
        while not len(hits) and reach < 16 * max(len(values) - start, 64):
            block, reach = values[start : start + reach], reach * 8
            sums = np.nan_to_num(block).cumsum(axis=0)
            hits = np.flatnonzero(_adds_up(block[1:], sums[:-1], np.arange(1, len(block))))
        if not len(hits):
            return []
        found.append(start := start + int(hits[0]) + 1)
        starts.append(starts[-1] + sums[hits[0]])
        while (start := start + 1) < len(values) and _adds_up(
            values[start], starts[-1] - np.array(starts[:-2] or starts[:1]), 10
        ).any():
            found.append(start)
    return found


def _stand_apart(rows: list[int], labels: Sequence[pa.Array | pa.ChunkedArray]) -> bool:
    """Whether in some column of text these rows are blank, or have what no other row has."""
    others = np.ones(len(labels[0]) if labels else 0, bool)
    others[rows[: len(others)]] = False
    return any(not pc.any(pc.is_in(each.take(rows), pc.unique(each.filter(others)))).as_py() for each in labels)


def total_rows(columns: Sequence[pa.Array | pa.ChunkedArray]) -> Mask:
    """Totals and subtotals, which stand either all below their rows or all above."""
    rows = len(columns[0]) if columns else 0
    found = np.zeros(rows, bool)
    tried = list(columns[: 2 * _MOST_COLUMNS]) + list(columns[2 * _MOST_COLUMNS :][-2:])
    kinds = list(map(_is_numeric, tried)) if rows > _FEWEST_ADDED else []
    numeric = [each for each, is_numeric in zip(tried, kinds, strict=False) if is_numeric][-_MOST_COLUMNS:]
    labels = [each for each, is_numeric in zip(tried, kinds, strict=False) if not is_numeric]
    for step in (1, -1) if numeric else ():
        ends = (each[-_SCREENED_ROWS:] if step == 1 else each[:_SCREENED_ROWS] for each in numeric)
        values = np.column_stack(list(map(_values, ends)))[::step]
        with np.errstate(all="ignore"):
            if not _may_end_with_a_total(values):
                continue
            values = np.column_stack(list(map(_values, numeric)))[::step] if rows > len(values) else values
            places = _totals_below(values)
            own = [each if step == 1 else rows - 1 - each for each in places]
            if len(np.unique(np.nan_to_num(values[places]), axis=0)) > 1 and _stand_apart(own, labels):
                found[own] = True
                return found
            above = np.nan_to_num(values[:-1])
            added = (above != 0).any(axis=1).sum() >= _FEWEST_ADDED
            if added and (_adds_up(values[-1], above.sum(axis=0), rows - 1) or _towers(values)):
                found[-1 if step == 1 else 0] = True
                return found
    return found
