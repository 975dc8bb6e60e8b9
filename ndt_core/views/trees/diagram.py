"""Any tree as boxes to be drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from ndt_core.arrays import Floats
from ndt_core.decision.candidate import Candidate
from ndt_core.models.description.rule_numbers import numbered_nodes, shown_values
from ndt_core.models.model import Model
from ndt_core.models.rule_tree import RuleTree, sides
from ndt_core.models.words.flags import is_flag
from ndt_core.models.words.phrases import gap_note, phrase_parts
from ndt_core.models.words.tree_wording import merged_note
from ndt_core.numerals import number, percent
from ndt_core.tasks.class_rule import named_class
from ndt_core.views.palette import ACCENT, CONTRAST, class_colours
from ndt_core.wording import count


@dataclass
class Box:
    """A decision or a value. The key `d3` is the decision at place 3, and `p3` the value at node 3."""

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
        """Return this box and all that hang from it."""
        return [self, *(box for child in self.children for box in child.walk())]


def _decision_key(place: int) -> str:
    return f"d{place}"


def _value_key(node: int) -> str:
    return f"p{node}"


def boxes(candidate: Candidate, which: int = 0) -> Box:
    """Return the root of the tree at place `which`, with all that hangs from it."""
    model = candidate.model
    tree = model.description.trees[which]
    ends_in_one_leaf = model.description.layout == "leaf_tree"
    value_boxes = _leaf_boxes(candidate) if ends_in_one_leaf else _added_boxes(model, which)

    def decision_box(place: int) -> Box:
        decision = tree.decisions[place]
        note = count(sum(candidate.support[which][decision.parent]), "row")
        about_gaps = gap_note(decision.condition, model.words.encoder)
        if about_gaps:
            note += f" · {about_gaps}"
        no, yes = sides(place)
        parts = phrase_parts(decision.condition, model.words.encoder)
        return Box(_decision_key(place), str(place + 1), parts, note, children=[box_at(yes, "yes"), box_at(no, "no")])

    def box_at(node: int, answer: str = "") -> Box:
        if node in value_boxes:
            box = value_boxes[node]
            if not ends_in_one_leaf:
                box.children = [decision_box(place) for place in tree.children[node]]
        else:  # A node without a value only passes its rows on, so its one decision is drawn in its place.
            box = decision_box(tree.children[node][0])
        box.answer = answer
        return box

    root = box_at(0)
    abbreviate = model.words.abbreviate
    for box in root.walk():
        box.tooltip = " ".join(box.parts) or box.heading
        box.heading = abbreviate(box.heading)
        box.parts = [abbreviate(part) for part in box.parts]
        box.note = abbreviate(box.note)
    return root


def _added_boxes(model: Model, which: int) -> dict[int, Box]:
    """Return a box for each value of an ADTree, by its node."""
    tree = model.description.trees[which]
    values = shown_values(tree, model.decision_rule)
    against, towards = model.words.worded_rule.directions(model.words.target_label, which)
    # The root of a number is its starting value, which is no step and sets no scale.
    steps = values if model.classes else values[1:]
    largest = float(np.abs(steps).max(initial=0)) or 1

    rule = model.wording.value_words
    value_boxes = {}
    for node in tree.valued_nodes:
        value = float(values[node])
        if node == 0 and not model.classes:
            value_boxes[node] = Box(
                _value_key(node), rule.added_text(value, is_total=True), [model.predicted], colour=ACCENT
            )
            continue
        heading = rule.added_text(value)
        if not model.classes:
            parts = []
        elif heading == "0.00":
            parts = ["neither"]
        else:
            parts = [towards if value > 0 else against]
        colour = ACCENT if value > 0 else CONTRAST
        value_boxes[node] = Box(_value_key(node), heading, parts, colour=colour, strength=abs(value) / largest)
    return value_boxes


def _leaf_boxes(candidate: Candidate) -> dict[int, Box]:
    """Return a box for each leaf of an ordinary tree, by its node. They are numbered as in the list of rules."""
    model = candidate.model
    (tree,) = model.description.trees
    leaf_values = tree.values[tree.leaves]
    lowest = leaf_values.min()
    span = np.ptp(leaf_values) or 1

    value_boxes = {}
    for rule in numbered_nodes(model.description, model.decision_rule):
        key = _value_key(rule.node)
        scores = tree.values[rule.nodes[0]]
        tally = candidate.support[0][rule.node]
        if not model.classes:
            strength = float((scores[0] - lowest) / span)
            box = Box(key, number(scores[0], 4), [], count(sum(tally), "row"), colour=ACCENT, strength=strength)
        elif model.decision_rule.event is None:
            box = _class_leaf(model, key, scores, tally)
        else:
            box = _event_leaf(model, key, scores, tally, model.decision_rule.event)
        box.note = f"rule {rule.number} · {box.note}"
        value_boxes[rule.node] = box
    return value_boxes


def _class_words(model: Model, place: int) -> str:
    return named_class(model.words.target_label, model.words.class_labels[place])


def _class_leaf(model: Model, key: str, scores: Floats, tally: list[int]) -> Box:
    """Return a leaf that names its class. Its colour is as strong as that class's share is above an even one."""
    label = int(model.decision_rule.choose(scores))
    share = tally[label] / max(sum(tally), 1)
    even_share = 1 / len(tally)
    return Box(
        key,
        heading="",
        parts=[_class_words(model, label)],
        note=f"{share:.0%} of {count(sum(tally), 'row')}",
        colour=class_colours(len(tally))[label],
        strength=max(share - even_share, 0) / (1 - even_share),
    )


def _event_leaf(model: Model, key: str, scores: Floats, tally: list[int], event: int) -> Box:
    """Return a leaf that gives the event's chance, and what is done or predicted."""
    label = int(model.decision_rule.choose(scores))
    chance = float(model.decision_rule.probabilities(scores)[event])
    return Box(
        key,
        heading=f"{percent(chance)} {model.words.class_labels[event]}",
        parts=[model.words.worded_rule.action(scores) or _class_words(model, label)],
        note=count(sum(tally), "row"),
        colour=ACCENT if label == event else CONTRAST,
        strength=chance if label == event else 0,
    )


def lit_boxes(tree: RuleTree, nodes: Sequence[int]) -> set[str]:
    """Return the keys of the boxes that a row passes on its way through these nodes."""
    keys = {_value_key(node) for node in nodes}
    for node in nodes[1:]:
        place, _ = tree.paths[node][-1]
        keys.add(_decision_key(place))
    return keys


def legend(model: Model) -> str:
    """Say how to read a model's drawing, with any title and cut-off."""
    if model.description.layout == "leaf_tree":
        sentences = [
            "Start at the left and follow the answers to one leaf.",
            model.words.worded_rule.leaf_sentence(model.words.target_label),
            merged_note(model.description.trees[0], model.decision_rule),
        ]
    else:
        rule = model.wording.value_words
        sentences = [
            f"From each coloured node, answer every decision that hangs from it, and {rule.combine} the values "
            "that you pass.",
            rule.sum_sentence(model.words.target_label),
        ]
        if _has_flag_in_a_sum(model):
            sentences.append("In a sum, a term in [brackets] is 1 if true and 0 if not.")
    if model.words.title:
        sentences.insert(0, f"{model.words.title.removesuffix('.')}.")
    sentences += model.words.pool_notes()
    return " ".join(sentence for sentence in sentences if sentence)


def _has_flag_in_a_sum(model: Model) -> bool:
    for tree in model.description.trees:
        for decision in tree.decisions:
            features = decision.condition.features
            if len(features) > 1 and any(is_flag(feature, model.words.encoder) for feature in features):
                return True
    return False
