"""Score and agreement against gamma."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import altair as alt
import numpy as np

from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.figure import Figure, figure, metric_title
from ndt_core.views.palette import ACCENT, CONTRAST, MUTED


def _rows(board: Scoreboard) -> list[dict[str, Any]]:
    columns = {"gamma": list(board.plan.gammas)}
    for name, values in (("score", np.ma.array(board.curves)), ("agreement", board.agreements)):
        mean, spread = values.mean(axis=0), values.std(axis=0)
        columns[name] = mean.tolist()
        columns[f"{name}_low"], columns[f"{name}_high"] = (
            (mean - spread).tolist(),
            (mean + spread).clip(max=1).tolist(),
        )
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def curves(board: Scoreboard, margin: float) -> Figure:
    plan, tree, ndt = board.plan, board.mean(board.seed_tree), board.mean(board.smoothed)
    peak, sharpest = float(plan.gammas[board.peak]), float(board.sharpest_as_good(margin))
    enough = "No smoothing needed" if sharpest == plan.gammas[0] else f"Within the margin at {sharpest:g}"
    datasets = {
        "curve": _rows(board),
        "peak": [{"gamma": peak, "text": f"Peak at gamma {peak:g}"}],
        "sharpest": [{"gamma": sharpest, "text": enough}],
        "seed": [{"score": tree, "text": f"Seed tree {tree:.3f}"}],
    }
    picked = (
        f"The NDT's score in the tables, {ndt:.3f}, is not the peak: each repetition picks its own gamma on validation "
        f"rows, and their median is gamma* = {board.gamma_star:g}."
        if plan.picks_on_validation
        else f"As in the paper, the NDT's score is that at the peak, gamma* = {peak:g}."
    )
    empty = layout(plan.metric, plan.gammas, plan.task.agreement_title)
    return replace(empty, reading=f"{empty.reading} {picked}", spec=empty.spec | {"datasets": datasets})


@lru_cache(maxsize=16)
def layout(metric: str, gammas: tuple[float, ...], agreement_title: str) -> Figure:
    """The chart without its data. Altair is slow to build it, and a run draws it again every second."""
    ticks = [tick for tick in (0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 9000) if tick >= gammas[-1]]
    scale = alt.Scale(type="log", domain=[gammas[-1] / 1.15, gammas[0] * 1.15], nice=False)
    tooltip = [
        alt.Tooltip("gamma:Q", title="Gamma"),
        alt.Tooltip("score:Q", title=metric_title(metric), format=".3f"),
        alt.Tooltip("agreement:Q", title="Agreement", format=".3f"),
    ]
    curve, peak, sharpest, tree = (alt.Chart({"name": name}) for name in ("curve", "peak", "sharpest", "seed"))
    hover = alt.selection_point(
        name="hover", fields=["gamma"], nearest=True, on="pointerover", clear="pointerout", empty=False
    )
    # With Shift, so that the wheel still scrolls the page.
    zoom = alt.selection_interval(name="zoom", bind="scales", encodings=["x"], zoom="wheel![event.shiftKey]")

    def panel(field: str, title: str, x_title: str | None, height: int, *marks: Any) -> Any:
        x = alt.X("gamma:Q", scale=scale, title=x_title, axis=alt.Axis(values=ticks, format="~g", grid=False))
        y, low = (alt.Y(f"{name}:Q", title=title, scale=alt.Scale(zero=False)) for name in (field, f"{field}_low"))
        on = curve.encode(x=x)
        layers = [
            on.mark_area(color=ACCENT, opacity=0.16, clip=True).encode(low, y2=f"{field}_high:Q"),
            on.mark_line(color=ACCENT, clip=True).encode(y),
            peak.mark_rule(color=ACCENT, strokeDash=[2, 3], clip=True).encode(x=x),
            *marks,
            on.mark_circle(color=ACCENT, opacity=1, clip=True).encode(
                y, size=alt.condition(hover, alt.value(130), alt.value(24))
            ),
            on.mark_rule(color=MUTED, clip=True).encode(
                opacity=alt.condition(hover, alt.value(0.6), alt.value(0)), tooltip=tooltip
            ),
        ]
        return alt.layer(*layers, height=height)

    def label(marked: alt.Chart, colour: str, lift: int) -> Any:
        side = alt.ExprRef("datum.gamma > 100 ? 'right' : 'left'")
        # A chart that zooms clips every mark unless it is told not to.
        mark = marked.mark_text(color=colour, fontSize=12, align=side, dy=-lift, clip=False)
        return mark.encode(x="gamma:Q", y=alt.value(0), text="text:N")

    level = tree.encode(y="score:Q")
    marks = (
        level.mark_rule(color=MUTED, strokeDash=[6, 4], strokeWidth=1.5),
        level.mark_text(color=MUTED, align="right", dx=-20, dy=12, fontSize=12).encode(
            x=alt.value("width"), text="text:N"
        ),
        sharpest.mark_rule(color=CONTRAST, strokeDash=[5, 3], clip=True).encode(x="gamma:Q"),
        label(peak, ACCENT, 8),
        label(sharpest, CONTRAST, 23),
    )
    score = panel("score", metric_title(metric), None, 250, *marks)
    agreement = panel("agreement", agreement_title.capitalize(), "Gamma: smooth to sharp", 160)
    drawn = figure(
        "Score and agreement as the tree's boundaries are relaxed",
        "Read from the right, where the smoothed tree (NDT) is still the tree. A score that climbs above the grey "
        "line is what smoothness buys; falling agreement shows that the NDT decides differently. Bands are one "
        "standard deviation, and orange marks the sharpest gamma within the margin of the peak.",
        alt.vconcat(score, agreement, spacing=16).resolve_scale(x="shared"),
    )
    # Altair's `add_params` would attach both selections to both layers, which Vega refuses.
    for each in drawn.spec["vconcat"]:
        each["layer"][1]["params"], each["layer"][-1]["params"] = [zoom.param.to_dict()], [hover.param.to_dict()]
    return drawn
