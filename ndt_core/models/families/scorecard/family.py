"""The scorecard's path: one step for each further question."""

from collections.abc import Iterator
from dataclasses import dataclass

from ndt_core.models.design import target_scaling
from ndt_core.models.families.scorecard.selection import Draft, select
from ndt_core.models.families.scorecard.teacher import lesson_for
from ndt_core.models.families.scorecard.whole_points import whole_card
from ndt_core.models.family import Family, Path, SizeControl
from ndt_core.models.forms.card import Card
from ndt_core.models.training_data import TrainingData
from ndt_core.wording import count

MOST_QUESTIONS = 20
_MEANING = "The most questions on the card. It stays shorter where a further one would add nothing."


@dataclass(frozen=True)
class ScorecardFamily(Family):
    """It learns from the training rows, and from new ones that its `teachers` label."""

    teachers: tuple[Family, ...] = ()

    can_be_directed = True
    controls = (SizeControl("questions", "Questions", _MEANING, MOST_QUESTIONS, usual=10),)

    def _drafts(self, data: TrainingData, questions: int) -> Iterator[Draft]:
        lesson = data.shared(("lesson", self.teachers), lambda: lesson_for(data, self.teachers))
        return select(lesson, questions, self.directions(data))

    def card(self, data: TrainingData, questions: int) -> Card:
        """The card of at most this many questions, which may be more than the path has."""
        *_, draft = self._drafts(data, questions)
        return whole_card(draft, target_scaling(data))

    def fit_path(self, data: TrainingData) -> Path[Card]:
        cards, last = list[Card](), None
        for draft in self._drafts(data, MOST_QUESTIONS):
            cards.append(cards[-1] if draft is last else whole_card(draft, target_scaling(data)))
            last = draft
        return Path.of(cards, [count(card.questions, "question") for card in cards], data)
