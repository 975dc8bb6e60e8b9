"""The form of a linear model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.description.description import Description
from ndt_core.models.description.terms import LinearTerm
from ndt_core.models.forms.form import Form
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input, level_score_count
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.links import NumberLink, link_scores
from ndt_core.wording import count


@dataclass(frozen=True, eq=False)
class LinearModel(Form):
    """Each output is its intercept plus `coefficient * (feature - centre)`, summed, in the features' own units.

    Of two classes, the first has no coefficients, so the second's are log odds ratios. Under the `link` "log", the sum
    is the logarithm of the number.
    """

    features: tuple[Feature, ...]
    centre: Floats  # each feature's mean in training
    coefficients: Floats  # [output, feature]
    intercepts: Floats
    link: NumberLink = "identity"

    name = "linear"

    def scores(self, columns: Columns) -> Floats:
        sums = (columns.matrix(self.features) - self.centre) @ self.coefficients.T + self.intercepts
        return link_scores(self.link, sums)

    def describe(self, inputs: Mapping[str, Input], decision_rule: DecisionRule) -> Description:
        terms = tuple(
            LinearTerm(feature, float(self.centre[place]), self.coefficients[:, place])
            for place, feature in enumerate(self.features)
        )
        return Description("formula", self.features, tuple(self.intercepts.tolist()), terms, self.link)

    def is_whole(self, outputs: int) -> bool:
        n_features = len(self.features)
        return (
            self.centre.shape == (n_features,)
            and self.coefficients.shape == (outputs, n_features)
            and self.intercepts.shape == (outputs,)
            and (self.link == "identity" or outputs == 1)
        )

    def size(self, inputs: Mapping[str, Input]) -> int:
        n_intercepts = len(self.intercepts)
        if n_intercepts == 2:  # two classes are read as one formula
            n_intercepts = 1
        return int(np.count_nonzero(self.coefficients)) + n_intercepts + level_score_count(self.features)

    def size_words(self, setting: str) -> list[str]:
        return [count(self.questions, "term")]
