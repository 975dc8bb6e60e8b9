"""The scorecard's path: one step for each further question."""

from dataclasses import dataclass

from ndt_core.models.design import target_scaling
from ndt_core.models.families.scorecard.selection import select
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

    controls = (SizeControl("questions", "Questions", _MEANING, MOST_QUESTIONS, usual=10),)

    def card(self, data: TrainingData, questions: int) -> Card:
        """The card of at most this many questions, which may be more than the path has."""
        *_, draft = select(lesson_for(data, self.teachers), questions, data.directions)
        return whole_card(draft, target_scaling(data))

    def fit_path(self, data: TrainingData) -> Path[Card]:
        cards, last = list[Card](), None
        for draft in select(lesson_for(data, self.teachers), MOST_QUESTIONS, data.directions):
            cards.append(cards[-1] if draft is last else whole_card(draft, target_scaling(data)))
            last = draft
        return Path.of(cards, [count(card.questions, "question") for card in cards], data)
