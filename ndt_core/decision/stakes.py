"""The money that rides on each row: the goal's gain and cost, which may be formulas of the row's cells."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.decision.goal import Amount, Goal, check_money
from ndt_core.errors import InputError
from ndt_core.formulas.deriving import Numbers, compute_numbers, names_in
from ndt_core.study.holdout.rows import Holdout
from ndt_core.study.problem import Problem
from ndt_core.tables.table import Column, Table
from ndt_core.wording import quote

_MOST_GAPS = 0.2  # the share of the rows in which a formula may give no amount
_NEARLY_ALL = 0.9

# Every size of every model is priced, so a formula is worked out once for as long as its problem lives.
_computed: WeakKeyDictionary[Problem, dict[str, Numbers]] = WeakKeyDictionary()


class Stakes(NamedTuple):
    """For each of some rows, what acting on it costs, and what that earns if the row is an event."""

    gain: Floats
    cost: Floats
    is_estimated: Mask  # where a formula gave a gap, and the mean of the other rows stands in

    def if_acted_on(self, events: Mask) -> Floats:
        """Return the profit that acting on each row would bring."""
        return self.gain * events - self.cost

    def earnings(self, acted: Mask, events: Mask) -> Floats:
        """Return each row's profit, which is 0 unless it is acted on."""
        return np.where(acted, self.if_acted_on(events), 0.0)


def stakes_of(problem: Problem, rows: Ints, goal: Goal | None) -> Stakes | None:
    """Return the money that rides on some of a problem's rows, or None if the goal names no money."""
    if goal is None or goal.money is None:
        return None
    gain, cost = goal.money
    gains, lacks_gain = _amounts_of(problem, rows, "gain", gain)
    costs, lacks_cost = _amounts_of(problem, rows, "cost", cost)
    return Stakes(gains, costs, is_estimated=lacks_gain | lacks_cost)


def _amounts_of(problem: Problem, rows: Ints, name: str, amount: Amount) -> tuple[Floats, Mask]:
    """Return the gain or the cost of some rows, and which of them had none."""
    in_every_row = _in_every_row(problem, name, amount)
    amounts = in_every_row[rows]
    is_gap = np.isnan(amounts)
    if not is_gap.any():
        return amounts, is_gap
    # The mean is of these rows alone if it can be, so that held-out rows have no say in a cut-off.
    usual = np.nanmean(in_every_row if is_gap.all() else amounts)
    return np.where(is_gap, usual, amounts), is_gap


def _in_every_row(problem: Problem, name: str, amount: Amount) -> Floats:
    if isinstance(amount, str):
        return _compute(problem, name, amount).cells
    return np.broadcast_to(amount, len(problem.targets))


def _compute(problem: Problem, name: str, formula: str) -> Numbers:
    """Return what the formula for the gain or the cost gives in each row, or refuse it."""
    known = _computed.setdefault(problem, {})
    if formula not in known:
        table = _readable_columns(problem)
        try:
            known[formula] = compute_numbers(table, formula, f"the {name}")
        except InputError:
            _refuse_unreadable_column(problem, table, name, formula)
            raise
    return known[formula]


def _tells_outcome(problem: Problem, column: str) -> bool:
    """Return whether a column is the target, is worked out from it, or is one that the target is worked out from."""
    if column == problem.target or column in problem.formats[problem.settings.target].ancestors:
        return True
    return column in problem.formats and problem.target in problem.formats[column].ancestors


def _readable_columns(problem: Problem) -> Table:
    """Return the columns that money may depend on: the features, and those that no model sees."""
    cells = {name: column for name, column in problem.all_cells.items() if not _tells_outcome(problem, name)}
    # A formula goes by the type of a column's cells, and never asks for its kind.
    columns = tuple(Column(name, "numeric", missing=0, format=problem.formats[name]) for name in cells)
    return Table(pd.DataFrame(cells, index=range(len(problem.targets)), copy=False), columns)


def _refuse_unreadable_column(problem: Problem, readable: Table, name: str, formula: str) -> None:
    """Say why, if a formula names a column that the analyst's table has and that money may not depend on."""
    for column in names_in(formula, problem.names):
        if _tells_outcome(problem, column):
            raise InputError(
                f"The {name} reads {quote(column)}, which tells the outcome. The gain is counted only for events "
                'anyway, so give what a row would earn if it were one, such as "0.6 * Amount".'
            ) from None
        if column not in readable.frame:
            raise InputError(
                f"The {name} reads {quote(column)}, which is taken for an identifier, free text, a constant or empty. "
                "If it is the same in every row, type its number. Otherwise set its kind, and run again."
            ) from None


def check_stakes(problem: Problem, goal: Goal | None, holdout: Holdout | None = None) -> None:
    """Refuse formulas for money that the table, or any test file, cannot give a sound amount for."""
    if goal is None or goal.money is None or not goal.formulas:
        return
    for name, formula in goal.formulas.items():
        numbers = _compute(problem, name, formula)
        if name == "gain":
            _refuse_gain_from_hindsight(numbers.cells, problem.targets == problem.classes.index(goal.event), goal)
        _refuse_many_gaps(name, numbers.cells)
        if holdout is None:
            continue
        holdout.require(numbers.columns)
        try:
            _refuse_many_gaps(name, _compute(holdout.problem, name, formula).cells)
        except InputError as error:
            raise holdout.file.refusal(error) from error

    stakes = stakes_of(problem, np.arange(len(problem.targets)), goal)
    assert stakes is not None
    _refuse_if_nothing_to_decide(stakes)


def _refuse_many_gaps(name: str, amounts: Floats) -> None:
    n_gaps = int(np.isnan(amounts).sum())
    if n_gaps > _MOST_GAPS * len(amounts):
        raise InputError(
            f"The {name} has no value in {n_gaps:,} of {len(amounts):,} rows, as a cell is missing or it divides by "
            f"zero. At most {_MOST_GAPS:.0%} of the rows may count at the average. Use a column with fewer gaps, or "
            "leave those rows out with a filter."
        )


def _refuse_gain_from_hindsight(gains: Floats, events: Mask, goal: Goal) -> None:
    """Refuse a gain such as the amount written off. Only events have one, so the expected profit would be wrong."""
    is_nothing = np.isnan(gains) | (gains == 0)
    if is_nothing[~events].mean() > _NEARLY_ALL and is_nothing[events].mean() < 0.5:
        raise InputError(
            f"The gain is 0 or missing in nearly every row that is not {quote(goal.event)}, so it is known only after "
            "the outcome. Give what any row would earn if it were an event, from columns that are known when you "
            'decide, such as "0.6 * Amount".'
        )


def _refuse_if_nothing_to_decide(stakes: Stakes) -> None:
    """Refuse amounts under which the chance of the event could never matter. Single rows may have any sign."""
    if np.ptp(stakes.gain) == 0 and np.ptp(stakes.cost) == 0:
        check_money(float(stakes.gain[0]), float(stakes.cost[0]))
    for name, amounts in (("gain", stakes.gain), ("cost", stakes.cost)):
        if amounts.mean() <= 0:
            raise InputError(
                f"The {name} is {amounts.mean():,.4g} on average. Give both the gain and the cost as amounts above 0, "
                "and check the signs in the formula."
            )
    if not (stakes.gain > stakes.cost).any():
        raise InputError(
            "The cost is at least the gain in every row, so acting would never pay. The gain is what one event that "
            "you reach is worth before that cost."
        )
