"""Finds the test rows that the table has already shown to the models, and which would so flatter them."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ndt_core.arrays import Ints, Mask
from ndt_core.errors import InputError
from ndt_core.notices import Notice
from ndt_core.preparation.audit.copies import are_too_few_copies
from ndt_core.preparation.prepared import PreparedRows
from ndt_core.preparation.steps import KeepCopiesTogether
from ndt_core.study.problem import Problem
from ndt_core.tables.row_groups import number_alike_rows
from ndt_core.wording import quote

_FEW = 0.05  # Up to this share of the test rows are left out. With more, the file is not the hold-out that was meant.
_BY_CHANCE = 1e-4


class _Overlap(NamedTuple):
    """Some test rows that are not new to the models."""

    rows: Mask  # among the test rows
    which: str  # completes the words "test rows"
    way_on: str


def find_seen_rows(rows: PreparedRows, test: Ints, studied: Ints, problem: Problem) -> tuple[Mask, list[Notice]]:
    """Return which of the `test` rows must be left out as they are not new, with notices. Refuse if they are many."""
    patterns = number_alike_rows(rows.table, [*rows.features, problem.target], np.concatenate([test, studied]))
    test_patterns = patterns[: len(test)]
    studied_patterns = patterns[len(test) :]
    if np.array_equal(np.sort(test_patterns), np.sort(studied_patterns)):
        raise InputError("It holds the very rows that the models learn from. Give rows that are not in the table.")

    overlaps = [
        _find_copies(test_patterns, studied_patterns, problem),
        _find_shared_groups(rows, test, studied, problem),
        _find_earlier_rows(rows, test, studied, problem),
    ]
    is_seen = np.zeros(len(test), bool)
    notices = []
    for overlap in filter(None, overlaps):
        n_rows = int((overlap.rows & ~is_seen).sum())
        is_seen |= overlap.rows
        if is_seen.mean() > _FEW:
            raise InputError(
                f"{overlap.rows.sum():,} of its {len(test):,} rows {overlap.which}, which would flatter the scores. "
                f"{overlap.way_on}"
            )
        if n_rows:
            template = "Rows that $names[raw] are left out, as they would flatter the scores: #rows of them."
            notices.append(Notice("test rows", template, counts={"rows": n_rows}, names=(overlap.which,)))
    return is_seen, notices


def _find_copies(test_patterns: Ints, studied_patterns: Ints, problem: Problem) -> _Overlap | None:
    """Return the test rows that equal one of the table's in every feature and in the target, unless chance does that.

    Rows of a few coarse columns cannot help repeating. A fresh row then has a twin in the table about as often as one
    of the table's own rows has.
    """
    if problem.settings.split_copies:
        return None
    has_twin = np.isin(test_patterns, studied_patterns)
    if are_too_few_copies(int(has_twin.sum()), len(has_twin)):
        return None
    share_by_chance = float((np.bincount(studied_patterns)[studied_patterns] > 1).mean())
    has_copies = KeepCopiesTogether() in problem.preparation.all_steps
    if share_by_chance > 0 and not has_copies:
        # The table's own share is measured on so many rows, and has its doubt too.
        doubt = np.sqrt(share_by_chance * (1 - share_by_chance) / len(studied_patterns))
        highest_share = min(share_by_chance + 2 * doubt, 1)
        chance_of_so_many = special.bdtrc(has_twin.sum() - 1, len(has_twin), highest_share)
        is_far_more = has_twin.mean() > min(2 * share_by_chance, share_by_chance + _FEW)
        if chance_of_so_many >= _BY_CHANCE or not is_far_more:
            return None
    way_on = "Remove them from one of the two files. If like rows do come again in real use, allow it (--split-copies)."
    return _Overlap(has_twin, "are in the table too", way_on)


def _find_shared_groups(rows: PreparedRows, test: Ints, studied: Ints, problem: Problem) -> _Overlap | None:
    """Return the test rows whose group the table has too, if the run keeps groups on one side."""
    if rows.groups is None:
        return None
    is_shared = np.isin(rows.groups[test], rows.groups[studied])
    column = problem.preparation.column_as("group")
    if column is None:
        way_on = "Remove them from one of the two files, or let copies fall on both sides (--split-copies)."
        return _Overlap(is_shared, "repeat one of the table's in every feature", way_on)

    way_on = f"Keep all the rows of one {quote(column)} in one of the two files. If the models are for known ones, "
    if problem.settings.group is None:
        way_on += "use that column as it stands (--use)."
    else:
        way_on += "do not split by that column."
    return _Overlap(is_shared, f"have a {quote(column)} that the table has too", way_on)


def _find_earlier_rows(rows: PreparedRows, test: Ints, studied: Ints, problem: Problem) -> _Overlap | None:
    """Return the test rows from before the table's last moment, if the run tests on later rows."""
    column = problem.preparation.column_as("time")
    if rows.time_ranks is None or column is None:
        return None
    is_earlier = rows.time_ranks[test] < rows.time_ranks[studied].max()
    way_on = "Hold out the latest rows instead. If the models are not for later rows, "
    if problem.settings.time is None:
        way_on += "use that column as it stands (--use)."
    else:
        way_on += "do not split by that column."
    return _Overlap(is_earlier, f"are no later in {quote(column)} than the table's", way_on)
