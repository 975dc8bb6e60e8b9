"""Any tree as boxes to be drawn."""

from dataclasses import dataclass, field

import numpy as np

from ndt_core.exports.model import Model
from ndt_core.exports.worded import worded
from ndt_core.models import rule_list
from ndt_core.models.phrases import gap_note, phrase_parts
from ndt_core.models.rules import Rules, sides
from ndt_core.models.words.regions import is_flag
from ndt_core.models.words.values import number, percent
from ndt_core.study.final.refitter import FinalModel
from ndt_core.tables.wording import count
from ndt_core.tasks.decision_rule import ClassRule
from ndt_core.views.palette import ACCENT, CONTRAST, class_colours
from ndt_core.views.text.names import abbreviator, named_class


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


def rules_of(model: Model) -> Rules:
    assert isinstance(model.predictor, Rules)
    return model.predictor


def tree_count(model: Model) -> int:
    """How many drawings a model has: one, or one for each class, or none if it is no tree."""
    return len(model.predictor.trees) if isinstance(model.predictor, Rules) else 0


def directions(model: Model, which: int) -> tuple[str, str]:
    """What a negative and a positive value speak for."""
    if not isinstance(model.decision, ClassRule):
        return "lower", "higher"
    favoured = rule_list.favoured_class(model.decision, which)
    against = named_class(model, 1 - favoured) if len(model.classes) == 2 else "other classes"
    return against, named_class(model, favoured)


def _added_boxes(model: Model, which: int) -> dict[int, Box]:
    """A box for each value of a tree whose values are added up."""
    rules, words, found = rules_of(model), directions(model, which), {}
    values = rule_list.shown_values(rules, model.decision, which)
    largest = float(np.abs(values[0 if model.classes else 1 :]).max(initial=0)) or 1
    for node in rules.trees[which].valued_nodes:
        value = float(values[node])
        text = rule_list.added_text(value, model.decision)
        colour, strength = ACCENT if value > 0 else CONTRAST, abs(value) / largest
        if model.classes:
            parts = ["neither" if text == "0.00" else words[value > 0]]
        elif node:
            parts = []
        else:
            text, parts, colour, strength = number(value, 4), [model.target], ACCENT, 0
        found[node] = Box(f"p{node}", text, parts, colour=colour, strength=strength)
    return found


def _leaf_boxes(final: FinalModel) -> dict[int, Box]:
    """A box for each leaf of an ordinary tree, numbered as in the list of rules."""
    model, decision, (tree,) = final.model, final.model.decision, rules_of(final.model).trees
    lowest, span, found = tree.values[tree.leaves].min(), np.ptp(tree.values[tree.leaves]) or 1, {}
    for rule, (node, leaves) in enumerate(rule_list.merged_leaves(tree, decision).items(), 1):
        scores, counts = tree.values[leaves[0]], final.support[0][node]
        rows = count(sum(counts), "row")
        if not isinstance(decision, ClassRule):
            box = Box("", number(scores[0], 4), [], rows, colour=ACCENT, strength=float((scores[0] - lowest) / span))
        elif decision.event is None:
            label = int(decision.choose(scores))
            share, even = counts[label] / max(sum(counts), 1), 1 / len(counts)
            box = Box("", "", [named_class(model, label)], f"{share:.0%} of {rows}")
            box.colour, box.strength = class_colours(len(counts))[label], max(share - even, 0) / (1 - even)
        else:
            label, rate = int(decision.choose(scores)), float(decision.probabilities(scores)[decision.event])
            acts = label == decision.event
            heading = rule_list.action(decision, scores) or named_class(model, label)
            box = Box("", "", [heading], rows, colour=ACCENT if acts else CONTRAST, strength=rate if acts else 0)
            box.heading = f"{percent(rate)} {model.classes[decision.event]}"
        box.key, box.note = f"p{node}", f"rule {rule} · {box.note}"
        found[node] = box
    return found


def boxes(final: FinalModel, which: int = 0) -> Box:
    """The root of the tree at place `which`, with all that hangs from it."""
    model, rules, abbreviate = worded(final.model), rules_of(final.model), abbreviator(final.model)
    tree, values = rules.trees[which], _leaf_boxes(final) if rules.one_leaf_decides else _added_boxes(model, which)

    def decision_box(place: int) -> Box:
        (no, yes), decision = sides(place), tree.decisions[place]
        notes = count(sum(final.support[which][decision.parent]), "row"), gap_note(decision.condition, model.encoder)
        parts, note = phrase_parts(decision.condition, model.encoder), " · ".join(filter(None, notes))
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


def legend(model: Model) -> str:
    """How to read the drawing, with any cut-off."""
    rules, decision = rules_of(model), model.decision
    if not rules.one_leaf_decides:
        sentences = [
            "From each coloured node, answer every decision that hangs from it, and add up the values that you pass.",
            rule_list.sum_sentence(decision, model.target),
        ]
        sums = [each for each in rules.conditions if len(each.features) > 1]
        encoder = worded(model).encoder
        if any(is_flag(feature, encoder) for each in sums for feature in each.features):
            sentences.append("In a sum, a term in [brackets] is 1 if true and 0 if not.")
        return " ".join(sentences)
    sentences = ["Start at the left and follow the answers to one leaf."]
    if not isinstance(decision, ClassRule):
        sentences.append(f"A leaf gives the predicted {model.target}.")
    elif decision.event is not None:
        sentences.append(f"A leaf gives the chance that {model.target} is {model.classes[decision.event]}.")
        sentences.append(rule_list.cutoff_sentence(decision))
    elif len(set(decision.class_weights)) > 1:
        sentences.append("The classes count equally, so a rare one can win a leaf with a minority of its rows.")
    if len(rule_list.merged_leaves(rules.trees[0], decision)) < len(rules.trees[0].leaves):
        sentences.append(rule_list.MERGED_NOTE)
    return " ".join(filter(None, sentences))
