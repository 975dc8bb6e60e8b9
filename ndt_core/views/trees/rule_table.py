"""A tree's rules as a table, with the rows behind each."""

import pandas as pd

from ndt_core.exports.worded import complete_columns, worded
from ndt_core.models.rule_list import how_to_read, rule_list
from ndt_core.models.words.values import percent
from ndt_core.study.final.refitter import FinalModel
from ndt_core.tables.wording import count
from ndt_core.tasks.decision_rule import ClassRule
from ndt_core.views.figure import Listing
from ndt_core.views.text.names import abbreviator
from ndt_core.views.trees.diagram import rules_of


def rule_table(final: FinalModel, which: int = 0) -> Listing:
    """The rules of the tree at place `which`. Rows are counted among those that the model was fitted on."""
    model, rules, support = worded(final.model), rules_of(final.model), final.support[which]
    decision, abbreviate, rows = model.decision, abbreviator(model), []
    for rule in rule_list(rules, model.encoder, decision, only=which, complete=complete_columns(model)):
        counts = support[rule.node]
        rows_text = count(sum(counts), "row")
        if rules.one_leaf_decides and isinstance(decision, ClassRule) and decision.event is None:
            right = counts[int(decision.choose(rules.trees[0].values[rule.nodes[0]]))]
            rows_text += f", {percent(right / max(sum(counts), 1))} right"
        when, outcome = abbreviate(rule.when), abbreviate(rule.outcome)
        rows.append({"Rule": str(rule.number), "If": when, "Then": outcome, "Fitted rows": rows_text})
    return Listing(
        "Rules", " ".join(how_to_read(rules, decision, model.target, complete_columns(model))), pd.DataFrame(rows)
    )
