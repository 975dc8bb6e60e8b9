"""How often each rule applies, and what happens to its rows, in training and now."""

from dataclasses import asdict, dataclass
from typing import Any

from ndt_core.arrays import Ints, Mask, Targets, Weights
from ndt_core.models.evaluation.training_summary import NodeSummary, TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.words.layouts import wording_of
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.estimate import Estimate, mean_of, of_rows, share_of


@dataclass(frozen=True)
class RuleRate:
    """What became of one rule's rows.

    `then` and `now` are the rate of the class `label` among those rows, or for a regression their mean target.
    """

    rule: int
    when: str
    label: str | None
    share_then: float | None  # of all rows
    share_now: float
    rows: int  # now
    then: float | None
    now: Estimate | None

    def as_json(self) -> dict[str, Any]:
        content = asdict(self)
        if self.now is not None:
            content["now"] = self.now.as_json()
        return content


def measure_rules(
    form: Form,
    words: Vocabulary,
    training: TrainingSummary | None,
    columns: Columns,
    y: Targets,
    is_labelled: Mask,
    sample_weight: Weights,
) -> list[RuleRate]:
    """Return the rates of each numbered rule, which are none for a model without rules.

    Every row counts towards a rule's share of the rows, but only the labelled ones towards its outcome.
    """
    rows_at_node = form.rows_at(columns)
    description = form.describe(words.encoder.by_name, words.decision_rule)
    rules = wording_of(description, words).rules()
    rates = []
    for rule in rules:
        # The class whose rate is followed. For a number there is none, and the mean is followed.
        leaf_scores = None
        if description.layout == "leaf_tree":
            leaf_scores = description.trees[0].values[rule.nodes[0]]
        watched_class = words.decision_rule.watched(rule.which, leaf_scores)

        # The counts of training do not hold for rules that may have been changed by hand.
        share_then = None
        outcome_then = None
        if training and not training.changed_by_hand:
            nodes = training.nodes[rule.tree]
            share_then = sum(nodes[rule.node].tally) / sum(nodes[0].tally)
            outcome_then = _outcome_in_training(nodes[rule.node], watched_class)

        rows = rows_at_node[rule.tree][rule.node]
        labelled_rows = rows[is_labelled[rows]]
        rates.append(
            RuleRate(
                rule=rule.number,
                when=rule.when,
                label=None if watched_class is None else words.decision_rule.classes[watched_class],
                share_then=share_then,
                share_now=_share_of_rows(rows, len(columns), sample_weight),
                rows=len(rows),
                then=outcome_then,
                now=_estimate_outcome(y[labelled_rows], watched_class, of_rows(sample_weight, labelled_rows)),
            )
        )
    return rates


def _share_of_rows(rows: Ints, n_rows: int, sample_weight: Weights) -> float:
    """Return the share that some `rows` have among all `n_rows`, by weight if there are weights."""
    if sample_weight is None:
        return len(rows) / n_rows
    return float(sample_weight[rows].sum() / sample_weight.sum())


def _outcome_in_training(node: NodeSummary, watched_class: int | None) -> float | None:
    """Return the rate of the watched class among a node's training rows, or without such a class their mean target."""
    n_rows = sum(node.tally)
    if watched_class is None or not n_rows:
        return node.mean
    return node.tally[watched_class] / n_rows


def _estimate_outcome(y: Targets, watched_class: int | None, sample_weight: Weights) -> Estimate | None:
    """Return the rate of the watched class in `y`, or without such a class the mean. No rows give None."""
    if not len(y):
        return None
    if watched_class is None:
        return mean_of(y, weights=sample_weight)
    return share_of(y == watched_class, weights=sample_weight)
