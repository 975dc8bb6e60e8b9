"""How often each rule applies, and what happens to its rows, in training and now."""

from dataclasses import dataclass

from ndt_core.arrays import Mask, Targets, Weights
from ndt_core.models.evaluation.training_summary import TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.words.layouts import wording_of
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.estimate import Estimate, mean_of, of_rows, share_of


@dataclass(frozen=True)
class RuleRate:
    """`then` and `now` are the rate of the class `label` among a rule's rows, or for a regression their mean target."""

    rule: int
    when: str
    label: str | None
    share_then: float | None  # of all rows
    share_now: float
    rows: int  # now
    then: float | None
    now: Estimate | None


def rule_rates(
    form: Form,
    words: Vocabulary,
    training: TrainingSummary | None,
    columns: Columns,
    targets: Targets,
    known: Mask,
    weights: Weights,
) -> list[RuleRate]:
    """One for each numbered rule, and none for a model without rules. Only the `known` targets count."""
    reached, rates = form.rows_at(columns), []
    description = form.describe(words.encoder.by_name, words.decision)
    for rule in wording_of(description, words).rules():
        leaf = description.trees[0].values[rule.nodes[0]] if description.layout == "leaf_tree" else None
        rows, watched = reached[rule.tree][rule.node], words.decision.watched(rule.which, leaf)
        truth, own = targets[rows[known[rows]]], of_rows(weights, rows[known[rows]])
        share_now = len(rows) / len(columns) if weights is None else float(weights[rows].sum() / weights.sum())
        share_then, then, now = None, None, None
        if training and not training.changed_by_hand:
            node, root = (training.nodes[rule.tree][place] for place in (rule.node, 0))
            share_then = sum(node.tally) / sum(root.tally)
            then = node.tally[watched] / sum(node.tally) if watched is not None and share_then else node.mean
        if len(truth):
            now = mean_of(truth, None, own) if watched is None else share_of(truth == watched, None, own)
        label = None if watched is None else words.decision.classes[watched]
        rates.append(RuleRate(rule.number, rule.when, label, share_then, share_now, len(rows), then, now))
    return rates
