"""What a run keeps of a model that the analyst typed or edited."""

from dataclasses import dataclass

from ndt_core.study.final.refitter import FinalModel
from ndt_core.tasks.estimate import Estimate

MANY_EDITS = 8  # from which on the held-out rows have been looked at so often that they flatter


@dataclass(frozen=True)
class Comparison:
    """What one model gains over another, in the run's metric and, for one row, in money.

    `sides` has the held-out rows, and the events among them, that both act on, only the first, only the second and
    neither. It is empty where there is nothing to act on.
    """

    gain: Estimate
    profit: Estimate | None
    sides: tuple[tuple[int, int], ...]


def key_of(final: FinalModel) -> str:
    return f"{final.model.identity.name} {final.step}"


@dataclass(frozen=True, eq=False)
class OwnModel:
    """`gains` holds, by `key_of`, what each of the run's models gains over it."""

    final: FinalModel
    score: Estimate | None  # None if it learnt from every row
    gains: dict[str, Comparison]
    edits: tuple[str, ...] = ()  # in sentences. The rest is for an edited card too
    cost: Comparison | None = None  # what the unedited card, whose step it keeps, gains over it
    tries: int = 0  # the changes that were made or tried
    over_policy: Comparison | None = None
