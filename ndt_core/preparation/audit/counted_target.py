"""Finds a target of whole numbers that counts something, and so is a number although its values could be classes."""

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.preparation.audit.likeness import holds_whole_numbers
from ndt_core.preparation.audit.subjects import AuditedTable
from ndt_core.preparation.repair import Repair
from ndt_core.preparation.steps import PredictAsNumber
from ndt_core.tables.infinities import infinities_as_gaps
from ndt_core.tables.kinds import name_words
from ndt_core.tables.table import find_column
from ndt_core.tables.target.classes import MIN_CLASS_ROWS, is_numeric_target
from ndt_core.tables.target.values import MIN_VALUE_ROWS

_CLASS_WORDS = {"class", "label", "type", "category", "code", "digit", "cluster", "group", "segment", "id", "species"}
_COUNT_WORDS = {"count", "counts", "number", "num", "n", "visits", "claims", "orders", "days", "children", "times"}
_MIN_VALUES = 7
_MIN_VALUES_IF_NAMED = 5
_MANY_VALUES = 12
_MAX_SHARE_OF_THE_TAIL = 0.25  # The highest value has at most this share of the commonest one's rows.
_MAX_RISE = 3  # in standard errors, by which a value may be commoner than its neighbour on the side of the peak
_MIN_SHARE_SEEN = 0.5  # of the whole numbers between the lowest and the highest


def counted_target_repairs(subject: AuditedTable) -> list[Repair]:
    """Return the repair that predicts the target as a number, if it is spread as a count is."""
    name = subject.target_name
    if name is None or name in subject.as_they_stand:
        return []
    cells = infinities_as_gaps(subject.table, name).frame[name]
    words = set(name_words(name))
    if find_column(subject.table, name).kind != "numeric" or words & _CLASS_WORDS or not holds_whole_numbers(cells):
        return []
    if cells.count() < MIN_VALUE_ROWS or is_numeric_target(subject.table, name):
        return []

    sizes = cells.value_counts().sort_index()
    min_values = _MIN_VALUES_IF_NAMED if words & _COUNT_WORDS else _MIN_VALUES
    span = sizes.index[-1] - sizes.index[0] + 1
    is_a_count = len(sizes) >= max(min_values, _MIN_SHARE_SEEN * span) and _thins_out(sizes.to_numpy())
    # Many values, of which the highest is too rare to be a class, are a number however they are heaped.
    has_long_tail = len(sizes) > _MANY_VALUES and sizes.iloc[-1] < MIN_CLASS_ROWS
    if not is_a_count and not has_long_tail:
        return []
    template = "$column holds $whole_numbers that thin out as a count's do"
    finding = Notice("counted target", template, name, {"whole_numbers": len(sizes)})
    return [Repair((name,), finding, "it is predicted as a number and not as classes", (PredictAsNumber(),))]


def _thins_out(sizes: Ints) -> bool:
    """Return whether the rows of each value in turn rise to one peak and then fall away, but for chance.

    The codes of classes are in no such order. The lowest value is left aside, as many counts have a heap of zeros.
    """
    if sizes[-1] > _MAX_SHARE_OF_THE_TAIL * sizes.max():
        return False
    sizes = sizes[1:]
    peak = sizes.argmax()
    # The difference of two Poisson counts has their sum for its variance.
    rises = np.diff(sizes) / np.sqrt(sizes[1:] + sizes[:-1])
    return bool(np.all(rises[:peak] > -_MAX_RISE) and np.all(rises[peak:] < _MAX_RISE))
