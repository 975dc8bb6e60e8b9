"""How a numeric target is shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import altair as alt
import numpy as np
import pandas as pd

from ndt_core.arrays import Floats, Mask, Targets
from ndt_core.decision.candidate import Candidate
from ndt_core.models.evaluation.training_summary import NodeSummary
from ndt_core.models.model import Model
from ndt_core.models.words.sheet import CardSheet
from ndt_core.numerals import amount, number
from ndt_core.tasks.class_metrics import CalibrationBin
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.tasks.regression import TYPICAL_ERROR
from ndt_core.views.figure import Figure, Rows, chart, figure, guide_line
from ndt_core.views.palette import ACCENT, MUTED, tint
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
from ndt_core.wording import shorten

_FOUR_DIGITS = ",.4~r"  # in Vega's notation
_BAND_FIELDS = ("rows", "predicted", "actual", "low", "high")  # a line of `Task.diagnostics`
_MAX_SOLID_TABLES = 3  # The marks of more repetitions are faint, as they lie over each other.

# The strength of the colour at the two ends of the span.
_WEAKEST_TINT = 0.05
_STRONGEST_TINT = 0.85
_TINT_RANGE = 0.8


@dataclass(frozen=True)
class NumberDisplay(TargetDisplay):
    """Shows a higher value in a deeper colour, and the outcome of some rows as their mean."""

    target: str

    # Words

    outcome_title = "Mean"
    bias_title = "Bias"
    errors_in_units: ClassVar[dict[str, str]] = {TYPICAL_ERROR: "Typical error"}
    errors_note = "The typical error is the mean absolute error, in the target's own units."
    corrections_note = "A row counts if its error changes by over half of the tree's typical error."

    def summary(self) -> str:
        return "a numeric target"

    def prediction_text(self, prediction: Any) -> str:
        return amount(prediction)

    def outcome_text(self, outcome: float) -> str:
        return number(outcome, 4)

    def bias_text(self, bias: float) -> str:
        return amount(bias)

    def describe_outcome(self, label: str | None) -> str:
        return f"their mean {self.target}"

    def describe_rows(self, subject: str, targets: Targets) -> str:
        return f"{subject}, whose mean {self.target} is {self.outcome_text(float(targets.mean()))}."

    # A card's last column

    def answer_outcome_words(self, sheet: CardSheet) -> tuple[str, str]:
        return self.outcome_title, self.describe_outcome(None)

    def answer_outcome(self, node: NodeSummary, nodes: Sequence[NodeSummary], rule: DecisionRule) -> AnswerOutcome:
        # All the bars share one scale, which takes in 0 and every answer's mean.
        means = [0.0, *(other.mean for other in nodes if other.mean is not None)]
        mean = node.mean or 0
        width = (mean - min(means)) / (max(means) - min(means) or 1)
        return AnswerOutcome(amount(mean), ((width, ACCENT),))

    # Charts of where a model goes wrong

    diagnostics_title = "Predicted against actual, and residuals"
    diagnostics_reading = (
        "Each mark is a band of test rows with like predictions. Above, the actual mean should lie "
        "on the dashed line. Below, each bar holds the middle 80% of the band's residuals: actual less predicted."
    )
    calibration_title = "Predicted against actual"

    def draw_diagnostics(self, tables: list[DiagnosticsTable]) -> Any:
        return _draw_residuals(self.target, tables)

    def draw_calibration(self, bins: Sequence[CalibrationBin], rule: DecisionRule) -> Any:
        values = []
        for band in bins:
            values += [band.stated, band.observed]
        return draw_stated_against_observed(
            bins,
            x_title=f"Predicted {self.target}",
            y_title="Actual mean",
            ends=[min(values), max(values)],
            number_format=_FOUR_DIGITS,
        )

    def reliability(self, candidate: Candidate) -> Figure:
        reading = (
            "Each mark is a band of held-out rows with like predictions. Above, their actual mean should lie on the "
            "dashed line. Below, each bar holds the middle 80% of the residuals: actual less predicted."
        )
        residuals = _draw_residuals(shorten(self.target, 30), [candidate.diagnostics])
        return figure("How far off are its predictions?", reading, residuals)

    # Charts of the rows

    spread_title = "The target along this decision"

    def make_bars(self, model: Model, which: int, targets: Targets, places: Floats | Mask) -> TargetBars:
        """Return one bar at each place, as high as the mean target there."""
        rows = [
            {"place": place, "rows": len(values), "height": float(values.mean())}
            for place, values in pd.Series(targets).groupby(places)
        ]
        return TargetBars(rows, [alt.Y("height:Q", title=f"Mean {shorten(self.target, 22)}")])

    def group_rows(self, targets: Targets) -> tuple[Any, tuple[str, ...]]:
        is_upper = targets > np.median(targets)
        return is_upper, (f"lower half of {self.target}", f"upper half of {self.target}")

    # Charts of the predictions over two columns

    regions_note = ""

    def paint_cells(self, rule: DecisionRule, scores: Floats, span: Span, dark: bool) -> list[PaintedCell]:
        """Return each cell's prediction, in a colour that is the stronger the higher that is."""
        low, high = span
        width = high - low or 1.0

        # Predictions are rounded to a power of ten between a hundredth and a tenth of the span.
        n_decimals = -int(np.floor(np.log10(width / 10)))
        predictions = scores[:, 0].astype(float).round(n_decimals)

        shares = ((predictions - low) / width).clip(0, 1)
        return [
            PaintedCell(prediction, tint(ACCENT, _WEAKEST_TINT + _TINT_RANGE * share, dark))
            for prediction, share in zip(predictions.tolist(), shares, strict=True)
        ]

    def region_text(self, rule: DecisionRule, total: float) -> str:
        return number(total, 3)

    def true_labels(self, targets: Targets) -> list[Any]:
        return targets.tolist()

    def draw_dots(self, points: Rows, corner: dict[str, Any], span: Span, dark: bool) -> Any:
        size: float = 22
        outline = 0.6
        if not points:
            points = [corner | {"label": span[0]}]
            size = UNSEEN_DOT_SIZE
            outline = 0.0
        dots = chart(points).mark_circle(size=size, opacity=1, stroke=MUTED, strokeWidth=outline)

        colours = [tint(ACCENT, _WEAKEST_TINT, dark), tint(ACCENT, _STRONGEST_TINT, dark)]
        scale = alt.Scale(domain=list(span), range=colours, clamp=True, interpolate="rgb")
        legend = alt.Legend(orient="bottom", gradientLength=180, tickCount=3)
        return dots.encode(
            color=alt.Color("label:Q", scale=scale, legend=legend, title=shorten(self.target, 30)),
            tooltip=[alt.Tooltip("label:Q", title="Actual", format=_FOUR_DIGITS)],
        )


def _draw_residuals(target: str, tables: list[DiagnosticsTable]) -> Any:
    """Draw two panels over the predictions: the actual means above, and the residuals below."""
    rows = []
    values = []
    for table in tables:
        for band in table:
            row = dict(zip(_BAND_FIELDS, band, strict=True))
            rows.append(row)
            values += [row["predicted"], row["actual"]]

    opacity = 0.35 if len(tables) > _MAX_SOLID_TABLES else 0.9
    scale = alt.Scale(zero=False, padding=10)
    axis = alt.Axis(tickCount=5)
    x = alt.X("predicted:Q", title=f"Predicted {target}", scale=scale, axis=axis)

    actual = alt.Y("actual:Q", title=f"Actual {target}", scale=scale, axis=axis)
    tooltip = [
        alt.Tooltip("rows:Q", title="Rows", format=_FOUR_DIGITS),
        alt.Tooltip("predicted:Q", title="Predicted", format=_FOUR_DIGITS),
        alt.Tooltip("actual:Q", title="Actual", format=_FOUR_DIGITS),
    ]
    diagonal = guide_line([{"predicted": end, "actual": end} for end in (min(values), max(values))])
    means = chart(rows).mark_circle(color=ACCENT, opacity=opacity, size=45)
    above = alt.layer(diagonal.encode(x, actual), means.encode(x, actual, tooltip=tooltip), height=220)

    residual = alt.Y("low:Q", title="Residual", axis=axis)
    bars = chart(rows).mark_rule(color=ACCENT, opacity=opacity, strokeWidth=2)
    zero = chart([{"low": 0}]).mark_rule(color=MUTED, strokeDash=[4, 3])
    below = alt.layer(bars.encode(x, residual, y2="high:Q"), zero.encode(residual), height=140)
    return alt.vconcat(above, below).resolve_scale(x="shared")
