"""A warning that carries its remedy. It is for a choice that is the analyst's, and that no repair may make."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Tag

from ndt_core.notices import Notice


@dataclass(frozen=True)
class UseAbsoluteError:
    """Scores the models by their absolute errors. It changes no row and no column."""

    kind: Literal["metric"] = "metric"

    @property
    def flags(self) -> dict[str, Any]:
        """The values that ask for it, by the names of their fields in `Settings`."""
        return {"metric": "d2_absolute_error"}

    @property
    def label(self) -> str:
        """The words on the button that accepts it."""
        return "Use the absolute-error score"


@dataclass(frozen=True)
class UseAsExposure:
    """Has the target predicted as a rate, per unit of a column."""

    column: str
    kind: Literal["exposure"] = "exposure"

    @property
    def flags(self) -> dict[str, Any]:
        """The values that ask for it, by the names of their fields in `Settings`."""
        return {"exposure": self.column}

    @property
    def label(self) -> str:
        """The words on the button that accepts it."""
        return "Predict the rate"


Remedy = UseAbsoluteError | UseAsExposure


@dataclass(frozen=True)
class Proposal(Notice):
    """A warning with the remedy that it proposes. The warning's words are the reason for the remedy."""

    remedy: Remedy = field(kw_only=True)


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
