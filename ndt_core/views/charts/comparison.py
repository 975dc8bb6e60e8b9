"""The contenders side by side."""

import math

import altair as alt
import numpy as np

from ndt_core.study.contenders import CONTENDERS
from ndt_core.study.evidence.scoreboard import Scoreboard
from ndt_core.study.metrics import METRICS
from ndt_core.study.verdict.verdict import points
from ndt_core.views.figure import Figure, chart, figure, in_order, metric_title
from ndt_core.views.palette import ACCENT, CONTRAST, MUTED

CONFUSION_READING = "Each row shows where the test rows of one true class went. The diagonal is right."
_STEPS = {
    "seed": "",
    "rules": "More rules: ",
    "slanted": "Slanted cuts: ",
    "smooth": "Smoothness: ",
    "reference": "Reference: ",
}


def _in_steps(board: Scoreboard) -> list[str]:
    return [name for family in _STEPS for name in board.outcomes if CONTENDERS[name].family == family]


def _colour(name: str) -> str:
    return MUTED if CONTENDERS[name].family == "reference" else ACCENT


def gains(board: Scoreboard, margin: float) -> Figure:
    rows = []
    for name in _in_steps(board):
        gain, contender = board.gain(name), CONTENDERS[name]
        known = math.isfinite(gain.half_width)
        rows.append(
            {
                "step": _STEPS[contender.family] + contender.title,
                "gain": 100 * gain.mean,
                "low": 100 * (gain.low if known else gain.mean),
                "high": 100 * (gain.high if known else gain.mean),
                "interval": f"{points(gain.low)} to {points(gain.high)}" if known else "needs more repetitions",
                "score": board.mean(name),
                "colour": _colour(name),
            }
        )
    y = alt.Y("step:N", scale=in_order(rows, "step"), title=None, axis=alt.Axis(labelLimit=300, ticks=False))
    title = f"Gain over the seed tree, in points of {METRICS[board.plan.metric]}"
    tooltip = [
        alt.Tooltip("step:N", title="Model"),
        alt.Tooltip("score:Q", title="Score", format=".3f"),
        alt.Tooltip("gain:Q", title="Gain", format="+.1f"),
        alt.Tooltip("interval:N", title="90% interval"),
    ]
    base = chart(rows).encode(y=y, color=alt.Color("colour:N", scale=None), tooltip=tooltip)
    bar = chart([{"gain": 100 * margin}]).encode(x="gain:Q")
    drawn = alt.layer(
        chart([{"gain": 0}]).mark_rule(color=MUTED).encode(x=alt.X("gain:Q", title=title, axis=alt.Axis(tickCount=8))),
        bar.mark_rule(color=CONTRAST, strokeDash=[5, 3]),
        bar.mark_text(color=CONTRAST, dy=-8, text="margin", fontSize=12).encode(y=alt.value(0)),
        base.mark_rule(strokeWidth=2.5).encode(x="low:Q", x2="high:Q"),
        base.mark_circle(size=110, opacity=1).encode(x="gain:Q"),
        height=alt.Step(34),
    )
    return figure(
        "What each step away from the seed tree buys",
        "Going down, the models add more rules, then slanted cuts, then smoothness; the grey ones are what you might "
        "try next. A gain is clear when its dot is past the margin and its 90% interval is right of zero.",
        drawn,
    )


def score_by_size(board: Scoreboard) -> Figure:
    names = _in_steps(board)
    rows = [
        {"model": CONTENDERS[n].title, "size": max(board.typical(n).size, 1), "score": board.mean(n)} for n in names
    ]
    titles = [CONTENDERS[name].title for name in names]
    shapes = ["circle", "square", "diamond", "triangle-up", "cross", "square", "diamond", "triangle-up"]
    legend = alt.Legend(title=None, labelLimit=220)
    drawn = (
        chart(rows)
        .mark_point(filled=True, size=170, opacity=0.9)
        .encode(
            x=alt.X(
                "size:Q",
                scale=alt.Scale(type="log", padding=20),
                title="Size: splits, terms or weights (log scale)",
                axis=alt.Axis(grid=False),
            ),
            y=alt.Y("score:Q", scale=alt.Scale(zero=False, padding=20), title=metric_title(board.plan.metric)),
            color=alt.Color("model:N", scale=alt.Scale(domain=titles, range=list(map(_colour, names))), legend=legend),
            shape=alt.Shape("model:N", scale=alt.Scale(domain=titles, range=shapes[: len(rows)]), legend=legend),
            tooltip=[
                alt.Tooltip("model:N", title="Model"),
                alt.Tooltip("size:Q", title="Size", format=","),
                alt.Tooltip("score:Q", title="Score", format=".3f"),
            ],
        )
    )
    return figure(
        "Score against model size",
        "Top left is best: a high score from a model small enough to read.",
        drawn.properties(height=300),
    )


def confusion(board: Scoreboard, name: str) -> Figure:
    classes, counts = (list(board.plan.classes), np.mean([each.confusion for each in board.outcomes[name]], axis=0))
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
    rows = [
        {"truth": classes[i], "guess": classes[j], "share": float(shares[i, j]), "rows": float(counts[i, j])}
        for i, j in np.ndindex(counts.shape)
    ]
    slant = -90 if len(classes) > 12 else -40 if len(classes) * max(map(len, classes)) > 36 else 0
    base = chart(rows).encode(
        x=alt.X(
            "guess:N",
            sort=classes,
            title="Predicted",
            axis=alt.Axis(labelAngle=slant, labelLimit=130, labelOverlap=False),
        ),
        y=alt.Y("truth:N", sort=classes, title="True", axis=alt.Axis(labelLimit=130, labelOverlap=False)),
        tooltip=[
            alt.Tooltip("truth:N", title="True"),
            alt.Tooltip("guess:N", title="Predicted"),
            alt.Tooltip("rows:Q", title="Test rows, on average", format=",.1f"),
        ],
    )
    shade = alt.Opacity("share:Q", scale=alt.Scale(domain=[0, 1], range=[0.04, 0.6]), legend=None)
    layers = [base.mark_rect(color=ACCENT).encode(opacity=shade)]
    if len(classes) <= 10:
        layers.append(
            base.mark_text(fontSize=13 if len(classes) < 6 else 11).encode(text=alt.Text("share:Q", format=".0%"))
        )
    return figure(
        CONTENDERS[name].title,
        CONFUSION_READING,
        alt.layer(*layers, height=alt.Step(max(14, min(64, 300 // len(classes))))),
    )
