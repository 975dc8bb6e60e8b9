"""The form of a linear model."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.description import Description
from ndt_core.models.description.terms import LinearTerm
from ndt_core.models.directions import leads
from ndt_core.models.forms.form import Form, Support, Trace
from ndt_core.models.forms.reasons import against_the_others, effect_reasons
from ndt_core.models.forms.ways import Moves, feature_ways
from ndt_core.models.words.linear_terms import Term, feature_terms
from ndt_core.models.words.phrases import GAP_CONVENTION
from ndt_core.models.words.sums import date_origin
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.numerals import number, signed
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Encoder
from ndt_core.tables.encoding.features import Feature, Input, level_score_count
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import Listing, count

_MOST_TRACED = 12  # columns
_CAUTION = "Columns that move together share their effect, so no term proves a cause."


@dataclass(frozen=True, eq=False)
class LinearModel(Form):
    """Each output is its intercept plus `coefficient * (feature - centre)`, summed, in the features' own units.

    Of two classes, the first has no coefficients, so the second's are log odds ratios.
    """

    features: tuple[Feature, ...]
    centre: Floats  # each feature's mean in training
    coefficients: Floats  # [output, feature]
    intercepts: Floats

    name = "linear"
    readable = has_reasons = has_sql = has_view_by_class = True

    def size(self, inputs: Mapping[str, Input]) -> int:
        outputs = 1 if len(self.intercepts) == 2 else len(self.intercepts)
        return int(np.count_nonzero(self.coefficients)) + outputs + level_score_count(self.features)

    def scores(self, columns: Columns) -> Floats:
        return (columns.matrix(self.features) - self.centre) @ self.coefficients.T + self.intercepts

    def describe(self, inputs: Mapping[str, Input], decision: DecisionRule) -> Description:
        terms = tuple(
            LinearTerm(feature, float(self.centre[place]), self.coefficients[:, place])
            for place, feature in enumerate(self.features)
        )
        return Description("formula", self.features, tuple(self.intercepts.tolist()), terms)

    def moves(self, words: Vocabulary, event: int, columns: Sequence[str]) -> Moves:
        ways, weights = dict.fromkeys(columns, frozenset[int]()), leads(self.coefficients.T, event)
        places = pd.RangeIndex(len(self.features)).groupby([each.column for each in self.features])
        for name in columns:
            for own in weights.T:
                ways[name] |= feature_ways([(self.features[n], own[n]) for n in places[name]], words.encoder.by_name)
        return Moves(ways, is_exact=weights.shape[1] == 1)

    def is_whole(self, outputs: int) -> bool:
        width, shapes = len(self.features), (self.centre.shape, self.coefficients.shape, self.intercepts.shape)
        return shapes == ((width,), (outputs, width), (outputs,))

    def terms(self, encoder: Encoder, mix: Floats) -> tuple[float, list[Term]]:
        """The starting value and the terms of the score that is `mix @ scores`, such as one class's less another's."""
        weights, origins = mix @ self.coefficients, np.array([date_origin(feature) for feature in self.features])
        start = float(mix @ self.intercepts + weights @ (origins - self.centre))
        pairs = [(feature, weight) for feature, weight in zip(self.features, weights.tolist(), strict=True) if weight]
        return start, [term for pair in pairs for term in feature_terms(*pair, encoder, len(mix) > 1)]

    def size_words(self, setting: str) -> list[str]:
        return [count(self.questions, "term")]

    def features_for(self, words: Vocabulary, which: int) -> Sequence[Feature]:
        return [self.features[place] for place in np.flatnonzero(words.decision.contrast(which) @ self.coefficients)]

    def lines(self, words: Vocabulary) -> list[str]:
        decision, classes = words.decision, words.decision.classes
        by_class = {f" for {label}": mix for label, mix in zip(classes, np.eye(len(classes)), strict=True)}
        lines = ["Add up all the terms that fit a row.", decision.sum_sentence(words.target, scale=1), GAP_CONVENTION]
        for whose, mix in (by_class if len(classes) > 2 else {"": decision.contrast(0)}).items():
            start, terms = self.terms(words.encoder, mix)
            lines += ["", f"Start{whose} at {number(start, 6)}."]
            lines += [f"{signed(term.weight, 6)} {term.words}{f' ({term.note})' * bool(term.note)}" for term in terms]
        return lines

    def table(self, words: Vocabulary, support: Support, which: int) -> Listing:
        decision = words.decision
        start, terms = self.terms(words.encoder, decision.contrast(which))
        frame = pd.DataFrame(
            {
                "Term": ["to start with", *(term.words for term in terms)],
                "Coefficient": [number(start, 4), *(signed(term.weight, 4) for term in terms)],
                "Odds ratio": ["", *(number(math.exp(min(term.weight, 700)), 4) for term in terms)],
                "Note": ["", *(term.note for term in terms)],
            }
        ).map(words.abbreviate)
        outcome = decision.cutoff_sentence() if len(decision.classes) > 2 else decision.sum_sentence(words.target, 1)
        if not (compared := decision.compared(which)):
            reading = f"Add up the terms that fit a row. {outcome} {_CAUTION}"
            return Listing("Coefficients", reading, frame.drop(columns="Odds ratio"))
        reading = (
            f"An odds ratio multiplies the odds of {' against '.join(compared)}, with the other columns held still. "
            f"The coefficients are their logarithms, and add up. {outcome} {_CAUTION}"
        )
        return Listing("Coefficients and odds ratios", reading, frame)

    def _effects(self, columns: Columns, weights: Floats, chosen: Ints) -> dict[str, Floats]:
        """How far each column moves each row from the average one, by `weights[chosen]`."""
        effects = dict[str, Any]()
        for place, feature in enumerate(self.features):
            distances = columns.values(feature) - self.centre[place]
            effects[feature.column] = effects.get(feature.column, 0) + weights[chosen, place] * distances
        return effects

    def trace(self, words: Vocabulary, row: Columns, which: int) -> Trace:
        decision, first = words.decision, np.zeros(1, np.intp)
        mix, pair = decision.contrast(which), decision.compared(which)
        directions = decision.directions(words.target, which, against_one=True)
        if len(decision.classes) > 2:
            rival, unit = decision.closest_rival(self.scores(row)[0], which), np.eye(len(decision.classes))
            mix, pair = unit[which] - unit[rival], (decision.classes[which], decision.classes[rival])
            directions = (pair[1], pair[0])
        compared = " against ".join(pair)
        effects = self._effects(row, (mix @ self.coefficients)[None], first)
        moved = [(name, float(value)) for name, (value,) in effects.items() if value]
        moved.sort(key=lambda pair: -abs(pair[1]))
        steps = [("An average row", float(mix @ self.intercepts))]
        steps += [(words.cells(name, row, first)[0], value) for name, value in moved[:_MOST_TRACED]]
        if rest := moved[_MOST_TRACED:]:
            steps.append((count(len(rest), "other column"), sum(value for _, value in rest)))
        found = Trace.of_sum(f"This row's terms{compared and ' for '}{compared}", steps, directions, words)
        return replace(found, is_a_lead=True)

    def reasons(self, words: Vocabulary, columns: Columns, chosen: Ints) -> dict[str, Any]:
        """The columns that move a row furthest from the average row: towards its class, or either way for a number."""
        effects = self._effects(columns, against_the_others(self.coefficients.T).T, chosen)
        return {"reasons": effect_reasons(words, columns, effects, chosen)}
