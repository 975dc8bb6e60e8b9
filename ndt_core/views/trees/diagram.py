"""Any tree as boxes to be drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ndt_core.decision.candidate import Candidate
from ndt_core.models.forms.rule_list import merged_leaves, merged_note, shown_values
from ndt_core.models.model import Model
from ndt_core.models.rule_tree import RuleTree, sides
from ndt_core.models.words.phrases import gap_note, phrase_parts
from ndt_core.models.words.regions import is_flag
from ndt_core.numerals import number, percent
from ndt_core.tasks.class_rule import named_class
from ndt_core.views.palette import ACCENT, CONTRAST, class_colours
from ndt_core.wording import count


@dataclass
class Box:
    """The key `d3` is the decision at place 3, and `p3` the value at node 3."""

    key: str
    heading: str  # a decision's number, or a node's value
    parts: list[str]  # a line may break between these
    note: str = ""
    tooltip: str = ""  # the words, with no name shortened
    answer: str = ""  # on the edge that leads here
    colour: str = ""
    strength: float = 0.0  # of the colour, from 0 to 1
    children: list["Box"] = field(default_factory=list)

    @property
    def is_decision(self) -> bool:
        return self.key.startswith("d")

    def walk(self) -> list["Box"]:
        return [self, *(box for child in self.children for box in child.walk())]


def _added_boxes(model: Model, which: int) -> dict[int, Box]:
    """A box for each value of a tree whose values are added up."""
    rules, words, found = model.form, model.decision.directions(model.target, which), {}
    values = shown_values(rules.trees[which], model.decision)
    largest = float(np.abs(values[0 if model.classes else 1 :]).max(initial=0)) or 1
    for node in rules.trees[which].valued_nodes:
        value = float(values[node])
        text = model.decision.added_text(value)
        colour, strength = ACCENT if value > 0 else CONTRAST, abs(value) / largest
        if model.classes:
            parts = ["neither" if text == "0.00" else words[value > 0]]
        elif node:
            parts = []
        else:
            text, parts, colour, strength = number(value, 4), [model.target], ACCENT, 0
        found[node] = Box(f"p{node}", text, parts, colour=colour, strength=strength)
    return found


def _leaf_boxes(final: Candidate) -> dict[int, Box]:
    """A box for each leaf of an ordinary tree, numbered as in the list of rules."""
    model, decision, (tree,) = final.model, final.model.decision, final.model.form.trees
    lowest, span, found = tree.values[tree.leaves].min(), np.ptp(tree.values[tree.leaves]) or 1, {}
    for rule, (node, leaves) in enumerate(merged_leaves(tree, decision).items(), 1):
        scores, counts = tree.values[leaves[0]], final.support[0][node]
        rows = count(sum(counts), "row")
        if not model.classes:
            box = Box("", number(scores[0], 4), [], rows, colour=ACCENT, strength=float((scores[0] - lowest) / span))
        elif decision.event is None:
            label = int(decision.choose(scores))
            share, even = counts[label] / max(sum(counts), 1), 1 / len(counts)
            box = Box("", "", [named_class(model.target, model.classes[label])], f"{share:.0%} of {rows}")
            box.colour, box.strength = class_colours(len(counts))[label], max(share - even, 0) / (1 - even)
        else:
            label, rate = int(decision.choose(scores)), float(decision.probabilities(scores)[decision.event])
            acts = label == decision.event
            heading = decision.action(scores) or named_class(model.target, model.classes[label])
            box = Box("", "", [heading], rows, colour=ACCENT if acts else CONTRAST, strength=rate if acts else 0)
            box.heading = f"{percent(rate)} {model.classes[decision.event]}"
        box.key, box.note = f"p{node}", f"rule {rule} · {box.note}"
        found[node] = box
    return found


def boxes(final: Candidate, which: int = 0) -> Box:
    """The root of the tree at place `which`, with all that hangs from it."""
    model, rules, abbreviate = final.model, final.model.form, final.model.words.abbreviate
    tree, values = rules.trees[which], _leaf_boxes(final) if rules.one_leaf_decides else _added_boxes(model, which)

    def decision_box(place: int) -> Box:
        (no, yes), decision = sides(place), tree.decisions[place]
        notes = (
            count(sum(final.support[which][decision.parent]), "row"),
            gap_note(decision.condition, model.words.encoder),
        )
        parts, note = phrase_parts(decision.condition, model.words.encoder), " · ".join(filter(None, notes))
        return Box(f"d{place}", str(place + 1), parts, note, children=[box_at(yes, "yes"), box_at(no, "no")])

    def box_at(node: int, answer: str = "") -> Box:
        box = values.get(node) or decision_box(tree.children[node][0])
        if node in values and not rules.one_leaf_decides:
            box.children = [decision_box(place) for place in tree.children[node]]
        box.answer = answer
        return box

    root = box_at(0)
    for box in root.walk():
        box.tooltip = " ".join(box.parts) or box.heading
        box.heading, box.parts, box.note = abbreviate(box.heading), [*map(abbreviate, box.parts)], abbreviate(box.note)
    return root


def lit_boxes(tree: RuleTree, nodes: Sequence[int]) -> set[str]:
    """The keys of the boxes that a row passes on its way through these nodes."""
    return {f"p{node}" for node in nodes} | {f"d{tree.paths[node][-1][0]}" for node in nodes[1:]}


def legend(model: Model) -> str:
    """How to read the drawing, with any cut-off."""
    form, decision = model.form, model.decision
    if form.one_leaf_decides:
        start = "Start at the left and follow the answers to one leaf."
        sentences = [start, decision.leaf_sentence(model.target), merged_note(form.trees[0], decision)]
    else:
        asked = (each.condition.features for tree in form.trees for each in tree.decisions)
        flags = any(is_flag(feature, model.words.encoder) for terms in asked if terms[1:] for feature in terms)
        sentences = [
            "From each coloured node, answer every decision that hangs from it, and add up the values that you pass.",
            decision.sum_sentence(model.target),
            "In a sum, a term in [brackets] is 1 if true and 0 if not." * flags,
        ]
    return " ".join(filter(None, sentences))
