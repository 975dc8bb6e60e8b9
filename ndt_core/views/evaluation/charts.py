"""The charts of a check on a later file."""

import altair as alt

from ndt_core.exports.evaluation.drift import Drift
from ndt_core.exports.evaluation.evaluation import Evaluation
from ndt_core.tasks.decision_rule import ClassRule
from ndt_core.views.figure import Figure, chart, figure
from ndt_core.views.palette import ACCENT, MUTED

_MOST_DRIFT_CHARTS, _MOST_BINS = 4, 14
_WHEN = ("In training", "Now")


def calibration_chart(evaluation: Evaluation) -> Figure | None:
    if not evaluation.calibration:
        return None
    rule, rows = evaluation.model.decision, [vars(each) for each in evaluation.calibration]
    if isinstance(rule, ClassRule):
        label = rule.event if rule.event is not None else 1 if len(rule.classes) == 2 else None
        what = "the likeliest class" if label is None else rule.classes[label]
        title, titles = "Stated chances against what happened", (f"Stated chance of {what}", "Observed share")
        ends, style = [0.0, 1.0], ".0%"
    else:
        values = [row[field] for row in rows for field in ("stated", "observed")]
        title, titles = "Predicted against actual", (f"Predicted {evaluation.model.target}", "Actual mean")
        ends, style = [min(values), max(values)], ",.4~r"
    scale, axis = alt.Scale(domain=ends, zero=False, padding=8, nice=False), alt.Axis(format=style, tickCount=5)
    x = alt.X("stated:Q", title=titles[0], scale=scale, axis=axis)
    y = alt.Y("observed:Q", title=titles[1], scale=scale, axis=axis)
    tooltip = [
        alt.Tooltip("stated:Q", title="Predicted", format=style),
        alt.Tooltip("observed:Q", title="Observed", format=style),
        alt.Tooltip("rows:Q", title="Rows", format=","),
    ]
    diagonal = chart([{"stated": end, "observed": end} for end in ends])
    drawn = alt.layer(
        diagonal.mark_line(color=MUTED, strokeDash=[4, 3], strokeWidth=1).encode(x, y),
        chart(rows).mark_circle(color=ACCENT, size=70, opacity=1).encode(x, y, tooltip=tooltip),
        height=260,
    )
    return figure(
        title, "Each mark is a band of rows with like predictions. It should lie near the dashed line.", drawn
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
