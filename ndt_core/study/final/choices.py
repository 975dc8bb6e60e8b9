"""What the analyst can choose about the final models. None of it needs a new run."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

from ndt_core.errors import InputError
from ndt_core.setting import setting
from ndt_core.study.decision.goal import Goal

_MOST_UNDONE = 30


@dataclass(frozen=True)
class Editing:
    """How a page came to an edited card: from the scorecard of this `step`, by way of the `earlier` texts."""

    step: int
    earlier: tuple[str, ...] = ()
    tries: int = 1  # the changes that were made, whether or not they were undone


@dataclass(frozen=True)
class Choices:
    goal: Goal | None = None
    size: int | None = setting(None, "The most numbers that a final model may have.")
    refit_all: bool = setting(False, "Fit the final models on all rows, holding none out.")
    questions: int | None = setting(None, "The most questions that a final model may ask.", metavar="N")
    policy: str | None = setting(None, "Today's policy, as a rules file to compare with.", metavar="FILE")
    edit: str | None = setting(None, "An edited card, as a rules file.", metavar="FILE")  # both hold the text
    editing: Editing | None = None
    by: tuple[str, ...] = setting((), "Give the results for each level or band of this column.", metavar="COL")

    @property
    def for_contenders(self) -> "Choices":
        """Those that shape the run's own models."""
        return Choices(self.goal, self.size, self.refit_all, self.questions)

    def edited(self, text: str, step: int) -> dict[str, Any]:
        """The fields that change with one more edit, of the card of this step."""
        before = self.editing or Editing(step, tries=0)
        earlier = (*before.earlier, self.edit)[-_MOST_UNDONE:] if self.edit else ("",)
        return {"edit": text, "editing": Editing(step, earlier, before.tries + 1)}

    def undone(self) -> dict[str, Any]:
        """Those that change when the last edit is taken back."""
        if not (self.editing and self.editing.earlier):
            return {"edit": None}
        *earlier, last = self.editing.earlier
        return {"edit": last or None, "editing": replace(self.editing, earlier=tuple(earlier))}

    def check(self) -> None:
        if self.goal:
            self.goal.check()
        if self.size is not None and (not isinstance(self.size, Integral) or self.size < 1):
            raise InputError(
                f"The size is {self.size}. Give the most numbers that the model may have, as a whole number such as 20."
            )
        if self.questions is not None and (not isinstance(self.questions, Integral) or self.questions < 1):
            raise InputError(
                f"The number of questions is {self.questions}. Give the most that the model may ask, as a whole number "
                "such as 5."
            )

    def excess(self, size: int, questions: int) -> int:
        """How far a model is over what was asked for."""
        return max(size - (self.size or size), 0) + max(questions - (self.questions or questions), 0)

    def among(self, classes: tuple[str, ...]) -> "Choices":
        """These choices, checked against the target's classes."""
        self.check()
        return replace(self, goal=self.goal and self.goal.among(classes))
