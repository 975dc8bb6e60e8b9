"""The NDT's first layer: for each decision of the seed tree, a unit that is positive where its answer is yes."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.condition import Condition
from ndt_core.models.design import Design
from ndt_core.models.rule_tree import RuleTree
from ndt_core.tables.encoding.features import FLAG_ROLES, Feature
from ndt_core.tables.encoding.scaling import Scaling

# A weight for each of some features, and a bias, all in the features' own units.
_Sum = tuple[dict[Feature, float], float]


class _Inputs:
    """The design's features, and the further ones that the decisions turn out to need."""

    def __init__(self, design: Design) -> None:
        self.sources = design.training_columns.inputs
        self.scalings = dict(
            zip(design.features, zip(design.scaling.centre, design.scaling.scale, strict=True), strict=True)
        )
        self.by_column: dict[str, list[Feature]] = defaultdict(list)
        for feature in design.features:
            self.by_column[feature.column].append(feature)

    def flag(self, feature: Feature) -> Feature:
        """Make sure that the network reads this flag."""
        self.scalings.setdefault(feature, (0.0, 0.5))
        return feature

    def set_sum(self, feature: Feature) -> _Sum:
        """+1 in the set and -1 outside it: from the levels' own flags if they can say it, and else from a new flag."""
        source = self.sources[feature.column]
        flags = [each for each in self.by_column[feature.column] if each.role in FLAG_ROLES]
        if source.kind == "categorical" and flags:
            wanted, table = (
                2 * feature.level_values(source) - 1,
                np.array([each.level_values(source) for each in flags]),
            )
            bias = wanted[table.any(axis=0).argmin()]  # of the cells that raise no flag
            weights = wanted[table.argmax(axis=1)] - bias
            if np.array_equal(weights @ table + bias, wanted):
                return dict(zip(flags, weights, strict=True)), bias
        return {self.flag(feature): 2.0}, -1.0

    def threshold_sum(self, feature: Feature, threshold: float) -> _Sum:
        """The distance above the threshold, in spreads. The flag for gaps moves them one spread to their side of it."""
        own = next((each for each in self.by_column[feature.column] if each.role == feature.role), None)
        if own is None or (own.low is not None and own.high is not None and not own.low < threshold < own.high):
            # The decision parts wild cells, which the design holds together.
            reach = abs(threshold) * 1e-6 or 1e-300
            low, high = threshold - reach, threshold + reach
            own = replace(feature, fill=high if feature.fill > threshold else low, low=low, high=high)
            self.scalings[own] = (threshold, reach)
        scale, gap, side = self.scalings[own][1], Feature(feature.column, "gap"), 1 if feature.fill > threshold else -1
        weights = {own: 1 / scale}
        if gap in self.by_column[feature.column] or (own.fill > threshold) != (side > 0):
            weights[self.flag(gap)] = side - (own.fill - threshold) / scale
        return weights, -threshold / scale

    def sum_for(self, condition: Condition) -> _Sum:
        (feature,) = condition.features
        return self.set_sum(feature) if feature.role in FLAG_ROLES else self.threshold_sum(feature, condition.threshold)


def split_units(tree: RuleTree, design: Design) -> tuple[Design, Floats]:
    """The design with any further inputs that the tree needs, and the layer `[decision, inputs + 1]` that reads it."""
    inputs = _Inputs(design)
    sums = [inputs.sum_for(decision.condition) for decision in tree.decisions]
    features, scaling = tuple(inputs.scalings), Scaling(*np.array(list(inputs.scalings.values())).T)
    places = {feature: place for place, feature in enumerate(features)}
    layer = np.zeros((len(sums), len(features) + 1))
    for unit, (weights, bias) in zip(layer, sums, strict=True):
        unit[[places[feature] for feature in weights]], unit[-1] = list(weights.values()), bias
    layer[:, -1] += layer[:, :-1] @ scaling.centre
    layer[:, :-1] *= scaling.scale
    return design.extended(features, scaling), layer
