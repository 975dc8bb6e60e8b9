"""Ways to regroup a target's classes so that they can be run, each one tried before it is offered."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

import numpy as np

from ndt_core.errors import InputError
from ndt_core.limits import limit
from ndt_core.tables.table import Table, find_column
from ndt_core.tables.target.classes import MIN_CLASS_ROWS, Labels, is_numeric_target, make_labels, needs_cutting
from ndt_core.tables.target.cut_points import middle_cuts
from ndt_core.wording import listing, number_label, quote


@dataclass(frozen=True)
class Regrouping:
    """The analyst's changes to a target's classes. The fields are keywords of `make_labels`."""

    cuts: tuple[float, ...] = ()
    drop_classes: tuple[str, ...] = ()
    merge_classes: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()


@dataclass(frozen=True)
class Remedy:
    """A regrouping that replaces the current one whole, and the words for its button."""

    label: str
    regrouping: Regrouping


def find_remedies(table: Table, target: str, current: Regrouping) -> list[Remedy]:
    """Regroupings that give classes fit to run. The list is empty if `current` already does, or nothing would."""
    if _runs(table, target, current):
        return []
    remedies: dict[Regrouping, Remedy] = {}
    for alternatives in _candidates(table, target, current):
        if found := next((each for each in alternatives if _runs(table, target, each.regrouping)), None):
            remedies.setdefault(found.regrouping, found)
    if remedies or current == Regrouping():
        return list(remedies.values())
    if _runs(table, target, Regrouping()):
        return [Remedy("Undo the regrouping", Regrouping())]
    afresh = find_remedies(table, target, Regrouping())
    return [replace(each, label=f"Start again, and {each.label[0].lower()}{each.label[1:]}") for each in afresh]


def without_lost_labels(table: Table, target: str, current: Regrouping) -> Regrouping:
    """`current` without the labels that the target no longer has, as after its cuts are changed."""
    classes = set(make_labels(table, target, cuts=current.cuts, check=False).classes)
    dropped = tuple(label for label in current.drop_classes if label in classes)
    merged, positive = (
        tuple(label for label in labels if label in classes and label not in dropped)
        for labels in (current.merge_classes, current.positive)
    )
    return Regrouping(current.cuts, dropped, merged, positive)


def _runs(table: Table, target: str, regrouping: Regrouping) -> bool:
    try:
        make_labels(table, target, **asdict(regrouping))
    except InputError:
        return False
    return True


def _candidates(table: Table, target: str, current: Regrouping) -> Iterator[list[Remedy]]:
    """Lists of remedies that are alike, best first. One from each list is offered."""
    values = table.frame[find_column(table, target).name]
    if current.cuts or not needs_cutting(table, target):
        yield from _class_candidates(table, target, current)
    if values.dtype == "float64" and (current.cuts or is_numeric_target(table, target)):
        cuts = current.cuts if len(current.cuts) > 1 else ()
        yield [
            Remedy(f"Remove the cut at {number_label(cut)}", Regrouping(tuple(each for each in cuts if each != cut)))
            for cut in cuts
        ]
        yield [Remedy(_cut_label(table, target, cut), Regrouping((cut,))) for cut in middle_cuts(values.to_numpy())]


def _cut_label(table: Table, target: str, cut: float) -> str:
    classes = make_labels(table, target, cuts=(cut,), check=False).classes
    return f"Cut it near its median: {' against '.join(map(quote, classes))}"


def _class_candidates(table: Table, target: str, current: Regrouping) -> Iterator[list[Remedy]]:
    try:
        base = make_labels(table, target, cuts=current.cuts, check=False)
        current = without_lost_labels(table, target, current)
    except InputError:
        return
    yield [Remedy("Forget the labels that do not apply", current)]
    try:
        now = make_labels(table, target, **asdict(current), check=False)
    except InputError:
        current = replace(current, positive=())
        yield [Remedy("Set no class against the rest", current)]
        now = make_labels(table, target, **asdict(current), check=False)
    sizes = now.counts
    if len(sizes) > limit("MAX_CLASSES"):
        commonest = max(base.classes, key=base.counts.__getitem__)
        yield [Remedy(f"Set {quote(commonest)} against the rest", Regrouping(current.cuts, positive=(commonest,)))]
    members = _members(base, now)
    small = tuple(label for name, size in sizes.items() if size < MIN_CLASS_ROWS for label in members[name])
    if not small:
        return
    dropped = without_lost_labels(table, target, replace(current, drop_classes=(*current.drop_classes, *small)))
    yield [Remedy(f"Drop {listing(small)}", dropped)]
    yield [_merge(current, small)]
    large = sorted((name for name, size in sizes.items() if size >= MIN_CLASS_ROWS), key=sizes.__getitem__)
    if current.cuts:  # a range belongs with the one next to it
        place = {label: index for index, label in enumerate(base.classes)}
        large.sort(key=lambda name: min(abs(place[one] - place[other]) for one in members[name] for other in small))
    yield [_merge(current, (*small, *members[name])) for name in large[:3]]
    if current.positive:
        yield [Remedy("Set no class against the rest", replace(current, positive=()))]


def _members(base: Labels, now: Labels) -> dict[str, list[str]]:
    """The labels of `base` that make up each class of `now`."""
    homes = np.full(len(base.classes), -1)
    homes[base.codes[base.codes >= 0]] = now.codes[base.codes >= 0]
    members: dict[str, list[str]] = {name: [] for name in now.classes}
    for label, home in zip(base.classes, homes.tolist(), strict=True):
        if home >= 0:
            members[now.classes[home]].append(label)
    return members


def _merge(current: Regrouping, labels: tuple[str, ...]) -> Remedy:
    """There is one merged class, so these labels join any that are merged already."""
    merged = tuple(dict.fromkeys((*labels, *current.merge_classes)))
    return Remedy(f"Merge {listing(merged)}", replace(current, merge_classes=merged))
