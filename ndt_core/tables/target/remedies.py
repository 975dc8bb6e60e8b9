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

_MAX_MERGE_PARTNERS = 3  # the number of larger classes that are tried as a home for the small ones


@dataclass(frozen=True)
class Regrouping:
    """The analyst's changes to a target's classes. The fields are keywords of `make_labels`."""

    cuts: tuple[float, ...] = ()
    drop_classes: tuple[str, ...] = ()
    merge_classes: tuple[str, ...] = ()
    positive: tuple[str, ...] = ()


@dataclass(frozen=True)
class TargetRemedy:
    """A regrouping that replaces the current one whole, and the words for its button."""

    label: str
    regrouping: Regrouping


def find_remedies(table: Table, target: str, current: Regrouping) -> list[TargetRemedy]:
    """Return remedies that give classes fit to run. There are none if `current` already does, or if nothing would."""
    if _can_run(table, target, current):
        return []

    remedies: dict[Regrouping, TargetRemedy] = {}
    for alternatives in _propose_remedies(table, target, current):
        for remedy in alternatives:
            if _can_run(table, target, remedy.regrouping):
                remedies.setdefault(remedy.regrouping, remedy)
                break
    if remedies or current == Regrouping():
        return list(remedies.values())
    return _find_fresh_starts(table, target)


def _find_fresh_starts(table: Table, target: str) -> list[TargetRemedy]:
    """Return the remedies that throw away all of the analyst's regrouping."""
    if _can_run(table, target, Regrouping()):
        return [TargetRemedy("Undo the regrouping", Regrouping())]
    fresh_starts = []
    for remedy in find_remedies(table, target, Regrouping()):
        action = remedy.label[0].lower() + remedy.label[1:]
        fresh_starts.append(replace(remedy, label=f"Start again, and {action}"))
    return fresh_starts


def without_lost_labels(table: Table, target: str, current: Regrouping) -> Regrouping:
    """Return `current` without the labels that the target no longer has, as after its cuts are changed."""
    classes = set(make_labels(table, target, cuts=current.cuts, check=False).classes)
    dropped = tuple(label for label in current.drop_classes if label in classes)
    remaining = classes.difference(dropped)
    return Regrouping(
        cuts=current.cuts,
        drop_classes=dropped,
        merge_classes=tuple(label for label in current.merge_classes if label in remaining),
        positive=tuple(label for label in current.positive if label in remaining),
    )


def _can_run(table: Table, target: str, regrouping: Regrouping) -> bool:
    """Return whether a regrouping gives classes that are fit to run."""
    try:
        make_labels(table, target, **asdict(regrouping))
    except InputError:
        return False
    return True


def _propose_remedies(table: Table, target: str, current: Regrouping) -> Iterator[list[TargetRemedy]]:
    """Yield lists of untried remedies that are alike, best first. At most one from each list is offered."""
    values = table.frame[find_column(table, target).name]
    if current.cuts or not needs_cutting(table, target):
        yield from _propose_class_changes(table, target, current)
    if values.dtype == "float64" and (current.cuts or is_numeric_target(table, target)):
        if len(current.cuts) > 1:
            yield [_propose_removing_cut(current.cuts, cut) for cut in current.cuts]
        yield [_propose_single_cut(table, target, cut) for cut in middle_cuts(values.to_numpy())]


def _propose_removing_cut(cuts: tuple[float, ...], removed: float) -> TargetRemedy:
    other_cuts = tuple(cut for cut in cuts if cut != removed)
    return TargetRemedy(f"Remove the cut at {number_label(removed)}", Regrouping(cuts=other_cuts))


def _propose_single_cut(table: Table, target: str, cut: float) -> TargetRemedy:
    classes = make_labels(table, target, cuts=(cut,), check=False).classes
    sides = " against ".join(quote(name) for name in classes)
    return TargetRemedy(f"Cut it near its median: {sides}", Regrouping(cuts=(cut,)))


def _propose_class_changes(table: Table, target: str, current: Regrouping) -> Iterator[list[TargetRemedy]]:
    """Yield lists of remedies that keep the current cuts, and change what is dropped, merged or positive."""
    # First take out whatever stops the regrouping from being applied at all.
    try:
        ungrouped = make_labels(table, target, cuts=current.cuts, check=False)
        current = without_lost_labels(table, target, current)
    except InputError:
        return
    yield [TargetRemedy("Forget the labels that do not apply", current)]
    try:
        grouped = make_labels(table, target, **asdict(current), check=False)
    except InputError:
        current = replace(current, positive=())
        yield [TargetRemedy("Set no class against the rest", current)]
        grouped = make_labels(table, target, **asdict(current), check=False)

    # Then mend the classes that it gives, which may be too many or too small.
    if len(grouped.classes) > limit("MAX_CLASSES"):
        commonest = max(ungrouped.classes, key=ungrouped.counts.__getitem__)
        one_against_rest = Regrouping(cuts=current.cuts, positive=(commonest,))
        yield [TargetRemedy(f"Set {quote(commonest)} against the rest", one_against_rest)]
    yield from _propose_for_small_classes(table, target, current, ungrouped, grouped)


def _propose_for_small_classes(
    table: Table, target: str, current: Regrouping, ungrouped: Labels, grouped: Labels
) -> Iterator[list[TargetRemedy]]:
    """Yield lists of remedies for the classes that have too few rows.

    `ungrouped` holds the target's labels after the cuts alone, and `grouped` its classes after all of `current`.
    """
    counts = grouped.counts
    members = _find_members(ungrouped, grouped)
    small_labels: list[str] = []
    large_classes = []
    for name, n_rows in counts.items():
        if n_rows < MIN_CLASS_ROWS:
            small_labels += members[name]
        else:
            large_classes.append(name)
    if not small_labels:
        return

    dropping = replace(current, drop_classes=(*current.drop_classes, *small_labels))
    yield [TargetRemedy(f"Drop {listing(small_labels)}", without_lost_labels(table, target, dropping))]
    yield [_propose_merge(current, small_labels)]

    # The small classes may also join a large one: the smallest, but a range belongs with the one next to it.
    large_classes.sort(key=counts.__getitem__)
    if current.cuts:
        large_classes.sort(key=lambda name: _count_steps_between(members[name], small_labels, ungrouped.classes))
    partners = large_classes[:_MAX_MERGE_PARTNERS]
    yield [_propose_merge(current, small_labels + members[name]) for name in partners]

    if current.positive:
        yield [TargetRemedy("Set no class against the rest", replace(current, positive=()))]


def _propose_merge(current: Regrouping, labels: list[str]) -> TargetRemedy:
    """Return the remedy that merges `labels`. There is one merged class, so they join any that are merged already."""
    merged = tuple(dict.fromkeys((*labels, *current.merge_classes)))
    return TargetRemedy(f"Merge {listing(merged)}", replace(current, merge_classes=merged))


def _find_members(ungrouped: Labels, grouped: Labels) -> dict[str, list[str]]:
    """Return the labels of `ungrouped` that make up each class of `grouped`."""
    has_label = ungrouped.codes >= 0
    class_of_label = np.full(len(ungrouped.classes), -1)
    class_of_label[ungrouped.codes[has_label]] = grouped.codes[has_label]

    members: dict[str, list[str]] = {name: [] for name in grouped.classes}
    for label, code in zip(ungrouped.classes, class_of_label.tolist(), strict=True):
        if code >= 0:
            members[grouped.classes[code]].append(label)
    return members


def _count_steps_between(labels: list[str], other_labels: list[str], ranges: tuple[str, ...]) -> int:
    """Return the fewest steps along `ranges` from one of `labels` to one of `other_labels`."""
    positions = np.array([ranges.index(label) for label in labels])
    other_positions = np.array([ranges.index(label) for label in other_labels])
    return int(np.abs(positions[:, None] - other_positions).min())
