"""Profit and lift, as more rows are acted on."""

from typing import Any

import altair as alt

from ndt_core.decision.consequences import Consequences
from ndt_core.decision.goal import Goal
from ndt_core.views.decision.words import PER
from ndt_core.views.figure import Figure, chart, figure
from ndt_core.views.palette import ACCENT, CONTRAST, MUTED


def _along_the_list(found: Consequences, values: dict[int, float], title: str, form: str, chance: list[Any]) -> Any:
    """`values` by the number of rows acted on, over the line that picking rows at random would give."""
    rows = [{"share": acted / found.rows, "value": value} for acted, value in values.items()]
    axis = alt.Axis(format="%", tickCount=5)
    x = alt.X("share:Q", title="Rows acted on, likeliest first", axis=axis, scale=alt.Scale(domain=[0, 1]))
    y = alt.Y("value:Q", title=title, axis=alt.Axis(format=form, tickCount=5))
    tooltip = [alt.Tooltip("share:Q", title="Acted on", format=".0%"), alt.Tooltip("value:Q", title=title, format=form)]
    at_random = chart([{"share": share, "value": value} for share, value in zip((0, 1), chance, strict=True)])
    layers = [
        at_random.mark_line(color=MUTED, strokeDash=[4, 3], strokeWidth=1).encode(x, y),
        chart(rows)
        .mark_line(color=ACCENT, point=alt.OverlayMarkDef(color=ACCENT, size=18))
        .encode(x, y, tooltip=tooltip),
    ]
    if found.acted_on in values:
        mark = chart([{"share": found.acted_on / found.rows, "value": values[found.acted_on]}]).encode(x, y)
        layers += [
            mark.mark_point(color=CONTRAST, size=170, strokeWidth=2.5),
            mark.mark_text(color=CONTRAST, align="left", dx=10, dy=-12, fontSize=12, text="cut-off"),
        ]
    return alt.layer(*layers, height=240)


def _profit(found: Consequences, gain: float, cost: float) -> Figure:
    values = {acted: PER * (gain * caught - cost * acted) / found.rows for acted, caught in found.curve}
    return figure(
        "Profit as you go down the list",
        "The cut-off was set without these held-out rows, so it need not lie at their peak. The dashed line is acting "
        "at random.",
        _along_the_list(found, values, f"Profit for {PER:,} rows", ",.4~r", [0, values[found.rows]]),
    )


def _caught(found: Consequences) -> Figure:
    values = {acted: caught / max(found.events, 1) for acted, caught in found.curve}
    return figure(
        "Events caught as you go down the list",
        "The share of all held-out events that you reach. The dashed line is acting at random.",
        _along_the_list(found, values, "Events caught", ".0%", [0, 1]),
    )


def _lift(found: Consequences) -> Figure:
    values = {acted: caught * found.rows / (acted * max(found.events, 1)) for acted, caught in found.curve if acted}
    return figure(
        "Lift as you go down the list",
        "How many times as many events you reach as you would by acting on that many rows at random.",
        _along_the_list(found, values, "Lift", ".2~f", [1, 1]),
    )


def decision_charts(found: Consequences, goal: Goal) -> list[Figure]:
    """Profit where there is money and else the events caught, then lift."""
    return [_profit(found, *goal.money) if goal.money else _caught(found), _lift(found)]
