"""Finds rows that repeat another in every feature, more often than chance explains.

The copies are counted, and compared with the number that rows of independent columns would give. A few coarse columns
cannot help repeating, and that is no fault of the table. Columns that go together repeat more often still, so the
copies must also share their target, as one case that is entered twice does.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.preparation.audit.sampling import numeric_cells
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import KeepCopiesTogether
from ndt_core.tables.row_groups import number_alike_rows
from ndt_core.tables.table import Table

# Copies are repaired if they are at least this share of the rows, this many, and this many times what chance gives.
_MIN_SHARE = 0.01
_MIN_COPIES = 4
_MIN_TIMES_CHANCE = 2
_MIN_DIFFERENT_ROWS = 40  # fewer would leave too few to split
_MIN_AGREEMENT = 0.7  # of copies in their target, where 0 is chance and 1 is always
_MAX_ROWS_FOR_CHANCE = 20_000


class Copies(NamedTuple):
    """The copies among a table's rows."""

    originals: Ints  # the rows that repeat no earlier one
    patterns: Ints  # for each row that is studied, a number that it shares with its copies

    def as_repairs(self, subject: AuditedRows) -> list[Repair]:
        """Return the repair that keeps copies together, unless the way in which the rows are split does so already."""
        n_rows = len(self.patterns)
        n_copies = n_rows - len(self.originals)
        # Copies within one group, or of one moment, stay on one side of every split, so they count as one row.
        is_kept_together = np.zeros(n_rows, bool)
        for sides in (subject.prepared.groups, subject.prepared.time_ranks):
            if sides is not None:
                pairs = pd.DataFrame({"pattern": self.patterns, "side": sides[subject.rows]})
                is_kept_together |= pairs.duplicated().to_numpy()
        n_copies -= int(is_kept_together.sum())
        if are_too_few_copies(n_copies, n_rows):
            return []

        template = "$rows of #all repeat another in every feature"
        finding = Notice("copies", template, counts={"rows": n_copies, "all": n_rows})
        action = "a row and its copies stay on one side of each split"
        return [Repair((), finding, action, (KeepCopiesTogether(),))]


def are_too_few_copies(n_copies: int, n_rows: int) -> bool:
    """Return whether so few copies among so many rows could hardly move a score."""
    return n_copies < max(_MIN_COPIES, _MIN_SHARE * n_rows)


def find_copies(subject: AuditedRows) -> Copies | None:
    """Return the copies among the rows that are studied, or None if chance explains them."""
    rows = subject.rows
    patterns = number_alike_rows(subject.table, subject.features, rows)
    n_different = int(patterns.max()) + 1
    n_copies = len(rows) - n_different
    if are_too_few_copies(n_copies, len(rows)) or n_different < _MIN_DIFFERENT_ROWS:
        return None
    if n_copies <= _MIN_TIMES_CHANCE * _estimate_chance_copies(subject.table, subject.features, len(rows)):
        return None

    _, first_places = np.unique(patterns, return_index=True)
    originals_of_rows = rows[first_places[patterns]]
    is_copy = originals_of_rows != rows
    y = subject.target.y
    if _measure_agreement(y[rows[is_copy]], y[originals_of_rows[is_copy]]) < _MIN_AGREEMENT:
        return None
    return Copies(np.sort(rows[first_places]), patterns)


def _measure_agreement(first: np.ndarray, second: np.ndarray) -> float:
    """Return Cohen's kappa of two lists of targets: `(agreement - chance) / (1 - chance)`."""
    agreement = np.mean(first == second)
    if agreement == 1:
        return 1.0
    shares = pd.Series(np.concatenate([first, second])).value_counts(normalize=True)
    chance = (shares**2).sum()
    return float((agreement - chance) / (1 - chance))


def _estimate_chance_copies(table: Table, names: list[str], n_rows: int) -> float:
    """Return about how many copies there would be among `n_rows` rows if the columns named were independent.

    Two rows then match with a probability p, the product over the columns of the share of pairs that match there.
    That is as if rows were drawn from 1 / p equally likely ones, of which n draws give (1 - exp(-n p)) / p different
    ones. All the other draws are copies.
    """
    stride = 1 + len(table.frame) // _MAX_ROWS_FOR_CHANCE
    match_probability = 1.0
    for name in names:
        cells = numeric_cells(table.frame[name], slice(None, None, stride))
        value_counts = np.unique(cells, return_counts=True)[1].astype(float)
        n_matching_pairs = (value_counts * (value_counts - 1)).sum()
        n_pairs = len(cells) * (len(cells) - 1)
        match_probability *= n_matching_pairs / max(1, n_pairs)
        # Once not even one pair is expected to match, further columns can only confirm it.
        if match_probability * n_rows * n_rows < 0.01:
            return 0.0
    n_different = -np.expm1(-n_rows * match_probability) / match_probability
    return n_rows - n_different
