"""The cards of each length under one loss, and the choice between cards for a number that add and that multiply.

The two kinds are compared by their squared errors, at up to ten questions. To select the terms twice would double the
work, so the choice stops as soon as it can:

1. The terms of the card that adds are fitted again to multiply. If that is far worse, the cards add.
2. Otherwise terms are selected to multiply as well. If one of those cards could give an absurd amount, the cards add.
3. Otherwise the two are judged on the validation rows, and on their training set, whose teachers were tuned on such
   rows. Either alone chooses worse: the one has few rows, and the other flatters a card that follows an outlier.

Only the kind that is chosen goes on to further questions.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ndt_core.models.design import target_coding, target_matrix, under_loss
from ndt_core.models.directions import Directions
from ndt_core.models.families.scorecard.fit import RidgeFit, TrainingSet
from ndt_core.models.families.scorecard.selection import DraftCard, select_drafts
from ndt_core.models.families.scorecard.whole_points import round_to_card
from ndt_core.models.forms.card import Card
from ndt_core.models.shape import Shape
from ndt_core.models.training_data import TrainingData
from ndt_core.tasks.losses import Loss

_QUESTIONS_COMPARED = 10
_FAR_WORSE = 1.3  # times the error of the card that adds
_WORTH_MULTIPLYING = 0.002  # as a gain in R². A card that adds is the easier one to use, so it wins a near tie
_MOST_TIMES_THE_LARGEST = 5  # how far the highest total may take a card past the largest target in training


class _GrowingCards:
    """The cards of at most one question, two, and so on, under one loss. Each is selected when it is first needed."""

    def __init__(
        self,
        data: TrainingData,
        training_set: TrainingSet,
        loss: Loss,
        max_questions: int,
        directions: Directions,
        card_shape: Shape,
    ) -> None:
        self._coding = target_coding(under_loss(data, loss))
        self._training_set = _recoded(training_set, data, loss)
        self._selection: Iterator[DraftCard] = select_drafts(self._training_set, max_questions, directions, card_shape)
        self._cards: list[Card] = []
        self.last_draft: DraftCard | None = None

    def up_to(self, n_questions: int) -> list[Card]:
        """Return the card of each length up to this one."""
        while len(self._cards) < n_questions:
            draft = next(self._selection)
            if draft is self.last_draft:  # the selection has ended, and the remaining steps repeat its last card
                self._cards.append(self._cards[-1])
            else:
                self._cards.append(round_to_card(draft, self._coding))
            self.last_draft = draft
        return self._cards[:n_questions]

    def with_terms_of(self, other: "_GrowingCards") -> Card:
        """Return the card that has the terms of the other's longest so far, but is fitted under this loss."""
        assert other.last_draft is not None
        fit = RidgeFit.of_terms(self._training_set, other.last_draft.fit.term_values)
        return round_to_card(replace(other.last_draft, fit=fit), self._coding)


def _recoded(training_set: TrainingSet, data: TrainingData, loss: Loss) -> TrainingSet:
    """Return a training set of `data` with its targets, and any teacher's labels, as `loss` takes them."""
    other_data = under_loss(data, loss)
    if other_data is data:
        return training_set
    numbers = target_coding(data).unlabelled(training_set.y.astype(np.float64))
    # A teacher that adds may have given an amount below 0, which the Poisson loss cannot take.
    y = target_coding(other_data).labels(data.decision_rule.bounded(numbers))
    return replace(training_set, y=y.astype(np.float32), task_loss=loss)


def _training_error(card: Card, data: TrainingData, training_set: TrainingSet) -> float:
    """Return a card's mean squared error on the real and the taught rows, on the scale of the coded target."""
    predictions = target_coding(data).predictions(data.decision_rule.bounded(card.scores(training_set.columns)))
    return float(np.average((predictions[:, 0] - training_set.y[0]) ** 2, weights=training_set.sample_weight))


def _judged_error(card: Card, data: TrainingData, training_set: TrainingSet) -> float:
    """Return the mean of a card's mean squared errors on its training set, and on any validation rows."""
    error = _training_error(card, data, training_set)
    validation = data.validation
    if validation is None:
        return error
    predictions = target_coding(data).predictions(data.decision_rule.bounded(card.scores(validation.columns)))
    residuals = (predictions - target_matrix(data, validation))[:, 0]
    return (error + float(np.average(residuals**2, weights=validation.training_weight))) / 2


def _can_run_away(card: Card, data: TrainingData) -> bool:
    """Return whether a card that multiplies would give an absurd amount to a row with the top answer to everything."""
    highest_total = sum(max(int(block.points.max()), 0) for block in card.blocks)
    highest_logarithm = card.intercept + card.slope * highest_total
    return bool(highest_logarithm > np.log(_MOST_TIMES_THE_LARGEST) + np.log(data.train.targets.max()))


def _multiplying_pays(
    adding: _GrowingCards, multiplying: _GrowingCards, n_questions: int, data: TrainingData, training_set: TrainingSet
) -> bool:
    """Return whether cards of up to so many questions are better if they multiply, by the three steps above."""
    adding_cards = adding.up_to(n_questions)
    refitted_error = _training_error(multiplying.with_terms_of(adding), data, training_set)
    if not refitted_error < _FAR_WORSE * _training_error(adding_cards[-1], data, training_set):
        return False

    multiplying_cards = multiplying.up_to(n_questions)
    if any(_can_run_away(card, data) for card in multiplying_cards):
        return False

    # The card of half the length counts too, as a long card of either kind can mimic the other with its "only if"s.
    steps = ((n_questions - 1) // 2, n_questions - 1)
    adding_error = np.mean([_judged_error(adding_cards[step], data, training_set) for step in steps])
    multiplying_error = np.mean([_judged_error(multiplying_cards[step], data, training_set) for step in steps])
    return bool(adding_error - multiplying_error > _WORTH_MULTIPLYING)


def select_cards(
    data: TrainingData, training_set: TrainingSet, max_questions: int, directions: Directions, card_shape: Shape
) -> list[Card]:
    """Return the card of at most one question, of at most two, and so on, under the better of the task's losses."""
    losses = data.task.losses_to_try(data.train.targets)
    kinds = [_GrowingCards(data, training_set, loss, max_questions, directions, card_shape) for loss in losses]
    if len(kinds) == 1:
        return kinds[0].up_to(max_questions)

    adding, multiplying = kinds
    if not _multiplying_pays(adding, multiplying, min(max_questions, _QUESTIONS_COMPARED), data, training_set):
        return adding.up_to(max_questions)

    # Nobody asked for cards that multiply, so a longer one that could give an absurd amount is not offered.
    cards: list[Card] = []
    for card in multiplying.up_to(max_questions):
        cards.append(cards[-1] if _can_run_away(card, data) else card)
    return cards
