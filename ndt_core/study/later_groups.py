"""Splits by group and by time at once, so that a model is tested on later rows of groups that it has never seen.

The history is cut into stretches, as for any split by time. Each group is then given to one part, and keeps only its
rows in that part's stretch. So a group that lies within one stretch loses nothing. In a panel, where every group spans
the whole history, some groups give their early rows to learn from, and others their late rows to test on.
"""

from collections.abc import Iterator

import numpy as np

from ndt_core.arrays import Ints, Targets
from ndt_core.study.stretches import AFTER_THE_END, TEST_STRETCH, cuts_by_time

_DEALS_FOR_A_CUT = 8

# What the latest test part must be able to expect, for the audit to split in both ways unasked.
_FEWEST_TEST_ROWS = 30
_FEWEST_TEST_GROUPS = 3
_FEWEST_ODD_TEST_ROWS = 5  # that are not of the commonest class or value


def _deal_groups(stretch_of_row: Ints, groups: Ints, random: np.random.Generator) -> Ints:
    """Return each row's part, with no group in two parts. A row that no part can take gets `AFTER_THE_END`.

    Each group goes to the stretch of one of its rows. That row's place among the group's own is drawn, and the draws
    are spread evenly over the groups, so that even a few groups reach every part.
    """
    rows = np.flatnonzero(stretch_of_row != AFTER_THE_END)
    _, group_of_row, group_sizes = np.unique(groups[rows], return_inverse=True, return_counts=True)
    n_groups = len(group_sizes)

    # Line the rows up by group, and within a group from its earliest stretch to its latest.
    lined_up = rows[np.lexsort((stretch_of_row[rows], group_of_row))]
    first_places = np.cumsum(group_sizes) - group_sizes
    shares = (random.permutation(n_groups) + random.random()) / n_groups
    drawn_rows = lined_up[first_places + (shares * group_sizes).astype(np.intp)]
    part_of_group = stretch_of_row[drawn_rows]

    part_of_row = stretch_of_row.copy()
    is_in_another_stretch = stretch_of_row[rows] != part_of_group[group_of_row]
    part_of_row[rows[is_in_another_stretch]] = AFTER_THE_END
    return part_of_row


def cuts_by_group_and_time(times: Ints, groups: Ints, index: int, random: np.random.Generator) -> Iterator[Ints]:
    """Yield ways to give each row its part for the repetition `index`, those with the usual stretches first."""
    for stretch_of_row in cuts_by_time(times, index):
        for _ in range(_DEALS_FOR_A_CUT):
            yield _deal_groups(stretch_of_row, groups, random)


def rows_before(test: Ints, times: Ints, groups: Ints) -> Ints:
    """Return all the rows that are earlier than every `test` row, and of another group."""
    is_earlier = times < times[test].min()
    return np.flatnonzero(is_earlier & ~np.isin(groups, groups[test]))


def spans_moments(times: Ints, groups: Ints) -> bool:
    """Return whether any group has rows of several moments. If none has, a split by time parts no group."""
    _, first_rows, group_of_row = np.unique(groups, return_index=True, return_inverse=True)
    return bool((times != times[first_rows[group_of_row]]).any())


def can_split_both_ways(times: Ints, groups: Ints, targets: Targets) -> bool:
    """Return whether the later rows of unseen groups are enough to judge a model by."""
    stretch_of_row = next(cuts_by_time(times, index=0))
    part_of_row = _deal_groups(stretch_of_row, groups, np.random.default_rng(0))
    if any(len(np.unique(targets[part_of_row == part])) < 2 for part in range(AFTER_THE_END)):
        return False

    is_tested = part_of_row == TEST_STRETCH
    _, value_counts = np.unique(targets[is_tested], return_counts=True)
    n_odd_rows = value_counts.sum() - value_counts.max()
    return bool(
        is_tested.sum() >= _FEWEST_TEST_ROWS
        and len(np.unique(groups[is_tested])) >= _FEWEST_TEST_GROUPS
        and n_odd_rows >= _FEWEST_ODD_TEST_ROWS
    )
