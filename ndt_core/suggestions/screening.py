"""Ranks many formulas roughly, by weighted least squares around one fitted card. It reads plain arrays only.

Near a fitted model, fitting its loss is fitting a *working response* by least squares, with the Hessians as weights.
The gain of some terms is the fall in the squared error that they bring, less what so many would bring by chance. It is
in units of the noise, as a chi-square is.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from ndt_core.arrays import Floats, Ints

_RANK_TOLERANCE = 1e-8  # A direction with less than this part of the terms' squared length holds nothing new
_LEAST_HESSIAN = 0.01  # A row that the card gets surely wrong would otherwise have a wild working response
_TERMS_OF_A_QUESTION = 3  # that were fitted to give its points


def working_response(scores: Floats, classes: Ints) -> tuple[Floats, Floats]:
    """Return `response[row, class]` and `hessian[row]` around a classifier's `scores[row, class]`.

    The response is each row's scores after one Newton step, as in iteratively reweighted least squares.
    """
    n_classes = scores.shape[1]
    probabilities = special.softmax(scores, axis=1)
    hessian = (probabilities * (1 - probabilities)).sum(axis=1) / (n_classes - 1)
    hessian = np.maximum(hessian, _LEAST_HESSIAN)
    residuals = np.eye(n_classes)[classes] - probabilities
    return scores - scores.mean(axis=1, keepdims=True) + residuals / hessian[:, None], hessian


class Screen:
    """Least squares of `response[row, output]` under `weights[row]`. The `card_terms` give the noise."""

    def __init__(self, response: Floats, weights: Floats, card_terms: Sequence[Floats]) -> None:
        self._root_weights = np.sqrt(weights / weights.mean())[:, None]
        self._response = self._root_weights * response
        n_rows, n_outputs = response.shape
        self._n_free_outputs = max(n_outputs - 1, 1)  # the scores of several classes add up to 0

        basis = self.basis_for(card_terms)
        residuals = self._response - basis @ (basis.T @ self._response)
        squared_residuals = (residuals**2).sum(axis=1) + _RANK_TOLERANCE
        residual_dof = max(n_rows - _TERMS_OF_A_QUESTION * basis.shape[1], 1) * self._n_free_outputs
        self._noise = squared_residuals.sum() / residual_dof
        self._relative_noise = squared_residuals / squared_residuals.mean()

    def basis_for(self, terms: Sequence[Floats]) -> Floats:
        """Return an orthonormal basis for the intercept and these terms."""
        intercept = self._root_weights / np.sqrt(len(self._root_weights))
        if not terms:
            return intercept
        return np.hstack([intercept, self._new_directions(np.hstack(terms), intercept)])

    def _new_directions(self, terms: Floats, basis: Floats) -> Floats:
        """Return orthonormal columns for what the weighted terms hold beyond a basis."""
        terms = self._root_weights * terms
        least_squared_length = _RANK_TOLERANCE * np.vdot(terms, terms)
        terms = terms - basis @ (basis.T @ terms)
        squared_lengths, directions = np.linalg.eigh(terms.T @ terms)
        is_new = squared_lengths > least_squared_length
        return terms @ (directions[:, is_new] / np.sqrt(squared_lengths[is_new]))

    def gain(self, terms: Floats, basis: Floats) -> float:
        """Return what `terms[row, term]` gain beyond a basis from `basis_for`."""
        directions = self._new_directions(terms, basis)
        chi_square = np.sum((directions.T @ self._response) ** 2) / self._noise
        # A direction gains 1 by chance, or more if it leans on the noisiest rows. This is the sandwich estimate.
        by_chance = max(self._relative_noise @ (directions**2).sum(axis=1), directions.shape[1])
        return float(chi_square - by_chance * self._n_free_outputs)
