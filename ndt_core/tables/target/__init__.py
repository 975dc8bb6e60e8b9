"""Turns one column into what is to be predicted: classes, or numbers."""

from ndt_core.tables.table import find_column
from ndt_core.tables.target.classes import (
    MIN_CLASS_ROWS,
    ContinuousTargetError,
    Labels,
    SmallClassError,
    is_numeric_target,
    is_skewed,
    make_labels,
)
from ndt_core.tables.target.guess import guess_target
from ndt_core.tables.target.values import MIN_VALUE_ROWS, NumericTarget, make_values

__all__ = [
    "MIN_CLASS_ROWS",
    "MIN_VALUE_ROWS",
    "ContinuousTargetError",
    "Labels",
    "NumericTarget",
    "SmallClassError",
    "find_column",
    "guess_target",
    "is_numeric_target",
    "is_skewed",
    "make_labels",
    "make_values",
]
