"""What every form of fitted model supplies, so that no caller asks which one it holds."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ndt_core.arrays import Floats, Ints
from ndt_core.errors import InputError
from ndt_core.models.description.description import Description
from ndt_core.models.forms.sheet import Sheet
from ndt_core.models.forms.ways import BOTH, Moves
from ndt_core.models.rule_tree import RuleTree
from ndt_core.models.words.values import value_text
from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.features import Feature, Input
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.wording import Listing, quote

Support = list[list[list[int]]]  # [tree, node, `Task.tally`] of the fitted rows that get there


@dataclass(frozen=True)
class Trace:
    """Why one row gets its score. `steps` are the values that are added up, each with its reason."""

    summary: str
    steps: Sequence[tuple[str, float]] = ()
    directions: tuple[str, str] = ("", "")  # what a negative and a positive value speak for
    nodes: Sequence[int] = ()  # that the row passes, in a tree
    in_points: bool = False  # whether the values are a card's whole points
    is_a_lead: bool = False  # whether they are those of one class less those of its closest rival

    @classmethod
    def of_sum(
        cls, what: str, steps: list[tuple[str, float]], directions: tuple[str, str], words: Vocabulary
    ) -> "Trace":
        total = words.decision.added_text(sum(value for _, value in steps), is_total=True)
        return cls(f"{what} add up to {total}.", steps, directions)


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
        return f"{self.number}. {f'If {self.when}' if self.conditions else 'For every row'}: {self.outcome}."


class Form(ABC):
    """A fitted function from a row's features to its scores.

    An opaque form needs only `features`, `size` and `scores`, and to be exported, a `name` and a `StoredForm`. One that
    can do more says so in a flag, and overrides the methods that the flag names. `which` is the place of a class.
    """

    name: ClassVar[str]  # in a model file
    readable: ClassVar[bool] = False  # `lines`, `table` and `trace`
    has_reasons: ClassVar[bool] = False  # `reasons`
    has_sql: ClassVar[bool] = False  # `sql`
    is_card: ClassVar[bool] = False  # `sheet`
    parts: ClassVar[str] = "Terms"  # what its table lists
    opaque_words: ClassVar[str] = "This model is a black box"  # what is said in place of what it cannot do

    features: tuple[Feature, ...]
    trees: tuple[RuleTree, ...] = ()  # which are drawn
    one_leaf_decides = False  # each row ends in a single leaf that holds its scores, so that nothing is added up
    has_points = False  # its trees can be printed as scorecards
    has_view_by_class = False  # where there are more than two classes

    @abstractmethod
    def size(self, inputs: Mapping[str, Input]) -> int:
        """The numbers that a reader must take in. It means the same for every form."""

    @abstractmethod
    def scores(self, columns: Columns) -> Floats:
        """`[row, output]`."""

    def describe(self, inputs: Mapping[str, Input], decision: DecisionRule) -> Description:
        """Return what the form computes, as data."""
        return Description("opaque", self.features)

    @property
    def questions(self) -> int:
        """What a reader must ask about a row. A decision on a sum counts its terms, and a card's block counts once."""
        return len(self.features)

    @property
    def topics(self) -> tuple[str, ...]:
        """What each question of a card is about, so that it is known again on another card."""
        return ()

    @property
    def node_counts(self) -> list[int]:
        return [len(tree.values) for tree in self.trees]

    def rows_at(self, columns: Columns) -> list[list[Ints]]:
        """`[tree, node]`: the rows that get there. Node 0 has them all."""
        return [tree.rows_at(columns) for tree in self.trees]

    def support(self, columns: Columns, tally: Callable[[Ints], list[int]]) -> Support:
        return [list(map(tally, nodes)) for nodes in self.rows_at(columns)]

    def rules(self, words: Vocabulary) -> list[Rule]:
        """Those whose rows are followed from one file to the next."""
        return []

    def sheet(self, words: Vocabulary) -> Sheet | None:
        return None

    def moves(self, words: Vocabulary, event: int, columns: Sequence[str]) -> Moves:
        """How the probability of `event`, or the number, may move as each of these columns rises. It reads them all."""
        return Moves(dict.fromkeys(columns, BOTH), is_exact=False)

    def is_whole(self, outputs: int) -> bool:
        """Whether its shapes fit together and give this many scores, as those from a damaged file may not."""
        return True

    def lines(self, words: Vocabulary) -> list[str]:
        """All of it as plain text: how to read it, and then a line for each part."""
        raise InputError(f"{self.opaque_words}, so it has no rules. Choose a model that can be read.")

    def table(self, words: Vocabulary, support: Support, which: int) -> Listing | None:
        return None

    def trace(self, words: Vocabulary, row: Columns, which: int) -> Trace | None:
        return None

    def reasons(self, words: Vocabulary, columns: Columns, chosen: Ints) -> dict[str, Any]:
        """New columns, with `reasons` among them, that say why each row gets the output that was `chosen` for it."""
        raise InputError(f"{self.opaque_words}, so it can give no reasons. Choose a model that can be read.")

    def size_words(self, setting: str) -> list[str]:
        """What follows its family's name in a title."""
        return []

    def features_for(self, words: Vocabulary, which: int) -> Sequence[Feature]:
        """Those that one class's view shows."""
        return self.features

    def region_sums(self, words: Vocabulary, columns: Columns) -> Floats | None:
        """A number to write into each region of a map, for a form that has regions."""
        return None

    def gap_sentence(self, words: Vocabulary, column: str) -> str:
        """What it does with a gap in this column."""
        features = [feature for feature in self.features if feature.column == column]
        flagged = any(feature.role == "gap" for feature in features)
        filled = next((feature for feature in features if feature.role not in ("gap", "set", "score")), None)
        if filled is None:
            own = flagged or any(feature.fill for feature in features)
            return "The model has a value of its own for a gap." if own else "A gap counts as none of the named levels."
        origin = "the commonest level in training" if filled.role == "code" else "the training median"
        value = quote(value_text(filled, filled.fill, words.encoder, 6))
        return f"A gap is filled with {value}, {origin}{', and the model also notes that it was one' * flagged}."
