"""The form of a checklist: a card on which each question is one box to tick."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

from ndt_core.models.description.description import Description
from ndt_core.models.forms.card import Card
from ndt_core.tables.encoding.features import Input
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import count


def has_only_boxes(card: Card, point: int = 1) -> bool:
    """Return whether each of a card's questions is asked of every row, and gives some answers `point` and others 0."""
    if card.is_number or card.start != (0,):
        return False
    return all(block.parent is None and set(block.points.flat) == {0, point} for block in card.blocks)


@dataclass(frozen=True, eq=False)
class Checklist(Card):
    """A card of two classes whose answers are worth 0 or 1, so that its total is a count of ticks.

    As on any card, the points are stored towards the second class. If the ticks speak for the first, each is -1.
    """

    name = "checklist"

    @classmethod
    def of(cls, card: Card) -> "Checklist":
        """Return a card that `has_only_boxes` as a checklist."""
        return cls(**{field.name: getattr(card, field.name) for field in fields(card)})

    def describe(self, inputs: Mapping[str, Input], decision_rule: DecisionRule) -> Description:
        # Seen from the other class, a tick would take a point off. It then reads as any card does.
        is_checklist = has_only_boxes(self.facing(decision_rule).card)
        return replace(super().describe(inputs, decision_rule), is_checklist=is_checklist)

    def is_whole(self, outputs: int) -> bool:
        return super().is_whole(outputs) and (has_only_boxes(self) or has_only_boxes(self, point=-1))

    def size_words(self, setting: str) -> list[str]:
        return [count(self.questions, "box", "boxes")]
