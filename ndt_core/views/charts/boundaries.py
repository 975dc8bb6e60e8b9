"""A model's decision regions, or the surface of its predictions, over two columns."""

import json
from itertools import groupby
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.special import softmax

from ndt_core.arrays import Floats
from ndt_core.decision.refitter import Refitter
from ndt_core.models.model import Model
from ndt_core.numerals import number
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.tasks.decision_rule import DecisionRule
from ndt_core.views.charts.probes import GRID, Axis, plane
from ndt_core.views.figure import Figure, by_class, chart, figure
from ndt_core.views.palette import ACCENT, MUTED, class_colours, tint
from ndt_core.wording import shorten, unquoted_listing

_POINTS, _SHADES = 250, 12


def held_out_points(refitter: Refitter, across: Axis, up: Axis) -> list[dict[str, Any]]:
    """A sample of the held-out rows, each with its place on the two axes and its true class or value."""
    random, problem, classes = np.random.default_rng(0), refitter.problem, refitter.plan.classes
    rows = random.permutation(refitter.fold.split.test)[:_POINTS]
    xs, ys = (axis.places(problem.cells[axis.name][rows], random).tolist() for axis in (across, up))
    return [
        {"x": x, "y": y, "label": classes[truth] if classes else truth}
        for x, y, truth in zip(xs, ys, problem.targets[rows].tolist(), strict=True)
        if across.edges[0] <= x <= across.edges[-1] and up.edges[0] <= y <= up.edges[-1]
    ]


def _strips(cells: list[tuple[Any, str]], across: Axis, up: Axis) -> list[dict[str, Any]]:
    """Runs of grid cells with the same label and colour, as rectangles."""
    xs, ys, width, strips = across.edges.tolist(), up.edges.tolist(), len(across.centres), []
    for row in range(len(ys) - 1):
        start = 0
        for (label, colour), run in groupby(cells[row * width : (row + 1) * width]):
            end = start + len(list(run))
            corners = {"x": xs[start], "x2": xs[end], "y": ys[row], "y2": ys[row + 1]}
            strips.append(corners | {"colour": colour, "label": label})
            start = end
    return strips


def _class_cells(decision: DecisionRule, scores: Floats, dark: bool) -> list[tuple[Any, str]]:
    """Each cell's class, in a colour that is the stronger the surer."""
    colours, even, labels = class_colours(len(decision.classes)), 1 / len(decision.classes), decision.choose(scores)
    sureness = (softmax(scores, axis=1)[np.arange(len(labels)), labels] - even).clip(0) / (1 - even)
    strengths = 0.12 + 0.45 * (sureness * _SHADES).round() / _SHADES
    return [(decision.classes[n], tint(colours[n], shade, dark)) for n, shade in zip(labels, strengths, strict=True)]


def _number_cells(scores: Floats, span: tuple[float, float], dark: bool) -> list[tuple[Any, str]]:
    """Each cell's prediction, to about a fiftieth of `span`, in a colour that is the stronger the higher."""
    width = span[1] - span[0] or 1.0
    values = scores[:, 0].astype(float).round(-int(np.floor(np.log10(width / 10))))
    shares = ((values - span[0]) / width).clip(0, 1)
    return [
        (value, tint(ACCENT, 0.05 + 0.8 * share, dark)) for value, share in zip(values.tolist(), shares, strict=True)
    ]


def _region_labels(model: Model, sums: Floats, across: Axis, up: Axis) -> list[dict[str, Any]]:
    """Each region's sum, written where it has the most room and is clear of the others."""
    grid = sums.reshape(len(up.centres), -1)
    fine = grid[np.ix_(*(np.arange(GRID) * count // GRID for count in grid.shape))]
    values, counts = np.unique(fine, return_counts=True)
    taken: list[tuple[int, int, float]] = []
    for value in values[np.argsort(-counts)][:40]:
        room = ndimage.distance_transform_edt(np.pad(fine == value, 1), sampling=(2.2, 1))[1:-1, 1:-1]
        row, column = map(int, np.argwhere(room == room.max())[np.count_nonzero(room == room.max()) // 2])
        if room.max() >= 4 and all(abs(row - r) > 4 or abs(column - c) > 11 for r, c, _ in taken):
            taken.append((row, column, value))

    def at(axis: Axis, cell: int) -> float:
        return float(axis.edges[0] + (cell + 0.5) / GRID * (axis.edges[-1] - axis.edges[0]))

    def text(value: float) -> str:
        return model.decision.added_text(value) if model.classes else number(value, 3)

    return [{"x": at(across, column), "y": at(up, row), "text": text(value)} for row, column, value in taken]


def _channel(kind: Any, field: str, axis: Axis) -> Any:
    ticks = alt.Axis(grid=False, tickCount=5)
    if axis.levels:
        names = f"{json.dumps(axis.levels)}[datum.value]"
        ticks = alt.Axis(grid=False, values=list(range(len(axis.levels))), labelExpr=names, labelLimit=90)
    return kind(
        f"{field}:Q",
        title=shorten(axis.name, 36),
        axis=ticks,
        scale=alt.Scale(domain=axis.edges[[0, -1]].tolist(), nice=False, zero=False),
    )


def _dots(
    model: Model, points: list[dict[str, Any]], span: tuple[float, float], corner: dict[str, Any], dark: bool
) -> Any:
    # With no rows to show, a point out of sight still brings up the legend.
    dots = chart(points or [corner | {"label": model.classes[0] if model.classes else span[0]}])
    if model.classes:
        circles = dots.mark_circle(size=16 if points else 0.01, opacity=0.9)
        return circles.encode(color=by_class(model.classes), tooltip=[alt.Tooltip("label:N", title="True class")])
    scale = alt.Scale(
        domain=list(span), range=[tint(ACCENT, end, dark) for end in (0.05, 0.85)], clamp=True, interpolate="rgb"
    )
    legend = alt.Legend(orient="bottom", gradientLength=180, tickCount=3)
    return dots.mark_circle(
        size=22 if points else 0.01, opacity=1, stroke=MUTED, strokeWidth=0.6 * bool(points)
    ).encode(
        color=alt.Color("label:Q", scale=scale, legend=legend, title=shorten(model.target, 30)),
        tooltip=[alt.Tooltip("label:Q", title="Actual", format=",.4~r")],
    )


def boundary(
    title: str,
    model: Model,
    held: Cells,
    axes: tuple[Axis, Axis],
    points: list[dict[str, Any]],
    dark: bool,
    span: tuple[float, float] = (0, 1),
) -> Figure:
    """The model over two columns, with the others as in `held`. A regression's colours run over `span`."""
    across, up = axes
    matrix = plane(model, held, across, up)
    scores = model.form.scores(matrix)
    cells = _class_cells(model.decision, scores, dark) if model.classes else _number_cells(scores, span, dark)
    place = (_channel(alt.X, "x", across), _channel(alt.Y, "y", up))
    paint = {"fill": alt.Fill("colour:N", scale=None), "stroke": alt.Stroke("colour:N", scale=None)}
    strips, tooltip = chart(_strips(cells, across, up)), [alt.Tooltip("label:N", title="Predicted")]
    layers = [
        strips.mark_rect(strokeWidth=0.7).encode(*place, x2="x2:Q", y2="y2:Q", tooltip=tooltip, **paint),
        _dots(model, points, span, {"x": float(across.edges[0]), "y": float(up.edges[0])}, dark).encode(*place),
    ]
    sums = model.wording.region_sums(matrix)
    if sums is not None and (labels := _region_labels(model, sums, across, up)):
        layers.append(chart(labels).mark_text(fontSize=11, fontWeight="bold").encode(*place, text="text:N"))
    return figure(
        title if sums is None or not model.classes else f"{title}, with each region's sum",
        "",
        alt.layer(*layers, height=280),
    )


def _cell_text(cell: object) -> str:
    if pd.isna(cell):
        return "missing"
    if isinstance(cell, np.datetime64):
        return np.datetime_as_string(cell, "D").item()
    return number(cell) if isinstance(cell, float) else str(cell)


def held_values(held: Cells) -> str:
    """A sentence on the columns that are not drawn."""
    if not held:
        return ""
    values = [f"{shorten(name)} = {_cell_text(cell[0])}" for name, cell in held.items()]
    return f"The other columns are held at their median or commonest level: {unquoted_listing(values, 6)}."
