"""Draws of training, validation and test rows: 50, 25 and 25 in a hundred."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Targets, Weights
from ndt_core.errors import InputError
from ndt_core.models.training_data import random_stream
from ndt_core.notices import Notice
from ndt_core.study.later_groups import cuts_by_group_and_time, rows_before
from ndt_core.study.problem import Problem
from ndt_core.study.record import SplitFlaw
from ndt_core.study.stretches import cuts_by_time, is_one_sided
from ndt_core.tasks.estimate import of_rows

# The parts of a split, numbered in the order of time.
_TRAIN = 0
_VALIDATION = 1
_TEST = 2
_PART_OF_QUARTER = (_TRAIN, _VALIDATION, _TRAIN, _TEST)
_PARTS = (_TRAIN, _VALIDATION, _TEST)

_MOST_DEALS_OF_GROUPS = 200  # that are tried for one split
_INNER_FOLDS = 3


class RowSplit(NamedTuple):
    """The rows of each part, as rising places in the problem."""

    train: Ints
    validation: Ints
    test: Ints

    @property
    def fitted(self) -> Ints:
        """The training and the validation rows together."""
        return np.sort(np.concatenate([self.train, self.validation]))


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


# The ways to draw one split afresh.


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


def _usable_split_by_time(times: Ints, targets: Targets, index: int) -> RowSplit | None:
    """Return the usual split by time, or else the first of other stretches that has two targets in each part."""
    splits = map(_split_from_parts, cuts_by_time(times, index))
    return next((split for split in splits if _is_usable(split, targets)), None)


def _lend_rows(part_of_row: Ints, times: Ints, targets: Targets) -> RowSplit:
    """Give each part a row of the commonest target and one of another, as near to its own time as can be.

    This is for a history in which no three stretches have two targets each. It only lets the learners run to the end,
    where `split_flaw` has the answer say that nothing can be judged.
    """
    values, value_counts = np.unique(targets, return_counts=True)
    is_commonest = targets == values[value_counts.argmax()]
    in_time_order = np.argsort(times, kind="stable")
    for is_wanted in (is_commonest, ~is_commonest):
        rows = in_time_order[is_wanted[in_time_order]]
        part_of_row[rows[[0, len(rows) // 2, -1]]] = _PARTS
    return _split_from_parts(part_of_row)


def _split_by_time(problem: Problem, times: Ints, index: int, random: np.random.Generator) -> RowSplit:
    """Split the history into three stretches, one after the other. No group is in two of them."""
    usual_parts = next(cuts_by_time(times, index))
    if not np.isin(_PARTS, usual_parts).all():
        raise InputError(
            f'"{problem.preparation.column_as("time")}" has under three different values, so the rows cannot be cut '
            "into earlier and later ones for training, validation and test. Choose another time column, or split at "
            "random."
        )
    split = _usable_split_by_time(times, problem.targets, index)
    if split is None:
        return _lend_rows(usual_parts, times, problem.targets)
    if problem.groups is None:
        return split

    for part_of_row in cuts_by_group_and_time(times, problem.groups, index, random):
        split = _split_from_parts(part_of_row)
        if _is_usable(split, problem.targets):
            return split
    raise _too_few_groups(problem)


def _too_few_groups(problem: Problem) -> InputError:
    """Return the refusal of a split by group, with the way on for whoever has asked for that split."""
    fault = "too few groups to put two classes or values in each of training, validation and test"
    time = problem.preparation.column_as("time")
    if time is not None:
        fault += f', where each of those is later in "{time}" than the one before'
    group = problem.preparation.column_as("group")
    if group is None:
        return InputError(f"With the copies of a row kept together, there are {fault}. Add rows that differ.")
    if problem.settings.group is None:
        return InputError(
            f'Rows with the same "{group}" are alike, and it has {fault}. Add the rows of more of them. If they are '
            f'not alike, use "{group}" as it stands (--use).'
        )
    if time is not None:
        return InputError(f'"{group}" has {fault}. Split by only one of the two, or add the rows of more groups.')
    return InputError(f'"{group}" has {fault}. Choose another group column, or split at random.')


def _fresh_split(problem: Problem, index: int, random: np.random.Generator) -> RowSplit:
    """Return a split that owes nothing to any other, or refuse a table that gives no usable one."""
    if problem.times is not None:
        split = _split_by_time(problem, problem.times, index, random)
    elif problem.groups is not None:
        for _ in range(_MOST_DEALS_OF_GROUPS):
            split = _split_by_group(problem.strata, problem.groups, random)
            if _is_usable(split, problem.targets):
                return split
        raise _too_few_groups(problem)
    else:
        split = _split_by_stratum(problem.strata, random)

    if _is_usable(split, problem.targets):
        return split
    raise InputError(
        f'Nearly all rows have the same "{problem.settings.target}", so some parts of a split would hold nothing to '
        "tell apart. Add rows with other values, or choose another target."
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


def _sample_by_stratum(rows: Ints, strata: Ints, shares: Floats, random: np.random.Generator) -> Ints:
    """Return a random part of these rows: each stratum's share, and at least one row of each that they hold."""
    stratum_of_row = strata[rows]
    drawn = []
    for stratum in np.unique(stratum_of_row):
        members = rows[stratum_of_row == stratum]
        n_drawn = max(1, round(shares[stratum] * len(members)))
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
    shares = np.full(problem.strata.max() + 1, share)
    if problem.drawn_shares:
        shares = np.array(problem.drawn_shares)
    return RowSplit(
        train=_sample_by_stratum(split.train, problem.strata, shares, random),
        validation=_sample_by_stratum(split.validation, problem.strata, shares, random),
        test=_sample_by_stratum(split.test, problem.strata, shares, random),
    )


def final_split(problem: Problem) -> RowSplit:
    """Return the rows that the final models learn from, and those that are held out: the first repetition's test rows.

    No validation rows are needed, so a group that a repetition keeps for one stretch may give its rows of both.
    """
    first = draw_split(problem, 0)
    fitted = first.fitted
    is_sampled = problem.sample_rows < len(problem.targets)
    if problem.times is not None and problem.groups is not None and not is_sampled:
        fitted = np.union1d(fitted, rows_before(first.test, problem.times, problem.groups))
    return RowSplit(train=fitted, validation=fitted[:0], test=first.test)


def unused_row_notices(problem: Problem) -> list[Notice]:
    """Return the notice of the rows that a split by both group and time can use on neither side, if there are any."""
    if problem.times is None or problem.groups is None:
        return []
    n_rows = len(problem.targets)
    n_unused = n_rows - sum(map(len, draw_split(without_sampling(problem), 0)))
    if not n_unused:
        return []
    template = (
        "Models are tested on later rows of groups that they have never seen. So each split leaves out the earlier "
        "rows of the groups that it tests on, and the later rows of those that it learns from: about #rows of #all."
    )
    return [Notice("split", template, counts={"rows": n_unused, "all": n_rows})]


def without_sampling(problem: Problem) -> Problem:
    """Return the problem whose splits hold all the rows from which this one's samples are drawn."""
    return replace(problem, sample_rows=len(problem.targets), drawn_shares=())


def weights_of_drawn(problem: Problem, rows: Ints) -> Weights:
    """Return what each row of a sample counts for: the analyst's weight, over the chance that it had of being drawn.

    Those chances are relative to the sample's share of the table, so the weights have a mean of about 1.
    """
    weights = of_rows(problem.weights, rows)
    if not problem.drawn_shares:
        return weights
    share = problem.sample_rows / len(problem.targets)
    stands_for = share / np.array(problem.drawn_shares)[problem.strata[rows]]
    if weights is None:
        return stands_for
    return weights * stands_for


def split_flaw(problem: Problem, index: int) -> SplitFlaw | None:
    """Return what keeps the repetition `index` from judging any model. A split by stratum never has such a flaw."""
    targets = problem.targets
    times = problem.times
    if times is not None:
        if _usable_split_by_time(times, targets, index) is None:
            return "no usable stretches"
        # The usual stretches are judged, even where the repetition has had to take others.
        split = _split_from_parts(next(cuts_by_time(times, index)))
    elif problem.groups is not None:
        split = draw_split(without_sampling(problem), index)
    else:
        return None

    if is_one_sided(targets[split.test], targets[split.fitted], of_rows(times, split.test)):
        return "one-sided test"
    return None


def inner_splits(problem: Problem, outer: RowSplit, n_deals: int, random: np.random.Generator) -> list[RowSplit]:
    """Return splits for cross-validation, which have no test rows and never touch those of `outer`.

    The other rows are dealt into thirds, `n_deals` times. Each third is the validation part once, so the parts are as
    large as in a repetition. Under a split by time, or if no third is usable, the only split is the outer one.
    """
    rows = outer.fitted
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
