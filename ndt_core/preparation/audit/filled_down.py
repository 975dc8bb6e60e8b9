"""Finds columns whose value stands only on the first row of its block, as in the copy of a pivot table.

A *head* is a row that has a value, and its *block* runs to the row before the next head. Each sign that a column is of
this shape has some chance of showing among ordinary gaps too. A column is filled only if all its signs together would
hardly ever do so.
"""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.notices import Notice
from ndt_core.preparation.audit.subjects import AuditedTable
from ndt_core.preparation.cell_steps import FillDown
from ndt_core.preparation.repair import Repair
from ndt_core.tables.kinds import name_words
from ndt_core.tables.table import Column, Table, dates_to_numbers, find_column

_PLAIN_EVIDENCE = 1e-4  # the most that the chance of a column's signs may be
_CHANCE_OF_LEADING = 0.003  # that a column with so many ordinary gaps is a table's first, or follows only such columns
_LEAST_SHARE_OF_GAPS = 0.45
_LEAST_SHARE_OF_GAPS_WITHIN_BLOCKS = 0.15  # for a column whose blocks lie within those of another
_LARGEST_BLOCK = 0.9  # as a share of the rows
_MOST_NUMBERED_LEVELS = 12
_MOST_HEADS_COMPARED = 200
_MOST_COLUMNS = 40  # a table with more columns that could be filled is just sparse
_NOTE_WORDS = {"comment", "comments", "note", "notes", "remark", "remarks", "memo"}


@dataclass(frozen=True, eq=False)
class _Blocks:
    """A column's heads."""

    column: Column
    place: int  # among the table's columns
    is_head: Mask
    rows: Ints  # of the heads
    values: pd.Series  # of the heads

    @property
    def share_of_heads(self) -> float:
        return len(self.rows) / len(self.is_head)

    @property
    def lengths(self) -> Ints:
        """The number of rows of each block."""
        return np.diff(self.rows, append=len(self.is_head))

    def lie_within(self, outer: "_Blocks") -> bool:
        """Return whether a block starts wherever one of the `outer` column does."""
        return bool(self.is_head[outer.rows].all())


def fill_down_repairs(subject: AuditedTable) -> list[Repair]:
    """Return one repair for all the columns that are to be filled down, if there are any."""
    candidates = _list_candidates(subject)
    if len(candidates) > _MOST_COLUMNS:
        return []

    # One column that is filled is evidence for the next, so the search goes on until it finds no more.
    filled: list[_Blocks] = []
    n_filled_before = -1
    while len(filled) > n_filled_before:
        n_filled_before = len(filled)
        for blocks in candidates:
            if blocks not in filled and _chance_of_signs(blocks, filled, subject) < _PLAIN_EVIDENCE:
                filled.append(blocks)

    repairable = _repairable_names(subject)
    names = tuple(blocks.column.name for blocks in candidates if blocks in filled and blocks.column.name in repairable)
    if not names:
        return []
    verb = "stand" if len(names) > 1 else "stands"
    finding = Notice(
        "filled down", f"$names {verb} only on the first row of each block, as in a pivot table", names=names
    )
    return [Repair(names, finding, "the rows below take that value", tuple(map(FillDown, names)))]


def _repairable_names(subject: AuditedTable) -> set[str]:
    """Return the open columns, with the target and those that the analyst has chosen to split the rows."""
    names = {column.name for column in subject.open_columns}
    for name in (subject.target_name, subject.preparation.column_as("group"), subject.preparation.column_as("time")):
        if name is not None:
            names.add(find_column(subject.table, name).name)
    return names - subject.as_they_stand


def _list_candidates(subject: AuditedTable) -> list[_Blocks]:
    """Return the blocks of each column that has many gaps, a value in its first row, and several different values."""
    frame = subject.table.frame
    candidates = []
    for place, column in enumerate(subject.table.columns):
        values = frame[column.name]
        if column.missing < _LEAST_SHARE_OF_GAPS_WITHIN_BLOCKS * len(frame) or values.iloc[:1].isna().all():
            continue
        is_head = values.notna().to_numpy()
        blocks = _Blocks(column, place, is_head, np.flatnonzero(is_head), values[is_head])
        # One value among gaps is a tick box. Values in the first rows alone are a small table beside the large one.
        if blocks.values.nunique() > 1 and blocks.lengths.max() <= _LARGEST_BLOCK * len(frame):
            candidates.append(blocks)
    return candidates


def _chance_of_signs(blocks: _Blocks, filled: list[_Blocks], subject: AuditedTable) -> float:
    """Return the chance that ordinary gaps would look so much like blocks, or 1 if something speaks against those."""
    outer_columns = [other for other in filled if blocks.lie_within(other)]
    outer = max(outer_columns, key=lambda other: len(other.rows), default=None)
    # The first row starts a block, and so does each head of an outer column.
    starts = blocks.rows[:1] if outer is None else outer.rows
    chance = blocks.share_of_heads ** len(starts)
    if outer is not None and len(starts) == len(blocks.rows):
        return min(chance, _PLAIN_EVIDENCE / 2)  # it has a value for each block of that column, and no other

    # A further block starts only where the value changes.
    codes, _ = pd.factorize(blocks.values)
    is_further = ~np.isin(blocks.rows, starts)
    if (codes[1:] == codes[:-1])[is_further[1:]].any():
        return 1.0
    if outer is None and 1 - blocks.share_of_heads < _LEAST_SHARE_OF_GAPS:
        return 1.0
    # It is as rare for a target's labels to be mostly gaps as for those of the first column.
    is_target_of_labels = blocks.column.name == subject.target_name and blocks.values.dtype == "category"
    is_leading = is_target_of_labels or _is_leading(blocks, subject.table)
    if not _could_name_blocks(blocks, is_leading):
        return 1.0

    chance *= _chance_of_no_repeat(codes, int(is_further.sum()))
    chance *= _chance_of_even_blocks(blocks.lengths)
    chance *= _chance_of_order(blocks)
    # A pivot table names each of its outermost blocks once.
    if is_leading and (outer is not None or blocks.values.is_unique):
        chance *= _CHANCE_OF_LEADING
    # Its heads may all be among those of another column. To the right of that, so could the notes on some blocks be.
    for inner in filled:
        could_be_notes = blocks.place > inner.place and blocks.values.is_unique
        if inner.lie_within(blocks) and not could_be_notes:
            return chance * inner.share_of_heads ** (len(blocks.rows) - 1)
    return chance


def _is_leading(blocks: _Blocks, table: Table) -> bool:
    """Return whether a column stands where a pivot table has its labels: after only outer ones, and row numbers."""
    for column in table.columns[: blocks.place]:
        numbers_the_rows = column.kind == "identifier" and not column.missing
        if not numbers_the_rows and table.frame[column.name][~blocks.is_head].notna().any():
            return False
    return True


def _could_name_blocks(blocks: _Blocks, is_leading: bool) -> bool:
    """Return whether the values could be the labels of blocks. Notes, and what was measured now and then, could not."""
    if _NOTE_WORDS.intersection(name_words(blocks.column.name)):
        return False
    if blocks.values.dtype == "category":
        return is_leading or blocks.column.kind != "text"

    numbers = _as_numbers(blocks)
    if not np.isfinite(numbers).all() or _rise_with_the_rows(numbers, blocks.lengths):
        return False
    if blocks.values.dtype.kind == "M":
        return is_leading or _are_in_order(numbers)
    are_codes = blocks.values.nunique() <= min(_MOST_NUMBERED_LEVELS, len(numbers) / 2)
    return (is_leading or are_codes) and not (numbers % 1).any()


def _as_numbers(blocks: _Blocks) -> Floats:
    return dates_to_numbers(blocks.values.to_numpy(), np.timedelta64(1, "D"))


def _rise_with_the_rows(numbers: Floats, lengths: Ints) -> bool:
    """Return whether a longer block is followed by a larger step, as where every row had a serial number or a day."""
    steps = pd.Series(np.abs(np.diff(numbers)))
    lengths_before = pd.Series(lengths[:-1])
    if len(steps) < 5 or steps.nunique() == 1 or lengths_before.nunique() == 1:
        return False
    # The correlation of the ranks must be strong, and three standard errors from 0 unless it is all but perfect.
    correlation = steps.rank().corr(lengths_before.rank())
    return bool(correlation > min(max(0.5, 3 / math.sqrt(len(steps))), 0.95))


def _chance_of_no_repeat(codes: Ints, n_changes: int) -> float:
    """Return the chance that so many values in a random order would each differ from the one before."""
    counts = np.bincount(codes)
    chance_of_a_repeat = float(counts @ (counts - 1)) / (len(codes) * (len(codes) - 1))
    return (1 - chance_of_a_repeat) ** n_changes


def _chance_of_even_blocks(lengths: Ints) -> float:
    """Return the chance that heads in random rows would give blocks as even as these."""
    n_blocks = len(lengths)
    n_rows = int(lengths.sum())
    # Of all the ways to cut the rows into so many blocks, about this share has none that is shorter than the shortest.
    chance_of_shortest = (1 - n_blocks * (int(lengths.min()) - 1) / n_rows) ** (n_blocks - 1)

    # Random heads give geometric lengths. With a mean of m, their variance is m (m - 1), and that of a sample has a
    # relative standard error of about 2 / √n.
    mean = n_rows / n_blocks
    z_score = (1 - float(lengths.var(ddof=1)) / (mean * (mean - 1))) * math.sqrt(n_blocks) / 2
    chance_of_variance = math.erfc(z_score / math.sqrt(2)) / 2
    return min(chance_of_shortest, chance_of_variance)


def _chance_of_order(blocks: _Blocks) -> float:
    """Return the chance that values in a random order would be sorted, if these are, and else 1."""
    if blocks.values.dtype == "category":
        labels = blocks.values.iloc[:_MOST_HEADS_COMPARED].astype("str").str.casefold()
        # With its numbers padded, "Area 10" follows "Area 9".
        padded = labels.str.replace(r"\d+", lambda digits: digits[0].zfill(20), regex=True)
        is_sorted = _are_in_order(labels.to_numpy(object)) or _are_in_order(padded.to_numpy(object))
    else:
        is_sorted = _are_in_order(_as_numbers(blocks))
    if not is_sorted:
        return 1.0
    return 2 / math.factorial(min(len(blocks.rows), 20))  # rising or falling


def _are_in_order(values: np.ndarray) -> bool:
    """Return whether the values rise throughout, or fall throughout."""
    return bool((values[1:] > values[:-1]).all() or (values[1:] < values[:-1]).all())
