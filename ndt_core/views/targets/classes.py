"""How a target with classes is shown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import altair as alt
import numpy as np
from scipy.special import softmax

from ndt_core.arrays import Floats, Mask, Targets
from ndt_core.decision.candidate import Candidate
from ndt_core.models.evaluation.training_summary import NodeSummary
from ndt_core.models.model import Model
from ndt_core.models.words.sheet import CardSheet
from ndt_core.numerals import percent, points
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.views.figure import Figure, Rows, chart, colour_by_class, figure
from ndt_core.views.palette import ACCENT, class_colours, tint
from ndt_core.views.targets.display import (
    UNSEEN_DOT_SIZE,
    AnswerOutcome,
    DiagnosticsTable,
    PaintedCell,
    Span,
    TargetBars,
    TargetDisplay,
    draw_stated_against_observed,
)
from ndt_core.wording import count, quote, shorten

_FEW_HELD_OUT_ROWS = 400  # With fewer, chance alone puts a probability several points off.

# The confusion matrix.
_MAX_CLASSES_WITH_TEXT = 10
_MAX_CLASSES_WITH_LARGE_TEXT = 5
_MAX_SLANTED_LABELS = 12
_MAX_LEVEL_LETTERS = 36  # that fit side by side below the matrix
_MATRIX_HEIGHT = 300  # pixels, as far as the limits on a row's height allow
_MIN_ROW_HEIGHT = 14
_MAX_ROW_HEIGHT = 64

# The strength of a region's colour rises with the model's sureness, in even steps.
_WEAKEST_TINT = 0.12
_TINT_RANGE = 0.45
_N_SHADES = 12


@dataclass(frozen=True)
class ClassDisplay(TargetDisplay):
    """Shows each class in a colour of its own, and the outcome of some rows as a rate."""

    target: str
    classes: tuple[str, ...]

    # Words

    outcome_title = "Rate"
    bias_title = "Bias"
    errors_in_units: ClassVar[dict[str, str]] = {}
    errors_note = ""
    corrections_note = ""

    def summary(self) -> str:
        return count(len(self.classes), "class", "classes")

    def prediction_text(self, prediction: Any) -> str:
        return prediction

    def outcome_text(self, outcome: float) -> str:
        return percent(outcome)

    def bias_text(self, bias: float) -> str:
        return f"{points(bias)}%"

    def describe_outcome(self, label: str | None) -> str:
        if label is None:
            return "how many of those are of its class"
        return f"how many of those are {label}"

    def describe_rows(self, subject: str, targets: Targets) -> str:
        # The counts end with the last class that is present.
        counts = zip(self.classes, np.bincount(targets), strict=False)
        parts = [f"{quote(label)} in {n_rows:,}" for label, n_rows in counts if n_rows]
        return f"{subject}. Their {self.target} is {', '.join(parts)}."

    # A card's last column

    def answer_outcome_words(self, sheet: CardSheet) -> tuple[str, str]:
        if sheet.labels:
            return "Classes", "their classes"
        return self.outcome_title, f"how many of those have {sheet.towards}"

    def answer_outcome(self, node: NodeSummary, nodes: Sequence[NodeSummary], rule: DecisionRule) -> AnswerOutcome:
        n_rows = sum(node.tally)
        shares = [class_rows / n_rows for class_rows in node.tally]
        if len(self.classes) > 2:
            return AnswerOutcome("", tuple(zip(shares, class_colours(len(self.classes)), strict=True)))
        rate = shares[rule.favoured(0)]
        return AnswerOutcome(percent(rate), ((rate, ACCENT),))

    # Charts of where a model goes wrong

    diagnostics_title = "Which classes get confused"
    diagnostics_reading = "Each row shows where the test rows of one true class went. The diagonal is right."
    calibration_title = "Stated chances against what happened"

    def draw_diagnostics(self, tables: list[DiagnosticsTable]) -> Any:
        return _draw_confusion_matrix(list(self.classes), np.mean(tables, axis=0))

    def draw_calibration(self, bins: Sequence[CalibrationBin], rule: DecisionRule) -> Any:
        event = rule.acted_on_class()
        subject = "the likeliest class"
        if event is not None:
            subject = shorten(self.classes[event], 18)
        return draw_stated_against_observed(
            bins,
            x_title=f"Stated probability of {subject}",
            y_title="Share that really was",
            ends=[0.0, 1.0],
            number_format=".0%",
        )

    def reliability(self, candidate: Candidate) -> Figure:
        # The candidate's own bins were measured before any goal, so they need not be those of its event.
        bins = candidate.calibration
        rule = candidate.model.decision_rule.acting(None)
        if candidate.consequences and candidate.consequences.calibration:
            bins = candidate.consequences.calibration
            rule = candidate.model.decision_rule
        n_rows = sum(band.rows for band in bins)
        error = sum(band.rows * abs(band.stated - band.observed) for band in bins) / n_rows
        reading = f"On the dashed line it can. Over {n_rows:,} held-out rows it is off by {error:.1%} on average"
        if n_rows < _FEW_HELD_OUT_ROWS:
            reading += "; with so few rows, chance alone gives several per cent"

        return figure("Can the probability be taken at its word?", f"{reading}.", self.draw_calibration(bins, rule))

    # Charts of the rows

    spread_title = "The classes along this decision"

    def make_bars(self, model: Model, which: int, targets: Targets, places: Floats | Mask) -> TargetBars:
        """Return a bar for each class at each place, as high as its number of rows."""
        labels = targets
        names = self.classes
        if len(model.description.trees) > 1:  # Each tree sets one class against the rest.
            labels = (targets == which).astype(np.intp)
            names = model.words.worded_rule.directions(self.target, which)
        elif {name.casefold() for name in names} & {"yes", "no"}:  # Bare, they would read as a decision's answers.
            names = tuple(f"{self.target}: {name}" for name in names)

        counts = Counter(zip(places.tolist(), labels.tolist(), strict=True))
        rows = [
            {"place": place, "label": names[label], "rows": n_rows, "height": n_rows}
            for (place, label), n_rows in counts.items()
        ]

        # The legend lists only the classes that are present, each in its usual colour.
        present = np.unique(labels).tolist()
        colours = class_colours(len(names))
        colour = colour_by_class([names[label] for label in present], [colours[label] for label in present])
        return TargetBars(rows, [alt.Y("height:Q", title="Rows"), colour])

    def group_rows(self, targets: Targets) -> tuple[Any, tuple[str, ...]]:
        return targets, self.classes

    # Charts of the predictions over two columns

    regions_note = ", with each region's sum"

    def paint_cells(self, rule: DecisionRule, scores: Floats, span: Span, dark: bool) -> list[PaintedCell]:
        """Return each cell's class, in a colour that is the stronger the surer the model is."""
        labels = rule.choose(scores)
        chances = softmax(scores, axis=1)[np.arange(len(labels)), labels]

        # Sureness is 0 where the class is no likelier than an even share, and 1 where it is certain.
        even_share = 1 / len(self.classes)
        sureness = (chances - even_share).clip(0) / (1 - even_share)
        strengths = _WEAKEST_TINT + _TINT_RANGE * (sureness * _N_SHADES).round() / _N_SHADES

        colours = class_colours(len(self.classes))
        return [
            PaintedCell(self.classes[label], tint(colours[label], strength, dark))
            for label, strength in zip(labels, strengths, strict=True)
        ]

    def region_text(self, rule: DecisionRule, total: float) -> str:
        return rule.added_text(total)

    def true_labels(self, targets: Targets) -> list[Any]:
        return [self.classes[label] for label in targets.tolist()]

    def draw_dots(self, points: Rows, corner: dict[str, Any], span: Span, dark: bool) -> Any:
        size: float = 16
        if not points:
            points = [corner | {"label": self.classes[0]}]
            size = UNSEEN_DOT_SIZE
        dots = chart(points).mark_circle(size=size, opacity=0.9)
        return dots.encode(color=colour_by_class(self.classes), tooltip=[alt.Tooltip("label:N", title="True class")])


def _draw_confusion_matrix(classes: list[str], counts: Floats) -> Any:
    """Draw `counts[true class, predicted class]`, with each cell shaded by its share of its true class."""
    class_sizes = np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)  # A class may have no test rows.
    shares = counts / class_sizes
    rows = [
        {
            "truth": classes[truth],
            "guess": classes[guess],
            "share": float(shares[truth, guess]),
            "rows": float(counts[truth, guess]),
        }
        for truth, guess in np.ndindex(counts.shape)
    ]

    x_axis = alt.Axis(labelAngle=_choose_label_angle(classes), labelLimit=130, labelOverlap=False)
    y_axis = alt.Axis(labelLimit=130, labelOverlap=False)
    cells = chart(rows).encode(
        x=alt.X("guess:N", sort=classes, title="Predicted", axis=x_axis),
        y=alt.Y("truth:N", sort=classes, title="True", axis=y_axis),
        tooltip=[
            alt.Tooltip("truth:N", title="True"),
            alt.Tooltip("guess:N", title="Predicted"),
            alt.Tooltip("rows:Q", title="Test rows", format=",.1f"),
        ],
    )
    shade = alt.Opacity("share:Q", scale=alt.Scale(domain=[0, 1], range=[0.04, 0.6]), legend=None)
    layers = [cells.mark_rect(color=ACCENT).encode(opacity=shade)]
    if len(classes) <= _MAX_CLASSES_WITH_TEXT:
        font_size = 13 if len(classes) <= _MAX_CLASSES_WITH_LARGE_TEXT else 11
        layers.append(cells.mark_text(fontSize=font_size).encode(text=alt.Text("share:Q", format=".0%")))

    row_height = max(_MIN_ROW_HEIGHT, min(_MAX_ROW_HEIGHT, _MATRIX_HEIGHT // len(classes)))
    return alt.layer(*layers, height=alt.Step(row_height))


def _choose_label_angle(classes: list[str]) -> int:
    """Return the angle, in degrees, at which the classes' names fit below the confusion matrix."""
    if len(classes) > _MAX_SLANTED_LABELS:
        return -90
    if len(classes) * max(map(len, classes)) > _MAX_LEVEL_LETTERS:
        return -40
    return 0
