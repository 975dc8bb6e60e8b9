"""The scorecard's path: one step for each further question."""

from collections.abc import Iterator
from dataclasses import dataclass

from ndt_core.models.design import target_scaling
from ndt_core.models.families.scorecard.selection import DraftCard, select_drafts
from ndt_core.models.families.scorecard.teacher import taught_training_set
from ndt_core.models.families.scorecard.whole_points import round_to_card
from ndt_core.models.family import Family, ModelPath, SizeControl
from ndt_core.models.forms.card import Card
from ndt_core.models.training_data import TrainingData
from ndt_core.wording import count

MOST_QUESTIONS = 20
_QUESTIONS_HELP = "The most questions on the card. It stays shorter where a further one would add nothing."


@dataclass(frozen=True)
class ScorecardFamily(Family):
    """Cards that learn from the training rows, and from new rows that the `teachers` label."""

    teachers: tuple[Family, ...] = ()

    can_be_directed = True
    controls = (SizeControl("questions", "Questions", _QUESTIONS_HELP, MOST_QUESTIONS, usual=10),)

    def _drafts(self, data: TrainingData, max_questions: int) -> Iterator[DraftCard]:
        key = ("taught training set", self.teachers)
        training_set = data.shared(key, lambda: taught_training_set(data, self.teachers))
        return select_drafts(training_set, max_questions, self.directions(data))

    def card(self, data: TrainingData, questions: int) -> Card:
        """Return the card of at most this many questions, which may be more than the path has."""
        *_, last_draft = self._drafts(data, questions)
        return round_to_card(last_draft, target_scaling(data))

    def fit_path(self, data: TrainingData) -> ModelPath[Card]:
        cards: list[Card] = []
        previous_draft = None
        for draft in self._drafts(data, MOST_QUESTIONS):
            if draft is previous_draft:  # the selection has ended, and the remaining steps repeat its last card
                cards.append(cards[-1])
            else:
                cards.append(round_to_card(draft, target_scaling(data)))
            previous_draft = draft
        settings = [count(card.questions, "question") for card in cards]
        return ModelPath.of(cards, settings, data)
