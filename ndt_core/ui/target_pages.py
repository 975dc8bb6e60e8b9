"""What the pages of a finished run say and offer that differs between classes and a number."""

from abc import ABC, abstractmethod
from typing import ClassVar

import pandas as pd

from ndt_core.models.model import Model
from ndt_core.numerals import number
from ndt_core.study.plan import Plan
from ndt_core.study.settings import Settings
from ndt_core.study.targets import event_of

_MOST_CLASSES_NAMED = 8
_DIGITS_SHOWN = 4


class TargetPages(ABC):
    """The parts of the Results, Trees and Predict pages that depend on the kind of target."""

    boundaries_title: ClassVar[str]
    boundaries_colour: ClassVar[str]  # a clause that says what the colour of a boundary's chart stands for
    policy_help: ClassVar[str]  # Markdown that says how to type today's policy
    predict_tabs: ClassVar[tuple[str, ...]]
    ranking_label: ClassVar[str]

    @abstractmethod
    def summarise_predictions(self, predictions: pd.Series) -> str:
        """Return a clause that sums up the predictions for a scored file."""

    @abstractmethod
    def directed_class(self, model: Model, settings: Settings) -> str | None:
        """Return the setting `towards` for a run that is given one more direction."""

    @abstractmethod
    def directed_quantity(self, model: Model, settings: Settings) -> str:
        """Return, in words, what a direction lets rise or fall."""


class _ClassPages(TargetPages):
    boundaries_title = "Boundaries over two columns"
    boundaries_colour = "Colour is the predicted class, the deeper the surer"
    policy_help = (
        "A line is a test, a colon and its points, such as `Income < 80: 3`. With no points it is worth 1. Join tests "
        "with `and`. A row is acted on from 1 point, or from those of a last line such as `act from 6`."
    )
    predict_tabs = ("Follow a row", "Decide", "Groups", "Score a file", "Evaluate", "Export")
    ranking_label = "Rank by the chance of the event"

    def summarise_predictions(self, predictions: pd.Series) -> str:
        counts = [f"{label} ({n_rows:,})" for label, n_rows in predictions.value_counts().items()]
        summary = ", ".join(counts[:_MOST_CLASSES_NAMED])
        if len(counts) > _MOST_CLASSES_NAMED:
            summary += " and others"
        return summary

    def directed_class(self, model: Model, settings: Settings) -> str:
        # All of a run's directions are for one class. The first is for the class that the model is shown towards.
        if settings.has_directions:
            return model.words.class_labels[event_of(settings, model.classes)]
        return model.words.class_labels[model.decision_rule.favoured(model.decision_rule.event or 0)]

    def directed_quantity(self, model: Model, settings: Settings) -> str:
        return f"the chance of {self.directed_class(model, settings)}"


class _NumberPages(TargetPages):
    boundaries_title = "Surfaces over two columns"
    boundaries_colour = "Colour is the predicted value, the deeper the higher"
    policy_help = (
        "A line is a test, a colon and its points, such as `Rooms >= 3: 200`. Join tests with `and`. With a line such "
        "as `start at 500`, the prediction is that plus the points. Without it, the start and a point's worth are "
        "fitted."
    )
    # A number has no event to act on, and so nothing to decide.
    predict_tabs = ("Follow a row", "Groups", "Score a file", "Evaluate", "Export")
    ranking_label = "Rank by the prediction, highest first"

    def summarise_predictions(self, predictions: pd.Series) -> str:
        lowest = number(predictions.min(), _DIGITS_SHOWN)
        highest = number(predictions.max(), _DIGITS_SHOWN)
        return f"predictions run from {lowest} to {highest}"

    def directed_class(self, model: Model, settings: Settings) -> None:
        return None

    def directed_quantity(self, model: Model, settings: Settings) -> str:
        return f"the predicted {model.predicted}"


def target_pages_for(plan: Plan) -> TargetPages:
    """Return the parts of the pages that suit a run's target."""
    if plan.classes:
        return _ClassPages()
    return _NumberPages()
