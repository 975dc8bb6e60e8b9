"""What every form of fitted model supplies, so that no caller asks which one it holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.description import Description, Support
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.decision_rule import DecisionRule


class Form(ABC):
    """A fitted function from a row's features to its scores.

    An opaque form needs only `features`, `size` and `scores`, and to be exported, a `name` and a `StoredForm`. One that
    overrides `describe` also gets words, drawings, reasons and SQL, which are all made from its description.
    """

    name: ClassVar[str]  # in a model file
    features: tuple[Feature, ...]

    @abstractmethod
    def scores(self, columns: Columns) -> Floats:
        """Return `scores[row, output]`."""

    def describe(self, inputs: Mapping[str, Input], decision_rule: DecisionRule) -> Description:
        """Return what `scores` computes, as data. The decision rule says which class a card's points are towards."""
        return Description("opaque", self.features)

    def is_whole(self, outputs: int) -> bool:
        """Tell whether the shapes fit together and give this many scores, as those from a damaged file may not."""
        return True

    def column_effects(self, columns: Columns, chosen: Ints) -> dict[str, Floats]:
        """Return how far each column moves each row towards its `chosen` output.

        Only an ensemble is asked, as its description has too many terms to walk in Python.
        """
        return {}

    # The form's size. These are asked of every model on every path, so they do without a description.

    @abstractmethod
    def size(self, inputs: Mapping[str, Input]) -> int:
        """Count the numbers that a reader must take in. This means the same for every form."""

    @property
    def questions(self) -> int:
        """What a reader must ask about a row. A decision on a sum counts its terms, and a card's block counts once."""
        return len(self.features)

    @property
    def topics(self) -> tuple[str, ...]:
        """What each question of a card is about, so that it is known again on another card."""
        return ()

    def size_words(self, setting: str) -> list[str]:
        """Return what follows the family's name in a title, given the family's words for its step."""
        return []

    # The rows at each node of a tree, or at each line of a card.

    @property
    def node_counts(self) -> list[int]:
        """The number of nodes in each tree. A card counts as one tree."""
        return []

    def rows_at(self, columns: Columns) -> list[list[Ints]]:
        """Return the rows that reach each node of each tree. Node 0 has them all."""
        return []

    def support(self, columns: Columns, tally: Callable[[Ints], list[int]]) -> Support:
        """Return the tally of the rows that reach each node of each tree."""
        return [[tally(rows) for rows in nodes] for nodes in self.rows_at(columns)]
