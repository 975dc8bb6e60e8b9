"""What the analyst can choose about the final models. None of it needs a new run."""

from dataclasses import dataclass, replace
from numbers import Integral

from ndt_core.errors import InputError
from ndt_core.setting import setting
from ndt_core.study.decision.goal import Goal


@dataclass(frozen=True)
class Choices:
    goal: Goal | None = None
    size: int | None = setting(None, "The most numbers that a final model may have.")
    refit_all: bool = setting(False, "Fit the final models on all rows, holding none out.")
    questions: int | None = setting(None, "The most questions that a final model may ask.", metavar="N")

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
