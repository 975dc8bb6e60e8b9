"""Trees in words, as numbered rules."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.models.description.description import Support
from ndt_core.models.description.rule_numbers import (
    NumberedNode,
    merged_leaves,
    numbered_nodes,
    shown_sign,
    shown_values,
)
from ndt_core.models.rule_tree import RuleTree
from ndt_core.models.words.model_wording import ModelWording, Rule, Trace
from ndt_core.models.words.phrases import GAP_CONVENTION, path_phrases, phrase
from ndt_core.numerals import percent
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import TitledTable, count, quote

_LONGEST_QUOTED_TEST = 120  # letters


def merged_note(tree: RuleTree, decision_rule: DecisionRule) -> str:
    """Say that some leaves of an ordinary tree are shown as one, or return "" if none are."""
    if len(merged_leaves(tree, decision_rule)) < len(tree.leaves):
        return "Neighbouring leaves that give the same class are shown as one."
    return ""


class TreeWording(ModelWording, ABC):
    """What the wordings of an ordinary tree and of an ADTree share."""

    parts = "Rules"

    @abstractmethod
    def _how_to_read(self) -> list[str]:
        """Return the sentences that go above the list of rules."""

    @abstractmethod
    def _outcome(self, place: NumberedNode) -> str:
        """Say what follows for the rows of one rule."""

    def lines(self) -> list[str]:
        rules = [self._rule(place, with_notes=True) for place in self._places()]
        return [*self._how_to_read(), "", *(str(rule) for rule in rules)]

    def rules(self) -> list[Rule]:
        return [self._rule(place, with_notes=False) for place in self._places()]

    def table(self, support: Support, which: int) -> TitledTable:
        rules = [self._rule(place, with_notes=True) for place in self._places() if place.tree == which]
        rows = []
        for rule in rules:
            fitted_rows = self._fitted_rows(rule, support[which][rule.node])
            rows.append({"Rule": str(rule.number), "If": rule.when, "Then": rule.outcome, "Fitted rows": fitted_rows})
        return TitledTable("Rules", " ".join(self._how_to_read()), pd.DataFrame(rows).map(self.words.abbreviate))

    def features_shown(self, which: int) -> Sequence[Feature]:
        features: list[Feature] = []
        for decision in self.description.trees[which].decisions:
            features += decision.condition.features
        return tuple(dict.fromkeys(features))

    def gap_sentence(self, column: str) -> str:
        # The first decision on this column alone serves as an example.
        for tree in self.description.trees:
            for decision in tree.decisions:
                condition = decision.condition
                feature, *others = condition.features
                if others or feature.column != column:
                    continue
                gap_value = 1 if feature.role == "gap" else feature.fill
                answer = condition.coefficients[0] * gap_value > condition.threshold
                example = quote(phrase(condition, self.encoder, answer), _LONGEST_QUOTED_TEST)
                return f"Each rule sends a gap to one side, as in {example}."
        return super().gap_sentence(column)

    def _places(self) -> list[NumberedNode]:
        return numbered_nodes(self.description, self.decision_rule)

    def _rule(self, place: NumberedNode, *, with_notes: bool) -> Rule:
        """Word one rule. `with_notes` keeps the notes on sums."""
        return Rule(
            number=place.number,
            conditions=self._conditions(place, with_notes, self.words.complete),
            outcome=self._outcome(place),
            tree=place.tree,
            node=place.node,
            nodes=place.nodes,
            which=place.tree,
        )

    def _conditions(self, place: NumberedNode, with_notes: bool, complete: Collection[str]) -> tuple[str, ...]:
        steps = self.description.trees[place.tree].steps_to(place.node)
        return tuple(path_phrases(steps, self.encoder, with_notes, complete))

    def _fitted_rows(self, rule: Rule, tally: list[int]) -> str:
        return count(sum(tally), "row")

    def _nodes_passed(self, row: Columns, which: int) -> list[int]:
        return [node for node, rows in enumerate(self.description.trees[which].rows_at(row)) if len(rows)]

    def _about_gaps(self) -> str:
        used = {feature.column for feature in self.description.features}
        if used.isdisjoint(self.words.complete):
            return GAP_CONVENTION
        if used.issubset(self.words.complete):
            return "These columns had no gaps in training. The drawing shows where a gap or a new level would go."
        return f"{GAP_CONVENTION} For columns that had no gaps in training, only the drawing says where one would go."


class LeafTreeWording(TreeWording):
    """The wording of an ordinary tree: a rule for each leaf, of which a row fits exactly one."""

    def trace(self, row: Columns, which: int) -> Trace:
        nodes = self._nodes_passed(row, which)
        place = next(place for place in self._places() if place.node in nodes)
        # This row may have a gap where training had none, so every test says where gaps go.
        when = " and ".join(self._conditions(place, with_notes=True, complete=())) or "always"
        return Trace(f"It fits rule {place.number}: {when}.", nodes=nodes)

    def region_sums(self, columns: Columns) -> Floats | None:
        return self.decision_rule.leaf_numbers(self.description.trees[0].sums(columns))

    def _how_to_read(self) -> list[str]:
        sentences = [
            "Each row fits one rule.",
            self.decision_rule.rate_sentence(self.words.target_label),
            self.decision_rule.cutoff_sentence(),
            merged_note(self.description.trees[0], self.decision_rule),
            self._about_gaps(),
        ]
        return [sentence for sentence in sentences if sentence]

    def _outcome(self, place: NumberedNode) -> str:
        return self.decision_rule.outcome(self.description.trees[0].values[place.nodes[0]])

    def _fitted_rows(self, rule: Rule, tally: list[int]) -> str:
        text = super()._fitted_rows(rule, tally)
        label = self.decision_rule.watched(rule.which, self.description.trees[0].values[rule.nodes[0]])
        if label is not None and self.decision_rule.event is None:
            text += f", {percent(tally[label] / max(sum(tally), 1))} right"
        return text


class RuleListWording(TreeWording):
    """The wording of an ADTree: a rule for each value, of which a row adds all that it fits."""

    def trace(self, row: Columns, which: int) -> Trace:
        tree = self.description.trees[which]
        nodes = self._nodes_passed(row, which)
        values = shown_values(tree, self.decision_rule).tolist()
        steps = [("Start", values[0])]
        for node in nodes[1:]:
            place, answer = tree.paths[node][-1]
            words = phrase(tree.decisions[place].condition, self.encoder, answer)
            steps.append((f"{place + 1}. {words}", values[node]))

        what = "The values on this row's paths"
        if self.description.has_view_by_class:
            what += f" in the tree of {self.decision_rule.classes[which]}"
        return Trace(
            self._sum_summary(what, steps), steps, self.decision_rule.directions(self.words.target_label, which), nodes
        )

    def region_sums(self, columns: Columns) -> Floats | None:
        sums = np.column_stack([tree.sums(columns) for tree in self.description.trees])
        if self.value_words.multiplies:
            sums = self.description.scores_of(sums)
        return self.decision_rule.rounded(sums.max(axis=1)) * shown_sign(self.decision_rule)

    def _how_to_read(self) -> list[str]:
        return [
            f"{self.value_words.combine.capitalize()} the values of all the rules that fit a row.",
            self.value_words.sum_sentence(self.words.target_label),
            self._about_gaps(),
        ]

    def _outcome(self, place: NumberedNode) -> str:
        value = float(shown_values(self.description.trees[place.tree], self.decision_rule)[place.node])
        if self.value_words.multiplies:
            return f"multiply by {self.value_words.added_text(value, is_total=True)}"
        outcome = f"add {self.decision_rule.added_text(value)}"
        if self.description.has_view_by_class:
            outcome += f" for {self.decision_rule.classes[place.tree]}"
        return outcome
