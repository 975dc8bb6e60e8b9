"""How the target's cells became classes in training, so that a later file's can be grouped in the same way."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Ints
from ndt_core.notices import Notice
from ndt_core.reading.cell_types.expected import ExpectedColumn
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.table import Column, Table
from ndt_core.tables.target.classes import label_key, make_labels

UNKNOWN_LABELS = "unknown labels"
_GAP, _DROPPED, _UNKNOWN = -1, -2, -3


@dataclass(frozen=True)
class TargetReading:
    """The target is cut at `cuts`, if any. `members` then gives the labels of each class.

    Labels in `dropped` are left out. Any other label belongs to the class number `rest`, or else is unknown.
    """

    format: ColumnFormat | None = None
    cuts: tuple[float, ...] = ()
    members: tuple[tuple[str, ...], ...] = ()
    dropped: tuple[str, ...] = ()
    rest: int | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return (*(label for members in self.members for label in members), *self.dropped)

    def expected(self, name: str) -> ExpectedColumn:
        """How to read the target's column."""
        if not self.members or self.cuts or (self.format and self.format.display != "number"):
            return ExpectedColumn(name, "numeric", format=self.format)
        return ExpectedColumn(name, "categorical", self.labels, self.format)

    def classes_of(self, name: str, cells: Any) -> tuple[Ints, list[Notice]]:
        """Each row's class, or a negative number where the row has none, and notices of such rows."""
        frame = pd.DataFrame({name: cells})
        if frame[name].isna().all():
            return np.full(len(frame), _GAP), []
        table = Table(frame, (Column(name, self.expected(name).kind, 0, format=self.format or ColumnFormat()),))
        found = make_labels(table, name, cuts=self.cuts, check=False, model_classes=self.labels)
        exact = {label: place for place, members in enumerate(self.members) for label in members}
        exact |= dict.fromkeys(self.dropped, _DROPPED)
        loose = {label_key(label): place for label, place in exact.items()}
        otherwise = _UNKNOWN if self.rest is None else self.rest
        places = [exact.get(label, loose.get(label_key(label), otherwise)) for label in found.classes]
        codes, notices = np.array([*places, _GAP])[found.codes], []
        for code, why in ((_DROPPED, "as in training"), (_UNKNOWN, "which the model does not know")):
            if rows := int((codes == code).sum()):
                labels = tuple(label for label, place in zip(found.classes, places, strict=True) if place == code)
                words = f"The scores leave out $rows where $column <is $quoted[or]|has another label>, {why}."
                notices.append(
                    Notice(
                        UNKNOWN_LABELS if code == _UNKNOWN else "labels left out", words, name, {"rows": rows}, labels
                    )
                )
        return codes, notices


def target_reading(
    format: ColumnFormat | None,
    classes: Sequence[str],
    cuts: Sequence[float] = (),
    dropped: Sequence[str] = (),
    merged: Sequence[str] = (),
    positive: Sequence[str] = (),
) -> TargetReading:
    """From the classes that `make_labels` gave for these choices. A regression has no classes."""

    def labels_in(name: str) -> tuple[str, ...]:
        return tuple(merged) if _names_the_pool(name, merged) else (name,)

    if positive:
        chosen = [label for name in positive for label in labels_in(name)]
        if set(map(label_key, chosen)) & set(map(label_key, merged)):
            chosen += merged
        takes_all = classes[0] == f"not {classes[1]}"
        members = (() if takes_all else labels_in(classes[0]), tuple(dict.fromkeys(chosen)))
        return TargetReading(format, tuple(cuts), members, tuple(dropped), 0 if takes_all else None)
    # A class that already had the pool's name keeps it, and the pool gets a longer one.
    pool = max((name for name in classes if _names_the_pool(name, merged)), key=len, default=None)
    groups = tuple(tuple(merged) if name == pool else (name,) for name in classes)
    return TargetReading(format, tuple(cuts), groups, tuple(dropped))


def _names_the_pool(name: str, merged: Sequence[str]) -> bool:
    """Whether a class is called as merged ones are: "a or b", or "a, b, c or 2 more"."""
    keys, name = set(map(label_key, merged)), re.sub(r"( \(merged\))+$", "", name)
    breaks = list(re.finditer(" or |, ", name))
    ends = keys | {f"{len(keys) - 3} more"}
    return any(label_key(name[: each.start()]) in keys for each in breaks) and any(
        label_key(name[each.end() :]) in ends for each in breaks
    )
