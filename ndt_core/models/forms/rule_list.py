"""Any form's trees as numbered rules."""

from collections.abc import Collection

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.models.forms.form import Form, Rule
from ndt_core.models.rule_tree import RuleTree, sides
from ndt_core.models.words.phrases import GAP_CONVENTION, path_phrases
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tasks.decision_rule import DecisionRule


def shown_sign(decision: DecisionRule) -> int:
    """A tree of two classes adds towards the second, but is shown as adding towards the favoured one."""
    return -1 if len(decision.classes) == 2 and not decision.favoured(0) else 1


def shown_values(tree: RuleTree, decision: DecisionRule) -> Floats:
    """The value at each node of a tree whose values are added, signed towards the favoured class."""
    return tree.values[:, 0] * shown_sign(decision)


def merged_leaves(tree: RuleTree, decision: DecisionRule) -> dict[int, tuple[int, ...]]:
    """The leaves of an ordinary tree as they are shown: each such node, with the real leaves at or below it.

    Two siblings that the decision rule does not tell apart become their parent.
    """
    shown: dict[int, tuple[int, ...]] = {leaf: (leaf,) for leaf in tree.leaves}
    for place in reversed(range(len(tree.decisions))):
        no, yes = sides(place)
        if no in shown and yes in shown and not decision.tells_apart(*tree.values[[shown[no][0], shown[yes][0]]]):
            shown[tree.decisions[place].parent] = shown.pop(no) + shown.pop(yes)
    # From the top of the drawing down, where yes comes before no.
    return dict(sorted(shown.items(), key=lambda item: [not answer for _, answer in tree.paths[item[0]]]))


def rule_list(form: Form, words: Vocabulary, gaps: bool = True, only: int | None = None) -> list[Rule]:
    """One rule for each leaf of an ordinary tree, or for each value of an ADTree.

    `gaps` keeps the notes on sums. `only` asks for the rules of one class's tree, which keep their numbers.
    """
    found, decision = list[Rule](), words.decision
    for place in range(len(form.trees)) if only is None else [only]:
        tree, first = form.trees[place], 1 + sum(len(each.valued_nodes) for each in form.trees[:place])
        if form.one_leaf_decides:
            covered = merged_leaves(tree, decision)
            outcomes = [decision.outcome(tree.values[leaves[0]]) for leaves in covered.values()]
        else:
            covered = {node: (node,) for node in tree.valued_nodes}
            whose = f" for {decision.classes[place]}" if form.trees[1:] else ""
            values = shown_values(tree, decision)[list(covered)].tolist()
            outcomes = [f"add {decision.added_text(value)}{whose}" for value in values]
        for offset, (node, nodes) in enumerate(covered.items()):
            conditions = tuple(path_phrases(tree.steps_to(node), words.encoder, gaps, words.complete))
            found.append(Rule(first + offset, conditions, outcomes[offset], place, node, nodes, place))
    return found


def _about_gaps(form: Form, complete: Collection[str]) -> str:
    used = {feature.column for feature in form.features}
    if used.isdisjoint(complete):
        return GAP_CONVENTION
    if used.issubset(complete):
        return "These columns had no gaps in training. The drawing shows where a gap or a new level would go."
    return f"{GAP_CONVENTION} For columns that had no gaps in training, only the drawing says where one would go."


def how_to_read(form: Form, words: Vocabulary) -> list[str]:
    """The sentences that go above a list of rules."""
    gaps, decision = _about_gaps(form, words.complete), words.decision
    if not form.one_leaf_decides:
        return ["Add up the values of all the rules that fit a row.", decision.sum_sentence(words.target), gaps]
    sentences = ["Each row fits one rule.", decision.cutoff_sentence(), merged_note(form.trees[0], decision), gaps]
    return [sentence for sentence in sentences if sentence]


def merged_note(tree: RuleTree, decision: DecisionRule) -> str:
    merged = len(merged_leaves(tree, decision)) < len(tree.leaves)
    return "Neighbouring leaves that give the same class are shown as one." * merged


def strongest_rules(form: Form, decision: DecisionRule, chosen: int) -> list[tuple[int, int, float]]:
    """The tree, node and value of each rule that speaks for a class, strongest first, where values are added.

    For a regression, every rule that moves the prediction counts. A value has the sign that the list of rules gives it.
    """
    outputs = [(place, values) for place, tree in enumerate(form.trees) for values in tree.values.T]
    place, values = outputs[chosen if len(outputs) > 1 else 0]
    if len(outputs) == 1 and decision.classes and not chosen:
        values = -values
    strength = values if decision.classes else np.abs(values)
    ranked = np.argsort(-strength, kind="stable").tolist()
    shown = shown_values(form.trees[place], decision)
    return [(place, node, float(shown[node])) for node in ranked if node and strength[node] > 0]
