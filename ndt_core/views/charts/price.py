"""Each contender's gain over plain rules, or over the seed tree, with its interval."""

from typing import Any

import altair as alt

from ndt_core.decision.verdict import Verdict
from ndt_core.numerals import points, score_text
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.figure import Figure, chart, figure, in_order
from ndt_core.views.palette import ACCENT, CONTRAST, MUTED


def _intervals(board: Scoreboard, names: list[str], over: str, margin: float, marked: list[str]) -> Any:
    rows = []
    for name in names:
        gain = board.gain(name, over)
        known = gain.has_interval
        rows.append(
            {
                "model": board.contenders[name].title,
                "gain": 100 * gain.mean,
                "low": 100 * (gain.low if known else gain.mean),
                "high": 100 * (gain.high if known else gain.mean),
                "interval": f"{points(gain.low)} to {points(gain.high)}" if known else "needs more repetitions",
                "score": score_text(board.plan.metric, board.mean(name)),
                "colour": ACCENT if name in marked else MUTED,
            }
        )
    y = alt.Y("model:N", scale=in_order(rows, "model"), title=None, axis=alt.Axis(labelLimit=170, ticks=False))
    x = alt.X("gain:Q", title="Gain in points", axis=alt.Axis(tickCount=6), scale=alt.Scale(padding=24))
    tooltip = [
        alt.Tooltip("model:N", title="Model"),
        alt.Tooltip("score:N", title="Score"),
        alt.Tooltip("gain:Q", title="Gain", format="+.1f"),
        alt.Tooltip("interval:N", title="90% interval"),
    ]
    base = chart(rows).encode(y=y, color=alt.Color("colour:N", scale=None), tooltip=tooltip)
    bar = chart([{"gain": 100 * margin}]).encode(x="gain:Q")
    return alt.layer(
        chart([{"gain": 0}]).mark_rule(color=MUTED).encode(x=x),
        bar.mark_rule(color=CONTRAST, strokeDash=[5, 3]),
        bar.mark_text(color=CONTRAST, dy=-8, text="margin", fontSize=12).encode(y=alt.value(0)),
        base.mark_rule(strokeWidth=2.5).encode(x="low:Q", x2="high:Q"),
        base.mark_circle(size=110, opacity=1).encode(x="gain:Q"),
        base.mark_text(dy=-13, fontSize=12).encode(x="gain:Q", text="score:N"),
        height=alt.Step(42),
    )


def price(board: Scoreboard, verdict: Verdict, margin: float) -> Figure:
    rules, plan = verdict.price.rules, board.plan
    return figure(
        "The price of plain rules",
        f"What each rival gains over the best plain rules, {board.contenders[rules].in_a_sentence} at "
        f"{score_text(plan.metric, board.mean(rules))} in {plan.scoring.title}. Its own score stands above its dot, "
        "and the line is the 90% interval. Rules are enough when every line ends left of the margin.",
        _intervals(board, board.rivals, rules, margin, [verdict.price.rival]),
    )


def gains(board: Scoreboard, margin: float) -> Figure:
    names = board.models
    return figure(
        "What each step away from the seed tree buys",
        "Going down, the models add more rules, then slanted cuts, then smoothness. A grey one is a reference, which "
        "not every run keeps. The lines are 90% intervals.",
        _intervals(board, names, board.seed_tree, margin, [name for name in names if board.contenders[name].exported]),
    )
