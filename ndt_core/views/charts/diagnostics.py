"""Where a model goes wrong: a confusion matrix for classes, and predicted against actual with residuals for numbers."""

from typing import Any

import altair as alt
import numpy as np

from ndt_core.analysis.result import Result
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.figure import Figure, chart, figure
from ndt_core.views.palette import ACCENT, MUTED


def diagnostics_heading(board: Scoreboard) -> tuple[str, str]:
    """The title of the charts from `diagnostics`, and how to read them."""
    if board.plan.classes:
        return (
            "Which classes get confused",
            "Each row shows where the test rows of one true class went. The diagonal is right.",
        )
    return (
        "Predicted against actual, and residuals",
        "Each mark is a band of test rows with like predictions. Above, the actual mean should lie "
        "on the dashed line. Below, each bar holds the middle 80% of the band's residuals: actual less predicted.",
    )


def diagnostics_title(result: Result, name: str) -> str:
    """A model that the run offers is shown itself, on its held-out rows. Any other is shown as it was tuned."""
    if (final := result.decision.offered.get(name)) and final.diagnostics:
        return final.model.title
    return f"{result.board.contenders[name].title}, tuned anew in each repetition"


def diagnostics(result: Result, name: str) -> Figure:
    board, final = result.board, result.decision.offered.get(name)
    tables = [final.diagnostics] if final and final.diagnostics else [each.diagnostics for each in board.outcomes[name]]
    classes, target = list(board.plan.classes), board.plan.settings.target
    drawn = _confusion(classes, tables) if classes else residuals(target, tables)
    return figure(diagnostics_title(result, name), diagnostics_heading(board)[1], drawn)


def residuals(target: str, tables: list[list[list[float]]]) -> Any:
    """Two panels, from any number of a regression's `Task.diagnostics`."""
    fields = ("rows", "predicted", "actual", "low", "high")
    rows = [dict(zip(fields, band, strict=True)) for table in tables for band in table]
    values = [row[field] for row in rows for field in ("predicted", "actual")]
    scale, opacity = alt.Scale(zero=False, padding=10), 0.35 if len(tables) > 3 else 0.9
    x = alt.X("predicted:Q", title=f"Predicted {target}", scale=scale, axis=alt.Axis(tickCount=5))
    y = alt.Y("actual:Q", title=f"Actual {target}", scale=scale, axis=alt.Axis(tickCount=5))
    tooltip = [alt.Tooltip(f"{field}:Q", title=field.capitalize(), format=",.4~r") for field in fields[:3]]
    diagonal = chart([{"predicted": end, "actual": end} for end in (min(values), max(values))])
    above = alt.layer(
        diagonal.mark_line(color=MUTED, strokeDash=[4, 3], strokeWidth=1).encode(x, y),
        chart(rows).mark_circle(color=ACCENT, opacity=opacity, size=45).encode(x, y, tooltip=tooltip),
        height=220,
    )
    low = alt.Y("low:Q", title="Residual", axis=alt.Axis(tickCount=5))
    below = alt.layer(
        chart(rows).mark_rule(color=ACCENT, opacity=opacity, strokeWidth=2).encode(x, low, y2="high:Q"),
        chart([{"low": 0}]).mark_rule(color=MUTED, strokeDash=[4, 3]).encode(low),
        height=140,
    )
    return alt.vconcat(above, below).resolve_scale(x="shared")


def _confusion(classes: list[str], tables: list[list[list[float]]]) -> Any:
    counts = np.mean(tables, axis=0)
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
            alt.Tooltip("rows:Q", title="Test rows", format=",.1f"),
        ],
    )
    shade = alt.Opacity("share:Q", scale=alt.Scale(domain=[0, 1], range=[0.04, 0.6]), legend=None)
    layers = [base.mark_rect(color=ACCENT).encode(opacity=shade)]
    if len(classes) <= 10:
        layers.append(
            base.mark_text(fontSize=13 if len(classes) < 6 else 11).encode(text=alt.Text("share:Q", format=".0%"))
        )
    return alt.layer(*layers, height=alt.Step(max(14, min(64, 300 // len(classes)))))


def contrasted(result: Result) -> tuple[str, str]:
    """Return the contenders whose errors are set side by side: the seed tree, and the model to take or else its NDT."""
    board = result.board
    taken = result.decision.recommended.name
    if taken == board.seed_tree:
        return board.seed_tree, board.smoothed
    return board.seed_tree, taken
