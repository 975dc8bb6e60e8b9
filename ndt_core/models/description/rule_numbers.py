"""The rules that a model's trees are read as, with the numbers that pages, scored files and SQL all give them."""

from typing import NamedTuple

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.description import Description
from ndt_core.models.rule_tree import RuleTree, sides
from ndt_core.tasks.decision_rule import DecisionRule


class NumberedNode(NamedTuple):
    """Where a rule is: its rows are those that reach `node` of the tree at place `tree`. Numbers start at 1."""

    number: int
    tree: int
    node: int
    nodes: tuple[int, ...]  # those with a value that it covers: `node` itself, or the merged leaves below it


def shown_sign(decision_rule: DecisionRule) -> int:
    """Return -1 if a tree's values are shown turned round, and else 1.

    A tree of two classes adds towards the second, but is shown as adding towards the favoured one.
    """
    if len(decision_rule.classes) == 2 and decision_rule.favoured(0) == 0:
        return -1
    return 1


def sign_for_chosen(decision_rule: DecisionRule, chosen: Ints | int) -> Ints | int:
    """Return the sign that turns the fitted values of a model's only tree towards the `chosen` output."""
    return shown_sign(decision_rule) * decision_rule.sides(chosen)


def shown_values(tree: RuleTree, decision_rule: DecisionRule) -> Floats:
    """Return the value at each node of an ADTree, signed towards the favoured class."""
    return tree.values[:, 0] * shown_sign(decision_rule)


def merged_leaves(tree: RuleTree, decision_rule: DecisionRule) -> dict[int, tuple[int, ...]]:
    """Return the nodes of an ordinary tree that are shown as leaves, each with the real leaves at or below it.

    Two siblings that the decision rule does not tell apart become their parent. The order is that of the drawing.
    """
    leaves_below: dict[int, tuple[int, ...]] = {leaf: (leaf,) for leaf in tree.leaves}
    # A decision comes after the one that it hangs from, so going backwards merges from the bottom up.
    for place in reversed(range(len(tree.decisions))):
        no, yes = sides(place)
        if no not in leaves_below or yes not in leaves_below:
            continue
        scores_if_no = tree.values[leaves_below[no][0]]
        scores_if_yes = tree.values[leaves_below[yes][0]]
        if not decision_rule.tells_apart(scores_if_no, scores_if_yes):
            leaves_below[tree.decisions[place].parent] = leaves_below.pop(no) + leaves_below.pop(yes)

    def yes_before_no(node: int) -> list[bool]:
        return [not answer for _, answer in tree.paths[node]]

    return {node: leaves_below[node] for node in sorted(leaves_below, key=yes_before_no)}


def numbered_nodes(description: Description, decision_rule: DecisionRule) -> list[NumberedNode]:
    """Return a rule for each shown leaf of an ordinary tree, or for each value of an ADTree."""
    rules: list[NumberedNode] = []
    for place, tree in enumerate(description.trees):
        if description.layout == "leaf_tree":
            covered = merged_leaves(tree, decision_rule)
        else:
            covered = {node: (node,) for node in tree.valued_nodes}
        for node, nodes in covered.items():
            rules.append(NumberedNode(len(rules) + 1, place, node, nodes))
    return rules


def strongest_rules(description: Description, decision_rule: DecisionRule, chosen: int) -> list[NumberedNode]:
    """Return the rules of an ADTree that speak for the class at place `chosen`, strongest first.

    For a regression, every rule that moves the prediction counts. The root is never among them.
    """
    sums = [(place, values) for place, tree in enumerate(description.trees) for values in tree.values.T]
    if len(sums) > 1:
        tree_place, strength = sums[chosen]
    else:
        tree_place, values = sums[0]
        strength = decision_rule.push(sign_for_chosen(decision_rule, chosen) * values)

    rule_by_node = {rule.node: rule for rule in numbered_nodes(description, decision_rule) if rule.tree == tree_place}
    ranked = np.argsort(-strength, kind="stable").tolist()
    return [rule_by_node[node] for node in ranked if node != 0 and strength[node] > 0]
