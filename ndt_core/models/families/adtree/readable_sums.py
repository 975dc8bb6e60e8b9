"""States a fitted sum so that it can be read aloud: short coefficients, no idle term, and a value for each gap."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats, Mask
from ndt_core.models.condition import Condition
from ndt_core.models.families.adtree.one_column import NodeRows, threshold_between
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature

_FEW_POINTS, _MOST_POINTS = 6, 20
_FEW_TOTALS = 64  # a sum that takes no more values than this may part its rows just as well with fewer points
_GAP_PRIOR = 4  # in rows: how firmly a gap is held to the median


def _learn_fills(features: list[Feature], beta: Floats, values: Floats, columns: Columns, node: NodeRows) -> None:
    """Make a number's gaps count as the value that fits their rows best. Changes `features` and `values[term, row]`."""
    flagged = {feature.column for feature in features if feature.role == "gap"}
    for term, feature in enumerate(features):
        if feature.role != "value" or feature.column in flagged or not beta[term]:
            continue
        gaps = np.isnan(columns.arrays[feature.column][node.rows])
        if not gaps.any() or not np.ptp(known := values[term, ~gaps] if not gaps.all() else values[term]):
            continue
        weights, errors = node.weights[node.rows], node.responses[node.rows] - beta @ values
        errors -= np.average(errors[~gaps], weights=weights[~gaps])
        shift = weights[gaps] @ errors[gaps] / (weights[gaps].sum() + _GAP_PRIOR * weights.mean())
        fill = float(np.clip(feature.fill + shift / beta[term], known.min(), known.max()))
        features[term] = replace(feature, fill=round(fill, 1 - math.floor(math.log10(np.ptp(known) / 2))) + 0.0)
        values[term, gaps] = features[term].fill


def _roundings(beta: Floats) -> Iterator[Floats]:
    """Batches of `[candidate, term]` that point about as `beta` does, the easiest to read first."""
    yield np.round(np.arange(1, _MOST_POINTS + 1)[:, None] * (beta / np.abs(beta).max()))
    # The smallest becomes 1, unless the largest would then be too long to read.
    scaled = beta / np.abs(beta).min()
    scaled /= 10.0 ** max(min(math.floor(math.log10(np.abs(scaled).max())) - 3, 3), 0)
    for digits in range(1, 16):
        yield np.array([[float(f"{each:.{digits}g}") for each in scaled]])


def _shortest(beta: Floats, covariance: Floats, tolerance: float) -> Floats:
    """The first rounding whose sum shares all but `tolerance` of its variance with the exact sum."""
    pull = covariance @ beta
    for batch in _roundings(beta):
        shared, own = batch @ pull, ((batch @ covariance) * batch).sum(axis=1)
        close = (shared > 0) & (shared**2 >= (1 - tolerance) * own * (beta @ pull))
        if close.any():
            return batch[close.argmax()]
    return beta


def _without_idle_terms(parts: Floats, holds: Mask) -> list[int]:
    """The terms of `parts[term, row]` that it takes to part the rows as `holds` does. The last are dropped first."""
    kept, yes, no = list(range(len(parts))), parts.compress(holds, axis=1), parts.compress(~holds, axis=1)
    total_yes, total_no = yes.sum(axis=0), no.sum(axis=0)
    for term in kept[::-1]:
        rest_yes, rest_no = total_yes - yes[term], total_no - no[term]
        lowest, highest = rest_yes.min(), rest_no.max()
        if len(kept) > 1 and lowest - highest > 1e-9 * max(abs(lowest), abs(highest), np.abs(yes[term, 0])):
            kept.remove(term)
            total_yes, total_no = rest_yes, rest_no
    return kept


def _fewer_points(points: Floats, values: Floats, holds: Mask) -> Floats | None:
    """Smaller whole points that part the rows of `values[term, row]` just as `holds` does, if there are any."""
    largest = np.abs(points).max()
    batch = np.round(np.arange(1, min(largest, _FEW_POINTS + 1))[:, None] * (points / largest))
    lowest = (batch @ values.compress(holds, axis=1)).min(axis=1)
    same = lowest - (batch @ values.compress(~holds, axis=1)).max(axis=1) > 1e-9 * np.abs(values).max()
    return batch[same.argmax()] if same.any() else None


def readable_sum(
    features: Sequence[Feature], beta: Floats, columns: Columns, node: NodeRows, tolerance: float
) -> Condition | None:
    """The best condition along `beta`, in the features' own units. The term that matters most comes first, and adds.

    Rounding may lose `tolerance` of the sum's variance. A single term may be all that is left.
    """
    features, weights = list(features), node.weights[node.rows]
    values = np.array([columns.values(feature, node.rows) for feature in features])
    _learn_fills(features, beta, values, columns, node)
    centred = values - (values @ weights / weights.sum())[:, None]
    covariance = (centred * weights) @ centred.T
    importance = np.abs(beta) * np.sqrt(covariance.diagonal())
    order = np.argsort(-importance, kind="stable")[: np.count_nonzero(importance)]
    if not len(order):
        return None
    points = _shortest(beta[order], covariance[order][:, order], tolerance)
    while True:
        order, points = order[points != 0], points[points != 0]
        points = points * np.sign(points[0])
        if (points == points.round()).all() and np.abs(points).max() <= _MOST_POINTS:
            points /= math.gcd(*points.astype(int).tolist())
        parts = points[:, None] * values[order]
        along = sum(parts[1:], parts[0])  # from the left, as `Condition.project` adds
        distinct, places = np.unique(along, return_inverse=True)
        # Sums that differ by rounding error alone must stay on one side, wherever they are worked out.
        apart = np.diff(distinct) > 1e-12 * np.abs(parts).max()
        groups, ends = np.concatenate([[0], apart.cumsum()]), np.flatnonzero(apart)
        _, below, _, _ = node.best_cut(node.histogram(groups[places], len(ends) + 2))
        if below < 0:
            return None
        threshold = threshold_between(*distinct[ends[below] : ends[below] + 2])
        holds = along > threshold
        if len(kept := _without_idle_terms(parts, holds)) < len(order):
            order, points = order[kept], points[kept]
        elif len(ends) < _FEW_TOTALS and (fewer := _fewer_points(points, values[order], holds)) is not None:
            points = fewer
        else:
            return Condition(tuple(features[term] for term in order), tuple(points.tolist()), threshold)
