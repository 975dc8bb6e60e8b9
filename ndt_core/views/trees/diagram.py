"""A seed tree or an ADTree as boxes, as a list of rules, and as one row's way through it."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.models.adtree import ADTrees
from ndt_core.models.condition import Condition
from ndt_core.models.model import Model
from ndt_core.models.phrases import path_phrases, phrase, phrase_parts
from ndt_core.models.seed_tree import SeedTree
from ndt_core.study.final.refitter import FinalModel, reach_of
from ndt_core.views.palette import ACCENT, CONTRAST, class_colours


@dataclass
class Box:
    """`d3` is decision 3 of an ADTree or node 3 of a seed tree, and `p3` a prediction node or a leaf."""

    key: str
    heading: str  # a decision's number, or a prediction's value
    parts: list[str]  # each starts a new line
    note: str = ""
    answer: str = ""  # on the edge that leads here
    colour: str = ""
    strength: float = 0.0
    children: list["Box"] = field(default_factory=list)

    @property
    def is_decision(self) -> bool:
        return self.key.startswith("d")

    def walk(self) -> list["Box"]:
        return [self, *(box for child in self.children for box in child.walk())]


def signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−") if round(value, 2) else "0.00"


def sides(model: Model, which: int) -> tuple[str, str]:
    """The classes that a negative and a positive value favour."""
    return (model.classes[0], model.classes[1]) if len(model.classes) == 2 else ("other classes", model.classes[which])


def _named(model: Model, label: str) -> str:
    """A bare "No" or "1" beside an edge marked "yes" would confuse."""
    if len(label) > 5:
        return label
    return f"{model.target}: {label}" if len(model.target) <= 14 else f"class {label}"


def _favoured(model: Model, which: int, value: float) -> str:
    return _named(model, sides(model, which)[value > 0]) if round(value, 2) else "neither"


def tree_count(model: Model) -> int:
    return len(model.body.trees) if isinstance(model.body, ADTrees) else 1


def _rows(counts: list[int]) -> str:
    return "1 row" if sum(counts) == 1 else f"{sum(counts):,} rows"


def _adtree_boxes(shown: FinalModel, body: ADTrees, which: int) -> Box:
    model, tree, support = shown.model, body.trees[which], shown.support[which]
    largest = max(map(abs, tree.values)) or 1
    nodes = [
        Box(
            f"p{node}",
            signed(value),
            [_favoured(model, which, value)],
            answer="" if node == 0 else "no" if node % 2 else "yes",
            colour=ACCENT if value > 0 else CONTRAST,
            strength=abs(value) / largest,
        )
        for node, value in enumerate(tree.values)
    ]
    for k, decision in enumerate(tree.decisions):
        parts, note = phrase_parts(decision.condition, model.encoder), _rows(support[decision.parent])
        nodes[decision.parent].children.append(
            Box(f"d{k}", str(k + 1), parts, note, children=[nodes[2 * k + 2], nodes[2 * k + 1]])
        )
    return nodes[0]


def _seed_boxes(shown: FinalModel, tree: SeedTree) -> Box:
    model, colours, boxes, decisions = shown.model, class_colours(len(shown.model.classes)), [], 0
    for index, (node, counts) in enumerate(zip(tree.nodes, shown.support[0], strict=True)):
        if node.condition:
            decisions += 1
            boxes.append(Box(f"d{index}", str(decisions), phrase_parts(node.condition, model.encoder), _rows(counts)))
        else:
            label = int(tree.node_scores[index].argmax())
            share, even = counts[label] / max(sum(counts), 1), 1 / len(counts)
            strength = (node.weights[label] / sum(node.weights) - even) / (1 - even)
            note = f"{share:.0%} of {_rows(counts)}"
            boxes.append(
                Box(
                    f"p{index}",
                    "",
                    [_named(model, model.classes[label])],
                    note,
                    colour=colours[label],
                    strength=strength,
                )
            )
    for box, node in zip(boxes, tree.nodes, strict=True):
        if node.condition:
            box.children = [boxes[node.yes], boxes[node.no]]
            boxes[node.yes].answer, boxes[node.no].answer = "yes", "no"
    return boxes[0]


def boxes(shown: FinalModel, which: int = 0) -> Box:
    body = shown.model.body
    assert isinstance(body, SeedTree | ADTrees)
    return _seed_boxes(shown, body) if isinstance(body, SeedTree) else _adtree_boxes(shown, body, which)


def legend(model: Model) -> str:
    weighted = " The classes are weighted to count equally, so a rare one can win with under half of the rows."
    if isinstance(model.body, SeedTree):
        return "Start at the left and follow the answers to one leaf." + weighted * (len(set(model.class_weights)) > 1)
    outcome = "The sum's sign gives the class" if len(model.classes) == 2 else "The class whose tree sums highest wins"
    return (
        "Start at the left. From each coloured node, answer every decision that hangs from it, and add up all the "
        f"values that you pass. {outcome}. A term in [brackets] is 1 if true and 0 if not."
    )


def _paths(body: SeedTree | ADTrees, which: int) -> list[list[tuple[Condition, bool]]]:
    if isinstance(body, SeedTree):
        return [[(c, answer) for node, answer in path if (c := body.nodes[node].condition)] for path in body.paths]
    paths: list[list[tuple[Condition, bool]]] = [[]]
    for decision in body.trees[which].decisions:
        paths += [[*paths[decision.parent], (decision.condition, answer)] for answer in (False, True)]
    return paths


def rules(shown: FinalModel, which: int = 0) -> pd.DataFrame:
    """A seed tree's leaves, largest first, or an ADTree's prediction nodes in the order learnt."""
    model, body, support = shown.model, shown.model.body, shown.support[which]
    assert isinstance(body, SeedTree | ADTrees)
    paths = _paths(body, which)
    numbers = {id(path[-1][0]): (node + 1) // 2 for node, path in enumerate(paths) if path}

    def rule(node: int, then: dict[str, str]) -> dict[str, str]:
        count = sum(support[node])
        # A long sum is written out on its own two lines, and goes by its number below them.
        above = [step for step in paths[node][:-1] if len(step[0].features) > 1]
        short = [f"decision {numbers[id(condition)]} is {'yes' if answer else 'no'}" for condition, answer in above]
        rest = path_phrases([step for step in paths[node] if step not in above], model.encoder)
        text = " and ".join([*short, *rest]) or "always"
        return {"If": text, **then, "Support": f"{_rows(support[node])} ({count / sum(support[0]):.0%})"}

    if isinstance(body, SeedTree):
        leaves = sorted(body.leaves, key=lambda leaf: -sum(support[leaf]))
        return pd.DataFrame(rule(leaf, {"Then": model.classes[body.node_scores[leaf].argmax()]}) for leaf in leaves)
    return pd.DataFrame(
        {
            "Decision": str((node + 1) // 2 or ""),
            **rule(node, {"Add": signed(value), "Favours": _favoured(model, which, value)}),
        }
        for node, value in enumerate(body.trees[which].values)
    )


@dataclass(frozen=True)
class Trace:
    lit: frozenset[str]
    steps: list[tuple[str, float]]  # for an ADTree: each answer, and the value that it adds


def trace(model: Model, row: Floats, which: int = 0) -> Trace:
    """For a matrix of one row."""
    body = model.body
    assert isinstance(body, SeedTree | ADTrees)
    nodes = np.flatnonzero(reach_of(body, row, which)[:, 0]).tolist()
    if isinstance(body, SeedTree):
        return Trace(frozenset(f"{'d' if body.nodes[node].condition else 'p'}{node}" for node in nodes), [])
    tree, lit = body.trees[which], {"p0"}
    steps = [("Start", tree.root)]
    for node in nodes[1:]:
        k = (node - 1) // 2
        lit |= {f"d{k}", f"p{node}"}
        steps.append(
            (f"{k + 1}. {phrase(tree.decisions[k].condition, model.encoder, node % 2 == 0)}", tree.values[node])
        )
    return Trace(frozenset(lit), steps)
