"""Profit and lift, as more rows are acted on."""

from typing import Any

import altair as alt

from ndt_core.decision.consequences import Consequences
from ndt_core.decision.goal import Goal
from ndt_core.views.decision.words import PER
from ndt_core.views.figure import Figure, chart, figure, guide_line
from ndt_core.views.palette import ACCENT, CONTRAST


def decision_charts(consequences: Consequences, goal: Goal) -> list[Figure]:
    """Return two charts: the profit, or the events caught if the goal names no money, and then the lift."""
    if goal.money:
        return [_profit_chart(consequences, goal), _lift_chart(consequences)]
    return [_caught_chart(consequences), _lift_chart(consequences)]


def _profits_by_rows_acted_on(consequences: Consequences, goal: Goal) -> dict[int, float]:
    """Return the profit for one row at each point of the curve."""
    if consequences.profit_curve:
        return {acted: profit for (acted, _), profit in zip(consequences.curve, consequences.profit_curve, strict=True)}
    # A run of an earlier release kept only the counts, as its gain and its cost were plain numbers.
    assert isinstance(goal.gain, float) and isinstance(goal.cost, float)
    return {acted: (goal.gain * caught - goal.cost * acted) / consequences.rows for acted, caught in consequences.curve}


def _profit_chart(consequences: Consequences, goal: Goal) -> Figure:
    n_rows = consequences.rows
    profits = {acted: PER * profit for acted, profit in _profits_by_rows_acted_on(consequences, goal).items()}
    drawing = _draw_along_list(
        consequences, profits, title=f"Profit for {PER:,} rows", number_format=",.4~r", at_random=(0, profits[n_rows])
    )
    reading = (
        "The cut-off was set without these held-out rows, so it need not lie at their peak. The dashed line is acting "
        "at random."
    )
    return figure("Profit as you go down the list", reading, drawing)


def _caught_chart(consequences: Consequences) -> Figure:
    n_events = max(consequences.events, 1)
    shares = {acted: caught / n_events for acted, caught in consequences.curve}
    drawing = _draw_along_list(consequences, shares, title="Events caught", number_format=".0%", at_random=(0, 1))
    reading = "The share of all held-out events that you reach. The dashed line is acting at random."
    return figure("Events caught as you go down the list", reading, drawing)


def _lift_chart(consequences: Consequences) -> Figure:
    n_events = max(consequences.events, 1)
    lifts = {acted: caught * consequences.rows / (acted * n_events) for acted, caught in consequences.curve if acted}
    drawing = _draw_along_list(consequences, lifts, title="Lift", number_format=".2~f", at_random=(1, 1))
    reading = "How many times as many events you reach as you would by acting on that many rows at random."
    return figure("Lift as you go down the list", reading, drawing)


def _draw_along_list(
    consequences: Consequences,
    values: dict[int, float],
    *,
    title: str,
    number_format: str,
    at_random: tuple[float, float],
) -> Any:
    """Draw the value for each number of rows acted on, and mark the cut-off.

    `at_random` holds what picking rows at random would give, with no row acted on and with all of them.
    """
    x = alt.X(
        "share:Q",
        title="Rows acted on, likeliest first",
        axis=alt.Axis(format="%", tickCount=5),
        scale=alt.Scale(domain=[0, 1]),
    )
    y = alt.Y("value:Q", title=title, axis=alt.Axis(format=number_format, tickCount=5))
    tooltip = [
        alt.Tooltip("share:Q", title="Acted on", format=".0%"),
        alt.Tooltip("value:Q", title=title, format=number_format),
    ]

    points = {acted: {"share": acted / consequences.rows, "value": value} for acted, value in values.items()}
    chance = guide_line([{"share": 0, "value": at_random[0]}, {"share": 1, "value": at_random[1]}])
    curve = chart(list(points.values())).mark_line(color=ACCENT, point=alt.OverlayMarkDef(color=ACCENT, size=18))
    layers = [chance.encode(x, y), curve.encode(x, y, tooltip=tooltip)]

    if consequences.acted_on in points:  # The lift has no value where no row is acted on.
        cutoff = chart([points[consequences.acted_on]]).encode(x, y)
        layers.append(cutoff.mark_point(color=CONTRAST, size=170, strokeWidth=2.5))
        layers.append(cutoff.mark_text(color=CONTRAST, align="left", dx=10, dy=-12, fontSize=12, text="cut-off"))
    return alt.layer(*layers, height=240)
