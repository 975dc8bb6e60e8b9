"""The charts of a check on a later file."""

import altair as alt

from ndt_core.models.evaluation.drift import NOTABLE_PSI, Drift
from ndt_core.models.evaluation.evaluation import Evaluation
from ndt_core.views.evaluation.words import drift_label
from ndt_core.views.figure import Figure, chart, figure
from ndt_core.views.palette import ACCENT, MUTED
from ndt_core.views.targets.choice import display_of

_MAX_DRIFT_CHARTS = 4
_MAX_BINS = 14
_BIN_HEIGHT = 30  # pixels, for a bin's two bars
_THEN = "In training"
_NOW = "Now"


def calibration_chart(evaluation: Evaluation) -> Figure | None:
    """Return the chart of what was predicted against what happened, or None if no row had a target."""
    if not evaluation.calibration:
        return None
    display = display_of(evaluation.words)
    reading = "Each mark is a band of rows with like predictions. It should lie near the dashed line."
    marks = display.draw_calibration(evaluation.calibration, evaluation.words.decision_rule)
    return figure(display.calibration_title, reading, marks)


def drift_charts(evaluation: Evaluation) -> list[Figure]:
    """Return a chart for each of the flagged columns that drifted most, and for the score if that is flagged."""
    drifts = evaluation.drift[:_MAX_DRIFT_CHARTS]
    if evaluation.score_drift:
        drifts.append(evaluation.score_drift)
    # A column that was flagged for its unit may look the same in its wide bins.
    return [
        _drift_chart(drift, drift_label(drift, evaluation))
        for drift in drifts
        if drift.flagged and drift.psi >= NOTABLE_PSI
    ]


def _drift_chart(drift: Drift, label: str) -> Figure:
    """Return a chart of one column, with a bar for training and one for now in each bin."""
    # The bins that changed most are shown, in their own order.
    changes = [abs(now - then) for now, then in zip(drift.now, drift.then, strict=True)]
    most_changed_first = sorted(range(len(changes)), key=lambda place: -changes[place])
    shown = sorted(most_changed_first[:_MAX_BINS])

    rows = []
    for place in shown:
        rows.append({"bin": drift.bins[place], "when": _THEN, "share": drift.then[place]})
        rows.append({"bin": drift.bins[place], "when": _NOW, "share": drift.now[place]})

    bin_order = alt.Scale(domain=[drift.bins[place] for place in shown], paddingInner=0.25)
    colours = alt.Scale(domain=[_THEN, _NOW], range=[MUTED, ACCENT])
    bars = (
        chart(rows)
        .mark_bar()
        .encode(
            alt.X("share:Q", title="Share of the rows", axis=alt.Axis(format=".0%", tickCount=5)),
            alt.Y("bin:N", title=None, scale=bin_order, axis=alt.Axis(labelLimit=170)),
            alt.YOffset("when:N", scale=alt.Scale(domain=[_THEN, _NOW])),
            alt.Color("when:N", title=None, scale=colours, legend=alt.Legend(orient="bottom")),
            tooltip=[alt.Tooltip("bin:N", title="Values"), alt.Tooltip("share:Q", title="Share", format=".1%")],
        )
        .properties(height=_BIN_HEIGHT * len(shown))
    )

    reading = ""
    if len(shown) < len(drift.bins):
        reading = f"The {len(shown)} groups of values that changed most."
    return figure(f"{label}, in training and now", reading, bars)
