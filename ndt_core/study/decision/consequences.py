"""What follows from a cut-off, measured on rows that played no part in the model or in the cut-off."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ndt_core.arrays import Floats, Ints, Mask

_MOST_POINTS, _FEWEST_ROWS = 60, 5  # of a curve, and between two of its points, so that it shows no single row


@dataclass(frozen=True)
class Estimate:
    """A value with its 90% interval."""

    mean: float
    low: float
    high: float

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.mean * factor, self.low * factor, self.high * factor)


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


def _error_of_mean(values: Floats, groups: Ints) -> tuple[float, int]:
    """The standard error of the mean where only whole groups are independent, and the number of groups."""
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], values - values.mean())
    return float(np.sqrt(sums @ sums * len(sums) / max(len(sums) - 1, 1)) / len(values)), len(sums)


def _quantile(units: int) -> float:
    return float(special.stdtrit(max(units - 1, 1), 0.95))


def proportion(hits: Mask, groups: Ints) -> Estimate | None:
    """Wilson's interval, on as many independent rows as the groups are worth."""
    if not len(hits):
        return None
    share = float(hits.mean())
    error, units = _error_of_mean(hits.astype(np.float64), groups)
    rows = float(np.clip(share * (1 - share) / error**2, units, len(hits))) if error else units
    z = float(special.ndtri(0.95)) if units == len(hits) else _quantile(units)
    centre = (share + z**2 / (2 * rows)) / (1 + z**2 / rows)
    half = z * np.sqrt(share * (1 - share) / rows + z**2 / (4 * rows**2)) / (1 + z**2 / rows)
    return Estimate(share, max(float(centre - half), 0.0), min(float(centre + half), 1.0))


def earnings(acted: Mask, events: Mask, gain: float, cost: float) -> Floats:
    """Each row's profit."""
    return np.where(acted, gain * events - cost, 0.0)


def mean_profit(by_row: Floats, groups: Ints, gain: float, cost: float) -> Estimate:
    """The spread counts one more hit and one more miss, as few rows acted on may all happen to end alike."""
    error, units = _error_of_mean(by_row, groups)
    half = _quantile(units) * float(np.hypot(error, np.hypot(gain - cost, cost) / len(by_row)))
    return Estimate(mean := float(by_row.mean()), mean - half, mean + half)


def _curve(probabilities: Floats, events: Mask, acted_on: int) -> tuple[tuple[int, int], ...]:
    order = np.argsort(-probabilities, kind="stable")
    caught, rows = np.cumsum(events[order]), len(order)
    step, counts = max(rows // _MOST_POINTS, _FEWEST_ROWS), [0]
    for count in (np.flatnonzero(np.diff(probabilities[order])) + 1).tolist():
        if count - counts[-1] >= step and min(abs(count - acted_on), rows - count) >= _FEWEST_ROWS:
            counts.append(count)
    return tuple((count, int(caught[count - 1]) if count else 0) for count in sorted({*counts, acted_on, rows}))


def consequences(
    probabilities: Floats, acted: Mask, events: Mask, groups: Ints, money: tuple[float, float] | None
) -> Consequences:
    """From each held-out row's probability of the event, whether it is acted on, and whether it is one."""
    share = proportion(acted, groups)
    assert share is not None
    return Consequences(
        rows=len(events),
        events=int(events.sum()),
        acted_on=int(acted.sum()),
        caught=int((acted & events).sum()),
        share_acted_on=share,
        sensitivity=proportion(acted[events], groups[events]),
        precision=proportion(events[acted], groups[acted]),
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
