"""What every kind of target must supply, so that a chart or a table need not know which it is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import altair as alt

from ndt_core.arrays import Floats, Mask, Targets
from ndt_core.decision.candidate import Candidate
from ndt_core.models.evaluation.training_summary import NodeSummary
from ndt_core.models.model import Model
from ndt_core.models.words.sheet import CardSheet
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.views.figure import Figure, Rows, chart, guide_line
from ndt_core.views.palette import ACCENT

DiagnosticsTable = list[list[float]]  # as `Task.diagnostics` returns it
Span = tuple[float, float]  # the values of a number that get the palest and the deepest colour

UNSEEN_DOT_SIZE = 0.01  # of a dot that is there only to bring up the legend


class AnswerOutcome(NamedTuple):
    """How the fitted rows that gave one of a card's answers turned out."""

    text: str
    bar: tuple[tuple[float, str], ...]  # for each part, a width from 0 to 1 and a colour


class TargetBars(NamedTuple):
    """Bars that sum up the target. Each row has the fields `place`, `rows` and `height`."""

    rows: Rows
    channels: list[Any]  # for all but the horizontal position


class PaintedCell(NamedTuple):
    """One cell of a grid of predictions."""

    label: str | float
    colour: str


class TargetDisplay(ABC):
    """The words and the marks with which one target is shown."""

    target: str  # the name of its column

    # Words

    outcome_title: ClassVar[str]  # of a column that tells how some rows turned out
    bias_title: ClassVar[str]  # of a column with the mean predicted less the mean actual
    errors_in_units: ClassVar[dict[str, str]]  # the metrics that are in the target's units, with their titles
    errors_note: ClassVar[str]  # a sentence on those metrics, if there are any
    corrections_note: ClassVar[str]  # a sentence on when one model corrects another, if that is not plain

    @abstractmethod
    def summary(self) -> str:
        """Return what the target is in a few words, such as "3 classes"."""

    @abstractmethod
    def prediction_text(self, prediction: Any) -> str:
        """Return the text of one row's prediction."""

    @abstractmethod
    def outcome_text(self, outcome: float) -> str:
        """Return the text of some rows' outcome, which is a class's rate or a number's mean."""

    @abstractmethod
    def bias_text(self, bias: float) -> str:
        """Return the text of a difference between two outcomes."""

    @abstractmethod
    def describe_outcome(self, label: str | None) -> str:
        """Say what the outcome of a rule's rows is. `label` is the class that all the rules follow, if there is one."""

    @abstractmethod
    def describe_rows(self, subject: str, targets: Targets) -> str:
        """Return a sentence that begins with `subject`, which names some rows, and sums up their targets."""

    # A card's last column

    @abstractmethod
    def answer_outcome_words(self, sheet: CardSheet) -> tuple[str, str]:
        """Return the heading of a card's last column, and what its bars show."""

    @abstractmethod
    def answer_outcome(self, node: NodeSummary, nodes: Sequence[NodeSummary], rule: DecisionRule) -> AnswerOutcome:
        """Return how the rows at one of a card's `nodes` turned out."""

    # Charts of where a model goes wrong

    diagnostics_title: ClassVar[str]
    diagnostics_reading: ClassVar[str]
    calibration_title: ClassVar[str]

    @abstractmethod
    def draw_diagnostics(self, tables: list[DiagnosticsTable]) -> Any:
        """Draw the errors of one model, or of one contender in several repetitions."""

    @abstractmethod
    def draw_calibration(self, bins: Sequence[CalibrationBin], rule: DecisionRule) -> Any:
        """Draw what a model with this rule stated against what was observed."""

    @abstractmethod
    def reliability(self, candidate: Candidate) -> Figure:
        """Return a chart of how far one prediction can be trusted, from a candidate's held-out rows."""

    # Charts of the rows

    spread_title: ClassVar[str]  # of the chart of the target along one decision

    @abstractmethod
    def make_bars(self, model: Model, which: int, targets: Targets, places: Floats | Mask) -> TargetBars:
        """Return bars that sum up the targets at each of `places`, as the model's tree at place `which` sees them."""

    @abstractmethod
    def group_rows(self, targets: Targets) -> tuple[Any, tuple[str, ...]]:
        """Divide rows by their targets. Return the place of each row's group, and the groups' names."""

    # Charts of the predictions over two columns

    regions_note: ClassVar[str]  # what a title gains where the regions are labelled

    @abstractmethod
    def paint_cells(self, rule: DecisionRule, scores: Floats, span: Span, dark: bool) -> list[PaintedCell]:
        """Return the prediction and the colour for each row of `scores`."""

    @abstractmethod
    def region_text(self, rule: DecisionRule, total: float) -> str:
        """Return the label of a region in which a model's values add up to `total`."""

    @abstractmethod
    def true_labels(self, targets: Targets) -> list[Any]:
        """Return the targets as values of the field `label`, which `draw_dots` reads."""

    @abstractmethod
    def draw_dots(self, points: Rows, corner: dict[str, Any], span: Span, dark: bool) -> Any:
        """Draw a dot for each point, in the colour of its target.

        With no points, one dot that cannot be seen stands at `corner`, so that the legend is still shown.
        """


def draw_stated_against_observed(
    bins: Sequence[CalibrationBin], *, x_title: str, y_title: str, ends: list[float], number_format: str
) -> Any:
    """Draw the bins over the line on which stated and observed agree. Both axes run between the two `ends`."""
    scale = alt.Scale(domain=ends, zero=False, padding=8, nice=False)
    axis = alt.Axis(format=number_format, tickCount=5)
    x = alt.X("stated:Q", title=x_title, scale=scale, axis=axis)
    y = alt.Y("observed:Q", title=y_title, scale=scale, axis=axis)
    tooltip = [
        alt.Tooltip("stated:Q", title="Predicted", format=number_format),
        alt.Tooltip("observed:Q", title="Observed", format=number_format),
        alt.Tooltip("rows:Q", title="Rows", format=","),
    ]
    diagonal = guide_line([{"stated": end, "observed": end} for end in ends])
    rows = [vars(band) for band in bins]
    line = chart(rows).mark_line(color=ACCENT, point=alt.OverlayMarkDef(color=ACCENT, size=60))
    return alt.layer(diagonal.encode(x, y), line.encode(x, y, tooltip=tooltip), height=260)
