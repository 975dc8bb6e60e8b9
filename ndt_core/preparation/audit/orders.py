"""Checks each order of levels that the reader has guessed, and drops one along which the target zigzags.

The target only ever takes an order away, and never gives or changes one. So all that a model learns from the test rows
here is one yes or no, and that only where the evidence is so clear that the training rows would say the same.
"""

import numpy as np
import pandas as pd
import scipy

from ndt_core.arrays import Floats, Ints
from ndt_core.notices import Notice
from ndt_core.preparation.audit.sampling import shuffle_rows
from ndt_core.preparation.audit.subjects import AuditedRows
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import ReadAsLabels
from ndt_core.tables.level_order import scale_order
from ndt_core.tables.table import Column

_MIN_LEVEL_ROWS = 10
_MIN_LEVELS = 4  # Any three rise, fall or turn once.
_FALSE_ALARM_RATE = 1e-4  # the chance of seeing so much of a zigzag where there is none
_MIN_ZIGZAG_SHARE = 0.25  # of all that the levels say of the target
_MAX_ROWS = 20_000

_FINDING = "The target zigzags along the order that was guessed for the levels of $column"
_ACTION = "they are read with no order"


def order_repairs(subject: AuditedRows, rows: Ints) -> list[Repair]:
    """Return a repair for each feature whose guessed order the target goes against, judged on `rows`."""
    frame = subject.table.frame
    features = [column for column in subject.open_columns if column.name in subject.features]
    guessed = [column.name for column in features if _has_guessed_order(column, frame[column.name])]
    if not guessed:
        return []

    groups = subject.prepared.groups
    if groups is not None:
        # A few large groups would make any level look unlike its neighbours, so one row speaks for each.
        rows = rows[np.unique(groups[rows], return_index=True)[1]]
    rows = shuffle_rows(rows, _MAX_ROWS)
    target = subject.target.as_numbers(rows)

    repairs = []
    for name in guessed:
        if zigzags(frame[name].array.codes[rows], target):
            repairs.append(Repair((name,), Notice("order", _FINDING, name), _ACTION, (ReadAsLabels(name),)))
    return repairs


def _has_guessed_order(column: Column, cells: pd.Series) -> bool:
    """Return whether a column has the order that the reader gives it, and neither the analyst nor the file chose it."""
    if column.is_chosen or cells.dtype != "category" or not cells.cat.ordered:
        return False
    levels = cells.cat.categories.tolist()
    return scale_order(levels, column.name) == levels


def zigzags(codes: Ints, target: Floats) -> bool:
    """Return whether the means of `target[row, quantity]` clearly go up and down again along the levels' codes.

    Along a true scale they may rise, fall, or turn once, as they often do with age. This is the test for lack of fit
    of the best such curve. What that curve misses must also be a good part of all that the levels say.
    """
    counts = np.bincount(codes[codes >= 0])
    levels = np.flatnonzero(counts >= _MIN_LEVEL_ROWS)
    if len(levels) < _MIN_LEVELS:
        return False
    is_counted = np.isin(codes, levels)
    if target.shape[1] == 2:  # The flag of one class says all of the other.
        target = target[:, 1:]

    # The sums of squares are in units of the variance of each level's mean.
    explained = 0.0
    missed = 0.0
    degrees_of_freedom = 0
    for quantity in target[is_counted].T:
        if quantity.min() == quantity.max():
            continue
        by_level = pd.Series(quantity).groupby(codes[is_counted])
        means = by_level.mean().to_numpy()
        # A level in which a rare class happens not to occur seems to have no variance, so that of all rows is a floor.
        weights = counts[levels] / np.maximum(by_level.var().to_numpy(), quantity.var())
        explained += weights @ (means - np.average(means, weights=weights)) ** 2
        missed += _missed_by_one_turn(means, weights)
        degrees_of_freedom += len(levels) - 3  # A curve with one turn can follow any three levels.

    if missed == 0 or missed < _MIN_ZIGZAG_SHARE * explained:
        return False
    return bool(scipy.stats.chi2.sf(missed, degrees_of_freedom) < _FALSE_ALARM_RATE)


def _missed_by_one_turn(means: Floats, weights: Floats) -> float:
    """Return the least weighted sum of squares that is left by a curve which rises and then falls, or the reverse."""

    def missed_one_way(part: slice, rises: bool) -> float:
        curve = scipy.optimize.isotonic_regression(means[part], weights=weights[part], increasing=rises).x
        return float(weights[part] @ (means[part] - curve) ** 2)

    sums = []
    for turn in range(1, len(means)):
        for rises_first in (True, False):
            sums.append(missed_one_way(slice(turn), rises_first) + missed_one_way(slice(turn, None), not rises_first))
    return min(sums)
