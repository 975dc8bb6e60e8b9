"""The NDT's first layer: for each decision of the seed tree, a unit that is positive where its answer is yes.

A unit is a weighted sum of the design's features. Some decisions cannot be written in those, as when a set holds levels
that have no flags of their own. The design then gains a feature for that decision.
"""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.condition import Condition
from ndt_core.models.design import Design
from ndt_core.models.rule_tree import RuleTree
from ndt_core.tables.encoding.features import FLAG_ROLES, Feature
from ndt_core.tables.encoding.scaling import Scaling

_FLAG_SCALE = 0.5  # puts a flag's two values 2 apart, as `fit_scaling` does

# How close to its threshold a feature is held, if it is added for that threshold alone.
_RELATIVE_REACH = 1e-6  # as a share of the threshold
_REACH_AT_ZERO = 1e-300


class _FeatureScaling(NamedTuple):
    centre: float
    scale: float


class _UnitSum(NamedTuple):
    """A weight for each of some features, and a bias, all in the features' own units."""

    weights: dict[Feature, float]
    bias: float


class _SplitUnitWriter:
    """Writes conditions as sums of the design's features, and notes the further features that they turn out to need.

    `scalings` holds the scaling of every feature: those of the design, and then the further ones.
    """

    def __init__(self, design: Design) -> None:
        self.scalings: dict[Feature, _FeatureScaling] = {}
        self._inputs = design.training_columns.inputs
        self._design_features: dict[str, list[Feature]] = defaultdict(list)  # by column
        for feature, centre, scale in zip(design.features, design.scaling.centre, design.scaling.scale, strict=True):
            self.scalings[feature] = _FeatureScaling(centre, scale)
            self._design_features[feature.column].append(feature)

    def write(self, condition: Condition) -> _UnitSum:
        """Return a sum that is positive where a condition on one feature holds, and negative elsewhere."""
        (feature,) = condition.features
        if feature.role in FLAG_ROLES:
            return self._write_flag(feature)
        return self._write_threshold(feature, condition.threshold)

    def _require_flag(self, flag: Feature) -> None:
        """Make sure that the network reads this flag."""
        self.scalings.setdefault(flag, _FeatureScaling(centre=0.0, scale=_FLAG_SCALE))

    def _write_flag(self, flag: Feature) -> _UnitSum:
        """Return a sum that is +1 where the flag is set, and -1 elsewhere."""
        from_levels = self._write_with_level_flags(flag)
        if from_levels is not None:
            return from_levels
        self._require_flag(flag)
        return _UnitSum({flag: 2.0}, bias=-1.0)

    def _write_with_level_flags(self, flag: Feature) -> _UnitSum | None:
        """Return a flag's sum over the design's own flags for its category, or `None` if those cannot say it."""
        source = self._inputs[flag.column]
        level_flags = [feature for feature in self._design_features[flag.column] if feature.role in FLAG_ROLES]
        if source.kind != "categorical" or not level_flags:
            return None

        # A cell is one of the levels, an unseen level or a gap.
        signs = 2 * flag.level_values(source) - 1  # [cell]
        is_raised = np.array([feature.level_values(source) for feature in level_flags])  # [level flag, cell]

        # The bias serves the cells that raise no flag. Each flag's weight then serves the first cell that raises it.
        bias = signs[is_raised.any(axis=0).argmin()]
        weights = signs[is_raised.argmax(axis=1)] - bias
        if not np.array_equal(weights @ is_raised + bias, signs):
            return None
        return _UnitSum(dict(zip(level_flags, weights, strict=True)), bias)

    def _feature_spanning(self, feature: Feature, threshold: float) -> Feature:
        """Return a feature that reads what `feature` does, and takes values on both sides of the threshold."""
        same_role = [known for known in self._design_features[feature.column] if known.role == feature.role]
        if same_role:
            known = same_role[0]
            if known.low is None or known.high is None or known.low < threshold < known.high:
                return known

        # The decision parts wild cells, which the design holds together. Add a feature that is held tightly around the
        # threshold, and so is -1 or +1 once it is scaled.
        reach = abs(threshold) * _RELATIVE_REACH or _REACH_AT_ZERO
        low = threshold - reach
        high = threshold + reach
        fill = high if feature.fill > threshold else low
        added = replace(feature, fill=fill, low=low, high=high)
        self.scalings[added] = _FeatureScaling(centre=threshold, scale=reach)
        return added

    def _write_threshold(self, feature: Feature, threshold: float) -> _UnitSum:
        """Return the sum `(value - threshold) / scale`. With the column's flag for gaps, a gap gives +1 or -1."""
        value_feature = self._feature_spanning(feature, threshold)
        scale = self.scalings[value_feature].scale
        weights = {value_feature: 1 / scale}

        # The design fills a gap with a value of its own choice, which may lie on the wrong side of the threshold. The
        # flag's weight takes back what that fill adds to the sum, and puts the gap on the tree's side.
        gaps_above = feature.fill > threshold
        fill_is_on_wrong_side = (value_feature.fill > threshold) != gaps_above
        gap_flag = Feature(feature.column, "gap")
        if gap_flag in self._design_features[feature.column] or fill_is_on_wrong_side:
            self._require_flag(gap_flag)
            gap_sum = 1 if gaps_above else -1
            weights[gap_flag] = gap_sum - (value_feature.fill - threshold) / scale
        return _UnitSum(weights, bias=-threshold / scale)


def build_split_layer(tree: RuleTree, design: Design) -> tuple[Design, Floats]:
    """Return the design with any further features that the tree needs, and the layer `[decision, features + 1]`."""
    writer = _SplitUnitWriter(design)
    sums = [writer.write(decision.condition) for decision in tree.decisions]
    features = tuple(writer.scalings)
    centres, scales = np.array(list(writer.scalings.values())).T
    scaling = Scaling(centres, scales)

    positions = {feature: position for position, feature in enumerate(features)}
    layer = np.zeros((len(sums), len(features) + 1))
    for unit, unit_sum in enumerate(sums):
        for feature, weight in unit_sum.weights.items():
            layer[unit, positions[feature]] = weight
        layer[unit, -1] = unit_sum.bias

    # The network reads scaled features, and value = centre + scale * scaled.
    layer[:, -1] += layer[:, :-1] @ scaling.centre
    layer[:, :-1] *= scaling.scale
    return design.extended(features, scaling), layer
