"""How often each rule applies, and what happens to its rows, in training and now."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ndt_core.arrays import Ints, Mask, Targets, Weights
from ndt_core.models.evaluation.chance import RULES_FALSE_ALARM_RATE, Tally, effective_rows, rise_p_value
from ndt_core.models.evaluation.drift import NOTABLE_PSI, population_stability_index
from ndt_core.models.evaluation.training_summary import NodeSummary, TrainingSummary
from ndt_core.models.forms.form import Form
from ndt_core.models.words.layouts import wording_of
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.estimate import Estimate, mean_of, of_rows, share_of

# A rule of few rows cannot reach a notable index. Its share matters if it has grown or shrunk so many times.
_NOTABLE_RATIO = 3
_MIN_NOTABLE_SHARE = 0.01


@dataclass(frozen=True)
class RuleRate:
    """What became of one rule's rows.

    `then` and `now` are the rate of the class `label` among those rows, or for a regression their mean target.
    The rule is `flagged` if its share of the rows has changed by much, and beyond chance.
    """

    rule: int
    when: str
    label: str | None
    share_then: float | None  # of all rows
    share_now: float
    rows: int  # now
    then: float | None
    now: Estimate | None
    flagged: bool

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
    rows_worth_now = effective_rows(len(columns), sample_weight)
    rates = []
    for rule in rules:
        # The class whose rate is followed. For a number there is none, and the mean is followed.
        leaf_scores = None
        if description.layout == "leaf_tree":
            leaf_scores = description.trees[0].values[rule.nodes[0]]
        watched_class = words.decision_rule.watched(rule.which, leaf_scores)

        rows = rows_at_node[rule.tree][rule.node]
        share_now = _share_of_rows(rows, len(columns), sample_weight)

        # The counts of training do not hold for rules that may have been changed by hand.
        share_then = None
        outcome_then = None
        flagged = False
        if training and not training.changed_by_hand:
            nodes = training.nodes[rule.tree]
            share_then = sum(nodes[rule.node].tally) / sum(nodes[0].tally)
            outcome_then = _outcome_in_training(nodes[rule.node], watched_class)
            then = Tally(share_then * training.rows_worth, training.rows_worth)
            now = Tally(share_now * rows_worth_now, rows_worth_now)
            flagged = _has_share_changed(then, now, n_rules=len(rules))

        labelled_rows = rows[is_labelled[rows]]
        rates.append(
            RuleRate(
                rule=rule.number,
                when=rule.when,
                label=None if watched_class is None else words.decision_rule.classes[watched_class],
                share_then=share_then,
                share_now=share_now,
                rows=len(rows),
                then=outcome_then,
                now=_estimate_outcome(y[labelled_rows], watched_class, of_rows(sample_weight, labelled_rows)),
                flagged=flagged,
            )
        )
    return rates


def _has_share_changed(then: Tally, now: Tally, n_rules: int) -> bool:
    """Tell whether a rule's share of the rows has changed by enough to matter, and beyond chance."""
    if not then.rows:
        return False
    counts_then = np.array([then.marked, then.unmarked.marked])
    counts_now = np.array([now.marked, now.unmarked.marked])
    smaller, larger = sorted([then.share, now.share])
    has_multiplied = larger >= max(_NOTABLE_RATIO * smaller, _MIN_NOTABLE_SHARE)
    if not has_multiplied and population_stability_index(counts_then, counts_now) < NOTABLE_PSI:
        return False

    # The rules, and a rise and a fall in each, share the rate of false alarms, after Bonferroni.
    p_value = min(rise_p_value(then, now), rise_p_value(then.unmarked, now.unmarked))
    return p_value < RULES_FALSE_ALARM_RATE / (2 * n_rules)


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
