"""Draws of training, validation and test rows: 50, 25 and 25 in a hundred."""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Ints
from ndt_core.errors import InputError
from ndt_core.study.problem import Problem

_GOLDEN = (5**0.5 - 1) / 2


class Split(NamedTuple):
    train: Ints
    validation: Ints
    test: Ints


def _parts(places: Ints) -> Split:
    return Split(*(np.flatnonzero(places == part) for part in range(3)))


def _stratified(labels: Ints, random: np.random.Generator) -> Split:
    places = np.zeros(len(labels), np.intp)
    for label in range(labels.max() + 1):
        members = random.permutation(np.flatnonzero(labels == label))
        tested, checked = (len(members) + 2) // 4, (len(members) + 1) // 4
        places[members[:tested]], places[members[tested : tested + checked]] = 2, 1
    return _parts(places)


def _by_group(labels: Ints, groups: Ints, random: np.random.Generator) -> Split:
    """Line the groups up by the class of one of their rows, and deal them out like cards."""
    shuffled, typical = random.permutation(len(labels)), np.zeros(groups.max() + 1, np.intp)
    typical[groups[shuffled]] = labels[shuffled]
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


def _sample(rows: Ints, labels: Ints, share: float, random: np.random.Generator) -> Ints:
    own = labels[rows]
    members = (rows[own == label] for label in np.unique(own))
    return np.sort(np.concatenate([random.choice(m, max(1, round(share * len(m))), replace=False) for m in members]))


def _usable(split: Split, labels: Ints) -> bool:
    return all(len(part) and labels[part].min() < labels[part].max() for part in split)


def draw_split(problem: Problem, index: int, random: np.random.Generator) -> Split:
    """Each part holds at least two classes."""
    labels, settings = problem.labels, problem.settings
    if problem.times is not None:
        split = _by_time(problem.times, index)
        if not _usable(split, labels):
            raise InputError(
                f'Ordered by "{settings.time}", some stretches of rows are empty or hold only one class, so no '
                "model can be trained and tested on them. Choose another time column, or split at random."
            )
    elif problem.groups is not None:
        tries = (_by_group(labels, problem.groups, random) for _ in range(200))
        if (found := next((split for split in tries if _usable(split, labels)), None)) is None:
            raise InputError(
                f'"{settings.group}" has too few groups to put two classes in each of training, validation and '
                "test. Choose another group column, or split at random."
            )
        split = found
    else:
        split = _stratified(labels, random)
    share = problem.sample_rows / len(labels)
    return split if share >= 1 else Split(*(_sample(part, labels, share, random) for part in split))
