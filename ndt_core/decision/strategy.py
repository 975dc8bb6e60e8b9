"""The strategy table: the rows in bands from the likeliest event down, with what is done in each and what it holds."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.decision.cutoffs import RankedRows, edge_nearest
from ndt_core.tables.disclosure import FEWEST_ROWS_OF_A_LEVEL
from ndt_core.tasks.class_rule import ClassRule
from ndt_core.tasks.estimate import of_rows

FEWEST_ROWS_OF_A_BAND = FEWEST_ROWS_OF_A_LEVEL  # The outcomes of fewer could point to single people.
_USUAL_BANDS = 10
_ROWS_WANTED_IN_A_BAND = 20  # With fewer, its event rate says little, so a small table gets fewer bands.


@dataclass(frozen=True)
class BandFigures:
    """What the held-out rows in one band were like. The shares go by the rows' weights."""

    rows: int
    event_rate: float
    cumulative_share: float  # of all the rows: those in this band or a likelier one
    cumulative_events: float  # the same, of all the events
    profit: float | None  # of acting on this band, for one row of all. So the bands acted on add up to the profit


@dataclass(frozen=True)
class StrategyBand:
    """The rows whose chance of the event is at least `from_chance`, and below that of the band before."""

    from_chance: float
    action: str  # "act", "refer" or "leave". It is blank where there is no cut-off
    figures: BandFigures | None  # None for a band of very few rows, which is kept only as it has its own action


def strategy_bands(
    rule: ClassRule, held_out: RankedRows, profits: Floats | None, own_chances: Floats
) -> tuple[StrategyBand, ...]:
    """Return about ten bands, likeliest first. The action changes only between two of them.

    `profits` holds what acting on each held-out row would earn. `own_chances` are those that the rule's model gives to
    some rows, so that every band has a total on its card. They are the held-out chances, unless it was refitted since.
    """
    edges = _action_edges(rule)
    if rule.cutoff is not None:  # Inside a zone for review, the cut-off changes no action.
        edges = _with_edge(edges, rule.cutoff, held_out.probabilities, own_chances)

    n_bands = min(_USUAL_BANDS, len(held_out.events) // _ROWS_WANTED_IN_A_BAND)
    for low, high in pairwise([*edges, np.inf]):
        inside = own_chances[_is_within(own_chances, low, high)]
        n_parts = round(n_bands * len(inside) / len(own_chances))
        for part in range(1, n_parts):
            edge = edge_nearest(inside, share_below=part / n_parts)
            edges = _with_edge(edges, edge, held_out.probabilities, own_chances)

    bands = []
    for low, high in pairwise([*edges, np.inf]):
        action = str(rule.actions_at(np.array(low)))
        bands.append(StrategyBand(low, action, _figures(held_out, profits, low, high)))
    return tuple(reversed(bands))


def _is_within(chances: Floats, low: float, high: float) -> Mask:
    return (chances >= low) & (chances < high)


def _action_edges(rule: ClassRule) -> list[float]:
    """Return the chances at which an action begins, from 0 up."""
    if rule.cutoff is None:
        return [0.0]
    edges = rule.review or (rule.cutoff,)
    return sorted({0.0, *(edge for edge in edges if edge <= 1)})


def _with_edge(edges: list[float], edge: float, held_out_chances: Floats, own_chances: Floats) -> list[float]:
    """Return the edges with one more, unless it would leave a band of very few rows on either side."""
    low = max(other for other in edges if other <= edge)
    high = min((other for other in edges if other > edge), default=np.inf)
    for start, end in ((low, edge), (edge, high)):
        n_held_out = _is_within(held_out_chances, start, end).sum()
        if n_held_out < FEWEST_ROWS_OF_A_BAND or not _is_within(own_chances, start, end).any():
            return edges
    return sorted([*edges, edge])


def _figures(held_out: RankedRows, profits: Floats | None, low: float, high: float) -> BandFigures | None:
    is_inside = _is_within(held_out.probabilities, low, high)
    if is_inside.sum() < FEWEST_ROWS_OF_A_BAND:
        return None
    is_reached = held_out.probabilities >= low
    cumulative_events = 0.0
    if held_out.events.any():
        cumulative_events = held_out.share(is_reached & held_out.events) / held_out.share(held_out.events)
    profit = None
    if profits is not None:
        profit = float(np.average(profits * is_inside, weights=held_out.weights))
    return BandFigures(
        rows=int(is_inside.sum()),
        event_rate=float(np.average(held_out.events[is_inside], weights=of_rows(held_out.weights, is_inside))),
        cumulative_share=held_out.share(is_reached),
        cumulative_events=cumulative_events,
        profit=profit,
    )
