"""A seed tree or an ADTree as boxes, as a list of rules, and as one row's way through it."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ndt_core.exports.model import Model
from ndt_core.models.phrases import path_phrases, phrase, phrase_parts
from ndt_core.models.rules import Rules
from ndt_core.study.final.refitter import FinalModel
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tasks.decision_rule import highest_score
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


def rules_of(model: Model) -> Rules:
    assert isinstance(model.predictor, Rules)
    return model.predictor


def tree_count(model: Model) -> int:
    return len(model.predictor.trees) if isinstance(model.predictor, Rules) else 1


def _rows(counts: list[int]) -> str:
    return "1 row" if sum(counts) == 1 else f"{sum(counts):,} rows"


def _value_box(final: FinalModel, which: int, node: int) -> Box:
    model, tree = final.model, rules_of(final.model).trees[which]
    if not rules_of(model).one_leaf_decides:
        value, largest = float(tree.values[node, 0]), float(np.abs(tree.values).max()) or 1
        colour = ACCENT if value > 0 else CONTRAST
        return Box(
            f"p{node}", signed(value), [_favoured(model, which, value)], colour=colour, strength=abs(value) / largest
        )
    counts, label = final.support[0][node], int(highest_score(tree.values[node]))
    even, colour = 1 / len(counts), class_colours(len(counts))[label]
    note = f"{counts[label] / max(sum(counts), 1):.0%} of {_rows(counts)}"
    strength = (float(np.exp(tree.values[node, label])) - even) / (1 - even)
    return Box(f"p{node}", "", [_named(model, model.classes[label])], note, colour=colour, strength=strength)


def boxes(final: FinalModel, which: int = 0) -> Box:
    model, tree = final.model, rules_of(final.model).trees[which]
    valued = set(tree.valued_nodes)

    def below(node: int, answer: str = "") -> Box:
        decisions = [
            Box(
                f"d{number}",
                str(number + 1),
                phrase_parts(tree.decisions[number].condition, model.encoder),
                _rows(final.support[which][node]),
                children=[below(2 * number + 2, "yes"), below(2 * number + 1, "no")],
            )
            for number in tree.children[node]
        ]
        box = replace(_value_box(final, which, node), children=decisions) if node in valued else decisions[0]
        return replace(box, answer=answer)

    return below(0)


def legend(model: Model) -> str:
    if rules_of(model).one_leaf_decides:
        return "Start at the left and follow the answers to one leaf."
    outcome = "The sum's sign gives the class" if len(model.classes) == 2 else "The class whose tree sums highest wins"
    return (
        "Start at the left. From each coloured node, answer every decision that hangs from it, and add up all the "
        f"values that you pass. {outcome}. A term in [brackets] is 1 if true and 0 if not."
    )


def rules(final: FinalModel, which: int = 0) -> pd.DataFrame:
    """A rule for each node that has a value."""
    model, tree, support = final.model, rules_of(final.model).trees[which], final.support[which]

    def rule(node: int) -> dict[str, str]:
        steps = [(tree.decisions[number].condition, answer) for number, answer in tree.paths[node]]
        box = _value_box(final, which, node)
        return {
            "If": " and ".join(path_phrases(steps, model.encoder)) or "always",
            "Then": " ".join([box.heading, *box.parts]).strip(),
            "Support": f"{_rows(support[node])} ({sum(support[node]) / sum(support[0]):.0%})",
        }

    return pd.DataFrame(map(rule, tree.valued_nodes))


@dataclass(frozen=True)
class Trace:
    lit: frozenset[str]
    steps: list[tuple[str, float]]  # where values are added up: each answer, and the value that it adds


def trace(model: Model, row: Columns, which: int = 0) -> Trace:
    """The way of a single row."""
    tree = rules_of(model).trees[which]
    lit, steps = {"p0"}, [("Start", float(tree.values[0, 0]))]
    for node in [node for node, rows in enumerate(tree.rows_at(row)) if node and len(rows)]:
        number, answer = tree.paths[node][-1]
        lit |= {f"d{number}", f"p{node}"}
        words = phrase(tree.decisions[number].condition, model.encoder, answer)
        steps.append((f"{number + 1}. {words}", float(tree.values[node, 0])))
    return Trace(frozenset(lit), [] if rules_of(model).one_leaf_decides else steps)
