"""The charts of a check on a later file."""

import altair as alt

from ndt_core.models.evaluation.drift import Drift
from ndt_core.models.evaluation.evaluation import Evaluation
from ndt_core.views.charts.model_charts import calibration_marks
from ndt_core.views.figure import Figure, chart, figure
from ndt_core.views.palette import ACCENT, MUTED

_MOST_DRIFT_CHARTS, _MOST_BINS = 4, 14
_WHEN = ("In training", "Now")


def calibration_chart(evaluation: Evaluation) -> Figure | None:
    if not evaluation.calibration:
        return None
    rule = evaluation.words.decision
    return figure(
        "Stated chances against what happened" if rule.classes else "Predicted against actual",
        "Each mark is a band of rows with like predictions. It should lie near the dashed line.",
        calibration_marks(evaluation.calibration, evaluation.words.target, rule),
    )


def drift_charts(evaluation: Evaluation) -> list[Figure]:
    """One for each of the columns that drifted most."""
    return [_drift_chart(drift) for drift in evaluation.drift[:_MOST_DRIFT_CHARTS] if drift.flagged]


def _drift_chart(drift: Drift) -> Figure:
    by_change = sorted(range(len(drift.bins)), key=lambda place: -abs(drift.now[place] - drift.then[place]))
    places = sorted(by_change[:_MOST_BINS])
    rows = [
        {"bin": drift.bins[place], "when": when, "share": shares[place]}
        for place in places
        for when, shares in zip(_WHEN, (drift.then, drift.now), strict=True)
    ]
    order = alt.Scale(domain=[drift.bins[place] for place in places], paddingInner=0.25)
    colours = alt.Scale(domain=list(_WHEN), range=[MUTED, ACCENT])
    drawn = (
        chart(rows)
        .mark_bar()
        .encode(
            alt.X("share:Q", title="Share of the rows", axis=alt.Axis(format=".0%", tickCount=5)),
            alt.Y("bin:N", title=None, scale=order, axis=alt.Axis(labelLimit=170)),
            alt.YOffset("when:N", scale=alt.Scale(domain=list(_WHEN))),
            alt.Color("when:N", title=None, scale=colours, legend=alt.Legend(orient="bottom")),
            tooltip=[alt.Tooltip("bin:N", title="Values"), alt.Tooltip("share:Q", title="Share", format=".1%")],
        )
    )
    reading = f"The {len(places)} groups of values that changed most." if len(places) < len(drift.bins) else ""
    return figure(f"{drift.column}, in training and now", reading, drawn.properties(height=30 * len(places)))
