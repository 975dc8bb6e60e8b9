"""One row's way through a tree or a linear model, and what is predicted for it."""

from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from markupsafe import Markup

from ndt_core.exports.model import Model
from ndt_core.exports.worded import worded
from ndt_core.models import rule_list
from ndt_core.models.phrases import phrase
from ndt_core.models.rules import Rules
from ndt_core.models.weighted import LinearModel
from ndt_core.models.words.values import number, percent, subject, value_text
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import GAP, OTHER, Feature
from ndt_core.tables.wording import count
from ndt_core.tasks.decision_rule import ClassRule
from ndt_core.views.models.linear import compared_classes, contrast
from ndt_core.views.templating import render
from ndt_core.views.text.names import abbreviator, named_class
from ndt_core.views.trees.diagram import directions, rules_of

_MOST_COLUMNS = 12


@dataclass(frozen=True)
class Trace:
    """`steps` are the values that are added up, each with its reason. An ordinary tree has none."""

    lit: frozenset[str]  # the keys of the boxes that the row passes
    steps: list[tuple[str, float]]
    directions: tuple[str, str]  # what a negative and a positive value speak for
    summary: str


def _sum_sentence(model: Model, steps: list[tuple[str, float]], what: str) -> str:
    total = sum(value for _, value in steps)
    return f"{what} add up to {rule_list.added_text(total, model.decision) if model.classes else number(total, 4)}."


def _tree_trace(model: Model, row: Columns, which: int) -> Trace:
    rules = rules_of(model)
    tree, words = rules.trees[which], directions(model, which)
    nodes = [node for node, rows in enumerate(tree.rows_at(row)) if len(rows)]
    lit = frozenset({f"p{node}" for node in nodes} | {f"d{tree.paths[node][-1][0]}" for node in nodes[1:]})
    if rules.one_leaf_decides:
        rule = next(rule for rule in rule_list.rule_list(rules, model.encoder, model.decision) if rule.node in nodes)
        return Trace(lit, [], words, f"It fits rule {rule.number}: {rule.when}.")
    values = rule_list.shown_values(rules, model.decision, which).tolist()
    steps = [("Start", values[0])]
    for node in nodes[1:]:
        place, answer = tree.paths[node][-1]
        steps.append((f"{place + 1}. {phrase(tree.decisions[place].condition, model.encoder, answer)}", values[node]))
    whose = f" in the tree of {model.classes[which]}" if rules.trees[1:] else ""
    return Trace(lit, steps, words, _sum_sentence(model, steps, f"The values on this row's paths{whose}"))


def _cell_words(model: Model, row: Columns, column: str) -> str:
    source, cell = model.encoder.by_name[column], row.arrays[column][0]
    if source.kind == "categorical":
        words = {GAP: "missing", OTHER: "a new level"}.get(int(cell)) or source.levels[cell]
    elif np.isnan(cell):
        words = "missing"
    else:
        feature = Feature(column, "date" if source.kind == "date" else "value")
        words = value_text(feature, float(row.values(feature)[0]), model.encoder, 6)
    return f"{subject(column, model.encoder)} is {words}"


def _linear_trace(model: Model, linear: LinearModel, row: Columns, which: int) -> Trace:
    mix, by_column = contrast(model, which), dict[str, float]()
    added = (row.matrix(linear.features)[0] - linear.centre) * (mix @ linear.coefficients)
    for feature, value in zip(linear.features, added.tolist(), strict=True):
        by_column[feature.column] = by_column.get(feature.column, 0.0) + value
    ranked = sorted((column for column, value in by_column.items() if value), key=lambda name: -abs(by_column[name]))
    steps = [("An average row", float(mix @ linear.intercepts))]
    steps += [(_cell_words(model, row, column), by_column[column]) for column in ranked[:_MOST_COLUMNS]]
    if rest := ranked[_MOST_COLUMNS:]:
        steps.append((count(len(rest), "other column"), sum(by_column[column] for column in rest)))
    words, whose = ("lower", "higher"), ""
    if isinstance(model.decision, ClassRule):
        favoured, against = compared_classes(model.decision, which)
        words = named_class(model, against), named_class(model, favoured)
        whose = f" for {model.classes[favoured]} against {model.classes[against]}"
    return Trace(frozenset(), steps, words, _sum_sentence(model, steps, f"This row's terms{whose}"))


def trace(model: Model, row: Columns, which: int = 0) -> Trace | None:
    """Why a single row gets its score for the class at place `which`. None for a network, which cannot say."""
    if isinstance(model.predictor, LinearModel):
        return _linear_trace(model, model.predictor, row, which)
    return _tree_trace(worded(model), row, which) if isinstance(model.predictor, Rules) else None


def prediction_words(model: Model, row: Columns) -> tuple[str, str]:
    """A headline with the prediction for a single row, and a sentence that qualifies it."""
    decision, scores = model.decision, model.predictor.scores(row)
    if not isinstance(decision, ClassRule):
        low, high = (number(float(end[0]), 4) for end in decision.ranges(scores))
        headline = f"Predicted {model.target}: {number(float(scores[0, 0]), 4)}"
        return headline, f"For 80% of rows like this one, the true value lies between {low} and {high}."
    label, chances = int(decision.choose(scores[0])), decision.probabilities(scores[0])
    if decision.event is not None and (action := rule_list.action(decision, scores[0])):
        chance = f"the chance of {model.classes[decision.event]} is {percent(chances[decision.event])}"
        return (
            f"{action.capitalize()}: {chance}",
            f"Predicted: {model.classes[label]}. {rule_list.cutoff_sentence(decision)}",
        )
    headline = f"Predicted: {model.classes[label]}, with a probability of {percent(chances[label])}"
    if (likeliest := int(chances.argmax())) == label:
        return headline, ""
    reason = "the classes count equally, so a rare one is called at lower odds"
    return headline, f"{model.classes[likeliest]} is likelier, but {reason}."


def waterfall_html(model: Model, found: Trace) -> Markup:
    """The steps as bars, each of which starts where the last one ended. As HTML, its words wrap on a narrow screen."""
    ends = list(accumulate(value for _, value in found.steps))
    spans = [*zip([0.0, *ends], ends, strict=False), (0.0, ends[-1])]
    lowest, abbreviate = min(0, *ends), abbreviator(model)
    width = (max(0, *ends) - lowest) / 100 or 1.0
    bars = [
        {
            "words": abbreviate(words),
            "value": rule_list.added_text(value, model.decision),
            "left": float(min(span) - lowest) / width,
            "width": float(abs(value)) / width,
            "rises": value > 0,
        }
        for (words, value), span in zip([*found.steps, ("Sum", ends[-1])], spans, strict=True)
    ]
    directions = [abbreviate(words) for words in found.directions]
    return Markup(render("waterfall.html", bars=bars, zero=float(-lowest / width), directions=directions))
