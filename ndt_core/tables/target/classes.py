"""Turns one column into the classes to predict."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.notices import Notice
from ndt_core.tables.column_format import Display
from ndt_core.tables.infinities import infinities_as_gaps
from ndt_core.tables.levels import category_of_values, count_levels, sorted_labels, to_category
from ndt_core.tables.names import clean_name
from ndt_core.tables.table import Column, Table, find_column
from ndt_core.tables.target.target import Target
from ndt_core.wording import count, listing, number_label, quote, suggest, time_label

MIN_CLASS_ROWS = 4

# A numeric target may have this many different values as classes, however few rows each one has.
_FEW_WHOLE_NUMBERS = 12
_FEW_FRACTIONS = 5
# Fractions with more different values than this are a measurement, even if each has enough rows to be a class.
_MANY_FRACTIONS = 20

# Each new class, with the old classes that it is made of.
_ClassGroups = dict[str, list[str]]


@dataclass(frozen=True)
class Labels(Target):
    """A target that is predicted as classes."""

    codes: Ints  # each row's index in `classes`, or -1 where the row is left out
    classes: tuple[str, ...]
    notices: tuple[Notice, ...] = ()

    class_words = "the target"
    score_words = "balanced accuracy"

    @property
    def y(self) -> Ints:
        return self.codes

    @property
    def is_known(self) -> Mask:
        return self.codes >= 0

    @property
    def counts(self) -> dict[str, int]:
        class_sizes = count_levels(self.codes, len(self.classes))
        return dict(zip(self.classes, class_sizes.tolist(), strict=True))

    def class_codes(self) -> tuple[Ints, int]:
        return self.codes, len(self.classes)

    def describe_shortage(self, is_kept: Mask) -> str:
        class_sizes = np.bincount(self.codes[is_kept], minlength=len(self.classes))
        if class_sizes.min() >= MIN_CLASS_ROWS:
            return ""
        smallest = self.classes[class_sizes.argmin()]
        return f'class "{smallest}" has {count(class_sizes.min(), "row")}, and it needs {MIN_CLASS_ROWS}'

    def as_numbers(self, rows: Ints) -> Floats:
        return np.eye(len(self.classes))[self.codes[rows]]


def is_skewed(counts: Iterable[int]) -> bool:
    """Return whether the largest class is more than twice the smallest."""
    class_sizes = list(counts)
    if not class_sizes:
        return False
    return max(class_sizes) > 2 * min(class_sizes)


def missing_target_notices(column: Column) -> list[Notice]:
    """Return the notice that rows are left out for having no value in the target column, if any are."""
    if not column.missing:
        return []
    template = "Left out $rows with no value for $column."
    return [Notice("no target", template, column.name, counts={"rows": column.missing})]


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
    """Return the classes of the column `target`, regrouped as the analyst asks.

    The target is cut, classes are dropped, classes are merged, and `positive` is set against the rest, in that order.
    `check` refuses classes that cannot be run. For new rows, `model_classes` makes a cut fall as it did in training.
    """
    table = infinities_as_gaps(table, target)
    column = find_column(table, target)
    values = table.frame[column.name]
    notices = missing_target_notices(column)

    # If nothing can pool the values, too many are refused at once, before millions of labels are sorted.
    if check and not (len(cuts) or positive or merge_classes):
        _refuse_continuous(table, column.name)
        _refuse_too_many(column.name, values.nunique() - len(drop_classes))

    if len(cuts):
        labels = _cut_into_ranges(column.name, values, cuts, model_classes)
        notices += _empty_range_notices(column.name, cuts, labels)
    else:
        labels = _make_class_per_value(values, column.format.display)

    if drop_classes:
        dropped = _resolve_labels(drop_classes, labels.classes, column.name)
        notices.append(_dropped_classes_notice(column.name, dropped, labels))
        labels = _keep_classes(labels, [name for name in labels.classes if name not in dropped])

    # The remaining steps work on the names of the classes, so the rows are recoded only once.
    groups = {name: [name] for name in labels.classes}
    if merge_classes:
        merged = _resolve_labels(merge_classes, labels.classes, column.name)
        groups = _merge_classes(labels.classes, merged)
        if len(merged) > 1:
            template = "Merged <$quoted|some labels> into one class."
            notices.append(Notice("classes merged", template, quoted=tuple(merged)))
    if positive:
        groups = _set_against_rest(groups, positive, column.name)
    if len(groups) > 2 and values.dtype == "category" and values.cat.ordered:
        groups = _sort_along_scale(groups, values.cat.categories)
    labels = _regroup(labels, groups)

    if check:
        _check_classes(column.name, labels)
    return replace(labels, notices=tuple(notices))


def reorder_classes(labels: Labels, classes: Sequence[str]) -> Labels:
    """Return the labels with their classes in the order of `classes`, or unchanged if those are other classes."""
    if set(classes) != set(labels.classes):
        return labels
    return replace(_keep_classes(labels, classes), notices=labels.notices)


def _make_class_per_value(values: pd.Series, display: Display) -> Labels:
    """Return a class for each value that occurs, sorted by name. A merged class lists its members in this order."""
    if values.dtype != "category":
        values = category_of_values(values.to_numpy())
        if display != "number":
            times = [time_label(float(seconds), display) for seconds in values.cat.categories]
            values = to_category(values.cat.codes.to_numpy(), pa.array([*times, None], pa.string()))

    codes = values.cat.codes.to_numpy().astype(np.int64)
    labels = Labels(codes, tuple(values.cat.categories.tolist()))
    return _keep_classes(labels, sorted_labels(_list_classes_with_rows(labels)))


def _cut_into_ranges(target: str, values: pd.Series, cuts: Sequence[float], model_classes: Sequence[str]) -> Labels:
    """Return a class for each range between the cuts that holds a row. A cut belongs to the range above it."""
    if values.dtype != "float64":
        raise InputError(f"Only numbers can be cut, and {quote(target)} is not numeric. Remove the cut.")
    if not np.isfinite(cuts).all():
        raise InputError("A cut must be an ordinary number. Choose one within the range of the target.")
    edges = sorted({float(cut) for cut in cuts})
    edge_texts = [number_label(edge) for edge in edges]

    # One cut at the lowest value, as when most amounts are 0, sets that value against the rest.
    above_lowest = f"above {edge_texts[0]}"
    if model_classes:
        is_cut_at_lowest = above_lowest in model_classes
    else:
        is_cut_at_lowest = edges == [values.min()] and values.max() > edges[0]
    if is_cut_at_lowest:
        codes = np.where(values.isna(), -1, values > edges[0])
        return Labels(codes, (edge_texts[0], above_lowest))

    inner_ranges = [f"{low} to under {high}" for low, high in pairwise(edge_texts)]
    ranges = (f"under {edge_texts[0]}", *inner_ranges, f"{edge_texts[-1]} or more")
    codes = np.where(values.isna(), -1, np.searchsorted(edges, values, side="right"))
    labels = Labels(codes, ranges)
    return _keep_classes(labels, _list_classes_with_rows(labels))


def _empty_range_notices(target: str, cuts: Sequence[float], labels: Labels) -> list[Notice]:
    """Return the notice that some ranges between the cuts gave no class, if that is so."""
    n_ranges = len(set(cuts)) + 1
    n_empty = n_ranges - len(labels.classes)
    if n_empty <= 0:
        return []
    template = (
        "The cuts of $column leave $ranges with no row, and so with no class. Check that they lie among its values."
    )
    return [Notice("empty classes", template, target, counts={"ranges": n_empty})]


def _dropped_classes_notice(target: str, dropped: list[str], labels: Labels) -> Notice:
    """Return the notice that the rows of the `dropped` classes are left out."""
    counts = labels.counts
    n_rows = sum(counts[name] for name in dropped)
    template = "Left out $rows <of class $quoted[or]|whose class was dropped>."
    return Notice("classes dropped", template, target, counts={"rows": n_rows}, quoted=tuple(dropped))


def _list_classes_with_rows(labels: Labels) -> list[str]:
    return [name for name, n_rows in labels.counts.items() if n_rows]


def _keep_classes(labels: Labels, classes: Sequence[str]) -> Labels:
    """Return the labels with only these classes, in this order. The rows of any other class are left out."""
    return _regroup(labels, {name: [name] for name in classes})


def _regroup(labels: Labels, groups: _ClassGroups) -> Labels:
    """Return the labels with a class for each group. The rows of a class that is in no group are left out."""
    code_of_member = {}
    for code, members in enumerate(groups.values()):
        for member in members:
            code_of_member[member] = code
    new_codes = [code_of_member.get(name, -1) for name in labels.classes]
    # The code of a row that is left out is -1, which picks the -1 at the end.
    recode = np.array([*new_codes, -1], dtype=np.int64)
    return Labels(recode[labels.codes], tuple(groups))


def _merge_classes(classes: Sequence[str], members: list[str]) -> _ClassGroups:
    """Return the groups that result from pooling `members`. The pool takes the place of its first member."""
    pool_name = _name_pool(members)
    while pool_name in classes and pool_name not in members:
        pool_name += " (merged)"

    groups: _ClassGroups = {}
    for name in classes:
        if name in members:
            groups.setdefault(pool_name, []).append(name)
        else:
            groups[name] = [name]
    return groups


def _set_against_rest(groups: _ClassGroups, positive: Sequence[str], target: str) -> _ClassGroups:
    """Return two groups: first all the rest, and then those that the labels in `positive` name."""
    # The analyst may name a merged class by its own name, or by that of any of its members.
    group_of_label = {}
    for name, members in groups.items():
        for member in members:
            group_of_label[member] = name
    for name in groups:
        group_of_label[name] = name
    chosen = {group_of_label[label] for label in _resolve_labels(positive, list(group_of_label), target)}

    positive_groups = [name for name in groups if name in chosen]
    other_groups = [name for name in groups if name not in chosen]
    if not other_groups:
        raise InputError(f"Every label of {quote(target)} is positive. Leave at least one to set them against.")

    positive_name = _name_pool(positive_groups)
    if len(other_groups) == 1 and other_groups[0] != positive_name:
        other_name = other_groups[0]
    else:
        other_name = f"not {positive_name}"
    return {
        other_name: [member for name in other_groups for member in groups[name]],
        positive_name: [member for name in positive_groups for member in groups[name]],
    }


def _sort_along_scale(groups: _ClassGroups, scale: pd.Index) -> _ClassGroups:
    """Return the groups in the order in which their lowest members lie on the scale of an ordered category."""

    def lowest_step(name: str) -> int:
        return min(scale.get_loc(member) for member in groups[name])

    return {name: groups[name] for name in sorted(groups, key=lowest_step)}


def _name_pool(members: Sequence[str]) -> str:
    """Return the name of a class that pools others, such as "a or b", or "a, b, c or 5 more"."""
    if len(members) <= 4:
        return " or ".join(members)
    return f"{', '.join(members[:3])} or {len(members) - 3} more"


def label_key(label: str) -> str | float:
    """Return what the ways of typing one label share: its value if it is a number, or else its lower case."""
    try:
        value = float(label)
    except ValueError:
        return clean_name(label).casefold()
    if np.isfinite(value):
        return value
    return label.casefold()


def matching_class(label: str, classes: Sequence[str]) -> str | None:
    """Return the class that a typed label stands for, if any. "YES" finds "yes", and "1.0" finds "1"."""
    if label in classes:
        return label
    classes_by_key = {label_key(name): name for name in classes}
    return classes_by_key.get(label_key(label))


def _resolve_labels(typed_labels: Sequence[str], classes: Sequence[str], target: str) -> list[str]:
    """Return the classes that the analyst's labels stand for, in the order of `classes`."""
    if isinstance(typed_labels, str):
        typed_labels = [typed_labels]
    known = set(classes)
    matches = set()
    for label in map(str, typed_labels):
        match = label if label in known else matching_class(label, classes)
        if match is None:
            raise InputError(
                f"The target {quote(target)} has no label {quote(label)}. {suggest(label, classes, 'labels')}"
            )
        matches.add(match)
    return [name for name in classes if name in matches]


def is_numeric_target(table: Table, target: str) -> bool:
    """Return whether the target looks like a measurement, and so is predicted as a number by default."""
    value_counts, has_fractions = _count_numbers(table, target)
    if _cannot_be_classes(value_counts, has_fractions):
        return True
    return has_fractions and len(value_counts) > _MANY_FRACTIONS


def needs_cutting(table: Table, target: str) -> bool:
    """Return whether the target is a number whose values are too many, or too rare, for each to be a class."""
    value_counts, has_fractions = _count_numbers(table, target)
    return _cannot_be_classes(value_counts, has_fractions)


def _count_numbers(table: Table, target: str) -> tuple[Ints, bool]:
    """Return the rows of each different number in the target, and whether any is a fraction. Labels are no numbers."""
    values = table.frame[find_column(table, target).name]
    if values.dtype != "float64":
        return np.zeros(0, np.intp), False
    codes, distinct = pd.factorize(values[np.isfinite(values)].to_numpy())
    return np.bincount(codes), bool((distinct % 1).any())


def _cannot_be_classes(value_counts: Ints, has_fractions: bool) -> bool:
    """Return whether the numbers are more than the limit on classes, or are more than a few and mostly too rare."""
    if len(value_counts) > limit("MAX_CLASSES"):
        return True
    n_few = _FEW_FRACTIONS if has_fractions else _FEW_WHOLE_NUMBERS
    return bool(len(value_counts) > n_few and np.median(value_counts) < MIN_CLASS_ROWS)


def _refuse_continuous(table: Table, target: str) -> None:
    """Raise an `InputError` if the target is a number that has to be cut before it can give classes."""
    if not needs_cutting(table, target):
        return
    values = table.frame[target]
    low = quote(f"{values.min():.10g}")
    median = quote(f"{values.median():.10g}")
    high = quote(f"{values.max():.10g}")
    raise InputError(
        f"The target {quote(target)} is a continuous number, with {values.nunique():,} different values from "
        f"{low} to {high}, not a set of classes. Cut it into classes, for example at its median of {median}, "
        "or predict it as a number."
    )


def _refuse_too_many(target: str, n_classes: int) -> None:
    """Raise an `InputError` if there are more classes than the limit."""
    max_classes = limit("MAX_CLASSES")
    if n_classes > max_classes:
        raise InputError(
            f"The target {quote(target)} has {n_classes:,} classes, more than the limit of {max_classes}. "
            "Choose another target, set some labels as positive, or raise TREE_OR_NOT_MAX_CLASSES."
        )


def _check_classes(target: str, labels: Labels) -> None:
    """Raise an `InputError` if the classes are too few or too many to run, or if one is too small."""
    counts = labels.counts
    if not counts:
        raise InputError(f"The target {quote(target)} has no labels left to predict. Choose another target.")
    if len(counts) == 1:
        raise InputError(
            f"The target {quote(target)} has only one class, {quote(labels.classes[0])}, so there is nothing "
            "to tell apart. Choose a target, or a cut, that gives at least two."
        )
    _refuse_too_many(target, len(counts))

    small = [name for name, n_rows in counts.items() if n_rows < MIN_CLASS_ROWS]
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
