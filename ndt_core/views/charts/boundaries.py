"""A model's decision regions over two columns."""

import json
from itertools import groupby
from typing import Any

import altair as alt
import numpy as np
import pandas as pd
from scipy import ndimage
from scipy.special import softmax

from ndt_core.arrays import Floats
from ndt_core.exports.model import Model
from ndt_core.models.rules import Rules
from ndt_core.models.words.values import number
from ndt_core.study.final.probes import GRID, Axis, plane
from ndt_core.study.final.refitter import Refitter
from ndt_core.tables.encoding.columns import Columns
from ndt_core.tables.encoding.encoder import Cells
from ndt_core.tasks.decision_rule import highest_score
from ndt_core.views.figure import Figure, by_class, chart, figure
from ndt_core.views.palette import class_colours, tint
from ndt_core.views.trees.diagram import signed

_POINTS, _SHADES = 250, 12


def held_out_points(refitter: Refitter, across: Axis, up: Axis) -> list[dict[str, Any]]:
    random, problem = np.random.default_rng(0), refitter.problem
    rows = random.permutation(refitter.fold.split.test)[:_POINTS]
    xs, ys = (axis.places(problem.cells[axis.name][rows], random).tolist() for axis in (across, up))
    return [
        {"x": x, "y": y, "label": refitter.plan.classes[label]}
        for x, y, label in zip(xs, ys, problem.targets[rows], strict=True)
        if across.edges[0] <= x <= across.edges[-1] and up.edges[0] <= y <= up.edges[-1]
    ]


def _strips(model: Model, scores: Floats, across: Axis, up: Axis, dark: bool) -> list[dict[str, Any]]:
    """Runs of grid cells of one colour: the class, the stronger the surer."""
    colours, even = class_colours(len(model.classes)), 1 / len(model.classes)
    shades = ((softmax(scores, axis=1).max(axis=1) - even) / (1 - even) * _SHADES).round().astype(int)
    cells, width, strips = list(zip(highest_score(scores), shades, strict=True)), len(across.centres), []
    xs, ys = across.edges.tolist(), up.edges.tolist()
    for row in range(len(ys) - 1):
        start = 0
        for (label, shade), run in groupby(cells[row * width : (row + 1) * width]):
            end, colour = start + len(list(run)), tint(colours[label], 0.12 + 0.45 * shade / _SHADES, dark)
            corners = {"x": xs[start], "x2": xs[end], "y": ys[row], "y2": ys[row + 1]}
            strips.append(corners | {"colour": colour, "label": model.classes[label]})
            start = end
    return strips


def _sums(body: Rules, matrix: Columns, across: Axis, up: Axis) -> list[dict[str, Any]]:
    """Each region's sum, written where it has the most room and is clear of the others."""
    grid = body.sums(matrix).max(axis=1).round(2).reshape(len(up.centres), -1)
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

    return [{"x": at(across, column), "y": at(up, row), "text": signed(value)} for row, column, value in taken]


def _channel(kind: Any, field: str, axis: Axis) -> Any:
    ticks = alt.Axis(grid=False, tickCount=5)
    if axis.levels:
        names = f"{json.dumps(axis.levels)}[datum.value]"
        ticks = alt.Axis(grid=False, values=list(range(len(axis.levels))), labelExpr=names, labelLimit=90)
    return kind(
        f"{field}:Q",
        title=axis.name,
        axis=ticks,
        scale=alt.Scale(domain=axis.edges[[0, -1]].tolist(), nice=False, zero=False),
    )


def boundary(
    title: str, model: Model, held: Cells, across: Axis, up: Axis, points: list[dict[str, Any]], dark: bool
) -> Figure:
    matrix = plane(model, held, across, up)
    place = (_channel(alt.X, "x", across), _channel(alt.Y, "y", up))
    paint = {"fill": alt.Fill("colour:N", scale=None), "stroke": alt.Stroke("colour:N", scale=None)}
    strips = chart(_strips(model, model.predictor.scores(matrix), across, up, dark))
    # With no rows to show, a point out of sight still brings up the legend.
    dots = chart(points or [{"x": float(across.edges[0]), "y": float(up.edges[0]), "label": model.classes[0]}])
    predicted, true = (alt.Tooltip("label:N", title=title) for title in ("Predicted", "True class"))
    circles = dots.mark_circle(size=16 if points else 0.01, opacity=0.9)
    layers = [
        strips.mark_rect(strokeWidth=0.7).encode(*place, x2="x2:Q", y2="y2:Q", tooltip=[predicted], **paint),
        circles.encode(*place, color=by_class(model.classes), tooltip=[true]),
    ]
    if (
        isinstance(model.predictor, Rules)
        and not model.predictor.one_leaf_decides
        and (sums := _sums(model.predictor, matrix, across, up))
    ):
        layers.append(chart(sums).mark_text(fontSize=11, fontWeight="bold").encode(*place, text="text:N"))
    return figure(title, "", alt.layer(*layers, height=280))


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
    values = [f"{name} = {_cell_text(cell[0])}" for name, cell in list(held.items())[:6]]
    more = f", and {len(held) - 6:,} more" if len(held) > 6 else ""
    return f"The other columns are held at their median or commonest level: {', '.join(values)}{more}."
