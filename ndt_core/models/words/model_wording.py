"""What can be said of a model, whatever its layout. `layouts.py` has the wording for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from ndt_core.arrays import Floats
from ndt_core.errors import InputError
from ndt_core.models.description.description import Description, Support
from ndt_core.models.words.sheet import CardSheet
from ndt_core.models.words.sums import fill_text
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature
from ndt_core.wording import TitledTable, quote


@dataclass(frozen=True)
class Trace:
    """Why one row gets its score. `steps` are the values that are added up, each with its reason."""

    summary: str
    steps: Sequence[tuple[str, float]] = ()
    directions: tuple[str, str] = ("", "")  # what a negative and a positive value speak for
    nodes: Sequence[int] = ()  # that the row passes, in a tree
    in_points: bool = False  # whether the values are a card's whole points
    is_a_lead: bool = False  # whether they are those of one class less those of its closest rival
    value_texts: Sequence[str] = ()  # of each step and then of the result, where they are not the values as they stand


@dataclass(frozen=True)
class Rule:
    """If all of `conditions` hold, then `outcome`.

    The rule's rows are those that reach `node` of the tree at place `tree`. `nodes` are the nodes with a value that
    it covers: `node` itself, or the leaves below it where they were merged. Numbers start at 1.
    """

    number: int
    conditions: tuple[str, ...]
    outcome: str
    tree: int
    node: int
    nodes: tuple[int, ...]
    which: int  # the class that it speaks for, where there are more than two and values are added

    @property
    def when(self) -> str:
        return " and ".join(self.conditions) or "always"

    def __str__(self) -> str:
        opening = f"If {self.when}" if self.conditions else "For every row"
        return f"{self.number}. {opening}: {self.outcome}."


class ModelWording:
    """Puts one description into words. This base class speaks for a black box, of which little can be said.

    `which` is the place of a class, for a model that has a tree, a formula or points for each.
    """

    parts: ClassVar[str] = "Terms"  # what its table lists

    def __init__(self, description: Description, words: Vocabulary) -> None:
        self.description = description
        self.words = words
        self.encoder = words.encoder
        self.decision_rule = words.worded_rule  # whose classes are their labels
        self.value_words = words.worded_rule.worded_for(description.link)  # words the values that are added up

    def lines(self) -> list[str]:
        """Return the whole model as plain text: how to read it, and then a line for each part."""
        raise InputError(f"{self.description.opaque_words}, so it has no rules. Choose a model that can be read.")

    def rules(self) -> list[Rule]:
        """Return the numbered rules, whose rows are followed from one file to the next."""
        return []

    def sheet(self) -> CardSheet | None:
        """Return the model as a card, if it is one."""
        return None

    def table(self, support: Support, which: int) -> TitledTable | None:
        """Return the model's parts as a table, if it can be read."""
        return None

    def trace(self, row: Columns, which: int) -> Trace | None:
        """Return why a single row gets its score, if the model can be read."""
        return None

    def features_shown(self, which: int) -> Sequence[Feature]:
        """Return the features that one class's view shows."""
        return self.description.features

    def region_sums(self, columns: Columns) -> Floats | None:
        """Return the number to write into the region of a map that each row lies in, if the model has regions."""
        return None

    def gap_sentence(self, column: str) -> str:
        """Say what the model does with a gap in one column."""
        features = [feature for feature in self.description.features if feature.column == column]
        has_flag = any(feature.role == "gap" for feature in features)
        filled = [feature for feature in features if feature.role not in ("gap", "set", "score")]
        if not filled:
            if has_flag or any(feature.fill for feature in features):
                return "The model has a value of its own for a gap."
            return "A gap counts as none of the named levels."

        origin = "the commonest level in training" if filled[0].role == "code" else "the training median"
        sentence = f"A gap is filled with {quote(fill_text(filled[0], self.encoder))}, {origin}"
        if has_flag:
            sentence += ", and the model also notes that it was one"
        return f"{sentence}."

    def _sum_summary(self, what: str, steps: Sequence[tuple[str, float]]) -> str:
        """Say what the steps of a trace add up to."""
        total = sum(value for _, value in steps)
        return f"{what} {self.value_words.combine} to {self.value_words.added_text(total, is_total=True)}."


class EnsembleWording(ModelWording):
    """The wording of a black box that adds up trees."""

    def gap_sentence(self, column: str) -> str:
        return "Each of its trees sends a gap to one side."
