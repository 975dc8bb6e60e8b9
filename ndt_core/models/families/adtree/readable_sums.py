"""States a fitted sum so that it can be read aloud: short coefficients, no idle term, and a value for each gap."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.models.condition import Condition
from ndt_core.models.families.adtree.one_column import NodeRows, threshold_between
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature

_MOST_POINTS = 20  # the largest coefficient of a sum in whole points
_FEW_TOTALS = 64  # a sum that takes no more values than this may part its rows just as well with fewer points
_FEW_POINTS = 6  # the largest coefficient that is then tried
_MOST_DIGITS = 15
_GAP_PRIOR = 4  # in rows: how firmly a gap is held to the median


class _SumCut(NamedTuple):
    """The best cut along a sum."""

    threshold: float
    holds: Mask  # for each of the node's rows, whether its sum is above the threshold
    n_totals: int  # how many different values the sum takes


def readable_sum(
    features: Sequence[Feature], coefficients: Floats, columns: Columns, node: NodeRows, tolerance: float
) -> Condition | None:
    """Return the best condition on a sum of features, or `None` if the sum does not part the node's rows.

    `coefficients` are in the features' own units, and rounding them may lose `tolerance` of the sum's variance. The
    term that matters most comes first, and adds. A single term may be all that is left.
    """
    features = list(features)
    values = np.array([columns.values(feature, node.rows) for feature in features])
    _learn_gap_fills(features, coefficients, values, columns, node)

    weights = node.weights[node.rows]
    centred = values - (values @ weights / weights.sum())[:, None]
    terms, points = rounded_coefficients(coefficients, (centred * weights) @ centred.T, tolerance)
    if not len(terms):
        return None

    # Cut the sum. As long as a simpler sum parts the rows alike, take that one and cut again.
    while True:
        terms = terms[points != 0]
        points = _in_lowest_terms(points[points != 0])
        contributions = points[:, None] * values[terms]
        cut = _cut_sum(contributions, node)
        if cut is None:
            return None

        needed = _needed_terms(contributions, cut.holds)
        if len(needed) < len(terms):
            terms = terms[needed]
            points = points[needed]
            continue
        if cut.n_totals <= _FEW_TOTALS:
            fewer_points = _fewer_points(points, values[terms], cut.holds)
            if fewer_points is not None:
                points = fewer_points
                continue
        return Condition(tuple(features[term] for term in terms), tuple(points.tolist()), cut.threshold)


def rounded_coefficients(coefficients: Floats, covariance: Floats, tolerance: float) -> tuple[Ints, Floats]:
    """Return the terms that move a sum, the furthest first, and short coefficients for them. The first is positive.

    `covariance` is that of the terms, and the rounding may lose `tolerance` of the sum's variance.
    """
    spreads = np.abs(coefficients) * np.sqrt(covariance.diagonal())
    terms = np.argsort(-spreads, kind="stable")[: np.count_nonzero(spreads)]
    if not len(terms):
        return terms, coefficients[terms]
    points = _shortest_rounding(coefficients[terms], covariance[terms][:, terms], tolerance)
    return terms[points != 0], _in_lowest_terms(points[points != 0])


def _learn_gap_fills(
    features: list[Feature], coefficients: Floats, values: Floats, columns: Columns, node: NodeRows
) -> None:
    """Make a number's gaps count as the value that fits their rows best, unless the sum has a flag for those gaps.

    This changes `features` and `values[term, row]` in place.
    """
    has_gap_flag = {feature.column for feature in features if feature.role == "gap"}
    for term, feature in enumerate(features):
        if feature.role != "value" or feature.column in has_gap_flag or not coefficients[term]:
            continue
        is_gap = np.isnan(columns.arrays[feature.column][node.rows])
        if not is_gap.any() or is_gap.all():
            continue
        known_values = values[term, ~is_gap]
        if not np.ptp(known_values):
            continue

        # How much more the rows with a gap need from the sum than the others do, shrunk towards zero.
        weights = node.weights[node.rows]
        residuals = node.responses[node.rows] - coefficients @ values
        residuals -= np.average(residuals[~is_gap], weights=weights[~is_gap])
        shift = weights[is_gap] @ residuals[is_gap] / (weights[is_gap].sum() + _GAP_PRIOR * weights.mean())

        # The fill stays within the known values, and is rounded to two digits of half their range.
        fill = float(np.clip(feature.fill + shift / coefficients[term], known_values.min(), known_values.max()))
        n_decimals = 1 - math.floor(math.log10(np.ptp(known_values) / 2))
        fill = round(fill, n_decimals) + 0.0  # adding 0 turns -0.0 into 0.0
        features[term] = replace(feature, fill=fill)
        values[term, is_gap] = fill


def _whole_multiples(coefficients: Floats, largest_points: Floats) -> Floats:
    """Return `[candidate, term]`: the coefficients scaled so that the largest is each of these numbers, and rounded."""
    return np.round(largest_points[:, None] * (coefficients / np.abs(coefficients).max()))


def _roundings(coefficients: Floats) -> Iterator[Floats]:
    """Yield batches of `[candidate, term]` that point about as the coefficients do, the easiest to read first."""
    yield _whole_multiples(coefficients, np.arange(1.0, _MOST_POINTS + 1))

    # The smallest becomes 1. If the largest then has over four digits, all are divided by up to a thousand.
    scaled = coefficients / np.abs(coefficients).min()
    excess_digits = math.floor(math.log10(np.abs(scaled).max())) - 3
    scaled /= 10.0 ** max(min(excess_digits, 3), 0)
    for n_digits in range(1, _MOST_DIGITS + 1):
        yield np.array([[float(f"{value:.{n_digits}g}") for value in scaled]])


def _shortest_rounding(coefficients: Floats, covariance: Floats, tolerance: float) -> Floats:
    """Return the first rounding whose sum shares all but `tolerance` of its variance with the exact sum."""
    covariance_with_exact = covariance @ coefficients
    exact_variance = coefficients @ covariance_with_exact
    for batch in _roundings(coefficients):
        covariances = batch @ covariance_with_exact
        variances = ((batch @ covariance) * batch).sum(axis=1)
        is_close = (covariances > 0) & (covariances**2 >= (1 - tolerance) * variances * exact_variance)
        if is_close.any():
            return batch[is_close.argmax()]
    return coefficients


def _in_lowest_terms(points: Floats) -> Floats:
    """Return the points with the first one positive, and without any common factor if they are small and whole."""
    points = points * np.sign(points[0])
    if (points == points.round()).all() and np.abs(points).max() <= _MOST_POINTS:
        points /= math.gcd(*points.astype(int).tolist())
    return points


def _cut_sum(contributions: Floats, node: NodeRows) -> _SumCut | None:
    """Return the best cut along the sum of `contributions[term, row]`, or `None` if there is no cut."""
    sums = sum(contributions[1:], contributions[0])  # from the left, as `Condition.project` adds
    distinct, ranks = np.unique(sums, return_inverse=True)

    # Sums that differ by rounding error alone must stay on one side, wherever they are worked out. They share a bin.
    ends_bin = np.diff(distinct) > 1e-12 * np.abs(contributions).max()
    bin_of_rank = np.concatenate([[0], ends_bin.cumsum()])
    last_rank_of_bin = np.flatnonzero(ends_bin)
    n_totals = len(last_rank_of_bin) + 1

    cut = node.best_cut(node.histogram(bin_of_rank[ranks], n_totals + 1))  # the bin for gaps stays empty
    if cut.bin_below < 0:
        return None
    rank_below = last_rank_of_bin[cut.bin_below]
    threshold = threshold_between(distinct[rank_below], distinct[rank_below + 1])
    return _SumCut(threshold, sums > threshold, n_totals)


def _needed_terms(contributions: Floats, holds: Mask) -> list[int]:
    """Return the terms of `contributions[term, row]` that it takes to part the rows as `holds` does.

    The last terms are dropped first, and one term is always left.
    """
    of_yes_rows = contributions.compress(holds, axis=1)
    of_no_rows = contributions.compress(~holds, axis=1)
    yes_sums = of_yes_rows.sum(axis=0)
    no_sums = of_no_rows.sum(axis=0)
    needed = list(range(len(contributions)))
    for term in reversed(range(len(contributions))):
        yes_sums_without = yes_sums - of_yes_rows[term]
        no_sums_without = no_sums - of_no_rows[term]
        lowest_yes = yes_sums_without.min()
        highest_no = no_sums_without.max()
        rounding_error = 1e-9 * max(abs(lowest_yes), abs(highest_no), np.abs(of_yes_rows[term, 0]))
        if len(needed) > 1 and lowest_yes - highest_no > rounding_error:
            needed.remove(term)
            yes_sums = yes_sums_without
            no_sums = no_sums_without
    return needed


def _fewer_points(points: Floats, values: Floats, holds: Mask) -> Floats | None:
    """Return smaller whole points that part the rows of `values[term, row]` just as `holds` does, if there are any."""
    limit = min(np.abs(points).max(), _FEW_POINTS + 1)
    batch = _whole_multiples(points, np.arange(1.0, limit))
    lowest_yes = (batch @ values.compress(holds, axis=1)).min(axis=1)
    highest_no = (batch @ values.compress(~holds, axis=1)).max(axis=1)
    parts_alike = lowest_yes - highest_no > 1e-9 * np.abs(values).max()
    if not parts_alike.any():
        return None
    return batch[parts_alike.argmax()]
