"""What a search for formulas has found. It is stored with the decision, and holds names and scores, but no cell."""

from dataclasses import dataclass
from typing import Any

from ndt_core.formulas.syntax import name_in_formula
from ndt_core.tasks.estimate import Estimate


@dataclass(frozen=True)
class NamedFormula:
    """A formula, with a name for its column that no other column has."""

    name: str
    formula: str

    @property
    def definition(self) -> str:
        """The text that `--derive` takes."""
        return f"{name_in_formula(self.name)} = {self.formula}"


@dataclass(frozen=True)
class Suggestion(NamedFormula):
    """A formula, and what a card gains by it over a card of the same length without it."""

    gain: Estimate
    matched_by: int | None  # the fewest questions with which a card does as well without it. None if no card does


@dataclass(frozen=True)
class Suggestions:
    """The formulas whose gain held, with the best first. There may be none."""

    metric: str  # in which the gains are measured
    n_tried: int  # the formulas that made sense, and were scored
    questions: int = 0  # the length of the cards that were compared. It is 0 if no formula is suggested
    formulas: tuple[Suggestion, ...] = ()
    joint_gain: Estimate | None = None  # of all the formulas together, if there are several
    give_away: tuple[NamedFormula, ...] = ()  # those that are held back, as they all but give the target away

    def as_json(self) -> list[dict[str, Any]]:
        """Return the list that `run --json` prints."""
        return [
            {
                "name": suggestion.name,
                "formula": suggestion.formula,
                "gain": suggestion.gain.as_json(),
                "metric": self.metric,
                "questions": self.questions,
            }
            for suggestion in self.formulas
        ]
