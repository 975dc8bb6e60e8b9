"""Whether a column of a batch is plainly broken: blank, unreadable, respelt, or full of wild values.

A batch is refused for these, so each test leaves room for chance, for ordinary drift, and for a batch that is one
segment of the population. `other_scale.py` tests for another unit.
"""

from functools import cached_property

import numpy as np

from ndt_core.models.evaluation.chance import Tally, exceeds_any_segment, rise_p_value
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.drift import compare_counts
from ndt_core.tables.encoding.columns import Columns

_MIN_ROWS_OF_A_LARGE_BATCH = 50
_MIN_ROWS_FOR_A_FAULT = 10  # A smaller batch may be blank or new in every row by chance.
_SIGNIFICANCE = 1e-4  # for one column, of which a model may read dozens
_SEGMENT_SIGNIFICANCE = 0.02  # with which another column's change shows that the batch may be a segment

# The share of the rows that makes a fault, in a column that had no such rows in training.
_UNREAD_SHARE = 0.1
_WILD_SHARE = 0.1
_RESPELT_SHARE = 0.05
_BLANK_SHARE = 0.2
_NEW_SHARE = 0.3
_MOST = 0.5
_NEARLY_ALL = 0.9

# A bin of levels has vanished if it should hold some rows, and holds hardly any of them.
_MIN_ROWS_EXPECTED = 7
_VANISHED_RATIO = 0.1
_LIKE_SHARE_RATIO = 2


class BatchFaults:
    """Judges the columns of one batch by the `summaries` of training. An early model has none of those."""

    def __init__(self, summaries: dict[str, ColumnSummary], columns: Columns) -> None:
        self._summaries = summaries
        self._columns = columns
        self._n_rows = len(columns)
        self.is_small = self._n_rows < _MIN_ROWS_OF_A_LARGE_BATCH

    def is_unreadable(self, name: str, n_unread: int) -> bool:
        """Tell whether too many cells cannot be read. Such cells of training were counted among its gaps."""
        summary = self._summaries.get(name)
        if summary is None:
            return self._is_many(n_unread, _UNREAD_SHARE)
        return self._has_jumped(summary.gaps, n_unread, _UNREAD_SHARE)

    def is_blank(self, name: str, n_gaps: int) -> bool:
        """Tell whether a column has lost its cells."""
        summary = self._summaries.get(name)
        if summary is None:
            return not self.is_small and n_gaps == self._n_rows
        return self._is_beyond_segments(summary.gaps, n_gaps, _BLANK_SHARE)

    def is_respelt(self, name: str, n_new: int) -> bool:
        """Tell whether new levels have taken the place of known ones, or fill much of the column."""
        summary = self._summaries.get(name)
        if summary is None:
            return not self.is_small and self._is_many(n_new, _NEARLY_ALL)
        then = summary.unseen
        if self._is_beyond_segments(then, n_new, _NEW_SHARE):
            return True
        if self.is_small or not self._has_jumped(then, n_new, _RESPELT_SHARE):
            return False
        # A level that is really new comes beside the old ones. A respelt one has the share of one that is gone.
        gained_share = n_new / self._n_rows - then.share
        lost_share = self._find_vanished_share(summary)
        return gained_share / _LIKE_SHARE_RATIO <= lost_share <= gained_share * _LIKE_SHARE_RATIO

    def is_wild(self, name: str, n_wild: int) -> bool:
        """Tell whether values of quite another size are too many for a heavy tail."""
        summary = self._summaries[name]
        then = Tally(0, summary.gaps.unmarked.marked)
        return self._is_many(n_wild, _WILD_SHARE) and exceeds_any_segment(then, Tally(n_wild, self._n_rows))

    def _is_many(self, n_marked: int, least_share: float) -> bool:
        """Tell whether the marked rows reach a share. In a small batch, they must be all the rows."""
        if self.is_small:
            return n_marked == self._n_rows >= _MIN_ROWS_FOR_A_FAULT
        return n_marked >= least_share * self._n_rows

    def _has_jumped(self, then: Tally, n_marked: int, least_share: float) -> bool:
        """Tell whether the marked rows are many, beyond chance, and far more than training leads one to expect."""
        # Twice training's share is allowed for, but no more than half of the way to all the rows.
        needed_share = min(least_share + 2 * then.share, (1 + then.share) / 2)
        if not self._is_many(n_marked, needed_share):
            return False
        return rise_p_value(then, Tally(n_marked, self._n_rows)) < _SIGNIFICANCE

    def _is_beyond_segments(self, then: Tally, n_marked: int, least_share: float) -> bool:
        """Tell whether the marked rows have jumped, and not because the batch is a segment in which they are usual."""
        if not self._has_jumped(then, n_marked, least_share):
            return False
        now = Tally(n_marked, self._n_rows)
        if exceeds_any_segment(then, now):
            return True
        # Training had enough such rows to fill a segment, such as houses with no garage. Other columns would show that.
        return not self.is_small and now.share >= _MOST + then.share / 2 and not self._looks_like_a_segment

    @cached_property
    def _looks_like_a_segment(self) -> bool:
        """Whether the known values of some column are spread otherwise than in training."""
        significance_level = _SEGMENT_SIGNIFICANCE / len(self._summaries)
        for summary in self._summaries.values():
            # Later dates are no sign of a segment.
            if summary.role not in ("value", "set"):
                continue
            counts_then = np.array(summary.counts[:-2], float)
            counts_now = summary.count_rows(self._columns)[:-2]
            if counts_then.any() and counts_now.any():
                change = compare_counts(counts_then, counts_now, significance_level)
                if change.flagged:
                    return True
        return False

    def _find_vanished_share(self, summary: ColumnSummary) -> float:
        """Return the share of training's rows whose levels the batch all but lacks."""
        shares_then = np.array(summary.counts[:-2]) / summary.n_rows
        expected_counts = shares_then * self._n_rows
        counts_now = summary.count_rows(self._columns)[:-2]
        has_vanished = (expected_counts >= _MIN_ROWS_EXPECTED) & (counts_now <= _VANISHED_RATIO * expected_counts)
        return float(shares_then[has_vanished].sum())
