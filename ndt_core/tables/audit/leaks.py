"""Finds columns that give the target away: by their values, by their gaps, or for some classes only."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints, Mask
from ndt_core.tables.table import Table
from ndt_core.tables.target.classes import Labels
from ndt_core.tables.target.values import NumericTarget

_LEAK_SCORE = 0.97
_GAP_LEAK_SCORE = 0.9
_GAP_LEAK_SHARE = 0.6  # of the variance of a target's ranks, of which two bins can explain 75% at most
_SAMPLE_CELLS = 3_000_000
_FEW_ROWS = 20

# A column tells some classes apart if it puts this share of each on one side, and they hold this share of all rows.
_PURITY, _COVERAGE = 0.995, 0.65


@dataclass(frozen=True)
class Leak:
    """A column that predicts the target almost alone."""

    column: str
    by_gaps: bool
    score: float  # balanced accuracy, or for a numeric target the share of its ranks' variance
    classes: tuple[str, ...] = ()  # the classes that it tells apart, if not all


def plain_cells(values: pd.Series) -> np.ndarray:
    """Floats for numbers and dates, with NaN for a gap; level numbers for labels, with -1."""
    if values.dtype == "category":
        return values.cat.codes.to_numpy()
    cells = values.to_numpy()
    return (cells - np.datetime64(0, "s")) / np.timedelta64(1, "s") if cells.dtype.kind == "M" else cells


def find_leaks(table: Table, target: Labels | NumericTarget, names: list[str]) -> list[Leak]:
    """The leaks among the columns named, strongest first."""
    size = sample_size(len(names))
    if isinstance(target, NumericTarget):
        rows = np.random.default_rng(0).permutation(np.flatnonzero(~np.isnan(target.values)))[:size]
        ranks = pd.Series(target.values[rows]).rank().to_numpy()
        if len(rows) < _FEW_ROWS or not ranks.std():
            return []
        leaks = [_numeric_leak(name, plain_cells(table.frame[name])[rows], ranks) for name in names]
    else:
        rows = balanced_sample(target, size)
        present, classes = np.unique(target.codes[rows], return_inverse=True)
        if len(rows) < _FEW_ROWS or not classes.any():
            return []
        counts = list(target.counts.items())
        sizes = dict(counts[code] for code in present)
        leaks = [_class_leak(name, plain_cells(table.frame[name])[rows], classes, sizes) for name in names]
    return sorted(filter(None, leaks), key=lambda leak: -leak.score)


def sample_size(columns: int) -> int:
    return max(600, min(20_000, _SAMPLE_CELLS // max(1, columns)))


def gaps_of(cells: np.ndarray) -> Mask:
    return np.isnan(cells) if cells.dtype.kind == "f" else cells < 0


def _class_leak(name: str, cells: np.ndarray, classes: Ints, sizes: dict[str, int]) -> Leak | None:
    """Tries all classes, then all but the small ones, then any that the column parts without error."""
    gaps, labels = gaps_of(cells), np.array(list(sizes), object)
    counts = np.array(list(sizes.values()))
    large = (counts >= _FEW_ROWS) & (counts >= 0.05 * counts.sum())
    for chosen in [np.ones_like(large), *[large] * int(2 <= large.sum() < len(large))]:
        rows, told = chosen[classes], () if chosen.all() else tuple(labels[chosen])
        among = (np.cumsum(chosen) - 1)[classes[rows]]
        if gaps.any() and (score := _score(gaps[rows].astype(np.int64), among)) >= _GAP_LEAK_SCORE:
            return Leak(name, True, score, told)
        if (score := _value_score(cells[rows], among)) >= _LEAK_SCORE:
            return Leak(name, False, score, told)
    for by_gaps in (True, False) if len(sizes) > 2 else ():
        if by_gaps and not gaps.any():
            continue
        sides = _clean_sides(gaps.astype(np.int64) if by_gaps else cells, classes, counts)
        if sides is not None:
            return Leak(name, by_gaps, _PURITY, tuple(labels[side][counts[side].argmax()] for side in sides))
    return None


def _clean_sides(cells: np.ndarray, classes: Ints, counts: Ints) -> tuple[Mask, Mask] | None:
    """Two sets of classes that one test on the column keeps wholly apart, if they hold most of the rows."""
    distinct, bins = np.unique(cells, return_inverse=True)
    members = [bins[classes == each] for each in range(len(counts))]
    tests = []  # each gives every class's share of rows that pass it
    if cells.dtype.kind == "f":
        members = list(map(np.sort, members))
        tops = [each[int(np.ceil(_PURITY * len(each))) - 1] for each in members]
        tests += list(np.array([np.searchsorted(each, tops, "right") / len(each) for each in members]).T)
    if len(distinct) <= len(cells) / 10:  # among many rare values, classes are apart by chance
        shares = np.array([np.bincount(each, minlength=len(distinct)) / len(each) for each in members])
        tests += list((shares > 1 - _PURITY) @ shares.T)
    for passing in tests:
        inside, outside = passing >= _PURITY, passing <= 1 - _PURITY
        rows = counts[inside].sum(), counts[outside].sum()
        if min(rows) >= max(_FEW_ROWS, 0.05 * counts.sum()) and sum(rows) >= _COVERAGE * counts.sum():
            return inside, outside
    return None


def _numeric_leak(name: str, cells: np.ndarray, ranks: Floats) -> Leak | None:
    """Works on the target's ranks, so that a logarithm of it is found and one wild value hides nothing."""
    gaps = gaps_of(cells)
    if gaps.any() and (share := _explained(gaps.astype(np.int64), ranks)) >= _GAP_LEAK_SHARE:
        return Leak(name, True, share)
    distinct, bins = np.unique(cells, return_inverse=True)
    most = min(50, len(cells) // 2)
    if cells.dtype.kind == "f" and len(distinct) > most:
        below = np.cumsum(sizes := np.bincount(bins)) - sizes / 2
        bins = np.where(gaps, most, (below * most / len(cells)).astype(np.int64)[bins])
    share = _explained(bins, ranks)
    return Leak(name, False, share) if share >= _LEAK_SCORE else None


def _explained(bins: Ints, values: Floats) -> float:
    """R² of guessing each row's value as the mean of the other rows in its bin."""
    others = np.bincount(bins)[bins] - 1
    totals = np.bincount(bins, values)[bins] - values
    guesses = np.where(others > 0, totals / np.maximum(others, 1), values.mean())
    return float(1 - np.mean((values - guesses) ** 2) / values.var())


def balanced_sample(labels: Labels, size: int) -> Ints:
    """Rows in random order within each class, so that a rare class is seen in full."""
    random = np.random.default_rng(0)
    rows = random.permutation(np.flatnonzero(labels.codes >= 0))
    rows = rows[np.argsort(labels.codes[rows], kind="stable")]
    classes = labels.codes[rows]
    rank = np.arange(len(rows)) - np.searchsorted(classes, classes)
    return rows[(rank < max(12, size // len(labels.classes))) & (np.bincount(classes)[classes] >= 4)]


def _score(bins: Ints, classes: Ints) -> float:
    """Balanced accuracy of guessing each row's class from the other rows in its bin."""
    sizes = np.bincount(classes)
    counts = np.bincount(bins * len(sizes) + classes, minlength=(bins.max() + 1) * len(sizes))
    counts = counts.reshape(-1, len(sizes))
    shares = counts / sizes
    ranked = np.sort(shares, axis=1)
    best_other = np.where(shares == ranked[:, -1:], ranked[:, -2:-1], ranked[:, -1:])
    return float((shares * ((counts - 1) / sizes > best_other)).sum() / len(sizes))


def _value_score(cells: np.ndarray, classes: Ints) -> float:
    distinct, bins = np.unique(cells, return_inverse=True)
    if cells.dtype.kind != "f" or len(distinct) <= 2 * (classes.max() + 1):
        return _score(bins, classes)
    # Classes that a number gives away lie in bands, so one cut between each two neighbours finds them.
    members = sorted((np.sort(bins[classes == each]) for each in range(classes.max() + 1)), key=np.median)
    cuts = []
    for low, high in pairwise(members):
        lead = np.searchsorted(low, low, "right") / len(low) - np.searchsorted(high, low, "right") / len(high)
        cuts.append(low[lead.argmax()])
    return _score(np.where(np.isnan(cells), len(members), np.searchsorted(np.sort(cuts), bins)), classes)
