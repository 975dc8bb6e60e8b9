"""Checks that a loaded model's indices and shapes fit together, so that a damaged file never scores a row."""

from ndt_core.exports.evaluation.column_summary import ColumnSummary
from ndt_core.exports.evaluation.scores import TITLES
from ndt_core.exports.evaluation.training_summary import TrainingSummary
from ndt_core.exports.model import Model
from ndt_core.models.rules import Rules
from ndt_core.models.weighted import LinearModel, NeuralModel
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import ROLES_OF_KIND, Feature
from ndt_core.tasks.decision_rule import ClassRule, DecisionRule


def checked(model: Model) -> Model:
    """The model itself, or a `ValueError` if it is not whole."""
    predictor, outputs = model.predictor, len(model.classes) or 1
    whole = _decision_is_whole(model.decision) and _spectra_are_whole(model.encoder, predictor.features)
    whole = whole and all(_feature_is_whole(feature, model.encoder) for feature in predictor.features)
    if isinstance(predictor, Rules):
        whole = whole and _rules_are_whole(predictor, outputs)
    elif isinstance(predictor, LinearModel):
        width = len(predictor.features)
        shapes = (predictor.centre.shape, predictor.coefficients.shape, predictor.intercepts.shape)
        whole = whole and shapes == ((width,), (outputs, width), (outputs,))
    elif isinstance(predictor, NeuralModel):
        whole = whole and _network_is_whole(predictor, outputs)
    if not whole or (model.training and not _training_is_whole(model, model.training)):
        raise ValueError("the model's parts do not fit together")
    return model


def _decision_is_whole(rule: DecisionRule) -> bool:
    if not isinstance(rule, ClassRule):
        return len(rule.edges) + 1 == len(rule.below) == len(rule.above) and sorted(rule.edges) == list(rule.edges)
    if not 2 <= len(rule.classes) == len(rule.class_weights) or min(rule.class_weights) <= 0:
        return False
    return rule.cutoff is None if rule.event is None else rule.event < len(rule.classes)


def _training_is_whole(model: Model, training: TrainingSummary) -> bool:
    trees, target = model.predictor.trees if isinstance(model.predictor, Rules) else (), training.target
    return (
        all(_summary_is_whole(summary, model.encoder) for summary in training.columns)
        and list(map(len, training.nodes)) == [len(tree.values) for tree in trees]
        and all(len(node.tally) == (len(model.classes) or 1) for nodes in training.nodes for node in nodes)
        and all(any(nodes[0].tally) for nodes in training.nodes)
        and len(target.members) == len(model.classes)
        and (target.rest is None or target.rest < len(model.classes))
        and {training.metric, *training.promised} <= TITLES.keys()
    )


def _summary_is_whole(summary: ColumnSummary, encoder: Encoder) -> bool:
    source = encoder.by_name.get(summary.name)
    if source is None or summary.role not in ROLES_OF_KIND[source.kind] or not any(summary.counts):
        return False
    if summary.role == "set":
        bins = max(summary.level_bins, default=0) + 1
        return len(summary.level_bins) == len(source.levels) and len(summary.counts) == bins + 2 and summary.low is None
    return len(summary.counts) == len(summary.edges) + 3 and sorted(summary.edges) == list(summary.edges)


def _spectra_are_whole(encoder: Encoder, features: tuple[Feature, ...]) -> bool:
    if (spectra := encoder.spectra) is None:
        return True
    used = {feature.column for feature in features}.intersection(spectra.columns)
    needed = {name for column in used for name in spectra.needed_for(column)}
    numeric = {each.name for each in encoder.inputs if each.kind == "numeric"}
    return 2 <= len(spectra.columns) == len(spectra.wavelengths) and bool(needed) and needed <= numeric


def _feature_is_whole(feature: Feature, encoder: Encoder) -> bool:
    source = encoder.by_name.get(feature.column)
    if source is None or feature.role not in ROLES_OF_KIND[source.kind]:
        return False
    return set(feature.levels) <= set(source.levels) and (
        feature.role != "score" or len(feature.scores) == len(source.levels)
    )


def _rules_are_whole(rules: Rules, outputs: int) -> bool:
    for tree in rules.trees:
        if tree.values.ndim != 2 or len(tree.values) != 2 * len(tree.decisions) + 1:
            return False
        if not all(0 <= decision.parent <= 2 * number for number, decision in enumerate(tree.decisions)):
            return False
    sums = 1 if rules.link == "half_log_odds" and outputs == 2 else outputs
    return (
        sum(tree.values.shape[1] for tree in rules.trees) == sums
        and (rules.link == "identity" or outputs > 1)
        and all(0 < len(each.features) == len(each.coefficients) for each in rules.conditions)
    )


def _network_is_whole(model: NeuralModel, outputs: int) -> bool:
    layers, scaling, width = model.network.layers, model.scaling, len(model.features)
    if scaling.centre.shape != (width,) or scaling.scale.shape != (width,) or not scaling.scale.all():
        return False
    for layer in layers:
        if layer.ndim != 2 or layer.shape[1] != width + 1:
            return False
        width = len(layer)
    return width == outputs and len(layers) == len(model.network.steepness) + 1
