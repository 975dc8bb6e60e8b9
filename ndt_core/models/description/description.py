"""A model as data: derived columns, tests on one column, tables, sums and a link.

    sums = start + all that the terms add
    scores = link(sums)

Each form gives its description in `Form.describe`. Words, drawings, reasons, SQL and the rules file read only that, so
a new form gets them all, and a new output serves every form. Scoring does not: each form has its own `scores`, for
speed, and tests/models/test_description.py holds the two together.

| to find | read |
|---|---|
| How a column is read, with its list items and corrected spectra | The model's `Encoder` |
| A derived column: a date's part, a flag, a level's score, limits, the fill for a gap | `Feature` |
| A test on one column | `column_tests.py` |
| What is added up | `terms.py` |
| The step from sums to scores | `tasks/links.py` |
| The step from scores to a prediction | The model's `DecisionRule` |
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ndt_core.arrays import Floats, Ints
from ndt_core.models.description.rate_lines import RateLine
from ndt_core.models.description.score_scale import ScoreScale
from ndt_core.models.description.terms import LinearTerm, PointsTable, Term, TreeTerm
from ndt_core.models.rule_tree import RuleTree
from ndt_core.tables.encoding.features import Feature
from ndt_core.tasks.links import Link, link_scores

ModelLayout = Literal["card", "rate_sheet", "leaf_tree", "rule_list", "formula", "ensemble", "opaque"]
Support = list[list[list[int]]]  # [tree, node, `Task.tally`] of the fitted rows that get there


@dataclass(frozen=True)
class PointScale:
    """The line that turns a card's total into what its link takes: `intercept + slope * (sign * (total + taken))`.

    A card of two classes is fitted towards the second, and described as its reader sees it: towards the event. If the
    event is the first class, `sign` is -1, and `taken` was taken off the totals so that each question starts from 0.
    On a `score_scale` it is described the other way round: the total is the score, and the event lies at the low end.
    """

    slope: float
    intercept: float
    sign: int = 1
    taken: int = 0
    score_scale: ScoreScale | None = None

    def apply(self, totals: Ints | Floats) -> Floats:
        return self.intercept + self.slope * (self.sign * (totals + self.taken))


@dataclass(frozen=True, eq=False)
class Description:
    """What one fitted model computes. Its `layout` says how a reader is shown it, and which terms it has.

    | layout | terms | such as |
    |---|---|---|
    | `card` | `PointsTable`s. The sums are whole totals, and go through a `scale` before the link | A scorecard |
    | `rate_sheet` | `RateLine`s, under the link `identity` or `log` | A rate sheet |
    | `leaf_tree` | One `LeafTree`, whose leaves hold the scores | A decision tree |
    | `rule_list` | A `PathTree`, or one for each of more than two classes | An ADTree |
    | `formula` | `LinearTerm`s | A linear model |
    | `ensemble` | More `LeafTree`s than anybody reads | Gradient boosting |
    | `opaque` | None, and no sums: only the form can give the scores | A network |
    """

    layout: ModelLayout
    features: tuple[Feature, ...]  # every derived column that the model reads
    start: tuple[float, ...] = ()  # each sum before any term; whole numbers on a card, and 0 where a tree's root has it
    terms: Sequence[Term] = ()  # in the order in which they are added
    link: Link = "identity"
    scale: PointScale | None = None
    opaque_words: str = "This model is a black box"  # what is said of one that cannot be read
    is_checklist: bool = False  # whether it is a card on which each question is one box to tick

    @property
    def n_sums(self) -> int:
        return len(self.start)

    def terms_of(self, sum_index: int) -> list[Term]:
        """Return the terms that add to one sum, in their order."""
        return [term for term in self.terms if term.adds_to(sum_index)]

    def scores_of(self, sums: Ints | Floats) -> Floats:
        """Turn `sums[..., sum]` into `scores[..., output]`."""
        if self.scale is not None:
            return link_scores(self.link, self.scale.apply(sums))
        return link_scores(self.link, np.asarray(sums, np.float64))

    @property
    def score_scale(self) -> ScoreScale | None:
        """The lenders' scale, if the model is a card that is on one. A high total then speaks against the event."""
        if self.scale is None:
            return None
        return self.scale.score_scale

    @property
    def is_opaque(self) -> bool:
        """Whether the terms are unknown, so that there can be no SQL and no reasons."""
        return self.layout == "opaque"

    @property
    def is_readable(self) -> bool:
        """Whether the model can be put into words."""
        return self.layout not in ("ensemble", "opaque")

    @property
    def is_for_paper(self) -> bool:
        """Whether the model is a card or a rate sheet, which is printed as a page and can be edited."""
        return self.layout in ("card", "rate_sheet")

    @property
    def paper_noun(self) -> str:
        """What such a model is called for short."""
        return "sheet" if self.layout == "rate_sheet" else "card"

    @cached_property
    def tables(self) -> tuple[PointsTable, ...]:
        """The questions of a card."""
        return tuple(term for term in self._readable_terms if isinstance(term, PointsTable))

    @cached_property
    def rate_lines(self) -> tuple[RateLine, ...]:
        """The lines of a rate sheet."""
        return tuple(term for term in self._readable_terms if isinstance(term, RateLine))

    @cached_property
    def linear_terms(self) -> tuple[LinearTerm, ...]:
        """The terms of a formula."""
        return tuple(term for term in self._readable_terms if isinstance(term, LinearTerm))

    @cached_property
    def trees(self) -> tuple[RuleTree, ...]:
        """The trees that are drawn and listed as rules. An ensemble has none of these."""
        return tuple(term.tree for term in self._readable_terms if isinstance(term, TreeTerm))

    @property
    def _readable_terms(self) -> Sequence[Term]:
        # An ensemble's terms are slow to make, and are made only when they are first read.
        return self.terms if self.is_readable else ()

    @cached_property
    def weights(self) -> Floats:
        """A formula's `weights[sum, term]`."""
        weights = np.zeros((self.n_sums, len(self.linear_terms)))
        for place, term in enumerate(self.linear_terms):
            weights[:, place] = term.weights
        return weights

    @property
    def has_view_by_class(self) -> bool:
        """Whether each class has a tree or a formula of its own to show, where there are more than two."""
        return self.layout == "formula" or len(self.trees) > 1
