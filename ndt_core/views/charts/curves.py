"""Score and agreement against gamma."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import altair as alt
import numpy as np

from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.figure import Figure, Rows, figure, metric_title
from ndt_core.views.palette import ACCENT, CONTRAST, MUTED

_GAMMA_TICKS = (0.3, 1, 3, 10, 30, 100, 300, 1000, 3000, 9000)
_GAMMA_PADDING = 1.15  # the factor by which the axis reaches beyond the gammas

_HOVER = alt.selection_point(
    name="hover", fields=["gamma"], nearest=True, on="pointerover", clear="pointerout", empty=False
)
# Zooming needs the Shift key, so that the wheel still scrolls the page.
_ZOOM = alt.selection_interval(name="zoom", bind="scales", encodings=["x"], zoom="wheel![event.shiftKey]")

# The places, among a panel's layers, of the two that listen for those selections.
_LINE_LAYER = 1
_TOOLTIP_LAYER = -1

_READING = (
    "Read from the right, where the smoothed tree (NDT) is still the tree. A score that climbs above the grey "
    "line is what smoothness buys; falling agreement shows that the NDT decides differently. Bands are one "
    "standard deviation, and orange marks the sharpest gamma within the margin of the peak."
)


def curves(board: Scoreboard, margin: float) -> Figure:
    """Return the chart of the NDT's score, and of its agreement with the seed tree, at each gamma."""
    plan = board.plan
    peak = float(plan.gammas[board.peak])
    tree_score = board.mean(board.seed_tree)
    sharpest = float(board.sharpest_as_good(margin))
    sharpest_text = f"Within the margin at {sharpest:g}"
    if sharpest == plan.gammas[0]:
        sharpest_text = "No smoothing needed"
    datasets = {
        "curve": _curve_rows(board),
        "peak": [{"gamma": peak, "text": f"Peak at gamma {peak:g}"}],
        "sharpest": [{"gamma": sharpest, "text": sharpest_text}],
        "seed": [{"score": tree_score, "text": f"Seed tree {tree_score:.3f}"}],
    }

    if plan.picks_on_validation:
        about_score = (
            f"The NDT's score in the tables, {board.mean(board.smoothed):.3f}, is not the peak: each repetition picks "
            f"its own gamma on validation rows, and their median is gamma* = {board.gamma_star:g}."
        )
    else:
        about_score = f"As in the paper, the NDT's score is that at the peak, gamma* = {peak:g}."

    empty = empty_curves(plan.metric, plan.gammas, plan.task.agreement_title)
    return Figure(empty.title, f"{empty.reading} {about_score}", empty.spec | {"datasets": datasets})


def _curve_rows(board: Scoreboard) -> Rows:
    """Return a row for each gamma: the mean score and agreement, each with a band of one standard deviation."""
    # An agreement that is undefined is masked, and becomes None.
    measures = {"score": np.ma.array(board.curves), "agreement": board.agreements}
    fields = {"gamma": list(board.plan.gammas)}
    for name, values in measures.items():
        mean = values.mean(axis=0)
        deviation = values.std(axis=0)
        fields[name] = mean.tolist()
        fields[f"{name}_low"] = (mean - deviation).tolist()
        fields[f"{name}_high"] = (mean + deviation).clip(max=1).tolist()
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]


@lru_cache(maxsize=16)
def empty_curves(metric: str, gammas: tuple[float, ...], agreement_title: str) -> Figure:
    """Return the chart without its data, which it refers to by the names that `curves` gives.

    It is cached because Altair is slow to build it, and a run draws it again every second.
    """
    tooltip = [
        alt.Tooltip("gamma:Q", title="Gamma"),
        alt.Tooltip("score:Q", title=metric_title(metric), format=".3f"),
        alt.Tooltip("agreement:Q", title="Agreement", format=".3f"),
    ]
    score_panel = _draw_panel(
        "score",
        title=metric_title(metric),
        x=_make_gamma_channel(gammas, title=None),
        tooltip=tooltip,
        height=250,
        landmarks=_draw_landmarks(),
    )
    agreement_panel = _draw_panel(
        "agreement",
        title=agreement_title.capitalize(),
        x=_make_gamma_channel(gammas, title="Gamma: smooth to sharp"),
        tooltip=tooltip,
        height=160,
    )
    drawing = alt.vconcat(score_panel, agreement_panel, spacing=16).resolve_scale(x="shared")
    empty = figure("Score and agreement as the tree's boundaries are relaxed", _READING, drawing)

    # Altair's `add_params` would attach both selections to both layers, which Vega refuses.
    for panel in empty.spec["vconcat"]:
        panel["layer"][_LINE_LAYER]["params"] = [_ZOOM.param.to_dict()]
        panel["layer"][_TOOLTIP_LAYER]["params"] = [_HOVER.param.to_dict()]
    return empty


def _chart_of_dataset(name: str) -> alt.Chart:
    return alt.Chart({"name": name})


def _make_gamma_channel(gammas: tuple[float, ...], title: str | None) -> alt.X:
    sharpest = gammas[0]
    smoothest = gammas[-1]
    scale = alt.Scale(type="log", domain=[smoothest / _GAMMA_PADDING, sharpest * _GAMMA_PADDING], nice=False)
    ticks = [tick for tick in _GAMMA_TICKS if tick >= smoothest]
    return alt.X("gamma:Q", scale=scale, title=title, axis=alt.Axis(values=ticks, format="~g", grid=False))


def _draw_panel(
    field: str, *, title: str, x: alt.X, tooltip: list[alt.Tooltip], height: int, landmarks: Sequence[Any] = ()
) -> Any:
    """Draw one measure against gamma: its mean with a band around it, over any further `landmarks`."""
    mean = alt.Y(f"{field}:Q", title=title, scale=alt.Scale(zero=False))
    low = alt.Y(f"{field}_low:Q", title=title, scale=alt.Scale(zero=False))
    curve = _chart_of_dataset("curve").encode(x=x)
    band = curve.mark_area(color=ACCENT, opacity=0.16, clip=True).encode(low, y2=f"{field}_high:Q")
    line = curve.mark_line(color=ACCENT, clip=True).encode(mean)
    peak = _chart_of_dataset("peak").mark_rule(color=ACCENT, strokeDash=[2, 3], clip=True).encode(x=x)

    # At the gamma nearest the pointer, the dot grows and an upright line appears.
    dots = curve.mark_circle(color=ACCENT, opacity=1, clip=True)
    dots = dots.encode(mean, size=alt.condition(_HOVER, alt.value(130), alt.value(24)))
    pointer = curve.mark_rule(color=MUTED, clip=True)
    pointer = pointer.encode(opacity=alt.condition(_HOVER, alt.value(0.6), alt.value(0)), tooltip=tooltip)
    return alt.layer(band, line, peak, *landmarks, dots, pointer, height=height)


def _draw_landmarks() -> list[Any]:
    """Draw what only the score's panel has: the seed tree's score, the sharpest good gamma, and the labels."""
    tree = _chart_of_dataset("seed").encode(y="score:Q")
    tree_label = tree.mark_text(color=MUTED, align="right", dx=-20, dy=12, fontSize=12)
    return [
        tree.mark_rule(color=MUTED, strokeDash=[6, 4], strokeWidth=1.5),
        tree_label.encode(x=alt.value("width"), text="text:N"),
        _chart_of_dataset("sharpest").mark_rule(color=CONTRAST, strokeDash=[5, 3], clip=True).encode(x="gamma:Q"),
        _draw_gamma_label("peak", ACCENT, lift=8),
        _draw_gamma_label("sharpest", CONTRAST, lift=23),
    ]


def _draw_gamma_label(dataset: str, colour: str, lift: int) -> Any:
    """Draw a dataset's text at its gamma, `lift` pixels above the panel."""
    side = alt.ExprRef("datum.gamma > 100 ? 'right' : 'left'")
    # A chart that zooms clips every mark unless it is told not to.
    label = _chart_of_dataset(dataset).mark_text(color=colour, fontSize=12, align=side, dy=-lift, clip=False)
    return label.encode(x="gamma:Q", y=alt.value(0), text="text:N")
