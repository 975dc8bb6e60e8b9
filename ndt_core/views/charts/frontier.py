"""Score against size, along each family's path."""

from typing import Any

import altair as alt

from ndt_core.decision.verdict import Verdict
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.figure import Figure, chart, figure, metric_title
from ndt_core.views.palette import ACCENT, CONTRAST, MUTED, class_colours

_SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "triangle-left", "triangle-right")


def _steps(board: Scoreboard, name: str) -> list[dict[str, Any]]:
    """A point for each size that the family's path passes through, or one point if its size is not tuned."""
    scores, best_at = board.path(name)[:, 2].tolist() or [board.mean(name)], dict[int, float]()
    for size, score in zip(map(round, board.lengths(name).tolist()), scores, strict=True):
        best_at[size] = max(score, best_at.get(size, score))
    return [
        {"model": board.contenders[name].title, "size": max(size, 1), "score": score} for size, score in best_at.items()
    ]


def length_title(board: Scoreboard) -> str:
    return "Questions" if board.counts_questions else "Numbers to read"


def frontier(board: Scoreboard, verdict: Verdict, margin: float) -> Figure:
    names = [name for name in board.models if not board.contenders[name].frees or name in board.rivals]
    rows, take = [row for name in names for row in _steps(board, name)], verdict.take
    best = max(map(board.mean, names))
    # A path that starts near chance would squeeze all that matters into the top of the chart.
    floor = max(min(row["score"] for row in rows), min(min(map(board.mean, names)), best - 5 * margin) - margin)
    floor, top = min(floor, best - 1.5 * margin, take.score), max(*(row["score"] for row in rows), take.score)
    room = 0.08 * (top - floor)
    titles, palette = [board.contenders[name].title for name in names], iter(class_colours(len(names) + 1)[1:])
    colours = [next(palette) if board.contenders[name].exported else MUTED for name in names]
    legend = alt.Legend(title=None, orient="bottom", columns=2, labelLimit=150)
    x = alt.X(
        "size:Q",
        scale=alt.Scale(type="log", padding=24, nice=False),
        title=f"{length_title(board)} (log scale)",
        axis=alt.Axis(grid=False, values=[1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000], format="~s"),
    )
    y = alt.Y(
        "score:Q", scale=alt.Scale(domain=[floor - room, top + room], nice=False), title=metric_title(board.plan.metric)
    )
    colour = alt.Color("model:N", scale=alt.Scale(domain=titles, range=colours), legend=legend)
    shapes = [_SHAPES[place % len(_SHAPES)] for place in range(len(titles))]
    tooltip = [
        alt.Tooltip("model:N", title="Model"),
        alt.Tooltip("size:Q", title=length_title(board), format=","),
        alt.Tooltip("score:Q", title="Score", format=".3f"),
    ]
    bar = chart([{"score": best - margin}]).encode(y)
    length = take.questions if board.counts_questions else take.size
    taken = chart([{"model": board.contenders[take.name].title, "size": max(length, 1), "score": take.score}]).encode(
        x, y
    )
    layers = [
        bar.mark_rule(color=CONTRAST, strokeDash=[5, 3]),
        bar.mark_text(color=CONTRAST, align="right", dy=10, fontSize=12, text="margin").encode(x=alt.value("width")),
        chart(rows)
        .mark_line(strokeWidth=1.5, opacity=0.6, clip=True)
        .encode(x, y, color=alt.Color("model:N", legend=None, scale=alt.Scale(domain=titles, range=colours))),
        chart(rows)
        .mark_point(filled=True, size=55, opacity=0.9, clip=True)
        .encode(
            x,
            y,
            colour,
            alt.Shape("model:N", scale=alt.Scale(domain=titles, range=shapes), legend=legend),
            tooltip=tooltip,
        ),
    ]
    if verdict.answer != "no_signal":
        layers += [
            taken.mark_point(size=380, color=ACCENT, strokeWidth=2.5).encode(tooltip=tooltip),
            taken.mark_text(color=ACCENT, dy=-20, fontSize=12, fontWeight="bold", text="Take this"),
        ]
    return figure(
        "Score against size",
        "Each line follows one kind of model as it grows, and all that lie above the dashed line are within the margin "
        "of the best. The ring is the model to take. Where a point to its left lies above it, the answer "
        "says why. A decision on a sum counts a question for each of its terms.",
        alt.layer(*layers, height=320).resolve_scale(color="independent", shape="independent"),
    )
