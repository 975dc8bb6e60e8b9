"""A warning that carries its remedy, and the two remedies that are no steps of the preparation."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Tag

from ndt_core.notices import Notice
from ndt_core.preparation.step import Remedy
from ndt_core.preparation.steps import ProposedStep
from ndt_core.wording import listing, quote


@dataclass(frozen=True)
class CountAsMissing(Remedy):
    """Declares some values of a column to be gaps.

    The reader applies it, since a gap code can change the kind of its column. The table then has the codes in the
    column's format, and so has every model.
    """

    column: str
    codes: tuple[str, ...]
    kind: Literal["missing_in"] = "missing_in"

    @property
    def flags(self) -> dict[str, Any]:
        return {"missing_in": {self.column: self.codes}}

    @property
    def label(self) -> str:
        return f"Count {listing(self.codes)} as missing in {quote(self.column)}"

    def without_cells(self) -> Self:
        return replace(self, codes=())


@dataclass(frozen=True)
class UseAbsoluteError(Remedy):
    """Scores the models by their absolute errors. It changes no row and no column."""

    kind: Literal["metric"] = "metric"

    @property
    def flags(self) -> dict[str, Any]:
        return {"metric": "d2_absolute_error"}

    @property
    def label(self) -> str:
        return "Use the absolute-error score"


AnyRemedy = Annotated[ProposedStep | CountAsMissing | UseAbsoluteError, Discriminator("kind")]


@dataclass(frozen=True)
class Proposal(Notice):
    """A warning with the remedy that it proposes. The warning's words are the reason for the remedy."""

    remedy: AnyRemedy = field(kw_only=True)

    def without_cells(self) -> Self:
        return replace(super().without_cells(), remedy=self.remedy.without_cells())


def remedy_of(notice: Notice) -> Remedy | None:
    """Return what a notice proposes, if anything."""
    if isinstance(notice, Proposal):
        return notice.remedy
    return None


def _tag_of(notice: Any) -> str:
    """Return which class stores a notice, or reads its JSON."""
    if isinstance(notice, Proposal) or (isinstance(notice, dict) and "remedy" in notice):
        return "proposal"
    return "notice"


# The annotation for a stored notice that may be a proposal.
AnyNotice = Annotated[Annotated[Proposal, Tag("proposal")] | Annotated[Notice, Tag("notice")], Discriminator(_tag_of)]
