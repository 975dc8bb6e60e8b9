"""The reasons that a form's trees give for a prediction."""

from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.models.condition import Condition
from ndt_core.models.forms.form import Form, Rule
from ndt_core.models.forms.reasons import effect_reasons
from ndt_core.models.forms.rule_list import rule_list, strongest_rules
from ndt_core.models.rule_tree import RuleTree, sides
from ndt_core.models.words.phrases import path_phrases
from ndt_core.models.words.values import subject
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature


def _leaf_reasons(tree: RuleTree, rule: Rule, words: Vocabulary, columns: Columns, rows: Ints) -> Any:
    """The rule's own words, except that a cell which is missing is said to be so, and not to pass a test."""
    steps = tree.steps_to(rule.node)
    names = list(dict.fromkeys(condition.features[0].column for condition, _ in steps))
    if not names or not len(rows):
        return rule.when
    gaps = np.array([columns.values(Feature(name, "gap"), rows) > 0 for name in names])
    patterns, codes = np.unique(gaps, axis=1, return_inverse=True)
    texts = []
    for pattern in patterns.T:
        phrases: list[str] = []
        for name, is_missing in zip(names, pattern, strict=True):
            own = [step for step in steps if step[0].features[0].column == name]
            known = path_phrases(own, words.encoder, False, words.complete)
            phrases += [f"{subject(name, words.encoder)} is missing"] if is_missing else known
        texts.append(" and ".join(phrases))
    return np.array(texts, object)[codes.ravel()]


def _shares(condition: Condition, columns: Columns, rows: Ints, answer: bool) -> Floats:
    """`[term, row]`: each term's part in an answer, by how far it moves the sum that way from a typical row's."""
    terms = zip(condition.coefficients, condition.features, strict=True)
    moves = np.array([weight * (columns.values(each, rows) - each.fill) for weight, each in terms])
    moves = np.nan_to_num(moves if answer else -moves, posinf=1e300).clip(0, 1e300) + 1e-300
    return moves / moves.sum(axis=0)


def _effects(form: Form, words: Vocabulary, columns: Columns, chosen: Ints) -> dict[str, Floats]:
    """A decision's value goes to the columns that it tests, and counts towards each row's `chosen` output."""
    effects: dict[str, Floats] = {feature.column: np.zeros(len(columns)) for feature in form.features}
    for place, (tree, reached) in enumerate(zip(form.trees, form.rows_at(columns), strict=True)):
        towards = chosen == place if form.trees[1:] else 2 * chosen - 1 if words.decision.classes else 1 + 0 * chosen
        for number, decision in enumerate(tree.decisions):
            for node, answer in zip(sides(number), (False, True), strict=True):
                rows = reached[node]
                shares = _shares(decision.condition, columns, rows, answer)
                for feature, share in zip(decision.condition.features, shares, strict=True):
                    effects[feature.column][rows] += tree.values[node, 0] * towards[rows] * share
    return effects


def rule_reasons(form: Form, words: Vocabulary, columns: Columns, chosen: Ints) -> dict[str, Any]:
    """The `reasons` for each row's prediction, and the number of the `rule` that does most."""
    reached, listed = form.rows_at(columns), rule_list(form, words, gaps=False)
    numbers, reasons = np.zeros(len(columns), np.int64), np.full(len(columns), "", object)
    if form.one_leaf_decides:
        for rule in listed:
            rows = reached[0][rule.node]
            numbers[rows], reasons[rows] = rule.number, _leaf_reasons(form.trees[0], rule, words, columns, rows)
    else:
        by_node = {(rule.tree, rule.node): rule.number for rule in listed}
        for output in np.unique(chosen).tolist():
            for tree, node, _ in reversed(strongest_rules(form, words.decision, output)):
                rows = reached[tree][node]
                numbers[rows[chosen[rows] == output]] = by_node[tree, node]
        reasons = effect_reasons(words, columns, _effects(form, words, columns, chosen), chosen)
    return {"rule": pd.arrays.IntegerArray(numbers, numbers == 0), "reasons": reasons}
