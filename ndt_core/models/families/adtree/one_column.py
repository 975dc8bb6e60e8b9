"""States the best cut of one column as a condition: its exact threshold or its set of levels, and where gaps go."""

import math
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.condition import Condition, round_between
from ndt_core.models.families.adtree.search_rows import BinnedColumns
from ndt_core.models.families.adtree.split_scan import TOTAL, WEIGHT, BinCut, Criterion, best_cut, build_histogram
from ndt_core.tables.encoding.features import GAP, OTHER, Feature

_WIDEST_ROUNDED = 1e300  # the distance between two values, up to which a short number is sought between them


class NodeRows(NamedTuple):
    """The rows at a prediction node. `weights` and `responses` cover all the training rows."""

    rows: Ints
    weights: Floats
    responses: Floats
    criterion: Criterion

    def histogram(self, bins: Ints, n_bins: int) -> Floats:
        """Return the weight and the weighted response in each bin, where `bins` holds the bin of each of `rows`."""
        return build_histogram(bins, n_bins, self.rows, self.weights, self.responses)

    def best_cut(self, histogram: Floats) -> BinCut:
        return best_cut(histogram, histogram[:, WEIGHT].sum(), histogram[:, TOTAL].sum(), self.criterion)


class SignedFlag(NamedTuple):
    """A flag that marks a set of bins if its `sign` is 1, and all the other bins if it is -1."""

    feature: Feature
    sign: int


def threshold_between(low: float, high: float) -> float:
    """Return a short number that parts two values, however far apart they are."""
    low = float(low)
    high = float(high)
    if math.isfinite(high - low) and high - low < _WIDEST_ROUNDED:
        return round_between(low, high)
    return low / 2 + high / 2


def level_flag(binned: BinnedColumns, column: int, is_above_cut: Mask, node: NodeRows) -> SignedFlag:
    """Return the flag that parts a category's bins as `is_above_cut` does, which covers the bins of all columns.

    The side with fewer levels is the one that is listed. Other levels and gaps go with the heavier side if the node
    has none.
    """
    source, _ = binned.sources[column]
    # A category's bins are its levels, then `OTHER`, then `GAP`.
    side_of_bin = binned.bins_of_column(is_above_cut, column).tolist()
    histogram = node.histogram(binned.bins[column, node.rows].astype(np.intp), len(side_of_bin))
    weight_of_bin = histogram[:, WEIGHT].tolist()

    sides_of_known_rows = {side_of_bin[index] for index, weight in enumerate(weight_of_bin[:GAP]) if weight > 0}
    others_go_with_gaps = source.ordered and (source.on_scale(binned.table.arrays[source.name]) == OTHER).any()
    if len(sides_of_known_rows) < 2:  # the cut only parts the gaps from the rest
        if others_go_with_gaps:
            return SignedFlag(Feature(source.name, "set", levels=source.levels), -1 if side_of_bin[GAP] else 1)
        return SignedFlag(Feature(source.name, "gap"), 1 if side_of_bin[GAP] else -1)

    if source.ordered:
        listed_side = True
        listed_levels = [level for level, is_above in enumerate(side_of_bin[:OTHER]) if is_above]
    else:
        listed_side, listed_levels = _shorter_side(side_of_bin[:OTHER], weight_of_bin[:OTHER])

    listed_weight = sum(weight for weight, side in zip(weight_of_bin, side_of_bin, strict=True) if side == listed_side)
    listed_is_heavier = 2 * listed_weight > sum(weight_of_bin)

    def flag_of_bin(index: int) -> float:
        if weight_of_bin[index] > 0:
            return float(side_of_bin[index] == listed_side)
        return float(listed_is_heavier)

    names = tuple(source.levels[level] for level in listed_levels)
    other = flag_of_bin(GAP if others_go_with_gaps else OTHER)
    if source.other_place is not None:
        other = float(side_of_bin[source.other_place] == listed_side)
    feature = Feature(source.name, "set", fill=flag_of_bin(GAP), levels=names, other=other)
    return SignedFlag(feature, 1 if listed_side else -1)


def _shorter_side(side_of_level: list[bool], weight_of_level: list[float]) -> tuple[bool, list[int]]:
    """Return the side of a cut that has fewer of the node's levels, though at least one, and those levels.

    In a tie it is the side with the last level, so that "No" and "Yes" read as "is Yes".
    """
    levels_by_side: dict[bool, list[int]] = {}
    for level, weight in enumerate(weight_of_level):
        if weight > 0:
            levels_by_side.setdefault(side_of_level[level], []).append(level)
    shorter = min(levels_by_side, key=lambda side: (len(levels_by_side[side]), -levels_by_side[side][-1]))
    return shorter, levels_by_side[shorter]


def one_column_condition(binned: BinnedColumns, column: int, is_above_cut: Mask, node: NodeRows) -> Condition | None:
    """Return the best condition on one column, or `None` if the column does not part the node's rows.

    The scan worked on bins, so a number's threshold is sought again among all its values.
    """
    source, role = binned.sources[column]
    if role == "set":
        return _flag_condition(level_flag(binned, column, is_above_cut, node).feature)

    distinct, ranks = binned.ranks(column)
    ranks = ranks[node.rows]
    gap_rank = len(distinct)
    histogram = node.histogram(ranks, gap_rank + 1)
    cut = node.best_cut(histogram)
    if cut.bin_below < 0:
        return None
    if cut.bin_above == gap_rank:
        return _flag_condition(Feature(source.name, "gap"))

    gaps_go_above = cut.gaps_go_above
    if not histogram[gap_rank, WEIGHT] > 0:  # with no gaps to learn from, they go where most rows go
        gaps_go_above = 2 * int(np.count_nonzero(ranks > cut.bin_below)) > len(ranks)
    threshold = threshold_between(distinct[cut.bin_below], distinct[cut.bin_above])
    return Condition.above(source.name, role, threshold, gaps_go_above)


def _flag_condition(flag: Feature) -> Condition:
    """Return the condition that a flag is 1."""
    return Condition((flag,), (1.0,), 0.5)
