"""How much each column moves a fitted model's scores for its training rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.family import Predictor
from ndt_core.models.rules import Rules, sides
from ndt_core.models.training_data import Sample
from ndt_core.models.weighted import NeuralModel
from ndt_core.tables.encoding.features import Feature

_MOST_ROWS = 1_000  # that a network is tried on

# The features of one decision, how widely each one's term varies, and how far the decision moves the scores.
_Effect = tuple[tuple[Feature, ...], Floats, float]


def _of_rules(rules: Rules, sample: Sample) -> Iterator[_Effect]:
    """A decision counts for how far its two values lie from their mean, summed over its rows."""
    for tree in rules.trees:
        reached = tree.rows_at(sample.columns)
        for number, decision in enumerate(tree.decisions):
            (no, yes), condition = sides(number), decision.condition
            low, high = sample.weights[reached[no]].sum(), sample.weights[reached[yes]].sum()
            spreads = np.abs(condition.coefficients)
            if len(spreads) > 1:
                spreads *= [sample.columns.values(each, reached[decision.parent]).std() for each in condition.features]
            yield condition.features, spreads, abs(tree.values[yes, 0] - tree.values[no, 0]) * low * high / (low + high)


def _of_network(model: NeuralModel, sample: Sample) -> Iterator[_Effect]:
    """A split unit counts for how far the scores move when it is switched off."""
    sample = sample.take(np.arange(0, len(sample), len(sample) // _MOST_ROWS + 1))
    scaled, (splits, *later) = model.scaling(sample.columns.matrix(model.features)), model.network.layers
    scores, spreads = model.network.logits(scaled), scaled.std(axis=0)
    for unit, weights in enumerate(splits):
        without = replace(model.network, layers=(splits * (np.arange(len(splits)) != unit)[:, None], *later))
        moved = np.abs(without.logits(scaled) - scores).sum(axis=1)
        yield model.features, np.abs(weights[:-1]) * spreads, sample.weights @ moved


def column_importances(predictor: Predictor, sample: Sample) -> Floats:
    """One share for each of the sample's columns. They sum to 1, unless the model reads none."""
    assert isinstance(predictor, Rules | NeuralModel)
    totals = dict.fromkeys(sample.columns.inputs, 0.0)
    effects = _of_rules(predictor, sample) if isinstance(predictor, Rules) else _of_network(predictor, sample)
    for features, spreads, effect in effects:
        for feature, share in zip(features, spreads / (spreads.sum() or 1), strict=True):
            totals[feature.column] += effect * share
    return np.array(list(totals.values())) / (sum(totals.values()) or 1)
