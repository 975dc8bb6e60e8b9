"""Each contender's gain over plain rules, or over the seed tree, with its interval."""

from typing import Any

import altair as alt

from ndt_core.decision.model_names import ModelNames
from ndt_core.decision.score_words import is_in_percent
from ndt_core.decision.verdict import Verdict
from ndt_core.numerals import score_text
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.figure import Figure, chart, figure, in_order
from ndt_core.views.palette import ACCENT, CONTRAST, MUTED


def price(board: Scoreboard, verdict: Verdict, margin: float) -> Figure:
    """Return a chart of what each rival gains over the best plain rules."""
    rules = verdict.price.rules
    reading = (
        f"What each rival gains over the best plain rules, {ModelNames(board).tuned(rules)} at "
        f"{score_text(board.plan.metric, board.mean(rules))} in {board.plan.scoring.title}. Its own score stands "
        "above its dot, and the line is the 90% interval. Rules are enough when every line ends left of the margin."
    )
    drawing = _draw_gains(board, board.rivals, over=rules, margin=margin, highlighted=[verdict.price.rival])
    return figure("The price of plain rules", reading, drawing)


def gains(board: Scoreboard, margin: float) -> Figure:
    """Return a chart of what each model gains over the seed tree."""
    reading = (
        "Going down, the models add more rules, then slanted cuts, then smoothness. A grey one is a reference, which "
        "not every run keeps. The lines are 90% intervals."
    )
    exported = [name for name in board.models if board.contenders[name].exported]
    drawing = _draw_gains(board, board.models, over=board.seed_tree, margin=margin, highlighted=exported)
    return figure("What each step away from the seed tree buys", reading, drawing)


def _gain_row(board: Scoreboard, name: str, over: str, is_highlighted: bool) -> dict[str, Any]:
    """Return one contender's gain. Without an interval, its line has no length."""
    gain = board.gain(name, over)
    if gain.has_interval:
        low = gain.low
        high = gain.high
        interval = f"{score_text(board.plan.metric, low)} to {score_text(board.plan.metric, high)}"
    else:
        low = high = gain.mean
        interval = "needs more repetitions"
    return {
        "model": board.contenders[name].title,
        "gain": gain.mean,
        "low": low,
        "high": high,
        "interval": interval,
        "score": score_text(board.plan.metric, board.mean(name)),
        "colour": ACCENT if is_highlighted else MUTED,
    }


def _draw_gains(board: Scoreboard, names: list[str], over: str, margin: float, highlighted: list[str]) -> Any:
    """Draw what each of the named contenders gains over the contender `over`, against the margin."""
    # The upright lines, at no gain and at the margin.
    in_percent = is_in_percent(board.plan.metric)
    axis = alt.Axis(tickCount=6, format="~%" if in_percent else "~f")
    x = alt.X("gain:Q", title=f"Gain in {board.plan.scoring.title}", axis=axis, scale=alt.Scale(padding=24))
    zero_line = chart([{"gain": 0}]).mark_rule(color=MUTED).encode(x=x)
    at_margin = chart([{"gain": margin}]).encode(x="gain:Q")
    margin_line = at_margin.mark_rule(color=CONTRAST, strokeDash=[5, 3])
    margin_label = at_margin.mark_text(color=CONTRAST, dy=-8, text="margin", fontSize=12).encode(y=alt.value(0))

    # An interval, a dot and a score for each contender.
    rows = [_gain_row(board, name, over, name in highlighted) for name in names]
    contenders = chart(rows).encode(
        y=alt.Y("model:N", scale=in_order(rows, "model"), title=None, axis=alt.Axis(labelLimit=170, ticks=False)),
        color=alt.Color("colour:N", scale=None),
        tooltip=[
            alt.Tooltip("model:N", title="Model"),
            alt.Tooltip("score:N", title="Score"),
            alt.Tooltip("gain:Q", title="Gain", format="+.1%" if in_percent else "+.3f"),
            alt.Tooltip("interval:N", title="90% interval"),
        ],
    )
    intervals = contenders.mark_rule(strokeWidth=2.5).encode(x="low:Q", x2="high:Q")
    dots = contenders.mark_circle(size=110, opacity=1).encode(x="gain:Q")
    scores = contenders.mark_text(dy=-13, fontSize=12).encode(x="gain:Q", text="score:N")
    return alt.layer(zero_line, margin_line, margin_label, intervals, dots, scores, height=alt.Step(42))
