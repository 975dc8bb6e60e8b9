"""What follows from a cut-off, measured on rows that played no part in the model or in the cut-off."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.tasks.estimate import Estimate, of_rows, share_of, standard_error, t_quantile

_MOST_POINTS, _FEWEST_ROWS = 60, 5  # of a curve, and between two of its points, so that it shows no single row


@dataclass(frozen=True)
class Consequences:
    """Counts are of the held-out rows. `profit` is for one row, so that it can be scaled to any file."""

    rows: int
    events: int
    acted_on: int
    caught: int
    share_acted_on: Estimate
    sensitivity: Estimate | None  # undefined with no event
    precision: Estimate | None  # undefined with no row acted on
    profit: Estimate | None
    curve: tuple[tuple[int, int], ...]  # rows acted on and events caught, as the cut-off falls


def earnings(acted: Mask, events: Mask, gain: float, cost: float) -> Floats:
    """Each row's profit."""
    return np.where(acted, gain * events - cost, 0.0)


def mean_profit(by_row: Floats, groups: Ints | None, gain: float, cost: float) -> Estimate:
    """The spread counts one more hit and one more miss, as few rows acted on may all happen to end alike."""
    error, units = standard_error(by_row - by_row.mean(), groups)
    half = t_quantile(max(units, 2)) * float(np.hypot(error, np.hypot(gain - cost, cost) / len(by_row)))
    return Estimate.around(float(by_row.mean()), half)


def _curve(probabilities: Floats, events: Mask, acted_on: int) -> tuple[tuple[int, int], ...]:
    order = np.argsort(-probabilities, kind="stable")
    caught, rows = np.cumsum(events[order]), len(order)
    step, counts = max(rows // _MOST_POINTS, _FEWEST_ROWS), [0]
    for count in (np.flatnonzero(np.diff(probabilities[order])) + 1).tolist():
        if count - counts[-1] >= step and min(abs(count - acted_on), rows - count) >= _FEWEST_ROWS:
            counts.append(count)
    return tuple((count, int(caught[count - 1]) if count else 0) for count in sorted({*counts, acted_on, rows}))


def consequences(
    probabilities: Floats, acted: Mask, events: Mask, groups: Ints | None, money: tuple[float, float] | None
) -> Consequences:
    """From each held-out row's probability of the event, whether it is acted on, and whether it is one."""
    return Consequences(
        rows=len(events),
        events=int(events.sum()),
        acted_on=int(acted.sum()),
        caught=int((acted & events).sum()),
        share_acted_on=share_of(acted, groups),
        sensitivity=share_of(acted[events], of_rows(groups, events)) if events.any() else None,
        precision=share_of(events[acted], of_rows(groups, acted)) if acted.any() else None,
        profit=money and mean_profit(earnings(acted, events, *money), groups, *money),
        curve=_curve(probabilities, events, int(acted.sum())),
    )


@dataclass(frozen=True)
class MoneyPrice:
    """What the strongest rival earns on one row above the best plain rules, on the same held-out rows."""

    rules: str
    rival: str
    rules_profit: float
    rival_profit: float
    difference: Estimate
