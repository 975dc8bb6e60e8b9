"""Checks that a loaded model's indices and shapes fit together, so that a damaged file never scores a row."""

from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import ROLES_OF_KIND, Feature
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.scores import TITLES


def check_whole(encoder: Encoder, form: Form, rule: DecisionRule, training: TrainingSummary | None) -> None:
    """Raise a `ValueError` unless these parts make a whole model."""
    n_classes = len(rule.classes)
    is_whole = (
        rule.is_whole()
        and form.is_whole(n_classes or 1)
        and _spectra_are_whole(encoder, form.features)
        and all(_feature_is_whole(feature, encoder) for feature in form.features)
        and (training is None or _training_is_whole(training, encoder, form, n_classes))
    )
    if not is_whole:
        raise ValueError("the model's parts do not fit together")


def _training_is_whole(training: TrainingSummary, encoder: Encoder, form: Form, classes: int) -> bool:
    target = training.target
    return (
        all(_summary_is_whole(summary, encoder) for summary in training.columns)
        and list(map(len, training.nodes)) == form.node_counts
        and all(len(node.tally) == (classes or 1) for nodes in training.nodes for node in nodes)
        and all(any(nodes[0].tally) for nodes in training.nodes)
        and len(target.members) == classes
        and (target.rest is None or target.rest < classes)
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
