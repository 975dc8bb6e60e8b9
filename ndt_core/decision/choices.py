"""What the analyst can choose about a run's models. None of it needs a new study."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from ndt_core.decision.goal import Goal
from ndt_core.errors import InputError
from ndt_core.models.description.score_scale import ScoreScale
from ndt_core.models.words.own_words import OwnWords
from ndt_core.setting import check_range, setting
from ndt_core.study.holdout.file import HoldoutFile
from ndt_core.study.settings import MARGIN

MOST_BOXES = 20  # of a checklist, so that it fits on one page
_MOST_EDITS_TO_UNDO = 30


def check_margin(margin: object) -> None:
    if not isinstance(margin, Real) or not 0 < float(margin) < 1:
        raise InputError(f"The margin is {margin}. Give a share between 0 and 1, such as 0.02 for 2%.")


def _is_unset_or_positive(value: object) -> bool:
    return value is None or (isinstance(value, Integral) and int(value) >= 1)


@dataclass(frozen=True)
class Editing:
    """How a page came to an edited card, so that each edit can be undone."""

    step: int  # of the scorecard that the edits began with
    earlier: tuple[str, ...] = ()  # the card's texts before each edit. A blank one stands for the unedited card
    tries: int = 1  # the changes that were made, whether or not they were undone


@dataclass(frozen=True)
class Choices:
    """All that shapes a decision besides the study and its rows. `policy` and `edit` hold a rules file's text."""

    goal: Goal | None = None
    size: int | None = setting(None, "The most numbers that a final model may have.")
    refit_all: bool = setting(False, "Fit the final models on all rows, holding none out.")
    questions: int | None = setting(None, "The most questions that a final model may ask.", metavar="N")
    checklist: int | None = setting(None, "Also make a checklist of so many tick boxes.", metavar="N")
    policy: str | None = setting(None, "Today's policy, as a rules file to compare with.", metavar="FILE")
    edit: str | None = setting(None, "An edited card or rate sheet, as a rules file.", metavar="FILE")
    editing: Editing | None = None
    by: tuple[str, ...] = setting((), "Give the results for each level or band of this column.", metavar="COL")
    suggest: bool = setting(False, "Look for formulas that would make the scorecard better or shorter.")
    margin: float = setting(MARGIN, "The smallest gain worth having, as a share of 1.")
    test: HoldoutFile | None = setting(None, "Judge the final models on this file's rows.", kind=str, metavar="FILE")
    words: OwnWords | None = setting(None, "Your title, actions, labels and units.", kind=str, metavar="FILE.toml")
    scaled: str | None = setting(None, "Put the card on a lenders' scale, such as 600:50:20.", metavar="SCORE:ODDS:PDO")

    @property
    def for_fitting(self) -> "Choices":
        """Only those choices that shape the fitted candidates."""
        return Choices(
            goal=self.goal,
            size=self.size,
            refit_all=self.refit_all,
            questions=self.questions,
            test=self.test,
            scaled=self.scaled,
        )

    @property
    def limits_length(self) -> bool:
        return bool(self.size or self.questions)

    def excess(self, size: int, questions: int) -> int:
        """Return how far a model of this many numbers and questions is over what was asked for."""
        excess = 0
        if self.size:
            excess += max(size - self.size, 0)
        if self.questions:
            excess += max(questions - self.questions, 0)
        return excess

    @property
    def can_undo(self) -> bool:
        return bool(self.editing and self.editing.earlier)

    def changes_to_edit(self, text: str | None, step: int) -> dict[str, Any]:
        """Return the fields that change when the scorecard of `step` is edited once more, to read as `text`.

        With None, all its edits are discarded. That can be undone like any other change.
        """
        before = self.editing or Editing(step, tries=0)
        earlier = before.earlier
        if not self.edit and before.step != step:  # Those texts were made from another card.
            earlier = ()
        earlier = (*earlier, self.edit or "")[-_MOST_EDITS_TO_UNDO:]
        tries = before.tries if text is None else before.tries + 1
        return {"edit": text, "editing": Editing(step, earlier, tries)}

    def changes_to_undo(self) -> dict[str, Any]:
        """Return the fields that change when the last change is taken back."""
        assert self.editing is not None
        *earlier, last = self.editing.earlier
        return {"edit": last or None, "editing": replace(self.editing, earlier=tuple(earlier))}

    def check(self) -> None:
        """Refuse what is wrong whatever the table holds."""
        check_margin(self.margin)
        if self.goal:
            self.goal.check()
        if self.scaled is not None:
            ScoreScale.parse(self.scaled)
        if self.checklist is not None:
            check_range("checklist's number of boxes", self.checklist, 1, MOST_BOXES)
        if not _is_unset_or_positive(self.size):
            raise InputError(
                f"The size is {self.size}. Give the most numbers that the model may have, as a whole number such as 20."
            )
        if not _is_unset_or_positive(self.questions):
            raise InputError(
                f"The number of questions is {self.questions}. Give the most that the model may ask, as a whole number "
                "such as 5."
            )

    def among(self, classes: tuple[str, ...]) -> "Choices":
        """Return these choices, checked, with the goal's event spelt as it is among the target's classes."""
        self.check()
        # With a test file, the models learn from every row of the table anyway.
        choices = replace(self, refit_all=self.refit_all and self.test is None)
        if self.goal is None:
            return choices
        return replace(choices, goal=self.goal.among(classes))
