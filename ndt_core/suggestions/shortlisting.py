"""Picks the few formulas that are worth fitting cards for. It sees only the search rows."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from ndt_core.arrays import Floats
from ndt_core.models.families.scorecard.fit import TrainingSet
from ndt_core.models.forms.card import Card
from ndt_core.models.training_data import TrainingData
from ndt_core.stopping import stop_if_asked
from ndt_core.suggestions.curves import Question, curve_terms, questions_of, terms_without
from ndt_core.suggestions.operands import Operand
from ndt_core.suggestions.pairs import Pair, sensible_pairs
from ndt_core.suggestions.screening import Screen, working_response
from ndt_core.suggestions.weighing import Evidence, is_true_to_form, weigh

_MOST_CHOSEN = 4
_MOST_NUMBERS = 20  # The most telling columns are paired with one another,
_MOST_ALIKE_PAIRS = 30  # and so are those that rise together, whose ratio or difference may tell what neither does
_MOST_DATES = 8
_MOST_OPERANDS = 300
_MOST_WEIGHED = 12  # formulas, for each one that is chosen
_MOST_SCREENED_AGAIN = 60  # formulas, once one has been chosen
_LEAST_ROUGH_MERIT = 6
_TWIN_CORRELATION = 0.97
_WILD_SHARE = 0.005  # of a numeric target at each end, which is held in


def _rank_correlations(operands: Sequence[Operand]) -> Floats:
    """Return Spearman's correlation of each two operands, with every gap at the middle rank."""
    ranks = pd.DataFrame({operand.name: operand.values for operand in operands}).rank(pct=True)
    centred = (ranks - ranks.mean()).fillna(0).to_numpy(float)
    centred = centred / np.linalg.norm(centred, axis=0)
    return centred.T @ centred


def _places_to_pair(operands: Sequence[Operand], correlations: Floats) -> list[tuple[int, int]]:
    """Return the places of the operands to pair. The most telling operands come first."""
    dates = [place for place, operand in enumerate(operands) if operand.scale == "date"]
    numbers = [place for place, operand in enumerate(operands) if operand.scale != "date"]
    alike = sorted(combinations(numbers, 2), key=lambda places: -correlations[places])
    pairs = [*combinations(dates[:_MOST_DATES], 2), *combinations(numbers[:_MOST_NUMBERS], 2)]
    return list(dict.fromkeys([*pairs, *alike[:_MOST_ALIKE_PAIRS]]))


class Shortlister:
    """Chooses among the sensible formulas of some operands, by what they add to a card that has learnt from `data`.

    Attributes:
        pairs: All the formulas that are tried.
    """

    def __init__(self, data: TrainingData, card: Card, operands: Sequence[Operand]) -> None:
        rows = data.train
        self._questions = questions_of(card, rows.columns)
        self._training_set = TrainingSet.of(data)
        if data.task.classes:
            response, hessian = working_response(card.scores(rows.columns).astype(np.float64), rows.targets)
        else:
            y = self._training_set.y
            y = y.clip(*np.quantile(y, [_WILD_SHARE, 1 - _WILD_SHARE]).tolist())
            self._training_set = replace(self._training_set, y=y)
            response = y.T.astype(np.float64)
            hessian = np.ones(len(rows))
        self._screen = Screen(response, hessian * rows.training_weight, terms_without(self._questions, ()))

        operands = sorted(operands, key=self._strength, reverse=True)[:_MOST_OPERANDS]
        self._terms = {operand.name: curve_terms(operand.values) for operand in operands}
        correlations = _rank_correlations(operands)
        self._twins = {}  # for each operand, the names of those that restate it, with its own
        for operand, with_others in zip(operands, correlations, strict=True):
            places = np.flatnonzero(np.abs(with_others) >= _TWIN_CORRELATION)
            self._twins[operand.name] = frozenset(operands[place].name for place in places)

        self.pairs: list[Pair] = []
        for first, second in _places_to_pair(operands, correlations):
            self.pairs += sensible_pairs(operands[first], operands[second])

    def _strength(self, operand: Operand) -> float:
        """Return how much a column tells beyond the card's questions on the other columns."""
        basis = self._screen.basis_for(terms_without(self._questions, [operand.name]))
        return self._screen.gain(curve_terms(operand.values), basis)

    def _replaced_by(self, pair: Pair) -> frozenset[str]:
        """Return the columns whose questions a formula would take the place of: its own two, and their twins."""
        return self._twins[pair.first.name] | self._twins[pair.second.name]

    def _rough_merit(self, pair: Pair) -> float:
        """Return about how much one question on a formula gains over one on its better column."""
        stop_if_asked()
        basis = self._screen.basis_for(terms_without(self._questions, self._replaced_by(pair)))
        better_column = max(self._screen.gain(self._terms[name], basis) for name in pair.columns)
        return self._screen.gain(curve_terms(pair.values()), basis) - max(better_column, 0)

    def _screened(self, pairs: Sequence[Pair]) -> list[Pair]:
        """Return the formulas that seem to have some merit, with the best first."""
        merits = {pair: self._rough_merit(pair) for pair in pairs}
        promising = [pair for pair in pairs if merits[pair] >= _LEAST_ROUGH_MERIT]
        return sorted(promising, key=merits.__getitem__, reverse=True)

    def _weighed(self, pairs: Sequence[Pair]) -> dict[Pair, Evidence]:
        """Return the formulas that do have merit, and are true to form, with the best first."""
        weighed = []
        for pair in pairs:
            others = terms_without(self._questions, self._replaced_by(pair))
            parents = [self._terms[name] for name in pair.columns]
            evidence = weigh(self._training_set, others, parents, curve_terms(pair.values()))
            if evidence is not None and is_true_to_form(pair, evidence):
                weighed.append((pair, evidence))
        return dict(sorted(weighed, key=lambda pair_and_evidence: -pair_and_evidence[1].merit))

    def choose(self, admit: Callable[[Pair], bool]) -> list[Evidence]:
        """Offer formulas to `admit` until it has taken a few, and return the evidence for those, in their order.

        Each is the one that adds most to those before it.
        """
        chosen = []
        pairs = self.pairs
        for _ in range(_MOST_CHOSEN):
            pairs = self._screened(pairs)
            weighed = self._weighed(pairs[:_MOST_WEIGHED])
            best = next(filter(admit, weighed), None)
            if best is None:
                break
            chosen.append(weighed[best])
            replaced = self._replaced_by(best)
            kept = [question for question in self._questions if question.columns.isdisjoint(replaced)]
            self._questions = [*kept, Question(frozenset(), curve_terms(best.values()))]
            # Two columns get one formula, as their ratio and their difference say much the same.
            pairs = [pair for pair in pairs if self._replaced_by(pair) != replaced][:_MOST_SCREENED_AGAIN]
        return chosen
