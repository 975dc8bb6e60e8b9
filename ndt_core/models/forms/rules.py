"""The one form of every tree: conditions, and values that are added along paths.

Scoring, SQL, the drawing, the list of rules and a row's trace read only this. An ordinary decision tree is the case
in which at most one decision hangs from each node, and only the leaves have values.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.models.condition import Condition
from ndt_core.models.description.description import Description
from ndt_core.models.description.terms import LeafTree, PathTree
from ndt_core.models.forms.form import Form, Rule, Support, Trace
from ndt_core.models.forms.rule_list import how_to_read, rule_list, shown_sign, shown_values
from ndt_core.models.forms.rule_reasons import rule_reasons
from ndt_core.models.forms.ways import Moves, RuleSum, question_of
from ndt_core.models.rule_tree import RuleTree
from ndt_core.models.words.phrases import phrase
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import percent
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import Listing, count, quote

Link = Literal["identity", "half_log_odds"]


def link_scores(link: Link, sums: Floats) -> Floats:
    """From `sums[..., output]` to the task's scores.

    Under `half_log_odds` a sum estimates half the log-odds of one class against the rest: of the second of two
    classes, or else of each class in turn.
    """
    if link == "identity":
        return sums
    return np.concatenate([-sums, sums], axis=-1) if sums.shape[-1] == 1 else -np.logaddexp(0, -2 * sums)


@dataclass(frozen=True, eq=False)
class Rules(Form):
    """The outputs of `trees`, side by side, go through `link` to give the scores."""

    trees: tuple[RuleTree, ...]
    link: Link = "identity"

    name, parts = "rules", "Rules"
    readable = has_reasons = has_sql = True

    @property
    def conditions(self) -> list[Condition]:
        return [decision.condition for tree in self.trees for decision in tree.decisions]

    @cached_property
    def features(self) -> tuple[Feature, ...]:  # type: ignore[override]
        return tuple(dict.fromkeys(feature for condition in self.conditions for feature in condition.features))

    @property
    def questions(self) -> int:
        return sum(len(condition.features) for condition in self.conditions)

    @cached_property
    def one_leaf_decides(self) -> bool:  # type: ignore[override]
        return self.link == "identity" and len(self.trees) == 1 and self.trees[0].valued_nodes == self.trees[0].leaves

    @cached_property
    def has_points(self) -> bool:  # type: ignore[override]
        return self.link == "half_log_odds"

    @cached_property
    def has_view_by_class(self) -> bool:  # type: ignore[override]
        return len(self.trees) > 1

    def size(self, inputs: Mapping[str, Input]) -> int:
        values = sum(len(tree.valued_nodes) for tree in self.trees)
        return values + sum(condition.size(inputs) for condition in self.conditions)

    def sums(self, columns: Columns) -> Floats:
        return np.column_stack([tree.sums(columns) for tree in self.trees])

    def scores(self, columns: Columns) -> Floats:
        return link_scores(self.link, self.sums(columns))

    def describe(self, inputs: Mapping[str, Input], decision: DecisionRule) -> Description:
        terms = []
        n_sums = 0
        for tree in self.trees:
            terms.append(LeafTree(tree) if self.one_leaf_decides else PathTree(tree, n_sums))
            n_sums += tree.values.shape[1]
        return Description(
            "tree" if self.one_leaf_decides else "rule_list", self.features, (0.0,) * n_sums, tuple(terms), self.link
        )

    def moves(self, words: Vocabulary, event: int, columns: Sequence[str]) -> Moves:
        inputs, decision, sums = words.encoder.by_name, words.decision, []
        questions = {each: question_of(each, inputs) for each in self.conditions}
        for place, tree in enumerate(self.trees):
            if self.one_leaf_decides and decision.classes:
                values = decision.probabilities(tree.values)[:, event]
            else:  # the tree of any other class pulls the other way
                values = tree.values[:, 0] * (1 if place == event or not self.trees[1:] else -1)
            parts = [
                ([(questions[each], answer) for each, answer in tree.steps_to(node)], float(values[node]))
                for node in tree.valued_nodes
            ]
            sums.append(RuleSum(parts, inputs))
        return Moves.of(sums, columns)

    def is_whole(self, outputs: int) -> bool:
        for tree in self.trees:
            if tree.values.ndim != 2 or len(tree.values) != 2 * len(tree.decisions) + 1:
                return False
            if not all(0 <= decision.parent <= 2 * number for number, decision in enumerate(tree.decisions)):
                return False
        sums = 1 if self.link == "half_log_odds" and outputs == 2 else outputs
        return (
            sum(tree.values.shape[1] for tree in self.trees) == sums
            and (self.link == "identity" or outputs > 1)
            and all(0 < len(each.features) == len(each.coefficients) for each in self.conditions)
        )

    def lines(self, words: Vocabulary) -> list[str]:
        return [*how_to_read(self, words), "", *map(str, rule_list(self, words))]

    def rules(self, words: Vocabulary) -> list[Rule]:
        return rule_list(self, words, gaps=False)

    def table(self, words: Vocabulary, support: Support, which: int) -> Listing:
        decision, tree, rows = words.decision, self.trees[which], []
        for rule in rule_list(self, words, only=which):
            counts = support[which][rule.node]
            rows_text = count(sum(counts), "row")
            label = decision.watched(which, tree.values[rule.nodes[0]]) if self.one_leaf_decides else None
            if label is not None and decision.event is None:
                rows_text += f", {percent(counts[label] / max(sum(counts), 1))} right"
            rows.append({"Rule": str(rule.number), "If": rule.when, "Then": rule.outcome, "Fitted rows": rows_text})
        return Listing("Rules", " ".join(how_to_read(self, words)), pd.DataFrame(rows).map(words.abbreviate))

    def trace(self, words: Vocabulary, row: Columns, which: int) -> Trace:
        tree, decision = self.trees[which], words.decision
        nodes = [node for node, rows in enumerate(tree.rows_at(row)) if len(rows)]
        if self.one_leaf_decides:
            rule = next(rule for rule in rule_list(self, replace(words, complete=frozenset())) if rule.node in nodes)
            return Trace(f"It fits rule {rule.number}: {rule.when}.", nodes=nodes)
        values = shown_values(tree, decision).tolist()
        steps = [("Start", values[0])]
        for node in nodes[1:]:
            place, answer = tree.paths[node][-1]
            steps.append(
                (f"{place + 1}. {phrase(tree.decisions[place].condition, words.encoder, answer)}", values[node])
            )
        what = "The values on this row's paths" + (
            f" in the tree of {decision.classes[which]}" if self.trees[1:] else ""
        )
        return replace(Trace.of_sum(what, steps, decision.directions(words.target, which), words), nodes=nodes)

    def reasons(self, words: Vocabulary, columns: Columns, chosen: Ints) -> dict[str, Any]:
        return rule_reasons(self, words, columns, chosen)

    def size_words(self, setting: str) -> list[str]:
        terms = max((len(condition.features) for condition in self.conditions), default=0)
        return [setting, *[f"up to {terms} terms"] * (terms > 1), count(self.questions, "question")]

    def features_for(self, words: Vocabulary, which: int) -> Sequence[Feature]:
        return Rules(self.trees[which : which + 1]).features

    def region_sums(self, words: Vocabulary, columns: Columns) -> Floats | None:
        if not words.decision.classes:
            return self.sums(columns)[:, 0]
        return None if self.one_leaf_decides else self.sums(columns).max(axis=1).round(2) * shown_sign(words.decision)

    def gap_sentence(self, words: Vocabulary, column: str) -> str:
        alone = (each for each in self.conditions if [feature.column for feature in each.features] == [column])
        if (first := next(alone, None)) is None:
            return super().gap_sentence(words, column)
        (feature,) = first.features
        answer = first.coefficients[0] * (1 if feature.role == "gap" else feature.fill) > first.threshold
        return f"Each rule sends a gap to one side, as in {quote(phrase(first, words.encoder, answer), 120)}."
