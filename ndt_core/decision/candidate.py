"""A model that the analyst could take away, with all that can be said of it without the rows."""

from dataclasses import dataclass, field
from typing import Annotated

from ndt_core.decision.card_measures import CardMeasures
from ndt_core.decision.consequences import Consequences
from ndt_core.models.description.description import Support
from ndt_core.models.evaluation.subgroups import Breakdown
from ndt_core.models.model import Identity, Model
from ndt_core.models.model_file import WITH_ITS_IDENTITY
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.estimate import Estimate

# The names of the analyst's own models. Every other candidate has the name of the contender that fitted it.
POLICY = "policy"
EDITED = "edited"
CHECKLIST = "checklist"
OWN_IDENTITIES = {
    POLICY: Identity(POLICY, "Today's policy", "today's policy"),
    EDITED: Identity(EDITED, "Edited card", "the edited card"),
    CHECKLIST: Identity(CHECKLIST, "Checklist", "the checklist"),
}


def candidate_key(name: str, step: int | None) -> str:
    """Return the text that tells one of a run's candidates from the others, such as "scorecard 4"."""
    return f"{name} {step}"


@dataclass(frozen=True)
class Comparison:
    """What a first model gains over a second."""

    gain: Estimate  # in the run's metric
    profit: Estimate | None  # in money, for one row
    # The held-out rows, and the events among them, that both act on, only the first, only the second, and neither.
    # It is empty where there is nothing to act on.
    sides: tuple[tuple[int, int], ...]


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model that was fitted by a contender or as a checklist, edited from a card, or typed as today's policy."""

    model: Annotated[Model, WITH_ITS_IDENTITY]
    step: int  # on its family's path. An edited card keeps the step of the card that it came from
    support: Support  # how many fitted rows reach each of its rules or answers
    epochs: int = 0  # of training, for a family that is trained
    breaks: tuple[str, ...] = ()  # the columns whose direction it cannot be shown to obey. It is then not offered
    measures: CardMeasures | None = None  # for the statistics of a two-class card. An earlier release kept none

    # What the held-out rows say. The first three are empty if the model has learnt from those rows too.
    held_out: dict[str, float] = field(default_factory=dict)  # each metric
    diagnostics: list[list[float]] = field(default_factory=list)  # see `Task.diagnostics`
    calibration: tuple[CalibrationBin, ...] = ()
    consequences: Consequences | None = None  # of acting on its event, if there is a goal
    subgroups: tuple[Breakdown, ...] = ()  # one for each column that the results were asked by

    # What cross-validation on the fitted rows says.
    ranking: float | None = None  # how well it ranks those rows, if that was measured
    serves_goal: bool = True  # whether it does about as well for the analyst's goal as any model
    uses_capacity: bool = True  # False if its rows tie so much that it leaves much of the capacity unused

    # How one of the analyst's own models stands against the others.
    score: Estimate | None = None  # in the run's metric. None if it has learnt from every row
    gains: dict[str, Comparison] = field(default_factory=dict)  # what each fitted candidate gains over it, by key
    edits: tuple[str, ...] = ()  # in sentences
    tries: int = 0  # the edits that were made or tried
    cost: Comparison | None = None  # what the unedited card gains over it
    over_policy: Comparison | None = None  # what it gains over today's policy

    @property
    def name(self) -> str:
        return self.model.identity.name

    @property
    def key(self) -> str:
        return candidate_key(self.name, self.step)

    @property
    def is_own(self) -> bool:
        """Whether the analyst edited it, typed it or asked for it, so that no contender stands behind it."""
        return self.name in OWN_IDENTITIES
