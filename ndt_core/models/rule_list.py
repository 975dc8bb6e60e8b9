"""Any tree as numbered rules, and any tree or linear model as one plain text."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.models.family import Predictor
from ndt_core.models.phrases import GAP_CONVENTION, path_phrases
from ndt_core.models.rules import Rules, RuleTree, sides
from ndt_core.models.weighted import LinearModel
from ndt_core.models.words.linear_terms import linear_terms
from ndt_core.models.words.values import number, percent, signed
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tasks.decision_rule import ClassRule, DecisionRule

MERGED_NOTE = "Neighbouring leaves that give the same class are shown as one."


@dataclass(frozen=True)
class Rule:
    """If all of `conditions` hold, then `outcome`.

    The rule's rows are those that reach `node` of the tree at place `tree`. `nodes` are the nodes with a value that
    it covers: `node` itself, or the leaves below it where they were merged. Numbers start at 1.
    """

    number: int
    conditions: tuple[str, ...]
    outcome: str
    tree: int
    node: int
    nodes: tuple[int, ...]

    @property
    def when(self) -> str:
        return " and ".join(self.conditions) or "always"

    def __str__(self) -> str:
        return f"{self.number}. {f'If {self.when}' if self.conditions else 'For every row'}: {self.outcome}."


def event_of(decision: DecisionRule) -> int | None:
    return decision.event if isinstance(decision, ClassRule) else None


def favoured_class(decision: ClassRule, tree: int) -> int:
    """The class towards which an ADTree's values are shown. Of two classes it is the event, or else the second."""
    if len(decision.classes) > 2:
        return tree
    return 1 if decision.event is None else decision.event


def shown_values(rules: Rules, decision: DecisionRule, tree: int) -> Floats:
    """The value at each node of a tree whose values are added, signed towards `favoured_class`."""
    flipped = isinstance(decision, ClassRule) and len(decision.classes) == 2 and decision.event == 0
    return rules.trees[tree].values[:, 0] * (-1 if flipped else 1)


def added_text(value: float, decision: DecisionRule) -> str:
    """A value that is added: half a log-odds to two decimals, or an amount of the target."""
    if not isinstance(decision, ClassRule):
        return signed(value, 4)
    return f"{value:+.2f}".replace("-", "−") if round(value, 2) else "0.00"


def action(decision: ClassRule, scores: Floats) -> str:
    """What to do with one row of scores: "act" or "leave", or no word where there is no cut-off."""
    if decision.event is None or decision.cutoff is None:
        return ""
    return "act" if decision.choose(scores) == decision.event else "leave"


def leaf_outcome(scores: Floats, decision: DecisionRule) -> str:
    """What follows for a row that ends in a leaf with `scores`."""
    if not isinstance(decision, ClassRule):
        return f"predict {number(float(scores[0]), 4)}"
    predicted = f"predict {decision.classes[int(decision.choose(scores))]}"
    if decision.event is None:
        return predicted
    rate = percent(float(decision.probabilities(scores)[decision.event]))
    return f"{rate} chance of {decision.classes[decision.event]}, {action(decision, scores) or predicted}"


def merged_leaves(tree: RuleTree, decision: DecisionRule) -> dict[int, tuple[int, ...]]:
    """The leaves of an ordinary tree as they are shown: each such node, with the real leaves at or below it.

    Two siblings that predict the same class become their parent. With an event they stay apart, as their rates differ.
    """
    shown: dict[int, tuple[int, ...]] = {leaf: (leaf,) for leaf in tree.leaves}
    if isinstance(decision, ClassRule) and decision.event is None:
        labels = decision.choose(tree.values)
        for place in reversed(range(len(tree.decisions))):
            no, yes = sides(place)
            if no in shown and yes in shown and labels[shown[no][0]] == labels[shown[yes][0]]:
                shown[tree.decisions[place].parent] = shown.pop(no) + shown.pop(yes)
    # From the top of the drawing down, where yes comes before no.
    return dict(sorted(shown.items(), key=lambda item: [not answer for _, answer in tree.paths[item[0]]]))


def rule_list(
    rules: Rules,
    encoder: Encoder,
    decision: DecisionRule,
    gaps: bool = True,
    only: int | None = None,
    complete: Collection[str] = (),
) -> list[Rule]:
    """One rule for each leaf of an ordinary tree, or for each value of an ADTree.

    `gaps` keeps the notes on sums. `only` asks for the rules of one class's tree, which keep their numbers.
    `complete` is as for `path_phrases`.
    """
    found: list[Rule] = []
    for place in range(len(rules.trees)) if only is None else [only]:
        tree, first = rules.trees[place], 1 + sum(len(each.valued_nodes) for each in rules.trees[:place])
        if rules.one_leaf_decides:
            covered = merged_leaves(tree, decision)
            outcomes = [leaf_outcome(tree.values[leaves[0]], decision) for leaves in covered.values()]
        else:
            covered = {node: (node,) for node in tree.valued_nodes}
            whose = f" for {decision.classes[place]}" if isinstance(decision, ClassRule) and rules.trees[1:] else ""
            values = shown_values(rules, decision, place)[list(covered)].tolist()
            outcomes = [f"add {added_text(value, decision)}{whose}" for value in values]
        for offset, (node, nodes) in enumerate(covered.items()):
            steps = [(tree.decisions[above].condition, answer) for above, answer in tree.paths[node]]
            conditions = tuple(path_phrases(steps, encoder, gaps, complete))
            found.append(Rule(first + offset, conditions, outcomes[offset], place, node, nodes))
    return found


def cutoff_sentence(decision: DecisionRule) -> str:
    if not isinstance(decision, ClassRule) or decision.event is None or decision.cutoff is None:
        return ""
    event = decision.classes[decision.event]
    return f"Act where the chance of {event} is at least the cut-off, {number(100 * decision.cutoff, 3)}%."


def _pass_mark_sentence(decision: ClassRule, scale: float) -> str:
    """What the sum of a model of two classes must reach. The sum is `scale` times the log-odds as trained."""
    favoured, cutoff = favoured_class(decision, 0), decision.cutoff
    if decision.event is None or cutoff is None:
        return f"A sum above 0 predicts {decision.classes[favoured]}, and any other {decision.classes[1 - favoured]}."
    if not 0 < cutoff < 1:
        return cutoff_sentence(decision)
    odds = cutoff / (1 - cutoff) * decision.class_weights[favoured] / decision.class_weights[1 - favoured]
    return f"{cutoff_sentence(decision)} That is a sum of {signed(scale * math.log(odds))} or more."


def sum_sentence(decision: DecisionRule, target: str, scale: float = 0.5) -> str:
    """How a sum becomes a prediction. An ADTree's sum is half the log-odds, and a linear model's has a `scale` of 1."""
    if not isinstance(decision, ClassRule):
        return f"The sum is the predicted {target}."
    if len(decision.classes) == 2:
        return _pass_mark_sentence(decision, scale)
    return cutoff_sentence(decision) or "The class with the highest sum is predicted."


def _about_gaps(rules: Rules, complete: Collection[str]) -> str:
    used = {feature.column for feature in rules.features}
    if used.isdisjoint(complete):
        return GAP_CONVENTION
    if used.issubset(complete):
        return "These columns had no gaps in training. The drawing shows where a gap or a new level would go."
    return f"{GAP_CONVENTION} For columns that had no gaps in training, only the drawing says where one would go."


def how_to_read(rules: Rules, decision: DecisionRule, target: str, complete: Collection[str] = ()) -> list[str]:
    """The sentences that go above a list of rules."""
    gaps = _about_gaps(rules, complete)
    if not rules.one_leaf_decides:
        return ["Add up the values of all the rules that fit a row.", sum_sentence(decision, target), gaps]
    merged = len(merged_leaves(rules.trees[0], decision)) < len(rules.trees[0].leaves)
    sentences = ["Each row fits one rule.", cutoff_sentence(decision), MERGED_NOTE * merged, gaps]
    return [sentence for sentence in sentences if sentence]


def _linear_lines(model: LinearModel, encoder: Encoder, decision: DecisionRule, target: str) -> list[str]:
    classes = decision.classes if isinstance(decision, ClassRule) else ()
    unit = np.eye(len(classes) or 1)
    if isinstance(decision, ClassRule) and len(classes) == 2:
        favoured = favoured_class(decision, 0)
        sums = {"": unit[favoured] - unit[1 - favoured]}
    else:
        sums = {f" for {label}": mix for label, mix in zip(classes, unit, strict=False)} or {"": unit[0]}
    lines = ["Add up all the terms that fit a row.", sum_sentence(decision, target, scale=1), GAP_CONVENTION]
    for whose, mix in sums.items():
        start, terms = linear_terms(model, encoder, mix)
        lines += ["", f"Start{whose} at {number(start, 6)}."]
        lines += [f"{signed(term.weight, 6)} {term.words}{f' ({term.note})' * bool(term.note)}" for term in terms]
    return lines


def rules_text(
    predictor: Predictor, encoder: Encoder, decision: DecisionRule, target: str, complete: Collection[str] = ()
) -> str:
    """A tree's rules, or a linear model's terms, as plain text with one to a line."""
    if isinstance(predictor, Rules):
        listed = rule_list(predictor, encoder, decision, complete=complete)
        lines = [*how_to_read(predictor, decision, target, complete), "", *map(str, listed)]
    elif isinstance(predictor, LinearModel):
        lines = _linear_lines(predictor, encoder, decision, target)
    else:
        raise InputError("This model is a network, so it has no rules. Choose a tree or the linear model.")
    return "\n".join([f"Rules for {target}", "", *lines]) + "\n"
