"""Checks that a loaded model's indices and shapes fit together, so that a damaged file never scores a row."""

from ndt_core.errors import InputError
from ndt_core.formulas.computing import expression_of
from ndt_core.formulas.deriving import KIND_OF_RESULT
from ndt_core.models.evaluation.column_summary import ColumnSummary
from ndt_core.models.evaluation.score_summary import ScoreSummary
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.tables.column_format import ColumnFormat
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import ROLES_OF_KIND, Feature
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.scores import TITLES


def check_whole(encoder: Encoder, form: Form, rule: DecisionRule, training: TrainingSummary | None) -> None:
    """Raise a `ValueError` unless these parts make a whole model."""
    _require(rule.is_whole())
    _require(form.is_whole(rule.outputs))
    _check_derivations(encoder, form.features)
    for feature in form.features:
        _check_feature(feature, encoder)
    for source in encoder.inputs:
        if source.format and source.format.formulas:
            _require(_check_formulas(source.format) == source.kind)
    if training is not None:
        _check_formula_summary(training)
        _check_training(training, encoder, form, rule)


def _require(is_met: bool) -> None:
    if not is_met:
        raise ValueError("the model's parts do not fit together")


def _check_derivations(encoder: Encoder, features: tuple[Feature, ...]) -> None:
    """Check that every derivation is needed by some feature, and that all which it reads is there."""
    planned = encoder.plan_derivations(feature.column for feature in features)
    _require(len(planned) == len(encoder.derived))
    for derivation, wanted in planned:
        _require(derivation.is_whole())
        readable = {name for name, source in encoder.by_name.items() if source.kind in derivation.reads_kinds}
        _require(derivation.needed_for_all(wanted) <= readable)


def _check_formulas(derived: ColumnFormat) -> str:
    """Check that each formula can be read, from columns that are there by then, and return the last one's kind."""
    _require(bool(derived.formulas))
    kinds: dict[str, str] = {}
    for formula in derived.formulas:
        try:
            expression = expression_of(formula)
        except InputError as error:
            raise ValueError("a formula cannot be read") from error
        for parent in formula.parents:
            _require(not parent.is_derived or kinds.get(parent.name) == parent.kind)
        _require(formula.name not in kinds)
        kinds[formula.name] = KIND_OF_RESULT[expression.kind]
    return kinds[derived.formulas[-1].name]


def _check_formula_summary(training: TrainingSummary) -> None:
    summary = training.formulas
    for derived in summary.derived:
        _check_formulas(derived)
    for test in summary.tests(with_outcomes=True):
        _require(_check_formulas(test) == "categorical")
    if training.target.format and training.target.format.formulas:
        _check_formulas(training.target.format)
    _require([source.name for source in summary.parents] == [column.name for column in summary.parent_summaries])
    for column in summary.parent_summaries:
        _check_column_summary(column, Encoder(summary.parents))


def _check_feature(feature: Feature, encoder: Encoder) -> None:
    _require(feature.column in encoder.by_name)
    source = encoder.by_name[feature.column]
    _require(feature.role in ROLES_OF_KIND[source.kind])
    _require(set(feature.levels) <= set(source.levels))
    if feature.role == "score":
        _require(len(feature.scores) == len(source.levels))


def _check_training(training: TrainingSummary, encoder: Encoder, form: Form, rule: DecisionRule) -> None:
    for summary in training.columns:
        _check_column_summary(summary, encoder)
    if training.score is not None:
        _check_score_summary(training.score, rule)

    # Each node of each tree has a tally of the rows that reached it, and some rows reached the root.
    _require([len(nodes) for nodes in training.nodes] == form.node_counts)
    for nodes in training.nodes:
        _require(all(len(node.tally) == rule.outputs for node in nodes))
        _require(any(nodes[0].tally))

    target = training.target
    _require(len(target.members) == len(rule.classes))
    if target.rest is not None:
        _require(target.rest < len(target.members))
    _require({training.metric, *training.promised} <= TITLES.keys())


def _check_score_summary(summary: ScoreSummary, rule: DecisionRule) -> None:
    _require(any(summary.counts))
    _require(sorted(summary.edges) == list(summary.edges))
    _require(len(summary.bias) in (0, rule.outputs))
    if rule.outputs > 2:
        _require(len(summary.counts) == rule.outputs)
    else:
        _require(len(summary.counts) == len(summary.edges) + 1)


def _check_column_summary(summary: ColumnSummary, encoder: Encoder) -> None:
    _require(summary.name in encoder.by_name)
    source = encoder.by_name[summary.name]
    _require(summary.role in ROLES_OF_KIND[source.kind])
    _require(any(summary.counts))

    if summary.role == "set":
        n_bins = max(summary.level_bins, default=0) + 1
        _require(len(summary.level_bins) == len(source.levels))
        _require(summary.low is None)
    else:
        n_bins = len(summary.edges) + 1
        _require(sorted(summary.edges) == list(summary.edges))
    # The bins' counts are followed by those of the unseen values and of the gaps.
    _require(len(summary.counts) == n_bins + 2)
    _require(len(summary.unweighted) in (0, 2))
