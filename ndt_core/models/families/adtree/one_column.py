"""States the best cut of one column as a condition: its exact threshold or its set of levels, and where gaps go."""

import math
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.condition import Condition, round_between
from ndt_core.models.families.adtree.candidates import Candidates
from ndt_core.models.families.adtree.split_scan import Criterion, best_cut, histogram
from ndt_core.tables.encoding.features import GAP, OTHER, Feature


@dataclass(frozen=True, eq=False)
class NodeRows:
    """The rows at a prediction node. `weights` and `responses` cover all the training rows."""

    rows: Ints
    weights: Floats
    responses: Floats
    criterion: Criterion

    def histogram(self, places: Ints, size: int) -> Floats:
        """The weight and the weighted response in each bin, where `places` holds the bin of each of `rows`."""
        return histogram(places, size, self.rows, self.weights, self.responses)

    def best_cut(self, sums: Floats) -> tuple[float, int, int, bool]:
        return best_cut(sums, sums[:, 0].sum(), sums[:, 1].sum(), self.criterion)


def threshold_between(low: float, high: float) -> float:
    """A short number that parts two values, however far apart they are."""
    low, high = float(low), float(high)
    return round_between(low, high) if math.isfinite(high - low) and high - low < 1e300 else low / 2 + high / 2


def level_flag(candidates: Candidates, column: int, members: Mask, node: NodeRows) -> tuple[Feature, int]:
    """The flag for a category's bins among `members`, and -1 if it stands for the other bins instead, or else 1.

    The side with fewer levels is the one that is listed. Other levels and gaps go with the heavier side if the node
    has none.
    """
    source = candidates.sources[column][0]
    inside = members[candidates.firsts[column] : candidates.firsts[column + 1]].tolist()
    weights = node.histogram(candidates.bins[column, node.rows].astype(np.intp), len(inside))[:, 0].tolist()
    seen = [level for level, weight in enumerate(weights[:OTHER]) if weight > 0]
    sides = {side: [level for level in seen if inside[level] == side] for side in (False, True)}
    if len({inside[slot] for slot, weight in enumerate(weights[:GAP]) if weight > 0}) < 2:
        return Feature(source.name, "gap"), 1 if inside[GAP] else -1
    if source.ordered:
        listed, levels = True, [level for level, above in enumerate(inside[:OTHER]) if above]
    else:
        # Of two levels, the later is listed, so that "No" and "Yes" read as "is Yes".
        listed = min(filter(sides.__getitem__, sides), key=lambda side: (len(sides[side]), -sides[side][-1]))
        levels = sides[listed]
    heavier = 2 * sum(weight for weight, side in zip(weights, inside, strict=True) if side == listed) > sum(weights)
    other, fill = (inside[slot] == listed if weights[slot] > 0 else heavier for slot in (OTHER, GAP))
    names = tuple(source.levels[level] for level in levels)
    return Feature(source.name, "set", float(fill), names, float(other)), 1 if listed else -1


def one_column_condition(candidates: Candidates, column: int, members: Mask, node: NodeRows) -> Condition | None:
    """The scan worked on bins, so a number's threshold is sought again among all its values."""
    source, role = candidates.sources[column]
    if role == "set":
        return Condition((level_flag(candidates, column, members, node)[0],), (1.0,), 0.5)
    distinct, places = candidates.ranks(column)
    places = places[node.rows]
    sums = node.histogram(places, len(distinct) + 1)
    _, below, above, gaps_above = node.best_cut(sums)
    if below < 0:
        return None
    if above == len(distinct):
        return Condition((Feature(source.name, "gap"),), (1.0,), 0.5)
    if not sums[-1, 0] > 0:  # with no gaps to learn from, they go where most rows go
        gaps_above = 2 * int(np.count_nonzero(places > below)) > len(places)
    return Condition.above(source.name, role, threshold_between(distinct[below], distinct[above]), gaps_above)
