"""The first decisions of a sparse ADTree on spectra. Each is a *duel*, which parts its tree's class from one rival.

Boosting alone fails there in three ways. A class that lies among others cannot be cut from all the rest by one sum.
With few rows and many wavelengths, almost any sum parts the training rows, so boosting has no reason to prefer a good
one. And a new row that just misses its own class's one decision then ties with every other class.

So each tree begins with the decisions that linear discriminant analysis implies. A duel's sum learns from the rows of
every class how the wavelengths vary together, and its threshold lies between the two classes' means.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.condition import Condition
from ndt_core.models.families.adtree.one_column import threshold_between
from ndt_core.models.families.adtree.readable_sums import rounded_coefficients
from ndt_core.models.families.adtree.search_rows import sum_terms_for
from ndt_core.models.families.adtree.split_search import NodeOptions
from ndt_core.models.training_data import TrainingData

_RIDGE_SHARE = 0.1  # of the usual ridge, which would blur the small differences between neighbouring wavelengths
_ROWS_FOR_A_TERM = 2  # With fewer, a sum can pass through every row, and cross-validation no longer sees that.
_ROUNDING_LOSS = 0.02  # of a sum's variance within the classes
_THRESHOLD_LEEWAY = 0.02  # of the distance between the two means, within which a short threshold is sought
_FURTHEST_SHIFT = 0.4  # of the threshold from the midpoint, as a share of that distance

# Which tables get duels.
_FEWEST_WAVELENGTHS = 20
_LEAST_CORRELATION = 0.95  # of the usual wavelength with the two that are most like it
_MOST_COLUMNS_COMPARED = 100
# Many classes gain so much by duels that a noisy or corrected spectrum of many wavelengths gets them too.
_MANY_WAVELENGTHS = 50
_LEAST_CORRELATION_FOR_MANY = 0.6


def calls_for_duels(data: TrainingData) -> bool:
    """Return whether the rows are spectra, and their target is classes.

    A learner knows neither the columns' meaning nor their order. So a spectrum is told by each column's near copies.
    """
    n_numeric = sum(source.kind == "numeric" for source in data.train.columns.inputs.values())
    if not data.task.classes or n_numeric < _FEWEST_WAVELENGTHS:
        return False

    sum_terms = sum_terms_for(data)
    n_features = len(sum_terms.features)
    if n_features < _FEWEST_WAVELENGTHS:  # The others are constant in these rows.
        return False
    standardised = sum_terms.matrix[:, :n_features]
    compared = standardised[:, :: 1 + n_features // _MOST_COLUMNS_COMPARED]
    correlations = np.abs(compared.T @ standardised) / len(standardised)
    second_nearest = np.sort(correlations, axis=1)[:, -3]  # The highest is the column's own.
    least_correlation = _LEAST_CORRELATION
    if data.task.outputs > 2 and n_features >= _MANY_WAVELENGTHS:
        least_correlation = _LEAST_CORRELATION_FOR_MANY
    return bool(np.median(second_nearest) >= least_correlation)


class _Duel(NamedTuple):
    """The condition that parts two classes, and where the mean of every class lies along its sum."""

    condition: Condition
    distances: Floats  # [class], from the threshold


class Duels:
    """Fits the duels among the classes of some training rows. Each is fitted once, for both its classes."""

    def __init__(self, data: TrainingData, options: NodeOptions) -> None:
        max_terms = min(options.max_terms, max(len(data.train) // _ROWS_FOR_A_TERM, 1))
        self._options = replace(options, max_terms=max_terms, ridge=options.ridge * _RIDGE_SHARE)
        self._columns = data.train.columns
        self._labels = data.train.targets
        self._sample_weight = data.train.training_weight.astype(np.float64)
        self._sum_terms = sum_terms_for(data)
        self._matrix = self._sum_terms.matrix[:, : len(self._sum_terms.features)]

        n_classes = data.task.outputs
        memberships = (self._labels == np.arange(n_classes)[:, None]) * self._sample_weight  # [class, row]
        self._class_weights = memberships.sum(axis=1)
        self._averaging = memberships / np.maximum(self._class_weights, 1e-300)[:, None]
        self._means = self._averaging @ self._matrix
        self._residuals = self._matrix - self._means[self._labels]
        self._fitted: dict[tuple[int, int], _Duel | None] = {}

    def openings(self, label: int, most: int) -> list[Condition]:
        """Return up to `most` duels that together part one class from all the others, the most useful first."""
        if not self._class_weights[label]:
            return []
        duel_by_rival = {}
        for rival in np.flatnonzero(self._class_weights).tolist():
            duel = None if rival == label else self._duel(min(label, rival), max(label, rival))
            if duel is not None:
                duel_by_rival[rival] = duel

        # A duel also beats each class that lies at least as far beyond its threshold as its own rival does.
        beaten_by = {}
        for rival, duel in duel_by_rival.items():
            lies_beyond = duel.distances / duel.distances[rival] >= 1
            beaten_by[rival] = set(np.flatnonzero(lies_beyond).tolist())

        conditions: list[Condition] = []
        unbeaten = set(duel_by_rival)
        while unbeaten and len(conditions) < most:
            n_beaten_by = {rival: len(beaten_by[rival] & unbeaten) for rival in sorted(unbeaten)}
            best_rival = max(n_beaten_by, key=n_beaten_by.__getitem__)
            conditions.append(duel_by_rival[best_rival].condition)
            unbeaten -= beaten_by[best_rival]
        return conditions

    def _duel(self, first: int, second: int) -> _Duel | None:
        if (first, second) not in self._fitted:
            self._fitted[first, second] = self._fit_duel(first, second)
        return self._fitted[first, second]

    def _fit_duel(self, first: int, second: int) -> _Duel | None:
        """Return the duel of two classes, or None if no sum tells their means apart."""
        # Regression on +1 and -1 gives the discriminant direction. The rows of the other classes join in with their own
        # means taken off and a target of 0, which pools the covariance within the classes.
        y = (self._labels == second).astype(np.float64) - (self._labels == first)
        midpoint = (self._means[first] + self._means[second]) / 2
        matrix = np.where(y[:, None] != 0, self._matrix - midpoint, self._residuals)
        terms, slopes, unexplained = self._options.fit_sum(matrix, np.arange(len(y)), y, self._sample_weight)
        if not len(terms):
            return None

        # Round it in the columns' own units.
        scales = self._sum_terms.scales[terms]
        covariance = np.atleast_2d(np.cov(matrix[:, terms] * scales, rowvar=False, aweights=self._sample_weight))
        kept, coefficients = rounded_coefficients(slopes / scales, covariance, _ROUNDING_LOSS * unexplained)
        features = tuple(self._sum_terms.features[term] for term in terms[kept])
        sums = self._columns.matrix(features) @ coefficients
        means = self._averaging @ sums
        distance = means[second] - means[first]
        if not distance:
            return None

        # Two normal classes of one variance are equally likely at the midpoint, moved towards the rarer class.
        variance = np.average((sums - means[self._labels]) ** 2, weights=self._sample_weight)
        log_odds = np.log(self._class_weights[second] / self._class_weights[first])
        shift = np.clip(-variance * log_odds / distance**2, -_FURTHEST_SHIFT, _FURTHEST_SHIFT)
        exact = (means[first] + means[second]) / 2 + shift * distance
        leeway = _THRESHOLD_LEEWAY * abs(distance)
        threshold = threshold_between(exact - leeway, exact + leeway)
        return _Duel(Condition(features, tuple(coefficients.tolist()), threshold), means - threshold)
