"""What follows from a cut-off, measured on rows that played no part in the model or in the cut-off."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask, Weights
from ndt_core.decision.cutoffs import Ranked
from ndt_core.tasks.estimate import Estimate, mean_and_error, of_rows, rows_in, share_of, t_quantile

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


def mean_profit(by_row: Floats, groups: Ints | None, gain: float, cost: float, weights: Weights = None) -> Estimate:
    """The spread counts one more hit and one more miss, as few rows acted on may all happen to end alike."""
    mean, error, units = mean_and_error(by_row, groups, weights)
    half = t_quantile(max(units, 2)) * float(np.hypot(error, np.hypot(gain - cost, cost) / len(by_row)))
    return Estimate.around(mean, half)


def _curve(ranked: Ranked, acted_on: int) -> tuple[tuple[int, int], ...]:
    order = np.argsort(-ranked.probabilities, kind="stable")
    rows, weights = len(order), np.ones(len(order)) if ranked.weights is None else ranked.weights[order]
    reached, caught = (
        np.append(0, each.cumsum() / weights.mean()).round().astype(int).tolist()
        for each in (weights, weights * ranked.events[order])
    )
    step, counts = max(rows // _MOST_POINTS, _FEWEST_ROWS), [0]
    for count in (np.flatnonzero(np.diff(ranked.probabilities[order])) + 1).tolist():
        if count - counts[-1] >= step and min(abs(count - acted_on), rows - count) >= _FEWEST_ROWS:
            counts.append(count)
    return tuple({reached[count]: caught[count] for count in sorted({*counts, acted_on, rows})}.items())


def consequences(ranked: Ranked, acted: Mask, groups: Ints | None, money: tuple[float, float] | None) -> Consequences:
    """From the held-out rows, and whether each is acted on."""
    _, events, weights = ranked

    def share(hits: Mask, among: Mask) -> Estimate | None:
        return share_of(hits[among], of_rows(groups, among), of_rows(weights, among)) if among.any() else None

    return Consequences(
        rows=len(events),
        events=rows_in(events, weights),
        acted_on=rows_in(acted, weights),
        caught=rows_in(acted & events, weights),
        share_acted_on=share_of(acted, groups, weights),
        sensitivity=share(acted, events),
        precision=share(events, acted),
        profit=money and mean_profit(earnings(acted, events, *money), groups, *money, weights),
        curve=_curve(ranked, int(acted.sum())),
    )


@dataclass(frozen=True)
class MoneyPrice:
    """What the strongest rival earns on one row above the best plain rules, on the same held-out rows."""

    rules: str
    rival: str
    rules_profit: float
    rival_profit: float
    difference: Estimate
