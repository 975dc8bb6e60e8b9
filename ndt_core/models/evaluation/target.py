"""How the target's cells became classes in training, so that a later file's can be grouped in the same way.

A *label* is a value that the target's cells have. A *class* is what the model predicts, and may have several labels.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.table import Column, Table
from ndt_core.tables.target.classes import label_key, make_labels

UNKNOWN_LABELS = "unknown labels"  # a kind of notice

# In place of a class's number, why a row has none.
_GAP = -1
_DROPPED = -2
_UNKNOWN = -3

# For the rows that are left out for their label: the code, the kind of notice, and the reason that it gives.
_REASONS_TO_LEAVE_OUT = (
    (_DROPPED, "labels left out", "as in training"),
    (_UNKNOWN, UNKNOWN_LABELS, "which the model does not know"),
)
_LABELS_IN_A_LONG_NAME = 3  # as in "a, b, c or 2 more"


@dataclass(frozen=True)
class TargetReading:
    """How a target was read. It is cut at `cuts`, if any, and `members` then gives the labels of each class.

    Labels in `dropped` are left out. Any other label belongs to the class number `rest`, or else is unknown.
    """

    format: ColumnFormat | None = None
    cuts: tuple[float, ...] = ()
    members: tuple[tuple[str, ...], ...] = ()
    dropped: tuple[str, ...] = ()
    rest: int | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        """Every label that is known by name: those of the classes, and then the dropped ones."""
        return (*chain.from_iterable(self.members), *self.dropped)

    def expected(self, name: str) -> ExpectedColumn:
        """Return how to read the target's column, which is called `name`."""
        is_regression = not self.members
        # Classes such as durations are read as numbers too, and get their labels from those.
        has_formatted_numbers = self.format is not None and self.format.display != "number"
        if is_regression or self.cuts or has_formatted_numbers:
            return ExpectedColumn(name, "numeric", format=self.format)
        return ExpectedColumn(name, "categorical", self.labels, self.format)

    def classes_of(self, name: str, cells: Any) -> tuple[Ints, list[Notice]]:
        """Return each row's class, or a negative number where the row has none, and notices of such rows."""
        frame = pd.DataFrame({name: cells})
        if frame[name].isna().all():
            return np.full(len(frame), _GAP), []

        # The cells get their labels from the function that gave training its own.
        column = Column(name, self.expected(name).kind, missing=0, format=self.format or ColumnFormat())
        labelled = make_labels(Table(frame, (column,)), name, cuts=self.cuts, check=False, model_classes=self.labels)
        labels = labelled.classes
        class_of_label = self._match_labels(labels)
        # A row with a gap has the code -1, which picks the last entry.
        classes = np.array([*class_of_label, _GAP])[labelled.codes]

        notices = []
        for code, kind, reason in _REASONS_TO_LEAVE_OUT:
            n_rows = int((classes == code).sum())
            if not n_rows:
                continue
            left_out = [label for label, its_class in zip(labels, class_of_label, strict=True) if its_class == code]
            template = f"The scores leave out $rows where $column <is $quoted[or]|has another label>, {reason}."
            notices.append(Notice(kind, template, name, counts={"rows": n_rows}, quoted=tuple(left_out)))
        return classes, notices

    def _match_labels(self, labels: Sequence[str]) -> list[int]:
        """Return the class of each label, or `_DROPPED` or `_UNKNOWN`. An exact spelling goes before a loose one."""
        class_by_spelling = {}
        for class_number, members in enumerate(self.members):
            for label in members:
                class_by_spelling[label] = class_number
        for label in self.dropped:
            class_by_spelling[label] = _DROPPED
        class_by_key = {label_key(label): class_number for label, class_number in class_by_spelling.items()}

        otherwise = _UNKNOWN if self.rest is None else self.rest
        classes = []
        for label in labels:
            if label in class_by_spelling:
                classes.append(class_by_spelling[label])
            else:
                classes.append(class_by_key.get(label_key(label), otherwise))
        return classes


def target_reading(
    format: ColumnFormat | None,
    classes: Sequence[str],
    cuts: Sequence[float] = (),
    dropped: Sequence[str] = (),
    merged: Sequence[str] = (),
    positive: Sequence[str] = (),
) -> TargetReading:
    """Work out each class's labels, from the `classes` that `make_labels` gave for these choices.

    The `merged` labels form one class, the pool. The `positive` ones form the second of two classes. A regression has
    no classes.
    """
    rest = None
    if positive:
        # The first class has a name of its own only if it is all that was left. As "not ...", it takes any label.
        negative_labels = _labels_of(classes[0], merged)
        if classes[0] == f"not {classes[1]}":
            negative_labels = ()
            rest = 0
        members = [negative_labels, _positive_labels(positive, merged)]
    else:
        # A class that already had the pool's name keeps it, and the pool gets a longer one.
        pool_names = [name for name in classes if _is_pool_name(name, merged)]
        pool_name = max(pool_names, key=len, default=None)
        members = [tuple(merged) if name == pool_name else (name,) for name in classes]
    return TargetReading(format, cuts=tuple(cuts), members=tuple(members), dropped=tuple(dropped), rest=rest)


def _positive_labels(positive: Sequence[str], merged: Sequence[str]) -> tuple[str, ...]:
    """Return the labels of the positive class, each once. One of the merged labels brings all the others with it."""
    labels: list[str] = []
    for name in positive:
        labels += _labels_of(name, merged)
    if not set(map(label_key, labels)).isdisjoint(map(label_key, merged)):
        labels += merged
    return tuple(dict.fromkeys(labels))


def _labels_of(class_name: str, merged: Sequence[str]) -> tuple[str, ...]:
    """Return the labels that a class's name stands for."""
    if _is_pool_name(class_name, merged):
        return tuple(merged)
    return (class_name,)


def _is_pool_name(class_name: str, merged: Sequence[str]) -> bool:
    """Tell whether a class is called as merged ones are: "a or b", or "a, b, c or 2 more"."""
    class_name = re.sub(r"( \(merged\))+$", "", class_name)
    beginnings = set(map(label_key, merged))
    endings = beginnings | {f"{len(beginnings) - _LABELS_IN_A_LONG_NAME} more"}

    # A label may itself hold a comma or an "or", so every one of those is tried as the break.
    breaks = list(re.finditer(" or |, ", class_name))
    begins_so = any(label_key(class_name[: match.start()]) in beginnings for match in breaks)
    ends_so = any(label_key(class_name[match.end() :]) in endings for match in breaks)
    return begins_so and ends_so
