"""Score against size, along each family's path."""

from typing import Any

import altair as alt

from ndt_core.decision.verdict import Verdict
from ndt_core.study.scoreboard import Scoreboard
from ndt_core.views.figure import Figure, Rows, chart, figure, metric_title
from ndt_core.views.palette import ACCENT, CONTRAST, MUTED, class_colours

_SHAPES = ("circle", "square", "diamond", "triangle-up", "cross", "triangle-down", "triangle-left", "triangle-right")
_SIZE_TICKS = [1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000]

# How far below the best score the axis reaches, in margins: always, and for the sake of a path that goes that low.
_MARGINS_ALWAYS_SHOWN = 1.5
_MARGINS_OF_INTEREST = 5
_PADDING = 0.08  # at either end of the score's axis, as a share of its range

_READING = (
    "Each line follows one kind of model as it grows, and all that lie above the dashed line are within the margin "
    "of the best. A decision on a sum counts a question for each of its terms."
)
_RING_READING = "The ring is the model to take. Where a point to its left lies above it, the answer says why."


def length_title(board: Scoreboard) -> str:
    """Return the title of what a run measures its models' sizes in."""
    return "Questions" if board.counts_questions else "Numbers to read"


def frontier(board: Scoreboard, verdict: Verdict, margin: float) -> Figure:
    """Return a chart with a line for each family, the margin below the best score, and the model to take."""
    names = [name for name in board.models if not board.contenders[name].frees or name in board.rivals]
    rows = []
    for name in names:
        rows += _path_points(board, name)
    means = [board.mean(name) for name in names]

    x = alt.X(
        "size:Q",
        scale=alt.Scale(type="log", padding=24, nice=False),
        title=f"{length_title(board)} (log scale)",
        axis=alt.Axis(grid=False, values=_SIZE_TICKS, format="~s"),
    )
    domain = _choose_score_domain([row["score"] for row in rows], means, verdict.take.score, margin)
    y = alt.Y("score:Q", scale=alt.Scale(domain=domain, nice=False), title=metric_title(board.plan.metric))

    layers = _draw_margin(max(means) - margin, y)
    layers += _draw_paths(board, names, rows, x, y)
    reading = _READING
    if verdict.has_model_to_take:
        reading += f" {_RING_READING}"
        layers += _draw_model_to_take(board, verdict, x, y)
    drawing = alt.layer(*layers, height=320).resolve_scale(color="independent", shape="independent")
    return figure("Score against size", reading, drawing)


def _path_points(board: Scoreboard, name: str) -> Rows:
    """Return a point for each size that the family's path passes through, or one point if its size is not tuned."""
    scores = board.path_scores(name).tolist() or [board.mean(name)]
    best_by_size: dict[int, float] = {}
    for length, score in zip(board.lengths(name).tolist(), scores, strict=True):
        size = round(length)
        best_by_size[size] = max(score, best_by_size.get(size, score))
    return [_make_point(board, name, size, score) for size, score in best_by_size.items()]


def _make_point(board: Scoreboard, name: str, size: int, score: float) -> dict[str, Any]:
    # A log scale has no place for a size of 0.
    return {"model": board.contenders[name].title, "size": max(size, 1), "score": score}


def _choose_score_domain(scores: list[float], means: list[float], taken_score: float, margin: float) -> list[float]:
    """Return the ends of the score's axis, given the `scores` of all points and the `means` of the tuned families."""
    best = max(means)

    # A path that starts near chance would squeeze all that matters into the top of the chart, so it is cut off.
    lowest_of_interest = min(*means, best - _MARGINS_OF_INTEREST * margin) - margin
    bottom = max(min(scores), lowest_of_interest)

    # The margin's line and the model to take are always in view.
    bottom = min(bottom, best - _MARGINS_ALWAYS_SHOWN * margin, taken_score)
    top = max(*scores, taken_score)
    padding = _PADDING * (top - bottom)
    return [bottom - padding, top + padding]


def _choose_colours(board: Scoreboard, names: list[str]) -> list[str]:
    """Return a colour for each contender that can be taken away, and grey for each that is only a reference."""
    unused = class_colours(len(names) + 1)[1:]  # The first is the colour of the margin.
    colours = []
    for name in names:
        if board.contenders[name].exported:
            colours.append(unused.pop(0))
        else:
            colours.append(MUTED)
    return colours


def _make_tooltip(board: Scoreboard) -> list[alt.Tooltip]:
    return [
        alt.Tooltip("model:N", title="Model"),
        alt.Tooltip("size:Q", title=length_title(board), format=","),
        alt.Tooltip("score:Q", title="Score", format=".3f"),
    ]


def _draw_margin(score: float, y: alt.Y) -> list[Any]:
    level = chart([{"score": score}]).encode(y)
    line = level.mark_rule(color=CONTRAST, strokeDash=[5, 3])
    label = level.mark_text(color=CONTRAST, align="right", dy=10, fontSize=12, text="margin")
    return [line, label.encode(x=alt.value("width"))]


def _draw_paths(board: Scoreboard, names: list[str], rows: Rows, x: alt.X, y: alt.Y) -> list[Any]:
    titles = [board.contenders[name].title for name in names]
    colours = alt.Scale(domain=titles, range=_choose_colours(board, names))
    shapes = alt.Scale(domain=titles, range=[_SHAPES[place % len(_SHAPES)] for place in range(len(titles))])
    legend = alt.Legend(title=None, orient="bottom", columns=2, labelLimit=150)

    lines = chart(rows).mark_line(strokeWidth=1.5, opacity=0.6, clip=True)
    lines = lines.encode(x, y, color=alt.Color("model:N", legend=None, scale=colours))
    points = chart(rows).mark_point(filled=True, size=55, opacity=0.9, clip=True)
    points = points.encode(
        x,
        y,
        alt.Color("model:N", scale=colours, legend=legend),
        alt.Shape("model:N", scale=shapes, legend=legend),
        tooltip=_make_tooltip(board),
    )
    return [lines, points]


def _draw_model_to_take(board: Scoreboard, verdict: Verdict, x: alt.X, y: alt.Y) -> list[Any]:
    take = verdict.take
    length = take.questions if board.counts_questions else take.size
    point = chart([_make_point(board, take.name, length, take.score)]).encode(x, y)
    ring = point.mark_point(size=380, color=ACCENT, strokeWidth=2.5).encode(tooltip=_make_tooltip(board))
    label = point.mark_text(color=ACCENT, dy=-20, fontSize=12, fontWeight="bold", text="Take this")
    return [ring, label]
