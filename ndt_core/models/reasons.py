"""Why a row gets its prediction: the few columns that do most for it, each named once, with the row's own cell.

`description/pushes.py` says how the columns are ranked.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.errors import InputError
from ndt_core.models.condition import Condition
from ndt_core.models.description.description import Description
from ndt_core.models.description.pushes import MOST_REASONS, against_the_others, formula_effects
from ndt_core.models.description.rate_lines import lines_by_column, printed_amount
from ndt_core.models.description.rule_numbers import sign_for_chosen, strongest_rules
from ndt_core.models.model import Model
from ndt_core.models.rule_tree import sides
from ndt_core.models.words.phrases import path_phrases
from ndt_core.models.words.rate_sheet_wording import amount_text
from ndt_core.models.words.sheet import points_text
from ndt_core.models.words.values import subject
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature

# A term's move is held within these, so that the shares of a sum are always finite.
_LEAST_MOVE = 1e-300
_GREATEST_MOVE = 1e300
_AMOUNT_DIGITS = 3


def row_reasons(model: Model, columns: Columns, chosen: Ints) -> dict[str, Any]:
    """Return new columns that say why each row gets the output that was `chosen` for it.

    The last is `reasons`. Before it a card gives its `points`, and a tree the number of the `rule` that does most.
    """
    description = model.description
    words = replace(model.reason_words, decision_rule=model.decision_rule.worded_for(description.link))
    match description.layout:
        case "card":
            return _card_reasons(description, model.reason_words, columns, chosen)
        case "rate_sheet":
            return {"reasons": _rate_sheet_reasons(description, model.reason_words, columns)}
        case "leaf_tree":
            return _leaf_reasons(model, columns)
        case "rule_list":
            return _rule_list_reasons(description, words, columns, chosen)
        case "formula":
            weights = against_the_others(description.weights.T).T
            effects = formula_effects(description, columns, weights, chosen)
        case "ensemble":
            effects = model.form.column_effects(columns, chosen)
        case "opaque":
            raise InputError(f"{description.opaque_words}, so it can give no reasons. Choose a model that can be read.")
    return {"reasons": _word_effects(words, columns, effects, chosen)}


def _word_greatest_pushes(
    words: Vocabulary,
    columns: Columns,
    pushes: Mapping[str, Floats],
    amounts: Mapping[str, Floats],
    write_amount: Callable[[float], str],
) -> Any:
    """For each row, name the columns with the greatest positive `pushes`, each with its entry in `amounts`."""
    names = list(pushes)
    strength = np.reshape(list(pushes.values()), (len(names), len(columns)))
    ranked = np.argsort(-strength, axis=0, kind="stable")[:MOST_REASONS]

    reasons = np.full(len(columns), "", object)
    for rank, places in enumerate(ranked):
        for place in np.unique(places).tolist():
            name = names[place]
            rows = np.flatnonzero((places == place) & (strength[place] > 0))
            # Each distinct amount is written only once.
            codes, distinct = pd.factorize(amounts[name][rows])
            amount_texts = np.array([f" ({write_amount(amount)})" for amount in distinct.tolist()], object)
            texts = words.cells(name, columns, rows) + amount_texts[codes]
            if rank > 0:
                texts = "; " + texts
            reasons[rows] += texts
    return reasons


def _word_effects(words: Vocabulary, columns: Columns, effects: Mapping[str, Floats], chosen: Ints) -> Any:
    """Word how far each column moves each row towards its `chosen` class, or raises its number.

    With two classes, amounts are signed towards the favoured one.
    """
    decision_rule = words.decision_rule
    signs = decision_rule.sides(chosen)
    pushes = {name: decision_rule.push(effect) for name, effect in effects.items()}
    amounts = {name: decision_rule.rounded(signs * effect) for name, effect in effects.items()}
    return _word_greatest_pushes(words, columns, pushes, amounts, decision_rule.effect_text)


def _card_reasons(description: Description, words: Vocabulary, columns: Columns, chosen: Ints) -> dict[str, Any]:
    """Name the columns whose points lie furthest from their usual ones, each with the points that it got."""
    rows = np.arange(len(columns))
    chosen_sum = chosen if description.n_sums > 1 else np.zeros_like(chosen)
    totals = np.array(description.start)[chosen_sum]
    points_by_column: dict[str, Any] = {}
    pushes: dict[str, Any] = {}
    for table in description.tables:
        name = table.bands.column
        points = table.points_for(table.answers(columns))
        above_usual = against_the_others(100 * points - table.usual_hundredths)
        totals += points[rows, chosen_sum]
        points_by_column[name] = points_by_column.get(name, 0) + points[rows, chosen_sum]
        pushes[name] = pushes.get(name, 0) + above_usual[rows, chosen_sum]

    signs = words.decision_rule.sides(chosen)
    pushes = {name: words.decision_rule.push(signs * push).round(3) for name, push in pushes.items()}
    return {"points": totals, "reasons": _word_greatest_pushes(words, columns, pushes, points_by_column, points_text)}


def _rate_sheet_reasons(description: Description, words: Vocabulary, columns: Columns) -> Any:
    """Name the columns whose lines move a row furthest from the usual, each with that amount or percentage."""
    multiplies = description.link == "log"
    effects = {}
    for name, lines in lines_by_column(description.rate_lines).items():
        effects[name] = np.sum([line.effects(columns) - line.usual for line in lines], axis=0)
    pushes = {name: np.abs(effect) for name, effect in effects.items()}

    def write_effect(effect: float) -> str:
        return amount_text(printed_amount(effect, multiplies), multiplies, _AMOUNT_DIGITS)

    return _word_greatest_pushes(words, columns, pushes, effects, write_effect)


def _rule_column(numbers: Ints) -> Any:
    """Return rule numbers as a column, with a gap for each 0."""
    return pd.arrays.IntegerArray(numbers, numbers == 0)


def _leaf_reasons(model: Model, columns: Columns) -> dict[str, Any]:
    """Give each row the number and the words of the one rule that it fits."""
    (tree,) = model.description.trees
    reached = tree.rows_at(columns)
    numbers = np.zeros(len(columns), np.int64)
    reasons = np.full(len(columns), "", object)
    for rule in model.wording.rules():
        rows = reached[rule.node]
        numbers[rows] = rule.number
        steps = tree.steps_to(rule.node)
        if steps and len(rows):
            reasons[rows] = _word_path(steps, model.reason_words, columns, rows)
        else:
            reasons[rows] = rule.when
    return {"rule": _rule_column(numbers), "reasons": reasons}


def _word_path(steps: Sequence[tuple[Condition, bool]], words: Vocabulary, columns: Columns, rows: Ints) -> Any:
    """Word a path for each of its rows. A cell that is missing is said to be so, and not to pass a test."""
    steps_by_column: dict[str, list[tuple[Condition, bool]]] = {}
    for condition, answer in steps:
        steps_by_column.setdefault(condition.features[0].column, []).append((condition, answer))

    # Rows with gaps in the same columns get the same words.
    is_gap = np.array([columns.values(Feature(name, "gap"), rows) > 0 for name in steps_by_column])
    patterns, codes = np.unique(is_gap, axis=1, return_inverse=True)
    texts = []
    for pattern in patterns.T:
        phrases: list[str] = []
        for name, is_missing in zip(steps_by_column, pattern, strict=True):
            if is_missing:
                phrases.append(f"{subject(name, words.encoder)} is missing")
            else:
                phrases += path_phrases(steps_by_column[name], words.encoder, gaps=False, complete=words.complete)
        texts.append(" and ".join(phrases))
    return np.array(texts, object)[codes.ravel()]


def _rule_list_reasons(description: Description, words: Vocabulary, columns: Columns, chosen: Ints) -> dict[str, Any]:
    """Give each row the number of the strongest rule that it meets, and the columns that do most for it."""
    reached = [tree.rows_at(columns) for tree in description.trees]
    numbers = np.zeros(len(columns), np.int64)
    for output in np.unique(chosen).tolist():
        # The strongest rule comes last, and so overwrites the others.
        for rule in reversed(strongest_rules(description, words.decision_rule, output)):
            rows = reached[rule.tree][rule.node]
            numbers[rows[chosen[rows] == output]] = rule.number
    effects = _rule_list_effects(description, words, columns, chosen, reached)
    return {"rule": _rule_column(numbers), "reasons": _word_effects(words, columns, effects, chosen)}


def _rule_list_effects(
    description: Description, words: Vocabulary, columns: Columns, chosen: Ints, reached: list[list[Ints]]
) -> dict[str, Floats]:
    """Credit each decision's value to the columns that it tests, towards each row's `chosen` output."""
    effects: dict[str, Floats] = {feature.column: np.zeros(len(columns)) for feature in description.features}
    for tree_place, tree in enumerate(description.trees):
        # One of several trees counts only for the rows of its own class. A single tree counts for or against each row.
        if len(description.trees) > 1:
            factors = chosen == tree_place
        else:
            factors = np.full(len(chosen), sign_for_chosen(words.decision_rule, chosen))

        for place, decision in enumerate(tree.decisions):
            for node, answer in zip(sides(place), (False, True), strict=True):
                rows = reached[tree_place][node]
                shares = _term_shares(decision.condition, columns, rows, answer)
                for feature, share in zip(decision.condition.features, shares, strict=True):
                    effects[feature.column][rows] += tree.values[node, 0] * factors[rows] * share
    return effects


def _term_shares(condition: Condition, columns: Columns, rows: Ints, answer: bool) -> Floats:
    """Return `[term, row]`: each term's part in an answer, by how far it moves the sum that way from a typical row."""
    terms = zip(condition.coefficients, condition.features, strict=True)
    moves = np.array([weight * (columns.values(feature, rows) - feature.fill) for weight, feature in terms])
    if not answer:
        moves = -moves
    moves = np.nan_to_num(moves, posinf=_GREATEST_MOVE).clip(0, _GREATEST_MOVE) + _LEAST_MOVE
    return moves / moves.sum(axis=0)
