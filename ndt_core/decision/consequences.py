"""What follows from a cut-off, measured on rows that played no part in the model or in the cut-off."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask, Weights
from ndt_core.decision.cutoffs import RankedRows
from ndt_core.decision.stakes import Stakes
from ndt_core.decision.strategy import StrategyBand
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.estimate import Estimate, mean_and_error, of_rows, rows_in, share_of, t_quantile

_USUAL_CURVE_POINTS = 60
_FEWEST_ROWS_BETWEEN_POINTS = 5  # so that a curve shows no single row


@dataclass(frozen=True)
class Referrals:
    """The held-out rows in the zone for review by hand."""

    rows: int
    events: int
    # What reviewers who never erred would add to the profit for one row of all. None with no gain and cost.
    most_to_gain: float | None


@dataclass(frozen=True)
class Consequences:
    """What acting on the held-out rows would have brought. The counts are of those rows.

    Nobody knows what a reviewer will decide, so a referred row counts by the side of the cut-off that it lies on.
    """

    rows: int
    events: int
    acted_on: int
    caught: int  # the events that are acted on
    share_acted_on: Estimate
    sensitivity: Estimate | None  # undefined with no event
    precision: Estimate | None  # undefined with no row acted on
    profit: Estimate | None  # for one row, so that it can be scaled to any file. None with no gain and cost
    curve: tuple[tuple[int, int], ...]  # rows acted on and events caught, as the cut-off falls
    profit_curve: tuple[float, ...] = ()  # for one row, at each point of `curve`. Empty with no money
    estimated_rows: int = 0  # those for which a formula gave no amount, and which count at the average
    bands: tuple[StrategyBand, ...] = ()  # the strategy table. The runs of earlier releases have none
    referred: Referrals | None = None
    calibration: tuple[CalibrationBin, ...] = ()  # of the event's chance, whichever class that is


@dataclass(frozen=True)
class MoneyPrice:
    """What the strongest rival earns on one row above the best plain rules, on the same held-out rows."""

    rules: str
    rival: str
    rules_profit: float
    rival_profit: float
    difference: Estimate


def mean_profit(by_row: Floats, groups: Ints | None, stakes: Stakes, weights: Weights = None) -> Estimate:
    """Return the mean of the rows' profits, with Student's interval.

    The few rows that are acted on may all happen to end alike. So the spread counts one more hit, which earns
    `gain - cost`, and one more miss, which loses `cost`:

        error² = standard_error² + mean((gain - cost)² + cost²) / n_rows²
    """
    mean, standard_error, n_units = mean_and_error(by_row, groups, weights)
    squares = np.average((stakes.gain - stakes.cost) ** 2 + stakes.cost**2, weights=weights)
    error_of_two_more_rows = np.sqrt(squares) / len(by_row)
    error = float(np.hypot(standard_error, error_of_two_more_rows))
    return Estimate.around(mean, t_quantile(max(n_units, 2)) * error)


def _curve_stops(descending: Floats, n_acted_on: int) -> list[int]:
    """Return the numbers of rows, counted from the highest probability down, at which the curve has a point.

    There is one at each end, and one at the model's own cut-off. The others lie where the probability falls.
    """
    n_rows = len(descending)
    spacing = max(n_rows // _USUAL_CURVE_POINTS, _FEWEST_ROWS_BETWEEN_POINTS)
    possible_stops = np.flatnonzero(np.diff(descending)) + 1
    stops = [0]
    for stop in possible_stops.tolist():
        rows_to_a_fixed_point = min(abs(stop - n_acted_on), n_rows - stop)
        if stop - stops[-1] >= spacing and rows_to_a_fixed_point >= _FEWEST_ROWS_BETWEEN_POINTS:
            stops.append(stop)
    return sorted({*stops, n_acted_on, n_rows})


def _running_count(weights: Floats, mean_weight: float) -> list[int]:
    """Return the running total of the weights from 0 on, in whole rows of the mean weight."""
    totals = np.append(0, weights.cumsum() / mean_weight)
    return totals.round().astype(int).tolist()


def _curves(
    ranked: RankedRows, n_acted_on: int, stakes: Stakes | None
) -> tuple[tuple[tuple[int, int], ...], tuple[float, ...]]:
    """Return pairs of the rows acted on and the events caught as the cut-off falls, and any profit at each pair."""
    order = np.argsort(-ranked.probabilities, kind="stable")
    weights: Floats = np.ones(len(order))
    if ranked.weights is not None:
        weights = ranked.weights[order]
    acted_on = _running_count(weights, weights.mean())
    caught = _running_count(weights * ranked.events[order], weights.mean())

    # With weights, two stops may round to the same number of rows. The later one is kept.
    stop_by_rows = {acted_on[stop]: stop for stop in _curve_stops(ranked.probabilities[order], n_acted_on)}
    stops = list(stop_by_rows.values())
    gains_curve = tuple((acted_on[stop], caught[stop]) for stop in stops)
    if stakes is None:
        return gains_curve, ()
    profits = np.append(0, (weights * stakes.if_acted_on(ranked.events)[order]).cumsum()) / weights.sum()
    return gains_curve, tuple(profits[stops].tolist())


def _share_among(hits: Mask, among: Mask, groups: Ints | None, weights: Weights) -> Estimate | None:
    """Return the share of hits among some of the rows, or None if there are no such rows."""
    if not among.any():
        return None
    return share_of(hits[among], of_rows(groups, among), of_rows(weights, among))


def referrals(ranked: RankedRows, acted: Mask, is_referred: Mask, stakes: Stakes | None) -> Referrals:
    """Return what the zone for review holds of the held-out rows, of which the cut-off would have `acted` on some."""
    most_to_gain = None
    if stakes is not None:
        with_hindsight = np.maximum(stakes.if_acted_on(ranked.events), 0)
        forgone = with_hindsight - stakes.earnings(acted, ranked.events)
        most_to_gain = float(np.average(forgone * is_referred, weights=ranked.weights))
    return Referrals(
        rows=rows_in(is_referred, ranked.weights),
        events=rows_in(is_referred & ranked.events, ranked.weights),
        most_to_gain=most_to_gain,
    )


def consequences(ranked: RankedRows, acted: Mask, groups: Ints | None, stakes: Stakes | None) -> Consequences:
    """Return what follows if the `acted` ones of the held-out rows are acted on."""
    events = ranked.events
    weights = ranked.weights
    curve, profit_curve = _curves(ranked, int(acted.sum()), stakes)
    profit = None
    n_estimated = 0
    if stakes is not None:
        profit = mean_profit(stakes.earnings(acted, events), groups, stakes, weights)
        n_estimated = int(stakes.is_estimated.sum())
    return Consequences(
        rows=len(events),
        events=rows_in(events, weights),
        acted_on=rows_in(acted, weights),
        caught=rows_in(acted & events, weights),
        share_acted_on=share_of(acted, groups, weights),
        sensitivity=_share_among(acted, events, groups, weights),
        precision=_share_among(events, acted, groups, weights),
        profit=profit,
        curve=curve,
        profit_curve=profit_curve,
        estimated_rows=n_estimated,
    )
