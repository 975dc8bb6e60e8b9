"""How often each rule applies, and what happens to its rows, in training and now."""

from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Mask
from ndt_core.exports.evaluation.scores import Score, mean_interval, share_interval
from ndt_core.exports.model import Model
from ndt_core.exports.predictions.reasons import numbered_rules
from ndt_core.models.rule_list import Rule, favoured_class
from ndt_core.models.rules import Rules
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.decision_rule import ClassRule
from ndt_core.tasks.task import Targets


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
    now: Score | None


def rule_rates(model: Model, columns: Columns, targets: Targets, known: Mask) -> list[RuleRate]:
    """One for each numbered rule, and none for a model without rules. Only the `known` targets count."""
    if not isinstance(model.predictor, Rules):
        return []
    reached, rates = [tree.rows_at(columns) for tree in model.predictor.trees], []
    for rule in numbered_rules(model):
        rows, watched = reached[rule.tree][rule.node], _watched_class(model, model.predictor, rule)
        truth, share_then, then, now = targets[rows[known[rows]]], None, None, None
        if model.training:
            node, root = (model.training.nodes[rule.tree][place] for place in (rule.node, 0))
            share_then = sum(node.tally) / sum(root.tally)
            then = node.tally[watched] / sum(node.tally) if watched is not None and share_then else node.mean
        if len(truth):
            hits = int(np.count_nonzero(truth == watched))
            now = mean_interval(truth) if watched is None else share_interval(hits, len(truth))
        label = None if watched is None else model.classes[watched]
        rates.append(
            RuleRate(rule.number, rule.when, label, share_then, len(rows) / len(columns), len(rows), then, now)
        )
    return rates


def _watched_class(model: Model, rules: Rules, rule: Rule) -> int | None:
    """The event if there is one, or else the class that the rule speaks of."""
    decision = model.decision
    if not isinstance(decision, ClassRule):
        return None
    if not rules.one_leaf_decides:
        return favoured_class(decision, rule.tree)
    if decision.event is not None:
        return decision.event
    return int(decision.choose(rules.trees[0].values[rule.nodes[0]]))
