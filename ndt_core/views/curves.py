"""Score and agreement against gamma."""

from typing import Any

import altair as alt
import numpy as np

from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.figure import Figure, chart, figure, metric_title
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
    plan, metric, sharpest = board.plan, metric_title(board.plan.metric), board.sharpest_as_good(margin)
    ticks = [tick for tick in (0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 9000) if tick >= plan.gammas[-1]]
    scale = alt.Scale(type="log", domain=[plan.gammas[-1] / 1.15, plan.gammas[0] * 1.15], nice=False)
    tooltip = [
        alt.Tooltip("gamma:Q", title="Gamma"),
        alt.Tooltip("score:Q", title=metric, format=".3f"),
        alt.Tooltip("agreement:Q", title="Agreement", format=".3f"),
    ]
    base = chart(_rows(board))
    hover = alt.selection_point(
        name="hover", fields=["gamma"], nearest=True, on="pointerover", clear="pointerout", empty=False
    )
    # With Shift, so that the wheel still scrolls the page.
    zoom = alt.selection_interval(name="zoom", bind="scales", encodings=["x"], zoom="wheel![event.shiftKey]")

    def panel(field: str, title: str, x_title: str | None, height: int, *marks: Any) -> Any:
        x = alt.X("gamma:Q", scale=scale, title=x_title, axis=alt.Axis(values=ticks, format="~g", grid=False))
        y, low = (alt.Y(f"{name}:Q", title=title, scale=alt.Scale(zero=False)) for name in (field, f"{field}_low"))
        on = base.encode(x=x)
        star = chart([{"gamma": board.gamma_star}]).mark_rule(color=ACCENT, strokeDash=[2, 3], clip=True)
        layers = [
            on.mark_area(color=ACCENT, opacity=0.16, clip=True).encode(low, y2=f"{field}_high:Q"),
            on.mark_line(color=ACCENT, clip=True).encode(y),
            star.encode(x=x),
            *marks,
            on.mark_circle(color=ACCENT, opacity=1, clip=True).encode(
                y, size=alt.condition(hover, alt.value(130), alt.value(24))
            ),
            on.mark_rule(color=MUTED, clip=True).encode(
                opacity=alt.condition(hover, alt.value(0.6), alt.value(0)), tooltip=tooltip
            ),
        ]
        return alt.layer(*layers, height=height)

    def label(gamma: float, text: str, colour: str, lift: int) -> Any:
        side: dict[str, Any] = {"align": "right", "dx": 2} if gamma > 100 else {"align": "left", "dx": -2}
        side |= {"dy": -lift, "clip": False}  # a chart that zooms clips every mark unless told not to
        mark = chart([{"gamma": gamma, "text": text}]).mark_text(color=colour, fontSize=12, **side)
        return mark.encode(x="gamma:Q", y=alt.value(0), text="text:N")

    tree = chart([{"score": board.mean("tree"), "text": f"Seed tree {board.mean('tree'):.3f}"}]).encode(y="score:Q")
    level = tree.mark_text(color=MUTED, align="right", dx=-20, dy=12, fontSize=12)
    score = panel(
        "score", metric, None, 250,
        tree.mark_rule(color=MUTED, strokeDash=[6, 4], strokeWidth=1.5),
        level.encode(x=alt.value("width"), text="text:N"),
        chart([{"gamma": sharpest}]).mark_rule(color=CONTRAST, strokeDash=[5, 3], clip=True).encode(x="gamma:Q"),
        label(board.gamma_star, f"gamma* = {board.gamma_star:g}", ACCENT, 8),
        label(sharpest, f"sharpest as good = {sharpest:g}", CONTRAST, 23),
    )  # fmt: skip
    agreement = panel("agreement", "Agreement (kappa)", "Gamma: smoother to the left, sharper to the right", 160)
    drawn = figure(
        "Score and agreement as the tree's boundaries are relaxed",
        "Read from the right, where the NDT is still the tree. A score that climbs above the grey line is what "
        "smoothness buys; falling agreement shows that the NDT decides differently. Bands are one standard deviation, "
        "and orange marks the sharpest gamma within the margin of the best. Shift and scroll to zoom.",
        alt.vconcat(score, agreement, spacing=16).resolve_scale(x="shared"),
    )
    # Altair's `add_params` would attach both selections to both layers, which Vega refuses.
    for each in drawn.spec["vconcat"]:
        each["layer"][1]["params"], each["layer"][-1]["params"] = [zoom.param.to_dict()], [hover.param.to_dict()]
    return drawn
