"""Weighs one formula against its two columns, by fits of the task's own loss.

The card's questions on the columns `a` and `b` are taken out, and its other questions stay. Write `G(x)` for the fall
in the deviance that curves over `x` then bring, in units of the noise, less what so many terms would bring by chance.
A formula `f` has

    merit       = G(f) - max(G(a), G(b))     what one question on it gains over one on its better column
    interaction = G(a, b, f) - G(a, b)       what it holds that no two separate questions can
    remainder   = G(a, b, f) - G(f)          what its columns hold that it does not
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from ndt_core.arrays import Floats
from ndt_core.models.families.scorecard.fit import RidgeFit, TrainingSet
from ndt_core.suggestions.pairs import Pair

_TERM_SCALE = 3  # Terms are stretched, so that the fit's ridge holds back a steep curve less
_LEAST_NOISE = 0.2  # of the noise with no term. A fit that is all but perfect leaves none to measure by

_LEAST_MERIT = 10
_LEAST_MERIT_PER_ROW = 0.002
_MERIT_TO_STAND_ALONE = 60
# Levels for a p-value.
_SURE = 0.005
_MAY_BE_CHANCE = 0.1
# Shares of a formula's merit.
_NEGLIGIBLE_SHARE = 0.02
_SMALL_SHARE = 0.1
_SHARE_LEFT_BY_A_SUM = 0.2
_LARGE_SHARE = 0.4


class Gain(NamedTuple):
    """A fall in the deviance in units of the noise, and its degrees of freedom."""

    chi_square: float
    dof: int

    @property
    def beyond_chance(self) -> float:
        return self.chi_square - self.dof

    @property
    def p_value(self) -> float:
        return float(special.chdtrc(max(self.dof, 1), max(self.chi_square, 0)))


class Evidence(NamedTuple):
    """What speaks for one formula in the search rows. The module's docstring defines the figures."""

    merit: float
    interaction: Gain
    remainder: Gain

    @property
    def interacts(self) -> bool:
        """Whether the formula surely holds something that no two separate questions can."""
        return self.interaction.p_value < _SURE and self.interaction.beyond_chance > _SMALL_SHARE * self.merit

    @property
    def says_all(self) -> bool:
        """Whether the formula can stand for both of its columns."""
        remainder_share = self.remainder.beyond_chance / self.merit
        # A rule such as "both are high" is an interaction too, but a formula leaves much of it unsaid.
        if self.interacts:
            return remainder_share < _LARGE_SHARE
        # Nothing else speaks for it. So it must leave nothing, on enough evidence for a remainder to show.
        leaves_nothing = self.remainder.p_value > _MAY_BE_CHANCE or remainder_share < _NEGLIGIBLE_SHARE
        return leaves_nothing and self.merit > _MERIT_TO_STAND_ALONE


def _fit(training_set: TrainingSet, terms: Sequence[Floats]) -> RidgeFit:
    intercept = np.ones((training_set.n_rows, 1))
    centred = [_TERM_SCALE * (block - block.mean(axis=0)) for block in terms]
    term_values = np.ascontiguousarray(np.hstack([intercept, *centred]).T, np.float32)
    return RidgeFit.of_terms(training_set, term_values)


def weigh(
    training_set: TrainingSet, others: Sequence[Floats], parents: Sequence[Floats], formula: Floats
) -> Evidence | None:
    """Return the evidence for a formula, or None if its merit is too small.

    Each array is `terms[row, term]`: of the `others` among the card's questions, of the two columns, of the formula.
    """
    with_formula = _fit(training_set, [*others, formula])
    n_free_outputs = max(training_set.n_outputs - 1, 1)
    noise = max(with_formula.chance_gain, _LEAST_NOISE * RidgeFit.of_intercept(training_set).chance_gain)
    noise /= n_free_outputs

    def gain(larger: RidgeFit, smaller: RidgeFit) -> Gain:
        return Gain((smaller.deviance - larger.deviance) / noise, (larger.n_terms - smaller.n_terms) * n_free_outputs)

    rivals = [_fit(training_set, [*others, terms]) for terms in parents]
    merit = min(gain(with_formula, rival).beyond_chance for rival in rivals)
    if merit < max(_LEAST_MERIT, _LEAST_MERIT_PER_ROW * training_set.n_rows):
        return None
    with_parents = _fit(training_set, [*others, *parents])
    with_all = _fit(training_set, [*others, *parents, formula])
    return Evidence(merit, interaction=gain(with_all, with_parents), remainder=gain(with_all, with_formula))


def is_true_to_form(pair: Pair, evidence: Evidence) -> bool:
    """Return whether a formula is the way in which its two columns act, and not merely a way to mix them.

    Any two columns that both tell something have a sum or a ratio that saves a question, though it means nothing.
    """
    if evidence.says_all:
        return True
    # A formula of two like columns has a meaning of its own, so it is enough that it says much. Sizes may well matter
    # beside their ratio, but a sum that leaves much has the wrong weights.
    most_remainder = _SHARE_LEFT_BY_A_SUM * evidence.merit
    if pair.operation == "ratio":
        most_remainder = evidence.merit
    return pair.is_of_one_kind and (evidence.interacts or evidence.remainder.beyond_chance < most_remainder)
