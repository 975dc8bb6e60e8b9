"""Draws of training, validation and test rows: 50, 25 and 25 in a hundred."""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Ints, Targets
from ndt_core.errors import InputError
from ndt_core.models.training_data import random_stream
from ndt_core.study.problem import Problem

# The parts of a split, numbered in the order of time.
_TRAIN = 0
_VALIDATION = 1
_TEST = 2
_PART_OF_QUARTER = (_TRAIN, _VALIDATION, _TRAIN, _TEST)
_END_OF_PART = (0.5, 0.75, 1)  # as a share of the history, under a split by time

# The fractional parts of this number's multiples spread evenly from 0 to 1, however many of them are taken.
_GOLDEN_SECTION = (5**0.5 - 1) / 2
_MOST_DEALS_OF_GROUPS = 200  # that are tried for one split
_INNER_FOLDS = 3


class RowSplit(NamedTuple):
    """The rows of each part, as rising places in the problem."""

    train: Ints
    validation: Ints
    test: Ints


def _split_from_parts(part_of_row: Ints) -> RowSplit:
    return RowSplit(
        train=np.flatnonzero(part_of_row == _TRAIN),
        validation=np.flatnonzero(part_of_row == _VALIDATION),
        test=np.flatnonzero(part_of_row == _TEST),
    )


def _has_different_targets(rows: Ints, targets: Targets) -> bool:
    return len(rows) > 0 and bool(targets[rows].min() < targets[rows].max())


def _is_usable(split: RowSplit, targets: Targets) -> bool:
    return all(_has_different_targets(rows, targets) for rows in split)


def _line_up(strata: Ints, random: np.random.Generator) -> Ints:
    """Return an order by stratum, random within each. Hands that are dealt along it get a share of every stratum."""
    return np.lexsort((random.random(len(strata)), strata))


# Three ways to draw one split afresh.


def _split_by_stratum(strata: Ints, random: np.random.Generator) -> RowSplit:
    """Divide each stratum's rows at random."""
    part_of_row = np.full(len(strata), _TRAIN, np.intp)
    for stratum in range(strata.max() + 1):
        members = random.permutation(np.flatnonzero(strata == stratum))
        # A quarter each. Of the rows that are left over, training gets the first, test the next, and then validation.
        n_test = (len(members) + 2) // 4
        n_validation = (len(members) + 1) // 4
        part_of_row[members[:n_test]] = _TEST
        part_of_row[members[n_test : n_test + n_validation]] = _VALIDATION
    return _split_from_parts(part_of_row)


def _split_by_group(strata: Ints, groups: Ints, random: np.random.Generator) -> RowSplit:
    """Line the groups up by the stratum of one of their rows, and deal them out like cards."""
    n_groups = groups.max() + 1
    # Each group keeps the stratum that is written last, which is that of a random one of its rows.
    shuffled_rows = random.permutation(len(strata))
    stratum_of_group = np.zeros(n_groups, np.intp)
    stratum_of_group[groups[shuffled_rows]] = strata[shuffled_rows]

    line = _line_up(stratum_of_group, random)
    one_round = np.roll(_PART_OF_QUARTER, random.integers(4))  # The deal begins with any of the four quarters.
    part_of_group = np.empty(n_groups, np.intp)
    part_of_group[line] = np.resize(one_round, n_groups)
    return _split_from_parts(part_of_group[groups])


def _split_by_time(times: Ints, index: int) -> RowSplit:
    """Split the history up to an end, which moves about its later half from one `index` to the next."""
    ordered_times = np.sort(times)
    moments = np.unique(ordered_times)
    n_rows_to_end = len(times) * (1 - 0.5 * (index * _GOLDEN_SECTION % 1))

    # Find each part's last moment. Rows of one moment stay together, so with few moments each part must be given one
    # of its own: it ends after the part before it, and early enough to leave one for each part after it.
    last_moments = []
    earliest = 0
    for part, share in enumerate(_END_OF_PART):
        last_row = max(int(share * n_rows_to_end) - 1, 0)
        wanted = int(np.searchsorted(moments, ordered_times[last_row]))
        latest = len(moments) - len(_END_OF_PART) + part
        place = min(max(wanted, earliest), latest)
        place = max(place, 0)  # There may be fewer moments than parts.
        last_moments.append(moments[place])
        earliest = place + 1

    # Rows after the end get a number beyond the test part's, and so are in no part.
    return _split_from_parts(np.searchsorted(last_moments, times))


def _fresh_split(problem: Problem, index: int, random: np.random.Generator) -> RowSplit:
    """Return a split that owes nothing to any other, or refuse a table that gives no usable one."""
    settings = problem.settings
    time = problem.preparation.column_as("time")
    group = problem.preparation.column_as("group")
    if problem.times is not None:
        split = _split_by_time(problem.times, index)
        if _is_usable(split, problem.targets):
            return split
        raise InputError(
            f'Ordered by "{time}", some stretches of rows are empty or hold only one class or value, '
            "so no model can be trained and tested on them. Choose another time column, or split at random."
        )

    if problem.groups is not None:
        strata = problem.strata
        for _ in range(_MOST_DEALS_OF_GROUPS):
            split = _split_by_group(strata, problem.groups, random)
            if _is_usable(split, problem.targets):
                return split
        raise InputError(
            f'"{group}" has too few groups to put two classes or values in each of training, '
            "validation and test. Choose another group column, or split at random."
        )

    split = _split_by_stratum(problem.strata, random)
    if _is_usable(split, problem.targets):
        return split
    raise InputError(
        f'Nearly all rows have the same "{settings.target}", so some parts of a split would hold nothing to tell '
        "apart. Add rows with other values, or choose another target."
    )


# Splits that are made from another.


def _deal(problem: Problem, rows: Ints, n_hands: int, random: np.random.Generator) -> list[Ints]:
    """Line the rows, or their groups, up by stratum, and deal them into equal hands like cards."""
    if problem.groups is None:
        unit_of_row = np.arange(len(rows))
    else:
        _, unit_of_row = np.unique(problem.groups[rows], return_inverse=True)
    n_units = unit_of_row.max() + 1
    stratum_of_unit = np.zeros(n_units, np.intp)
    stratum_of_unit[unit_of_row] = problem.strata[rows]

    hand_of_unit = np.empty(n_units, np.intp)
    hand_of_unit[_line_up(stratum_of_unit, random)] = np.arange(n_units) % n_hands
    hand_of_row = hand_of_unit[unit_of_row]
    return [rows[hand_of_row == hand] for hand in range(n_hands)]


def _rotated_split(problem: Problem, index: int) -> RowSplit | None:
    """Return the four quarters of an earlier repetition in other roles, or None if this one needs a fresh split.

    With each turn, a quarter moves on one place: from test to training, to training again, to validation, to test.
    """
    turn = index % 4
    if turn == 0 or not problem.protocol.rotates_quarters or problem.times is not None:
        return None

    # Draw the split of the first of these four repetitions again, and halve its training rows.
    first_index = index - turn
    random = random_stream((problem.settings.seed, first_index), "split")
    first = _fresh_split(problem, first_index, random)
    quarters = [first.test, first.validation, *_deal(problem, first.train, 2, random)]

    quarters = quarters[turn:] + quarters[:turn]
    split = RowSplit(train=np.sort(np.concatenate(quarters[2:])), validation=quarters[1], test=quarters[0])
    if not _is_usable(split, problem.targets):
        return None
    return split


def _sample_by_stratum(rows: Ints, strata: Ints, share: float, random: np.random.Generator) -> Ints:
    """Return a random `share` of these rows, with at least one of each stratum that they hold."""
    stratum_of_row = strata[rows]
    drawn = []
    for stratum in np.unique(stratum_of_row):
        members = rows[stratum_of_row == stratum]
        n_drawn = max(1, round(share * len(members)))
        drawn.append(random.choice(members, n_drawn, replace=False))
    return np.sort(np.concatenate(drawn))


def draw_split(problem: Problem, index: int) -> RowSplit:
    """Return the split of the repetition `index`. Each part holds at least two different targets.

    Where the protocol rotates, every four repetitions share one deal into quarters and test each row once, so no mean
    score depends on which rows happened to be tested more often.
    """
    random = random_stream((problem.settings.seed, index), "split")
    split = _rotated_split(problem, index)
    if split is None:
        split = _fresh_split(problem, index, random)

    # Of a large table, a repetition takes only a sample of each part.
    share = problem.sample_rows / len(problem.targets)
    if share >= 1:
        return split
    return RowSplit(
        train=_sample_by_stratum(split.train, problem.strata, share, random),
        validation=_sample_by_stratum(split.validation, problem.strata, share, random),
        test=_sample_by_stratum(split.test, problem.strata, share, random),
    )


def inner_splits(problem: Problem, outer: RowSplit, n_deals: int, random: np.random.Generator) -> list[RowSplit]:
    """Return splits for cross-validation, which have no test rows and never touch those of `outer`.

    The other rows are dealt into thirds, `n_deals` times. Each third is the validation part once, so the parts are as
    large as in a repetition. Under a split by time, or if no third is usable, the only split is the outer one.
    """
    rows = np.sort(np.concatenate([outer.train, outer.validation]))
    no_rows = rows[:0]
    outer_without_test = outer._replace(test=no_rows)
    if problem.times is not None:
        return [outer_without_test]

    splits = []
    for _ in range(n_deals):
        for validation in _deal(problem, rows, _INNER_FOLDS, random):
            train = np.setdiff1d(rows, validation)
            if _has_different_targets(train, problem.targets) and _has_different_targets(validation, problem.targets):
                splits.append(RowSplit(train, validation, test=no_rows))
    return splits or [outer_without_test]
