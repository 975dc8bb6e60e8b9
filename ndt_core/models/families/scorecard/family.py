"""The scorecard's path: one step for each further question."""

from dataclasses import dataclass

from ndt_core.models.directions import Directions
from ndt_core.models.families.scorecard.link_choice import select_cards
from ndt_core.models.families.scorecard.questions import allowed_questions
from ndt_core.models.families.scorecard.teacher import taught_training_set
from ndt_core.models.families.shortlist import shortlisted
from ndt_core.models.family import Family, ModelPath, SizeControl
from ndt_core.models.forms.card import Card
from ndt_core.models.training_data import TrainingData
from ndt_core.tables.encoding.columns import Columns
from ndt_core.wording import count

MOST_QUESTIONS = 20
_QUESTIONS_HELP = "The most questions on the card. It stays shorter where a further one would add nothing."


@dataclass(frozen=True)
class ScorecardFamily(Family):
    """Cards that learn from the training rows, and from new rows that the `teachers` label."""

    teachers: tuple[Family, ...] = ()

    can_be_directed = True
    can_be_shaped = True
    controls = (SizeControl("questions", "Questions", _QUESTIONS_HELP, MOST_QUESTIONS, usual=10),)

    def _cards(self, data: TrainingData, max_questions: int) -> list[Card]:
        # The shortlist of a very wide table may lack a column that the card must ask about.
        unlisted = tuple(name for name in self.shape.must if name not in shortlisted(data).train.columns.inputs)
        key = ("taught training set", self.teachers, unlisted)
        training_set = data.shared(key, lambda: taught_training_set(data, self.teachers, unlisted))
        return select_cards(data, training_set, max_questions, self.directions(data), self.shape)

    def can_ask_about(self, column: Columns, directions: Directions) -> bool:
        return any(question.has_value_shapes for question in allowed_questions(column, len(column), directions))

    def card(self, data: TrainingData, questions: int) -> Card:
        """Return the card of at most this many questions, which may be more than the path has."""
        return self._cards(data, questions)[-1]

    def fit_path(self, data: TrainingData) -> ModelPath[Card]:
        cards = self._cards(data, MOST_QUESTIONS)
        settings = [count(card.questions, "question") for card in cards]
        return ModelPath.of(cards, settings, data)
