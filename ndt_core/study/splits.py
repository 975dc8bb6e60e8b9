"""Draws of training, validation and test rows: 50, 25 and 25 in a hundred."""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Ints, Targets
from ndt_core.errors import InputError
from ndt_core.models.training_data import random_stream
from ndt_core.study.problem import Problem

_GOLDEN = (5**0.5 - 1) / 2


class Split(NamedTuple):
    train: Ints
    validation: Ints
    test: Ints


def _parts(places: Ints) -> Split:
    return Split(*(np.flatnonzero(places == part) for part in range(3)))


def _stratified(strata: Ints, random: np.random.Generator) -> Split:
    places = np.zeros(len(strata), np.intp)
    for stratum in range(strata.max() + 1):
        members = random.permutation(np.flatnonzero(strata == stratum))
        tested, checked = (len(members) + 2) // 4, (len(members) + 1) // 4
        places[members[:tested]], places[members[tested : tested + checked]] = 2, 1
    return _parts(places)


def _by_group(strata: Ints, groups: Ints, random: np.random.Generator) -> Split:
    """Line the groups up by the stratum of one of their rows, and deal them out like cards."""
    shuffled, typical = random.permutation(len(strata)), np.zeros(groups.max() + 1, np.intp)
    typical[groups[shuffled]] = strata[shuffled]
    places = np.empty_like(typical)
    line = np.lexsort((random.random(len(typical)), typical))
    places[line] = np.resize(np.roll([0, 1, 0, 2], random.integers(4)), len(line))
    return _parts(places[groups])


def _by_time(times: Ints, index: int) -> Split:
    """Split the history up to an end, which moves about its later half from draw to draw."""
    ordered = np.sort(times)
    end = len(times) * (1 - 0.5 * (index * _GOLDEN % 1))
    lasts = ordered[[max(int(share * end) - 1, 0) for share in (0.5, 0.75, 1)]]
    # Rows of one moment stay together, so with few moments each part must be given one of its own.
    moments = np.unique(ordered)
    places = np.searchsorted(moments, lasts)
    for part in (0, 1, 2):
        earliest = places[part - 1] + 1 if part else 0
        places[part] = max(min(max(places[part], earliest), len(moments) - 3 + part), 0)
    return _parts(np.searchsorted(moments[places], times))


def _sample(rows: Ints, strata: Ints, share: float, random: np.random.Generator) -> Ints:
    own = strata[rows]
    members = (rows[own == stratum] for stratum in np.unique(own))
    return np.sort(np.concatenate([random.choice(m, max(1, round(share * len(m))), replace=False) for m in members]))


def _usable(split: Split, targets: Targets) -> bool:
    return all(len(part) and targets[part].min() < targets[part].max() for part in split)


def _fresh_split(problem: Problem, index: int, random: np.random.Generator) -> Split:
    strata, settings = problem.strata, problem.settings
    if problem.times is not None:
        split = _by_time(problem.times, index)
        if not _usable(split, problem.targets):
            raise InputError(
                f'Ordered by "{settings.time}", some stretches of rows are empty or hold only one class or value, '
                "so no model can be trained and tested on them. Choose another time column, or split at random."
            )
    elif problem.groups is not None:
        tries = (_by_group(strata, problem.groups, random) for _ in range(200))
        if (found := next((split for split in tries if _usable(split, problem.targets)), None)) is None:
            raise InputError(
                f'"{settings.group}" has too few groups to put two classes or values in each of training, '
                "validation and test. Choose another group column, or split at random."
            )
        split = found
    elif not _usable(split := _stratified(strata, random), problem.targets):
        raise InputError(
            f'Nearly all rows have the same "{settings.target}", so some parts of a split would hold nothing to tell '
            "apart. Add rows with other values, or choose another target."
        )
    return split


def _dealt(problem: Problem, rows: Ints, hands: int, random: np.random.Generator) -> list[Ints]:
    """The rows, or their groups, lined up by stratum and dealt into equal parts like cards."""
    units = np.arange(len(rows)) if problem.groups is None else np.unique(problem.groups[rows], return_inverse=True)[1]
    typical = np.zeros(units.max() + 1, np.intp)
    typical[units] = problem.strata[rows]
    hand = np.empty_like(typical)
    hand[np.lexsort((random.random(len(typical)), typical))] = np.arange(len(typical)) % hands
    return [rows[hand[units] == each] for each in range(hands)]


def _rotated(problem: Problem, split: Split, turn: int, random: np.random.Generator) -> Split:
    """The same four quarters, each moved on `turn` places from test to training to validation."""
    quarters = [split.test, split.validation, *_dealt(problem, split.train, 2, random)]
    test, validation, *train = quarters[turn:] + quarters[:turn]
    return Split(np.sort(np.concatenate(train)), validation, test)


def draw_split(problem: Problem, index: int) -> Split:
    """The split of the repetition `index`. Each part holds at least two different targets.

    Where the protocol rotates, every four repetitions share one deal into quarters and test each row once, so no mean
    score depends on which rows happened to be tested more often.
    """
    seed, split = problem.settings.seed, None
    if (turn := index % 4) and problem.protocol.rotates_quarters and problem.times is None:
        dealing = random_stream((seed, index - turn), "split")
        split = _rotated(problem, _fresh_split(problem, index - turn, dealing), turn, dealing)
    random = random_stream((seed, index), "split")
    if split is None or not _usable(split, problem.targets):
        split = _fresh_split(problem, index, random)
    share = problem.sample_rows / len(problem.targets)
    return split if share >= 1 else Split(*(_sample(part, problem.strata, share, random) for part in split))


def inner_splits(problem: Problem, outer: Split, deals: int, random: np.random.Generator) -> list[Split]:
    """Cross-validation that never touches `outer`'s test rows: its other rows are dealt into thirds, `deals` times.

    Each third is the validation part once, so the parts are as large as in a repetition. Under a time split the one
    order is kept, and so is `outer`'s own division.
    """
    rows, found = np.sort(np.concatenate([outer.train, outer.validation])), []
    for _ in range(deals if problem.times is None else 0):
        found += [Split(np.setdiff1d(rows, third), third, rows[:0]) for third in _dealt(problem, rows, 3, random)]
    usable = [split for split in found if _usable(split._replace(test=split.validation), problem.targets)]
    return usable or [outer._replace(test=rows[:0])]
