"""Turns one column into the classes to predict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.arrays import Ints
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.notices import Notice
from ndt_core.tables.column_format import Display
from ndt_core.tables.levels import category_of_values, sorted_labels, to_category
from ndt_core.tables.names import clean_name
from ndt_core.tables.table import Column, Table, find_column
from ndt_core.wording import count, listing, number_label, quote, suggest, time_label

MIN_CLASS_ROWS = 4


@dataclass(frozen=True)
class Labels:
    """A target that is predicted as classes."""

    codes: Ints  # one for each row of the table; -1 where the row is left out
    classes: tuple[str, ...]
    notices: tuple[Notice, ...] = ()

    @property
    def counts(self) -> dict[str, int]:
        sizes = np.bincount(self.codes[self.codes >= 0], minlength=len(self.classes))
        return dict(zip(self.classes, sizes.tolist(), strict=True))


def is_skewed(counts: Iterable[int]) -> bool:
    """Whether the largest class is more than twice the smallest."""
    sizes = list(counts)
    return bool(sizes) and max(sizes) > 2 * min(sizes)


def missing_target(column: Column) -> list[Notice]:
    words = "Left out $rows with no value for $column."
    return [Notice("no target", words, column.name, {"rows": column.missing})] if column.missing else []


def make_labels(
    table: Table,
    target: str,
    *,
    positive: Sequence[str] = (),
    cuts: Sequence[float] = (),
    drop_classes: Sequence[str] = (),
    merge_classes: Sequence[str] = (),
    check: bool = True,
    model_classes: Sequence[str] = (),
) -> Labels:
    """Cuts the target, drops classes, merges classes and sets `positive` against the rest, in that order.

    `check` refuses classes that cannot be run. For new rows, `model_classes` makes a cut fall as it did in training.
    """
    column = find_column(table, target)
    values = table.frame[column.name]
    if check and not (len(cuts) or positive or merge_classes):
        _refuse_continuous(table, column.name)
        _refuse_too_many(column.name, values.nunique() - len(drop_classes))  # before millions of labels are sorted
    labels = _cut(column.name, values, cuts, model_classes) if len(cuts) else _as_classes(values, column.format.display)
    notices = missing_target(column)
    if len(cuts) and len(labels.classes) <= len(set(cuts)):
        words = (
            "The cuts of $column leave $ranges with no row, and so with no class. Check that they lie among its values."
        )
        counts = {"ranges": len(set(cuts)) + 1 - len(labels.classes)}
        notices.append(Notice("empty classes", words, column.name, counts))
    if drop_classes:
        dropped = _resolve(drop_classes, labels.classes, column.name)
        rows = sum(map(labels.counts.__getitem__, dropped))
        words = "Left out $rows <of class $quoted[or]|whose class was dropped>."
        notices.append(Notice("classes dropped", words, column.name, {"rows": rows}, tuple(dropped)))
        labels = _regroup(labels, {name: [name] for name in labels.classes if name not in dropped})
    groups = {name: [name] for name in labels.classes}
    if merge_classes:
        groups = _merged(labels.classes, _resolve(merge_classes, labels.classes, column.name))
        words = "Merged <$quoted|some labels> into one class."
        pools = (tuple(members) for members in groups.values() if len(members) > 1)
        notices += [Notice("classes merged", words, quoted=each) for each in pools]
    if positive:
        groups = _against_rest(groups, positive, column.name)
    if len(groups) > 2 and values.dtype == "category" and values.cat.ordered:
        groups = dict(sorted(groups.items(), key=lambda pair: min(map(values.cat.categories.get_loc, pair[1]))))
    labels = _regroup(labels, groups)
    if check:
        _check_classes(column.name, labels)
    return Labels(labels.codes, labels.classes, tuple(notices))


def in_this_order(labels: Labels, classes: Sequence[str]) -> Labels:
    """As they are, unless these are the very same classes."""
    if set(classes) != set(labels.classes):
        return labels
    return replace(_regroup(labels, {name: [name] for name in classes}), notices=labels.notices)


def _as_classes(values: pd.Series, display: Display) -> Labels:
    """A class for each value, sorted by name, which is the order within the name of a merged class."""
    if values.dtype != "category":
        values = category_of_values(values.to_numpy())
        if display != "number":
            labels = [time_label(float(seconds), display) for seconds in values.cat.categories]
            values = to_category(values.cat.codes.to_numpy(), pa.array([*labels, None], pa.string()))
    found = Labels(values.cat.codes.to_numpy().astype(np.int64), tuple(values.cat.categories.tolist()))
    present = [name for name, size in found.counts.items() if size]
    return _regroup(found, {name: [name] for name in sorted_labels(present)})


def _cut(target: str, values: pd.Series, cuts: Sequence[float], model_classes: Sequence[str]) -> Labels:
    """A class for each range. One cut at the lowest value, as when most amounts are 0, sets it against the rest."""
    if values.dtype != "float64":
        raise InputError(f"Only numbers can be cut, and {quote(target)} is not numeric. Remove the cut.")
    if not np.isfinite(cuts).all():
        raise InputError("A cut must be an ordinary number. Choose one within the range of the target.")
    edges = sorted(set(map(float, cuts)))
    texts = [number_label(edge) for edge in edges]
    at_lowest = edges == [values.min()] and values.max() > edges[0]
    if f"above {texts[0]}" in model_classes if model_classes else at_lowest:
        return Labels(np.where(values.isna(), -1, values > edges[0]), (texts[0], f"above {texts[0]}"))
    between = [f"{low} to under {high}" for low, high in pairwise(texts)]
    names = (f"under {texts[0]}", *between, f"{texts[-1]} or more")
    labels = Labels(np.where(values.isna(), -1, np.searchsorted(edges, values, side="right")), names)
    return _regroup(labels, {name: [name] for name, size in labels.counts.items() if size})


def _regroup(labels: Labels, groups: dict[str, list[str]]) -> Labels:
    """New classes made of old ones. Rows of a class that is in no group are left out."""
    code = {member: index for index, members in enumerate(groups.values()) for member in members}
    recode = np.array([*(code.get(name, -1) for name in labels.classes), -1], dtype=np.int64)
    return Labels(recode[labels.codes], tuple(groups))


def label_key(label: str) -> str | float:
    """What the ways of typing one label share: its value if it is a number, or else its lower case."""
    try:
        return float(label) if np.isfinite(float(label)) else label.casefold()
    except ValueError:
        return clean_name(label).casefold()


def matching_class(label: str, classes: Sequence[str]) -> str | None:
    """The class that a typed label stands for, if any. "YES" finds "yes", and "1.0" finds "1"."""
    return label if label in classes else {label_key(name): name for name in classes}.get(label_key(label))


def _resolve(wanted: Sequence[str], classes: Sequence[str], target: str) -> list[str]:
    """The classes that the analyst's labels stand for, in order."""
    exact, found = set(classes), set()
    for label in map(str, [wanted] if isinstance(wanted, str) else wanted):
        if (match := label if label in exact else matching_class(label, classes)) is None:
            raise InputError(
                f"The target {quote(target)} has no label {quote(label)}. {suggest(label, classes, 'labels')}"
            )
        found.add(match)
    return [name for name in classes if name in found]


def _either(names: Sequence[str]) -> str:
    return " or ".join(names) if len(names) <= 4 else f"{', '.join(names[:3])} or {len(names) - 3} more"


def _merged(classes: Sequence[str], members: list[str]) -> dict[str, list[str]]:
    """Each new class with its old ones, once `members` are pooled. The pool takes the place of the first."""
    pooled = _either(members)
    while pooled in classes and pooled not in members:
        pooled += " (merged)"
    groups: dict[str, list[str]] = {}
    for name in classes:
        groups.setdefault(pooled if name in members else name, []).append(name)
    return groups


def _against_rest(groups: dict[str, list[str]], positive: Sequence[str], target: str) -> dict[str, list[str]]:
    """Two classes with their old ones: the rest, and then the positive."""
    home = {member: name for name, members in groups.items() for member in members}
    home |= {name: name for name in groups}
    found = {home[label] for label in _resolve(positive, list(home), target)}
    chosen, rest = ([name for name in groups if (name in found) == side] for side in (True, False))
    if not rest:
        raise InputError(f"Every label of {quote(target)} is positive. Leave at least one to set them against.")
    name = _either(chosen)
    other = rest[0] if len(rest) == 1 and rest[0] != name else f"not {name}"
    return {
        other: [member for each in rest for member in groups[each]],
        name: [member for each in chosen for member in groups[each]],
    }


def is_numeric_target(table: Table, target: str) -> bool:
    """Whether the target looks like a measurement, and so is predicted as a number unless the analyst says not."""
    sizes, fractional = _value_counts(table, target)
    return _are_too_thin(sizes, fractional) or (fractional and len(sizes) > 20)


def needs_cutting(table: Table, target: str) -> bool:
    """Whether the target is a number whose values are too many, or too rare, for each to be a class."""
    return _are_too_thin(*_value_counts(table, target))


def _value_counts(table: Table, target: str) -> tuple[Ints, bool]:
    """The rows of each different number, and whether any is a fraction. A column of labels has no numbers."""
    values = table.frame[find_column(table, target).name]
    codes, distinct = pd.factorize(values.dropna().to_numpy() if values.dtype == "float64" else np.empty(0))
    return np.bincount(codes), bool((distinct % 1).any())


def _are_too_thin(sizes: Ints, fractional: bool) -> bool:
    scattered = len(sizes) > (5 if fractional else 12) and np.median(sizes) < MIN_CLASS_ROWS
    return bool(len(sizes) > limit("MAX_CLASSES") or scattered)


def _refuse_continuous(table: Table, target: str) -> None:
    if needs_cutting(table, target):
        values = table.frame[target]
        low, middle, high = (quote(f"{value:.10g}") for value in (values.min(), values.median(), values.max()))
        raise InputError(
            f"The target {quote(target)} is a continuous number, with {values.nunique():,} different values from "
            f"{low} to {high}, not a set of classes. Cut it into classes, for example at its median of {middle}, "
            "or predict it as a number."
        )


def _refuse_too_many(target: str, classes: int) -> None:
    if classes > limit("MAX_CLASSES"):
        raise InputError(
            f"The target {quote(target)} has {classes:,} classes, more than the limit of "
            f"{limit('MAX_CLASSES')}. Choose another target, set some labels as positive, "
            "or raise TREE_OR_NOT_MAX_CLASSES."
        )


def _check_classes(target: str, labels: Labels) -> None:
    counts = labels.counts
    if not counts:
        raise InputError(f"The target {quote(target)} has no labels left to predict. Choose another target.")
    if len(counts) == 1:
        raise InputError(
            f"The target {quote(target)} has only one class, {quote(labels.classes[0])}, so there is nothing "
            "to tell apart. Choose a target, or a cut, that gives at least two."
        )
    _refuse_too_many(target, len(counts))
    small = [name for name, size in counts.items() if size < MIN_CLASS_ROWS]
    if len(small) == 1:
        raise InputError(
            f"Class {quote(small[0])} of {quote(target)} has only {count(counts[small[0]], 'row')}, and "
            f"a class needs {MIN_CLASS_ROWS} to be split. Drop that class, or merge it with another."
        )
    if small:
        raise InputError(
            f"Classes {listing(small, most=8)} of {quote(target)} each have fewer than the {MIN_CLASS_ROWS} "
            "rows that a class needs to be split. Drop those classes, or merge them."
        )
