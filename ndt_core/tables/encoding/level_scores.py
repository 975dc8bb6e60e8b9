"""A column of many levels as a number: each level's mean response, shrunk by how little is known of it."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.tables.encoding.features import Feature, Input

FOLDS = 10


@dataclass(frozen=True, eq=False)
class Responses:
    """What the levels are scored by. Each row of `values` has a weighted mean of 0."""

    values: Floats  # [response, row]: a standardised target, or a flag for each class
    weights: Floats
    folds: Ints  # for each row, a number below `FOLDS`


@dataclass(frozen=True, eq=False)
class LevelScores:
    """One column's `score` features. `evidence` is how far its levels differ beyond chance, in standard errors."""

    features: tuple[Feature, ...]
    cross_fitted: Floats  # [feature, row]: each training row's score, learnt without its own fold
    evidence: float


def score_levels(source: Input, codes: Ints, responses: Responses) -> LevelScores:
    """Shrink by empirical Bayes. A response that varies between the levels no more than by chance gets no feature."""
    slots, weights = source.slots, responses.weights
    cells = codes % slots * FOLDS + responses.folds  # gaps are one more level

    def by_level_and_fold(amounts: Floats) -> Floats:
        return np.bincount(cells, amounts, slots * FOLDS).astype(np.float64, copy=False).reshape(slots, FOLDS)

    mass = by_level_and_fold(weights)
    level_mass, total = mass.sum(axis=1), weights.sum()
    seen = level_mass > 0
    freedom = int(seen.sum()) - 1
    features, cross_fitted, excesses = [], [], []
    for response in responses.values:
        amounts = weights * response
        # If levels meant nothing, each would add `noise` to the sum of squares between levels.
        if freedom < 1 or not (noise := amounts @ amounts / total) > 0:
            continue
        sums = by_level_and_fold(amounts)
        level_sums = sums.sum(axis=1)
        between = (level_sums[seen] ** 2 / level_mass[seen]).sum()
        excesses.append((between / noise - freedom) / np.sqrt(2 * freedom))
        if excesses[-1] < 1:
            continue
        # A one-way analysis of variance. `prior` is the variance within levels over that between them.
        one_row = noise * total / (amounts @ response)  # a typical weight
        room = max(total - level_mass @ level_mass / total - freedom * one_row, 1e-9 * total)
        share_between = min((between / noise - freedom) * one_row / room, 0.99)
        prior = one_row * (1 - share_between) / share_between
        scores = (level_sums / (level_mass + prior)).round(5) + 0.0
        *known, other, gap = scores.tolist()
        features.append(Feature(source.name, "score", gap, other=other, scores=tuple(known)))
        cross_fitted.append(((level_sums[:, None] - sums) / (level_mass[:, None] - mass + prior)).ravel()[cells])
    evidence = float(np.sum(excesses) / np.sqrt(max(len(excesses), 1)))
    return LevelScores(tuple(features), np.reshape(cross_fitted, (len(features), len(codes))), evidence)
