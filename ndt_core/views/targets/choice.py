"""Picks the display for a kind of target."""

from ndt_core.models.words.vocabulary import Vocabulary
from ndt_core.study.plan import Plan
from ndt_core.views.targets.classes import ClassDisplay
from ndt_core.views.targets.display import TargetDisplay
from ndt_core.views.targets.number import NumberDisplay


def display_of(words: Vocabulary) -> TargetDisplay:
    """Return the display for the target of the model that has these words."""
    return _choose_display(words.worded_rule.predicted(words.target_label), words.class_labels)


def display_of_run(plan: Plan) -> TargetDisplay:
    """Return the display for the target of the run that has this plan."""
    return _choose_display(plan.predicted, plan.classes)


def _choose_display(target: str, classes: tuple[str, ...]) -> TargetDisplay:
    if classes:
        return ClassDisplay(target, classes)
    return NumberDisplay(target)
