"""A column of many levels as a number: each level's mean response, shrunk by how little is known of it.

This is target encoding, with the amount of shrinkage found by empirical Bayes. A level of total weight `W`, whose
weighted responses add up to `S`, gets the score `S / (W + prior_weight)`. That is its mean, pulled towards the overall
mean of 0 as if it had further rows of the weight `prior_weight` there.
"""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.tables.encoding.features import GAP, OTHER, Feature, Input

FOLDS = 10

_MIN_STANDARD_ERRORS = 1  # by which the levels must differ beyond chance, for a response to get a feature
_MAX_SHARE_BETWEEN = 0.99  # keeps the prior weight above 0, so that a level with no rows has a score
_SCORE_DECIMALS = 5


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
    """Return the scores of a category's levels, with a feature for each response that differs between the levels.

    The test for that is a one-way analysis of variance. If the levels meant nothing, the sum of squares between them,
    in units of `noise`, would be about chi-squared: with a mean of `dof`, and a variance of `2 * dof`.
    """
    sample_weight = responses.weights
    # Gaps count as one more level, and so do all the cells that are not among the levels.
    level_and_fold = codes % source.n_codes * FOLDS + responses.folds

    def sum_by_level_and_fold(amounts: Floats) -> Floats:
        sums = np.bincount(level_and_fold, weights=amounts, minlength=source.n_codes * FOLDS)
        return sums.astype(np.float64, copy=False).reshape(source.n_codes, FOLDS)

    fold_weights = sum_by_level_and_fold(sample_weight)
    level_weights = fold_weights.sum(axis=1)
    total_weight = sample_weight.sum()
    has_rows = level_weights > 0
    dof = int(has_rows.sum()) - 1  # degrees of freedom
    if dof < 1:
        return LevelScores(features=(), cross_fitted=np.empty((0, len(codes))), evidence=0.0)

    features = []
    cross_fitted = []
    z_scores = []
    for response in responses.values:
        weighted_response = sample_weight * response
        # If levels meant nothing, each would add `noise` to the sum of squares between levels.
        noise = weighted_response @ weighted_response / total_weight
        if not noise > 0:
            continue

        # Test whether the levels differ by more than chance.
        fold_sums = sum_by_level_and_fold(weighted_response)
        level_sums = fold_sums.sum(axis=1)
        sum_of_squares_between = (level_sums[has_rows] ** 2 / level_weights[has_rows]).sum()
        excess = sum_of_squares_between / noise - dof
        z_score = excess / np.sqrt(2 * dof)
        z_scores.append(z_score)
        if z_score < _MIN_STANDARD_ERRORS:
            continue

        # Shrink the levels' means. A typical row's weight is Σ w² y² / Σ w y², which is 1 if all weights are.
        row_weight = noise * total_weight / (weighted_response @ response)
        prior_weight = _estimate_prior_weight(excess, dof, row_weight, level_weights, total_weight)
        features.append(_make_score_feature(source.name, level_sums / (level_weights + prior_weight)))

        # A training row is scored by the other folds alone, so that its score does not hold its own response.
        other_sums = level_sums[:, None] - fold_sums
        other_weights = level_weights[:, None] - fold_weights
        out_of_fold_scores = other_sums / (other_weights + prior_weight)
        cross_fitted.append(out_of_fold_scores.ravel()[level_and_fold])

    # Stouffer's method pools the responses' z-scores into one.
    evidence = float(np.sum(z_scores) / np.sqrt(max(len(z_scores), 1)))
    return LevelScores(tuple(features), np.reshape(cross_fitted, (len(features), len(codes))), evidence)


def _estimate_prior_weight(
    excess: float, dof: int, row_weight: float, level_weights: Floats, total_weight: float
) -> float:
    """Return the weight of the prior: `row_weight` times the variance within levels over that between them.

    `excess` is how far the chi-squared statistic lies above its `dof` degrees of freedom. If a share s of the variance
    lies between the levels, the expected excess is `s * effective_weight / row_weight`, where

        effective_weight = total_weight - Σ level_weights² / total_weight - dof * row_weight.

    Solving that for s gives the estimate, by the method of moments.
    """
    effective_weight = total_weight - float(level_weights @ level_weights) / total_weight - dof * row_weight
    effective_weight = max(effective_weight, 1e-9 * total_weight)  # it is 0 if every level has one row
    share_between = min(excess * row_weight / effective_weight, _MAX_SHARE_BETWEEN)
    return row_weight * (1 - share_between) / share_between


def _make_score_feature(name: str, scores: Floats) -> Feature:
    """Return the feature for the `scores` of a column's levels, which end with those of `OTHER` and `GAP`."""
    rounded = (scores.round(_SCORE_DECIMALS) + 0.0).tolist()  # adding 0 turns -0.0 into 0.0
    return Feature(name, "score", fill=rounded[GAP], other=rounded[OTHER], scores=tuple(rounded[:OTHER]))
